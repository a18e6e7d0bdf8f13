#include "tools/sort/result.h"

#include "tools/progress.h"

#include <stdlib.h>

/* ---- Headers ---- */

static npy_header index_header(result *to) {
    const contents *found = to->job->contents;
    /* The length of raw input may not be known yet, so this has room for the most digits. */
    static const npy_array raw = {.dimensions = 1, .shape = {UINT64_MAX}};
    return npy_index_header(found->is_npy ? &found->array : &raw, to->job->widths[POSITIONS],
                            to->index_header);
}

static void set_row_length(result *to, uint64_t length) {
    for (size_t i = 0; i < to->output_count; i++) {
        if (to->headers[i].size > 0) {
            npy_shorten(&to->headers[i], length);
        }
    }
}

/* ---- Streams that have to wait ---- */

/* Unless the input is one row or is transposed, the first rows are sorted before the last are read.
 * Those may prove to be truncated, or come from the process that will read the output. */
static bool precedes_input_end(const result *to, const input *in) {
    const contents *found = to->job->contents;
    return found->count > found->row_length && !found->is_transposed &&
           !S_ISREG(in->origin->facts.st_mode);
}

/* Another process may read all of one stream before it opens the other. */
static bool may_block_other(const result *to) {
    size_t blocking = 0;
    for (size_t i = 0; i < to->output_count; i++) {
        const mode_t mode = to->outputs[i].destination->facts.st_mode;
        blocking += S_ISFIFO(mode) || S_ISSOCK(mode);
    }
    return blocking > 1;
}

static bool lacks_row_length(const sort_job *job) {
    return job->options->unique || job->contents->row_length == UNKNOWN_SIZE;
}

/* ---- Writing ---- */

void open_result(result *to, const sort_job *job, const input *in, output *outputs) {
    const contents *found = job->contents;
    *to = (result){.job = job,
                   .outputs = outputs,
                   .output_count = job->widths[POSITIONS] ? 2 : 1,
                   .headers = {found->array.header}};
    if (job->options->npy_permutation) {
        to->headers[POSITIONS] = index_header(to);
    }
    const uint64_t row_length = lesser(found->row_length, job->options->top);
    set_row_length(to, row_length);
    for (size_t i = 0; i < to->output_count; i++) {
        output *out = &outputs[i];
        out->header = (byte_span){to->headers[i].bytes, to->headers[i].size};
        out->is_held = (out->header.size > 0 && lacks_row_length(job)) || may_block_other(to) ||
                       precedes_input_end(to, in) || changes_input(out->destination, in->origin);
        if (found->is_transposed) {
            to->columns[i] =
                open_transposer(found->count / found->row_length, row_length, job->widths[i],
                                job->transposed_count, job->temp_folder);
            transposer_write_to(&to->columns[i], output_place(out));
        }
    }
}

static void put_batch(void *state, const batch *part) {
    result *to = state;
    to->count += part->count;
    for (size_t i = 0; i < to->output_count; i++) {
        if (to->job->contents->is_transposed) {
            transposer_put(&to->columns[i], part->columns[i], part->count);
        } else {
            append_output(&to->outputs[i], part->columns[i], part->count * to->job->widths[i]);
        }
    }
}

batch_sink result_sink(result *to) { return (batch_sink){put_batch, to}; }

static void write_transposed(result *to, column which) {
    transposer *matrix = &to->columns[which];
    const size_t width = to->job->widths[which];
    if (is_in_memory(matrix)) {
        to->outputs[which].tail = (byte_span){matrix->buffer, to->count * width};
        return;
    }
    if (matrix->file.name) {
        return;
    }
    const size_t piece = lesser(transfer_count(to->job, which), matrix->capacity);
    char *elements = allocate(piece, width);
    for (uint64_t done = 0; done < to->count; done += piece) {
        const size_t count = lesser(piece, to->count - done);
        transposer_get(matrix, elements, count);
        append_output(&to->outputs[which], elements, count * width);
    }
    free(elements);
}

void finish_result(result *to, const batch *last) {
    const sort_job *job = to->job;
    const bool is_transposed = job->contents->is_transposed;
    progress_phase("writing");
    if (is_transposed && last->count > 0) {
        put_batch(to, last);
    } else {
        to->count += last->count;
    }
    if (lacks_row_length(job)) {
        set_row_length(to, to->count);
    }
    if (is_transposed || to->outputs->held.size > 0) {
        progress_expect(2.0 * (double)(to->count * stored_width(job)));
    }
    for (column which = 0; which < to->output_count; which++) {
        if (is_transposed) {
            write_transposed(to, which);
        } else {
            to->outputs[which].tail =
                (byte_span){last->columns[which], last->count * job->widths[which]};
        }
    }
    finish_outputs(to->outputs, to->output_count);
    close_transposer(&to->columns[RECORDS]);
    close_transposer(&to->columns[POSITIONS]);
}
