#include "tools/sort/passes.h"

#include "tools/progress.h"
#include "tools/sort/merge.h"
#include "tools/sort/sorter.h"

enum {
    PIPELINE_BATCHES = 2,
    FIRST_STREAM_SIZE = 16 << 20 /* so that a short stream needs no realloc */
};

/* The work of reading and writing once the records that the source has left, if that is known. */
static double pass_work(const source *from, uint64_t taken) {
    const sort_job *job = from->job;
    return job->contents->count == UNKNOWN_SIZE
               ? 0
               : 2.0 * (double)(job->contents->count - taken) * (double)stored_width(job);
}

/* ---- At once ---- */

/* Reads the whole stream, or as much as can be sorted at once. */
static batch read_stream(const sorter *tool, source *from) {
    const size_t capacity = batch_capacity(tool, 1);
    batch part = make_batch(tool->job, 0);
    while (part.count == part.capacity && part.count < capacity) {
        const size_t first = FIRST_STREAM_SIZE / tool->job->widths[RECORDS] + 1;
        grow_batch(&part, lesser(greater(first, part.count + part.count / 2), capacity));
        read_records(from, &part, part.capacity - part.count);
    }
    return part;
}

static batch read_all(source *from) {
    batch part = make_batch(from->job, from->job->contents->count);
    progress_expect(1.5 * pass_work(from, 0));
    read_records(from, &part, part.capacity);
    return part;
}

/* The sort is one call, so for the time left it counts as much as the writing. */
static void sort_at_once(const sorter *tool, batch *part) {
    const uint64_t size = part->count * stored_width(tool->job);
    progress_phase("sorting");
    progress_expect(2.0 * (double)size);
    sort_batch(tool, part);
    progress_advance(size);
}

/* ---- In parts ---- */

typedef struct {
    sorter tool;
    source *from;
    uint64_t end; /* of the records to be taken */
} part_reader;

static void fill_part(void *state, batch *part) {
    part_reader *reader = state;
    part->count = 0;
    read_records(reader->from, part, lesser(part->capacity, reader->end - reader->from->taken));
}

static void order_part(void *state, batch *part) {
    sort_batch(&((const part_reader *)state)->tool, part);
}

/* The sorter lasts no longer, so that its scratch is free for a merge. */
static void sort_parts(source *from, uint64_t end, size_t capacity, batch_sink sink) {
    const sort_job *job = from->job;
    part_reader reader = {open_sorter(job, job->part_context), from, end};
    run_pipeline(&(pipeline){fill_part, order_part, &reader, sink}, job, capacity);
    close_sorter(&reader.tool);
}

/* Sorts the rest of the row that ends at `end`, after those of its runs that there are. */
static void sort_long_row(source *from, uint64_t end, size_t capacity, run_list *runs, result *to) {
    progress_phase("sorting runs");
    if (end != UNKNOWN_SIZE) {
        progress_expect(2 * pass_work(from, from->taken));
    }
    sort_parts(from, end, capacity, new_runs(runs));
    merge_runs(from->job, runs, result_sink(to), 2 * pass_work(from, end));
}

/* `runs` may hold the start of a raw stream. */
static void sort_in_parts(source *from, run_list *runs, result *to) {
    const sort_job *job = from->job;
    const contents *found = job->contents;
    sorter tool = open_sorter(job, job->part_context);
    const size_t capacity = batch_capacity(&tool, PIPELINE_BATCHES);
    close_sorter(&tool);
    if (found->row_length <= capacity) {
        progress_phase("sorting rows");
        progress_expect(pass_work(from, 0));
        sort_parts(from, found->count, capacity - capacity % found->row_length, result_sink(to));
        return;
    }
    for (uint64_t end = 0; end < found->count; *runs = no_runs(job)) {
        end += found->row_length;
        sort_long_row(from, end, capacity, runs, to);
    }
}

void sort_source(const sort_job *job, source *from, result *to) {
    const bool is_stream = job->contents->count == UNKNOWN_SIZE;
    sorter tool = open_sorter(job, job->whole_context);
    batch whole = {.job = job};
    run_list runs = no_runs(job);
    bool is_whole = !is_stream && fits_at_once(&tool, job->contents->count);
    progress_phase("reading");
    if (is_stream) {
        whole = read_stream(&tool, from);
        is_whole = input_peek(from->in, 1) == 0;
    } else if (is_whole) {
        whole = read_all(from);
    }
    if (is_whole) {
        sort_at_once(&tool, &whole);
    } else if (is_stream) {
        sort_batch(&tool, &whole);
        const batch_sink first_run = new_runs(&runs);
        first_run.put(first_run.state, &whole);
        free_batch(&whole);
        whole = (batch){.job = job};
    }
    close_sorter(&tool);
    if (!is_whole) {
        sort_in_parts(from, &runs, to);
    }
    finish_result(to, &whole);
    free_batch(&whole);
}
