#include "tools/sort/sorter.h"

#include "tools/sort/encoding.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    /* Selection needs arrays of its own, so it is used for at most this part of a batch. The groups
     * for --unique are found in pieces of that size too. */
    SMALL_SHARE = 64,
    /* So much of the scratch counts as part of the program. It is the tables of one thread, which
     * would otherwise leave a small bound no room for data. */
    FIXED_SCRATCH = 3 << 20,
    LEAST_CAPACITY = 3 /* a merge compares a record of each of two runs with a third */
};

/* ---- Plans ---- */

static sorter open_plan(const sort_job *job, duosort_context *context, size_t value_size,
                        size_t index_size) {
    duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS];
    duosort_desc desc = describe_keys(&job->contents->keys, job->widths[RECORDS], later_keys);
    desc.value_size = value_size;
    desc.index_size = index_size;
    sorter tool = {.job = job, .index_size = index_size ? index_size : sizeof(uint32_t)};
    require_ok(duosort_plan_create(context, &desc, &tool.plan));
    return tool;
}

sorter open_sorter(const sort_job *job, duosort_context *context) {
    return open_plan(job, context, job->widths[CODES] ? job->widths[RECORDS] : 0,
                     job->widths[POSITIONS]);
}

/* The records move with their codes. Without codes, a merge has the positions as its values. */
static column value_column_of(const sort_job *job) {
    return job->widths[CODES] ? RECORDS : POSITIONS;
}

sorter open_merger(const sort_job *job) {
    return open_plan(job, job->cpu_context, job->widths[value_column_of(job)], 0);
}

void close_sorter(sorter *tool) { duosort_plan_destroy(tool->plan); }

/* ---- Memory ---- */

static bool has_rows(const sort_job *job) {
    return job->contents->count > job->contents->row_length;
}

/* In doubles, which cannot overflow. The library may need less scratch for a larger count, so
 * `at_most` takes the manual's bound for all smaller ones: a copy of the data and a tenth. */
static bool fits(const sorter *tool, size_t count, unsigned batches, bool at_most) {
    const sort_job *job = tool->job;
    const double data = (double)count * (double)(stored_width(job) + job->widths[CODES]);
    if (data * batches > (double)job->memory) {
        return false;
    }
    duosort_plan_info info = DUOSORT_PLAN_INFO_INIT;
    require_ok(duosort_plan_describe(tool->plan, count, &info));
    const double described = (double)info.scratch_size;
    const double copy = at_most ? 1.1 * data : fmin(data, described);
    double bytes = data * batches + fmax(described - FIXED_SCRATCH, copy);
    if (info.backend == DUOSORT_BACKEND_OPENCL) {
        bytes += 2 * data; /* the device's copy, which may be host memory, and a pinned one */
    }
    if (job->options->unique || job->options->top < count) {
        bytes += (data + (double)(count * sizeof(uint64_t))) / SMALL_SHARE;
    }
    if (has_rows(job)) {
        const size_t rows = count / greater(job->contents->row_length, 1);
        bytes += (double)(rows * tool->index_size);
    }
    return bytes <= (double)job->memory;
}

bool fits_at_once(const sorter *tool, uint64_t count) {
    /* The offsets of the rows may have only 4 bytes. */
    const uint64_t limit = has_rows(tool->job) ? UINT32_MAX : SIZE_MAX;
    return count <= limit && fits(tool, (size_t)count, 1, false);
}

size_t batch_capacity(const sorter *tool, unsigned batches) {
    size_t capacity = 0;
    for (size_t step = (size_t)1 << 31; step > 0; step /= 2) {
        capacity += fits(tool, capacity + step, batches, true) ? step : 0;
    }
    if (capacity < LEAST_CAPACITY) {
        fail("%zu bytes of memory are too few for records of %zu: raise --memory",
             tool->job->memory, tool->job->widths[RECORDS]);
    }
    return capacity;
}

/* ---- Indices ---- */

static uint64_t index_at(const void *indices, size_t size, size_t i) {
    return size == sizeof(uint32_t) ? ((const uint32_t *)indices)[i]
                                    : ((const uint64_t *)indices)[i];
}

static void set_index(void *indices, size_t size, size_t i, uint64_t index) {
    if (size == sizeof(uint32_t)) {
        ((uint32_t *)indices)[i] = (uint32_t)index;
    } else {
        ((uint64_t *)indices)[i] = index;
    }
}

/* The library counts from the start of the batch, and a position from the start of its row. */
static void place_positions(batch *part, size_t row_length) {
    char *positions = part->columns[POSITIONS];
    const size_t size = part->job->widths[POSITIONS];
    for (size_t row = 0; row < part->count; row += row_length) {
        const uint64_t shift = part->first_position - row;
        for (size_t i = row; shift != 0 && i < row + row_length; i++) {
            set_index(positions, size, i, index_at(positions, size, i) + shift);
        }
    }
}

/* ---- What is kept ---- */

/* Each piece starts with the last record of the one before, whose group is already kept. What is
 * kept moves only down, and so never changes that record's keys. */
static void keep_unique(const sorter *tool, batch *part) {
    const size_t piece = part->capacity / SMALL_SHARE + 2;
    void *starts = allocate(piece + 1, tool->index_size);
    size_t kept = lesser(part->count, 1);
    for (size_t first = 0; first + 1 < part->count; first += piece - 1) {
        uint64_t groups[1];
        duosort_unique_arrays arrays = DUOSORT_UNIQUE_ARRAYS_INIT;
        arrays.count = lesser(piece, part->count - first);
        arrays.keys = element_at(part, key_column_of(tool->job), first);
        arrays.offsets = starts;
        arrays.group_count = groups;
        require_ok(duosort_unique(tool->plan, &arrays));
        uint32_t narrow;
        memcpy(&narrow, groups, sizeof narrow);
        const size_t group_count = tool->index_size == sizeof narrow ? narrow : *groups;
        for (size_t group = 1, length; group < group_count; group += length) {
            const size_t start = index_at(starts, tool->index_size, group);
            for (length = 1;
                 group + length < group_count &&
                 index_at(starts, tool->index_size, group + length) == start + length;) {
                length++;
            }
            move_elements(part, kept, part, first + start, length);
            kept += length;
        }
    }
    part->count = kept;
    free(starts);
}

static void keep_wanted(const sorter *tool, batch *part, size_t row_length) {
    const sort_options *options = tool->job->options;
    if (options->unique) {
        keep_unique(tool, part);
        row_length = part->count;
    }
    if (options->top < row_length) {
        const size_t rows = part->count / row_length;
        for (size_t row = 1; row < rows; row++) {
            move_elements(part, row * options->top, part, row * row_length, options->top);
        }
        part->count = rows * options->top;
    }
}

/* ---- Sorting ---- */

static void record_run(sort_report *report) {
    duosort_run run = DUOSORT_RUN_INIT;
    require_ok(duosort_last_run(&run));
    report->seconds += run.seconds;
    if (run.backend == DUOSORT_BACKEND_CPU) {
        snprintf(report->place, sizeof report->place, "%u CPU thread%s: %s", run.threads,
                 run.threads == 1 ? "" : "s", run.reason);
    } else {
        snprintf(report->place, sizeof report->place, "%s: %s", run.device, run.reason);
    }
}

static duosort_arrays arrays_of(const batch *part) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = part->count;
    arrays.keys = part->columns[key_column_of(part->job)];
    arrays.values = part->columns[CODES] ? part->columns[RECORDS] : NULL;
    arrays.permutation = part->columns[POSITIONS];
    return arrays;
}

static void select_top(const sorter *tool, batch *part, size_t top) {
    batch chosen = make_batch(tool->job, top);
    const duosort_arrays outputs = arrays_of(&chosen);
    duosort_arrays arrays = arrays_of(part);
    arrays.keys_out = outputs.keys;
    arrays.values_out = outputs.values;
    arrays.permutation = outputs.permutation;
    require_ok(duosort_top(tool->plan, &arrays, top));
    move_elements(part, 0, &chosen, 0, top);
    part->count = top;
    free_batch(&chosen);
}

static void sort_rows(const sorter *tool, batch *part, size_t row_length) {
    duosort_arrays arrays = arrays_of(part);
    void *offsets = NULL;
    if (part->count > row_length) {
        arrays.segment_count = part->count / row_length;
        arrays.segment_offsets = offsets = allocate(arrays.segment_count + 1, tool->index_size);
        for (size_t row = 0; row <= arrays.segment_count; row++) {
            set_index(offsets, tool->index_size, row, row * row_length);
        }
    }
    require_ok(duosort_sort(tool->plan, &arrays));
    free(offsets);
}

void sort_batch(const sorter *tool, batch *part) {
    const sort_options *options = tool->job->options;
    size_t row_length = lesser(part->count, tool->job->contents->row_length);
    encode_elements(part, 0, part->count);
    if (!options->unique && row_length == part->count && row_length <= UINT32_MAX &&
        options->top < row_length / SMALL_SHARE) {
        row_length = options->top;
        select_top(tool, part, row_length);
    } else {
        sort_rows(tool, part, row_length);
    }
    record_run(tool->job->report);
    if (part->columns[POSITIONS]) {
        place_positions(part, row_length);
    }
    keep_wanted(tool, part, row_length);
}

void merge_batch(const sorter *tool, batch *part) {
    const sort_job *job = tool->job;
    const duosort_column positions = {part->columns[POSITIONS], NULL, job->widths[POSITIONS]};
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = part->count;
    arrays.keys = part->columns[key_column_of(job)];
    arrays.values = part->columns[value_column_of(job)];
    arrays.more_value_count = positions.input && positions.input != arrays.values;
    arrays.more_values = arrays.more_value_count > 0 ? &positions : NULL;
    arrays.segment_count = part->segment_count;
    arrays.segment_offsets = part->segment_offsets;
    if (part->segment_count > 1) {
        require_ok(duosort_merge(tool->plan, &arrays));
        keep_wanted(tool, part, part->count);
    }
}
