#include "tools/sort/source.h"

#include "tools/progress.h"

#include <inttypes.h>
#include <stdlib.h>

static void check_row_length(const sort_job *job, uint64_t length) {
    if (job->widths[POSITIONS] == sizeof(uint32_t) && length > (uint64_t)UINT32_MAX + 1) {
        fail("%" PRIu64 " keys are too many for 4-byte positions: use --index-size 8", length);
    }
}

/* After the last record that there should be, this also makes sure that nothing follows. */
static size_t read_input(source *from, char *records, size_t count, bool is_last) {
    input *in = from->in;
    const size_t size = from->job->widths[RECORDS];
    const size_t got = input_read(in, records, count * size);
    char extra;
    if (is_last && input_read(in, &extra, 1) > 0) {
        in->size = in->position;
    }
    if (is_last || in->has_ended) {
        check_input_size(in, from->job->contents);
    }
    return got / size;
}

static void transpose_input(source *from) {
    const sort_job *job = from->job;
    const contents *found = job->contents;
    const size_t piece = transfer_count(job, RECORDS);
    char *records = allocate(piece, found->record_size);
    progress_phase("transposing");
    progress_expect(6.0 * (double)(found->count * found->record_size));
    for (uint64_t left = found->count; left > 0;) {
        const size_t got = read_input(from, records, lesser(piece, left), left <= piece);
        transposer_put(&from->rows, records, got);
        left -= got;
    }
    free(records);
}

source open_source(const sort_job *job, input *in) {
    const contents *found = job->contents;
    source from = {.job = job, .in = in};
    if (found->count != UNKNOWN_SIZE) {
        check_row_length(job, lesser(found->count, found->row_length));
    }
    if (found->is_transposed) {
        from.rows = open_transposer(found->row_length, found->count / found->row_length,
                                    found->record_size, job->transposed_count, job->temp_folder);
        transposer_read_from(&from.rows, input_place(in));
        if (!from.rows.file.name) {
            transpose_input(&from);
        }
    }
    return from;
}

void close_source(source *from) { close_transposer(&from->rows); }

void read_records(source *from, batch *part, size_t count) {
    const contents *found = from->job->contents;
    char *records = element_at(part, RECORDS, part->count);
    if (part->count == 0) {
        part->first_position = from->taken % greater(found->row_length, 1);
    }
    if (found->is_transposed) {
        transposer_get(&from->rows, records, count);
    } else {
        count = read_input(from, records, count, from->taken + count == found->count);
    }
    part->count += count;
    from->taken += count;
    check_row_length(from->job, lesser(from->taken, found->row_length));
}
