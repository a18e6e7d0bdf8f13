/* Plans the operations that follow a sort, and the moves that complete one. */
#include "lib/opencl/planner/steps.h"

enum { SPANS_PER_UNIT = 24 }; /* several rounds of work-groups, so that the last matters little */
_Static_assert((int)ABSENT_FILL == DUOSORT_ABSENT_FILL &&
                   (int)ABSENT_UNTOUCHED == DUOSORT_ABSENT_UNTOUCHED,
               "the kernels take duosort_absent as it is");

static reorder_args elements_of(size_t count, size_t size) {
    return (reorder_args){
        .count = count, .words = size / duo_word_size(size), .size = (uint32_t)duo_word_size(size)};
}

static reorder_args indexed_elements(const duo_device_indexing *by, size_t size) {
    reorder_args args = elements_of(by->count, size);
    args.range = by->range;
    args.index_base = by->index_base;
    args.index_size = (uint32_t)by->index_size;
    return args;
}

void duo_plan_clear(duo_planner *planner, duo_array array, size_t size) {
    const reorder_args args = {.count = size / sizeof(uint32_t)};
    duo_add_generic_step(
        planner, args.count,
        (duo_step){DUO_KERNEL_clear_words, .arrays = {array}, .args.reorder = args});
}

void duo_plan_copy(duo_planner *planner, duo_array from, duo_array to, size_t count, size_t size) {
    const reorder_args args = elements_of(count, size);
    duo_add_generic_step(
        planner, count * args.words,
        (duo_step){.kernel = DUO_KERNEL_copy_elements, .arrays = {from, to}, .args.reorder = args});
}

static void plan_slices(duo_planner *planner, const duo_device_indexing *by, duo_slices from,
                        duo_slices to, size_t size, bool scatters) {
    const size_t word =
        duo_word_size(size | from.stride | to.stride | from.first.offset | to.first.offset);
    reorder_args args = indexed_elements(by, size);
    args.limit = by->limit.args;
    args.size = (uint32_t)word;
    args.words = size / word;
    args.from_words = from.stride / word;
    args.to_words = to.stride / word;
    args.scatters = scatters;
    duo_add_generic_step(planner, by->count * args.words,
                         (duo_step){.kernel = DUO_KERNEL_move_elements,
                                    .arrays = {from.first, to.first, by->indices, by->limit.groups},
                                    .args.reorder = args});
}

void duo_plan_slices(duo_planner *planner, const duo_device_indexing *by, duo_slices from,
                     duo_slices to, size_t size) {
    plan_slices(planner, by, from, to, size, false);
}

void duo_plan_move(duo_planner *planner, duo_operation operation, const duo_device_indexing *by,
                   duo_array from, duo_array to, size_t size) {
    plan_slices(planner, by, (duo_slices){from, size}, (duo_slices){to, size}, size,
                operation == DUO_OP_SCATTER);
}

void duo_plan_invert(duo_planner *planner, const duo_device_indexing *by, duo_array to,
                     bool in_slabs) {
    reorder_args args = indexed_elements(by, by->index_size);
    args.in_slabs = in_slabs;
    duo_add_generic_step(
        planner, by->count,
        (duo_step){.kernel = DUO_KERNEL_invert, .arrays = {by->indices, to}, .args.reorder = args});
}

void duo_plan_extract(duo_planner *planner, const duo_format *format, duo_array records,
                      duo_array keys, size_t count) {
    duo_add_generic_step(planner, count,
                         (duo_step){.kernel = DUO_KERNEL_extract_keys,
                                    .arrays = {records, keys},
                                    .args.column = {duo_key_column(format), count}});
}

static size_t spans_for(const duo_planner *planner, size_t count, size_t min_span) {
    return duo_min(duo_divide_up(count, min_span), (size_t)planner->units * SPANS_PER_UNIT);
}

/* Returns false if the scan cannot be chained, or would gain nothing: a second read of a small
 * input finds it in the cache. A scan may be longer than a plan was prepared for. */
static bool plan_chained_scan(duo_planner *planner, const duo_shape *shape, duo_array input,
                              duo_array output, duo_array total, scan_args args) {
    const bool wide = args.size == 8;
    const size_t rows = wide ? shape->tile_rows : 2 * shape->tile_rows - 1;
    const size_t tiles = duo_divide_up(args.count, CHAINED_PARTS * rows * shape->group);
    const size_t size = 2 * tiles * status_words_for(args.size) * sizeof(uint32_t);
    const bool fits = !planner->is_prepared || duo_round_up(planner->taken, DUO_ALIGNMENT) + size <=
                                                   planner->scratch_at_hand;
    if (shape->lookback == 0 || tiles < 2 || !duo_is_large(planner, args.count) ||
        duo_same_array(input, output) || !fits) {
        return false;
    }
    const duo_array statuses = duo_take_scratch(planner, size);
    duo_plan_clear(planner, statuses, size);
    duo_add_generic_step(planner, 0,
                         (duo_step){wide ? DUO_KERNEL_chain_tiles_64 : DUO_KERNEL_chain_tiles_32,
                                    tiles, .arrays = {input, output, statuses, total},
                                    .args.scan = args});
    return true;
}

/* `total` may be absent. */
static void plan_prefix_sums(duo_planner *planner, duo_array input, duo_array output,
                             duo_array total, scan_args args) {
    const duo_program *program = duo_need_generic(planner, DUO_PROGRAM_OPS);
    if (!program) {
        return;
    }
    const duo_shape *shape = &program->shape;
    if (plan_chained_scan(planner, shape, input, output, total, args)) {
        return;
    }
    const size_t tile_size = (size_t)shape->group * shape->tile_rows * sizeof(uint64_t);
    const size_t spans = duo_max(spans_for(planner, args.count * args.size, 2 * tile_size), 1);
    const bool wide = args.size == 8;
    duo_array sums = {0};
    if (spans > 1) {
        sums = duo_take_scratch(planner, spans * sizeof(uint64_t));
        duo_add_generic_step(planner, 0,
                             (duo_step){wide ? DUO_KERNEL_sum_spans_64 : DUO_KERNEL_sum_spans_32,
                                        spans,
                                        {input, sums},
                                        .args.scan = args});
    }
    duo_add_generic_step(planner, 0,
                         (duo_step){wide ? DUO_KERNEL_scan_spans_64 : DUO_KERNEL_scan_spans_32,
                                    spans,
                                    {input, output, sums, total},
                                    .args.scan = args});
}

/* ---- The operations ---- */

static search_args positions_of(const duo_job *job) {
    return (search_args){.column = duo_key_column(job->format),
                         .count = job->count,
                         .entries = job->entries,
                         .index_size = (uint32_t)job->format->index_size};
}

void duo_plan_search(duo_planner *planner, const duo_job *job) {
    const duo_array *arrays = job->arrays;
    if (job->format->key_size > sizeof(uint64_t) || job->format->keys[0].type.kind == KEY_STRING) {
        duo_plan_search_by_parts(planner, job);
        return;
    }
    duo_add_generic_step(planner, job->entries,
                         (duo_step){.kernel = DUO_KERNEL_search,
                                    .arrays = {arrays[DUO_KEYS], arrays[DUO_QUERIES],
                                               arrays[DUO_LOWER], arrays[DUO_UPPER]},
                                    .args.search = positions_of(job)});
}

void duo_plan_bounds(duo_planner *planner, const duo_job *job) {
    const duo_array *arrays = job->arrays;
    search_args args = positions_of(job);
    const duo_program *program = duo_need_generic(planner, DUO_PROGRAM_OPS);
    if (!program) {
        return;
    }
    const duo_shape *shape = &program->shape;
    args.column = duo_ascending_column(job->format);
    args.reversed = job->format->descending;
    args.absent = job->absent;
    args.fill = job->fill;
    const size_t longest_span = (size_t)MAX_BLOCKS * shape->group * shape->tile_rows;
    /* Each work-group starts with a long search, so they should all be running at once. */
    const size_t spans = duo_max(duo_min(duo_divide_up(job->entries, shape->group),
                                         (size_t)planner->units * shape->resident),
                                 duo_divide_up(job->entries, longest_span));
    duo_add_generic_step(
        planner, 0,
        (duo_step){DUO_KERNEL_bounds,
                   spans,
                   {arrays[DUO_KEYS], arrays[DUO_LOWER], arrays[DUO_UPPER], arrays[DUO_COUNTS]},
                   .args.search = args});
}

void duo_plan_scan(duo_planner *planner, const duo_job *job) {
    const duo_array *arrays = job->arrays;
    if (job->numbers.kind == KEY_FLOAT || job->numbers.components > 1) {
        duo_plan_ordered_scan(planner, job);
        return;
    }
    plan_prefix_sums(planner, arrays[DUO_INPUT], arrays[DUO_OUTPUT], arrays[DUO_TOTAL],
                     (scan_args){job->count, (uint32_t)job->element_size, job->inclusive});
}

static duo_device_indexing indexing_of(const duo_job *job) {
    return (duo_device_indexing){job->arrays[DUO_INDICES],
                                 job->format->index_size,
                                 job->format->index_base,
                                 job->count,
                                 job->range,
                                 .limit.groups = {0}};
}

void duo_plan_gather_elements(duo_planner *planner, const duo_job *job) {
    const duo_device_indexing by = indexing_of(job);
    duo_plan_move(planner, job->operation, &by, job->arrays[DUO_INPUT], job->arrays[DUO_OUTPUT],
                  job->element_size);
}

void duo_plan_scatter_elements(duo_planner *planner, const duo_job *job) {
    duo_plan_gather_elements(planner, job);
}

void duo_plan_invert_indices(duo_planner *planner, const duo_job *job) {
    const duo_device_indexing by = indexing_of(job);
    duo_plan_invert(planner, &by, job->arrays[DUO_OUTPUT], false);
}
