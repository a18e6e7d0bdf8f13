/* Plans the groups of keys that tie, reductions, and the scans that need the fixed order or have
 * several components. */
#include "lib/opencl/planner/steps.h"

/* ---- Groups ---- */

static duo_array take_starts(duo_planner *planner, size_t count) {
    return duo_take_scratch(planner, (count / BLOCK_LENGTH + 2) * sizeof(uint64_t));
}

/* Returns the groups' offsets. They are absent unless the job has them or something needs them. A
 * reduction does, and also gets the `starts` of its slots, which is NULL otherwise. */
static duo_array plan_groups(duo_planner *planner, const duo_job *job, duo_array *starts) {
    enum { SPANS_PER_RESIDENT = 4 }; /* several rounds of work-groups, so the last matters little */
    const duo_array *arrays = job->arrays;
    const duo_program *program = duo_need_generic(planner, DUO_PROGRAM_UNIQUE);
    if (!program) {
        return (duo_array){0};
    }
    const size_t size = job->format->record_size;
    const key_column column = duo_key_column(job->format);
    group_args args = {.order = column.order,
                       .count = job->count,
                       .room = job->entries,
                       .index_size = (uint32_t)job->format->index_size,
                       .record_size = (uint32_t)duo_word_size(size),
                       .is_float = column.is_float};
    const bool gathers_keys = arrays[DUO_KEYS_OUT].memory && args.record_size != size;
    const duo_array offsets =
        !arrays[DUO_OFFSETS].memory && (starts || gathers_keys || job->column_count > 0)
            ? duo_take_scratch(planner, (job->entries + 1) * args.index_size)
            : arrays[DUO_OFFSETS];

    const size_t tiles = job->count / ((size_t)program->shape.group * HEAD_ROWS) + 1;
    /* Positions within a span have 32 bits. */
    const size_t groups = duo_max(
        duo_min(tiles, (size_t)planner->units * program->shape.resident * SPANS_PER_RESIDENT),
        job->count / INT32_MAX + 1);
    const duo_array spans = duo_take_scratch(planner, groups * sizeof(span_heads));
    if (starts) {
        *starts = take_starts(planner, job->count);
        args.starts_at = starts->offset - spans.offset;
    }
    const size_t taken = planner->taken;
    const duo_array heads =
        duo_take_scratch(planner, tiles * program->shape.group * sizeof(uint32_t));
    const bool is_plain =
        job->format->is_simple && size == job->format->key_size && size >= sizeof(uint32_t);
    duo_add_generic_step(planner, 0,
                         (duo_step){is_plain ? DUO_KERNEL_mark_plain_heads : DUO_KERNEL_mark_heads,
                                    groups, .arrays = {heads, spans, arrays[DUO_KEYS]},
                                    .keys = duo_input_keys(planner, job), .args.group = args});
    duo_add_generic_step(planner, 0,
                         (duo_step){DUO_KERNEL_list_groups, groups, .args.group = args,
                                    .arrays = {heads, spans, arrays[DUO_KEYS],
                                               gathers_keys ? (duo_array){0} : arrays[DUO_KEYS_OUT],
                                               offsets, arrays[DUO_GROUP_SIZES], arrays[DUO_GROUPS],
                                               arrays[DUO_GROUP_COUNT]}});
    planner->taken = taken;

    const duo_device_indexing by = {offsets,      args.index_size, 0,
                                    job->entries, job->count,      duo_limit_of(job, 1)};
    if (gathers_keys) {
        duo_plan_move(planner, DUO_OP_GATHER, &by, arrays[DUO_KEYS], arrays[DUO_KEYS_OUT], size);
    }
    duo_plan_columns(planner, job, &by, true);
    return offsets;
}

void duo_plan_unique(duo_planner *planner, const duo_job *job) { plan_groups(planner, job, NULL); }

/* ---- Numbers ---- */

/* The order in which a minimum or a maximum comes first. */
static void order_numbers(const duo_job *job, number_args *args) {
    const unsigned bits = 8 * job->numbers.size;
    const key_field number = {
        .type = {job->numbers.kind, job->numbers.size,
                 facts_of_key_type(bits == 32 ? DUOSORT_F32 : DUOSORT_F64).fraction_bits},
        .end_bit = (uint16_t)bits,
        .descending = job->reduction == DUOSORT_MAX,
        .total_order = job->format->keys[0].total_order};
    const uint64_t magnitude = low_ones(bits - 1);
    const uint64_t infinity = magnitude & ~low_ones(number.type.fraction_bits);
    args->operation = KEEP_FIRST;
    args->order = args->is_float ? float_order(&number, 0) : key_part(&number, 0).order;
    args->identity = args->order.last_key;
    args->empty =
        args->is_float ? infinity | (number.descending ? magnitude + 1 : 0) : args->order.last_key;
}

static number_args numbers_of(const duo_job *job) {
    const bool is_float = job->numbers.kind == KEY_FLOAT;
    number_args args = {.identity = (uint64_t)is_float << (8 * job->numbers.size - 1), /* -0 */
                        .count = job->count,
                        .offset_size = (uint32_t)job->format->index_size,
                        .components = job->numbers.components,
                        .operation = is_float ? ADD_FLOATS : ADD_INTEGERS,
                        .is_float = is_float,
                        .inclusive = job->inclusive};
    if (job->reduction != DUOSORT_SUM) {
        order_numbers(job, &args);
    }
    return args;
}

static const duo_program *need_numbers(duo_planner *planner, const duo_job *job) {
    const duo_variant variant = duo_generic_variant(DUO_PROGRAM_NUMBERS, job->numbers.size);
    return duo_need_program(planner, &variant);
}

/* `starts` is absent unless it has been filled in. */
static void plan_reduction(duo_planner *planner, const duo_job *job, duo_segments segments,
                           duo_array starts) {
    const duo_program *program = need_numbers(planner, job);
    if (!program) {
        return;
    }
    const size_t slots = job->count / BLOCK_LENGTH + 1;
    const unsigned levels = duo_bit_width(job->count / 2) / BLOCK_BITS;
    const bool is_mapped = starts.memory != NULL;
    starts = is_mapped ? starts : take_starts(planner, job->count);
    duo_step step = {DUO_KERNEL_map_blocks, .arrays = {starts, segments.offsets, segments.groups},
                     .args.number = numbers_of(job), .program = program};
    step.args.number.segment_count = segments.count;
    duo_add_generic_step(planner, is_mapped ? 0 : slots + 1, step);

    const size_t components = job->numbers.components;
    step = (duo_step){DUO_KERNEL_reduce_tiles,
                      duo_divide_up(slots, duo_tile_slots(program)) * components,
                      .arrays = {job->arrays[DUO_VALUES], job->arrays[DUO_VALUES_OUT],
                                 duo_take_scratch(planner, level_start(job->count, levels + 1) *
                                                               job->element_size),
                                 starts, segments.offsets, segments.groups},
                      .args = step.args, .program = program};
    duo_add_generic_step(planner, 0, step);
    step.groups = 0;
    step.kernel = DUO_KERNEL_reduce_blocks;
    for (unsigned level = 2; level <= levels; level++) {
        step.args.number.level = level;
        duo_add_generic_step(planner, (job->count >> level * BLOCK_BITS) * components, step);
    }
    step.kernel = DUO_KERNEL_finish_segments;
    duo_add_generic_step(planner, (slots - 1) * components, step);
}

void duo_plan_reduce(duo_planner *planner, const duo_job *job) {
    plan_reduction(planner, job, duo_segments_of(job), (duo_array){0});
}

void duo_plan_reduce_by_key(duo_planner *planner, const duo_job *job) {
    duo_array starts = {0};
    const duo_segments groups = {plan_groups(planner, job, &starts), job->arrays[DUO_GROUP_COUNT],
                                 job->format->index_size, job->entries};
    if (job->entries > 0) {
        plan_reduction(planner, job, groups, starts);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): each call has a tile's fraction of the numbers */
static void plan_tile_scan(duo_planner *planner, size_t element_size, duo_step step) {
    enum { INPUT, BEFORES = 2 };
    const number_args args = step.args.number;
    const size_t tiles =
        args.count / ((size_t)step.program->shape.group * step.program->shape.tile_rows);
    if (tiles > 0) {
        const duo_array sums = duo_take_scratch(planner, (tiles + 1) * element_size);
        const duo_array total = {sums.memory, sums.offset + tiles * element_size};
        duo_add_step(planner, &(duo_step){DUO_KERNEL_sum_tiles, tiles * args.components,
                                          .arrays = {step.arrays[INPUT], sums}, .args = step.args,
                                          .program = step.program});
        duo_step upper = {step.kernel, .arrays = {sums, sums, {0}, total}, .args = step.args,
                          .program = step.program};
        upper.args.number.count = tiles;
        upper.args.number.inclusive = false;
        upper.args.number.empty = args.identity;
        plan_tile_scan(planner, element_size, upper);
        step.arrays[BEFORES] = sums;
    }
    step.groups = (tiles + 1) * args.components;
    duo_add_step(planner, &step);
}

void duo_plan_ordered_scan(duo_planner *planner, const duo_job *job) {
    const duo_array *arrays = job->arrays;
    const duo_step step = {
        DUO_KERNEL_scan_tiles,
        .arrays = {arrays[DUO_INPUT], arrays[DUO_OUTPUT], {0}, arrays[DUO_TOTAL]},
        .args.number = numbers_of(job), .program = need_numbers(planner, job)};
    if (step.program) {
        plan_tile_scan(planner, job->element_size, step);
    }
}
