/* The routes by which keys and a payload get sorted: merges for small counts, radix passes for
 * large ones (radix.c), the segmented sort, and merge path for segments that are sorted already. */
#include "lib/opencl/planner/routes.h"

duo_key_format duo_key_format_of(const duo_format *format) {
    const unsigned size = (unsigned)format->key_size;
    return (duo_key_format){format->order, format->radix_bits, {size, size, 0, format->is_float}};
}

static unsigned merge_levels(const duo_sort_task *task) {
    return duo_bit_width(task->segments.count - 1);
}

/* A sort gives the same result. It is no slower for few keys, or if it has fewer passes than the
 * merge has levels, as each moves all the data once. */
static bool takes_merge_path(const duo_planner *planner, const duo_sort_task *task) {
    return task->merges && task->segments.count > 0 && task->count > planner->target->small &&
           merge_levels(task) <= digits_of(task);
}

static bool may_have_short_segments(const duo_planner *planner, const duo_sort_task *task) {
    enum { LEAST_OVER_SMALL = 32 }; /* fewer keys do not repay two more launches */
    /* With a count of groups on the device, there may be any smaller number of segments. */
    const size_t segments = task->segments.groups.memory
                                ? duo_min(task->segments.count, task->count / MIN_SHORT_MEAN)
                                : task->segments.count;
    return !planner->has_short_loops && has_short_mean(task->count, segments) &&
           task->count / LEAST_OVER_SMALL >= planner->target->small;
}

void duo_plan_task(duo_planner *planner, const duo_sort_task *task) {
    if (task->count == 0) {
        return;
    }
    const duo_target *target = planner->target;
    const size_t word_size = duo_word_size(task->payload_size);
    duo_route route = {.variant = {.kind = DUO_PROGRAM_MERGE,
                                   .key = task->key.shape,
                                   .word_size = (unsigned)word_size,
                                   .words = (unsigned)(task->payload_size / word_size)}};
    if (task->merges ? takes_merge_path(planner, task) : task->segments.count > 0) {
        route.variant.kind = task->merges ? DUO_PROGRAM_MERGE_PATH : DUO_PROGRAM_SEGMENTS;
        route.variant.wide = task->count >= target->wide;
        route.seeks_short_segments = !task->merges && may_have_short_segments(planner, task);
    } else if (task->count > target->small) {
        duo_choose_radix_route(planner, task, &route);
    }
    duo_plan_route(planner, route, task);
}

static duo_step first_step(const duo_planner *planner, const duo_program *program,
                           const duo_sort_task *task) {
    return (duo_step){
        .program = program,
        .arrays = {task->keys, task->keys_out, task->payload, task->payload_out},
        .args.sort = {
            .order = task->key.order,
            .count = task->count,
            .keys_at = {task->keys.offset, task->keys_out.offset},
            .payload_at = {task->payload.offset, task->payload_out.offset},
            .index_base = task->index_base,
            .numbered = !task->payload.memory,
            .in_place = duo_same_array(task->keys, task->keys_out) ||
                        (task->payload.memory && duo_same_array(task->payload, task->payload_out)),
            .digits = (uint32_t)digits_of(task),
            .seed = planner->seed,
        }};
}

/* ---- Merges ---- */

/* The shortest chunks, but at least MERGE_SHARE, that so many merges join into one run. */
static size_t chunk_for(size_t count, unsigned merges) {
    size_t chunk = (size_t)1 << duo_bit_width(count - 1);
    for (unsigned i = 0; i < merges; i++) {
        chunk /= MERGE_WAYS;
    }
    return duo_max(chunk, MERGE_SHARE);
}

static void plan_merges(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    sort_args *args = &step->args.sort;
    const size_t count = task->count;

    /* Sorting chunks takes count * chunk comparisons: allow as many as the largest single launch.
     * In place, the first launch must write the alternate buffer, so the number of launches is
     * even. */
    const uint64_t affordable = (uint64_t)shape->chunk * shape->chunk;
    unsigned merges = 0;
    while (chunk_for(count, merges) > MERGE_SHARE &&
           (uint64_t)count * chunk_for(count, merges) > affordable) {
        merges++;
    }
    merges |= args->in_place;
    if (merges > 0) {
        add_alternate_buffers(planner, task, step);
    }

    const size_t groups = duo_divide_up(count, duo_min(shape->group, MERGE_SHARE));
    args->from = BUFFER_INPUT;
    args->run_length = (uint32_t)chunk_for(count, merges);
    args->to = merges % 2 == 0 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
    launch(planner, step, DUO_KERNEL_sort_chunks, groups);
    for (unsigned i = 0; i < merges; i++) {
        args->from = args->to;
        args->to = args->from == BUFFER_ALTERNATE ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
        launch(planner, step, DUO_KERNEL_merge_runs, groups);
        args->run_length *= MERGE_WAYS;
    }
}

/* ---- Segments ---- */

static void add_segments(const duo_segments *segments, duo_step *step) {
    step->arrays[OFFSETS] = segments->offsets;
    step->arrays[GROUPS] = segments->groups;
    step->args.sort.offsets_at = segments->offsets.offset;
    step->args.sort.groups_at = segments->groups.offset;
    step->args.sort.offset_size = (uint32_t)segments->offset_size;
    step->args.sort.segment_count = segments->count;
}

static void plan_short_segments(duo_planner *planner, const duo_program *program, duo_step step) {
    /* Several rounds of work-groups even out the work. More would slow a launch that has none. */
    enum { GROUPS_PER_UNIT = 48 };
    /* There may be a segment after the last offset. */
    const size_t blocks = (size_t)step.args.sort.segment_count / program->shape.group + 1;
    step.program = program;
    need_clean_control(planner, &step);
    launch(planner, &step, DUO_KERNEL_measure_segments, duo_divide_up(blocks, MEASURED_ROWS));
    launch(planner, &step, DUO_KERNEL_sort_short_segments,
           duo_min(blocks, (size_t)planner->units * GROUPS_PER_UNIT));
}

/* The host never reads the offsets, so it launches the merges that one huge segment would need. */
static void plan_segments(duo_planner *planner, const duo_route *route, const duo_sort_task *task,
                          duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    const size_t batches = duo_divide_up(task->count, (size_t)shape->group * shape->batch_rows);
    const size_t groups = duo_min(batches, full_device(planner, shape));
    sort_args *args = &step->args.sort;
    args->table_at = duo_take_scratch(planner, batches * sizeof(key_range)).offset;
    add_segments(&task->segments, step);
    add_alternate_buffers(planner, task, step);

    const duo_program *short_sorter = need_program_beside(
        planner, route->variant, DUO_PROGRAM_SHORT_SEGMENTS, route->seeks_short_segments);
    if (short_sorter) {
        args->seeks_short_segments = true;
        plan_short_segments(planner, short_sorter, *step);
    }
    launch(planner, step, DUO_KERNEL_sort_batches, groups);
    /* A merge also clears the verdict on short segments. */
    const size_t merges = duo_max(duo_bit_width(batches - 1), args->seeks_short_segments);
    for (args->pass = 0; args->pass < merges; args->pass++) {
        launch(planner, step, DUO_KERNEL_merge_batches, groups);
    }
}

static void plan_merge_path(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    sort_args *args = &step->args.sort;
    const size_t batches = task->count / ((size_t)shape->group * shape->batch_rows);
    /* Each pair adds two cuts at most. The table suits any number of segments that this route
     * takes. */
    const size_t most_cuts = batches + ((size_t)1 << MAX_DIGITS) + 3;
    step->arrays[SCRATCH] = duo_take_scratch(planner, most_cuts * sizeof(merge_cut));
    args->table_at = step->arrays[SCRATCH].offset;
    add_segments(&task->segments, step);

    /* In place, the first level must write the alternate buffer. A level too many only copies. */
    const size_t levels = duo_round_up(duo_max(merge_levels(task), 1), args->in_place ? 2 : 1);
    if (levels > 1) {
        add_alternate_buffers(planner, task, step);
    }
    args->to = BUFFER_INPUT;
    for (args->pass = 0; args->pass < levels; args->pass++) {
        const size_t pairs = duo_divide_up(task->segments.count, (size_t)2 << args->pass);
        args->from = args->to;
        args->to = (levels - args->pass) % 2 == 1 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
        args->spans = (uint32_t)(batches + 2 * pairs + 1);
        launch(planner, step, DUO_KERNEL_cut_merges, duo_divide_up(args->spans, shape->group));
        launch(planner, step, DUO_KERNEL_merge_cuts, args->spans - 1);
    }
}

void duo_plan_route(duo_planner *planner, duo_route route, const duo_sort_task *task) {
    const duo_program *program = duo_need_program(planner, &route.variant);
    if (planner->lacks_program) {
        return;
    }
    const size_t taken = planner->taken;
    duo_step step = first_step(planner, program, task);
    if (route.variant.kind == DUO_PROGRAM_MERGE) {
        plan_merges(planner, task, &step);
    } else if (route.variant.kind == DUO_PROGRAM_RADIX) {
        duo_plan_radix(planner, &route, task, &step);
    } else if (route.variant.kind == DUO_PROGRAM_MERGE_PATH) {
        plan_merge_path(planner, task, &step);
    } else {
        plan_segments(planner, &route, task, &step);
    }
    planner->taken = taken;
}
