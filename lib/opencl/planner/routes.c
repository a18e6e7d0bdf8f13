/* The three routes by which keys and a payload get sorted: merges for small counts, radix passes
 * for large ones, and the segmented sort. */
#include "lib/opencl/planner/steps.h"

enum {
    SURVEY_RESIDENT = 4,   /* work-groups to a compute unit */
    SURVEY_ITEM_BYTES = 64 /* what a work-item of the survey loads at a time */
};

/* The places of SORT_BUFFERS in kernels/group/arrays.cl. Segments have their offsets after them. */
enum { KEYS_IN, KEYS_OUT, PAYLOAD_IN, PAYLOAD_OUT, PAYLOAD_SPARE, SCRATCH };

duo_key_format duo_key_format_of(const duo_format *format) {
    const unsigned size = (unsigned)format->key_size;
    return (duo_key_format){format->order, format->radix_bits, {size, size, 0, format->is_float}};
}

static size_t digits_of(const duo_sort_task *task) {
    return duo_divide_up(task->key.radix_bits, DIGIT_BITS);
}

/* The finish costs as much as two passes over 4-byte elements. On keys of up to four digits it
 * saves two at best, so there it takes a payload to pay, and enough keys to hide its three
 * launches. */
static bool may_finish(const duo_target *target, const duo_sort_task *task) {
    const bool heavy =
        task->key.shape.size + task->payload_size > 4 && task->count / 128 >= target->small;
    return target->finish > 0 && digits_of(task) > (heavy ? 2 : 4);
}

void duo_plan_sort(duo_planner *planner, const duo_sort_task *task) {
    const duo_target *target = &planner->device->target;
    const size_t word_size = duo_word_size(task->payload_size);
    duo_route route = {.variant = {.kind = DUO_PROGRAM_MERGE,
                                   .key = task->key.shape,
                                   .word_size = (unsigned)word_size,
                                   .words = (unsigned)(task->payload_size / word_size)}};
    if (task->segment_count > 0) {
        route.variant.kind = DUO_PROGRAM_SEGMENTS;
        route.variant.wide = task->count >= target->wide;
    } else if (task->count > target->small) {
        route.variant.kind = DUO_PROGRAM_RADIX;
        route.variant.wide = task->count >= target->wide;
        route.finishes = may_finish(target, task);
    }
    duo_plan_route(planner, route, task);
}

/* ---- What the steps of a route share ---- */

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

/* Not for a lone launch, which needs none: each buffer argument adds to its time. */
static void add_spare_side(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    step->arrays[SCRATCH] = duo_take_scratch(planner, task->count * task->key.shape.size);
    step->arrays[PAYLOAD_SPARE] = task->payload_alternate.memory || task->payload_size == 0
                                      ? task->payload_alternate
                                      : duo_take_scratch(planner, task->count * task->payload_size);
    step->args.sort.keys_at[BUFFER_ALTERNATE] = step->arrays[SCRATCH].offset;
    step->args.sort.payload_at[BUFFER_ALTERNATE] = step->arrays[PAYLOAD_SPARE].offset;
}

static void launch(duo_planner *planner, duo_step *step, duo_kernel_id kernel, size_t groups) {
    step->kernel = kernel;
    step->groups = groups;
    duo_add_step(planner, step);
}

static size_t full_device(const duo_planner *planner, const duo_shape *shape) {
    return (size_t)planner->device->facts.units * shape->resident;
}

static size_t tiles_of(const duo_sort_task *task, const duo_shape *shape) {
    return duo_divide_up(task->count, (size_t)shape->group * shape->tile_rows);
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
     * In place, the first launch must write the spare side, so the number of launches is even. */
    const uint64_t affordable = (uint64_t)shape->chunk * shape->chunk;
    unsigned merges = 0;
    while (chunk_for(count, merges) > MERGE_SHARE &&
           (uint64_t)count * chunk_for(count, merges) > affordable) {
        merges++;
    }
    merges |= args->in_place;
    if (merges > 0) {
        add_spare_side(planner, task, step);
    }

    const size_t groups = duo_divide_up(count, duo_min(shape->group, MERGE_SHARE));
    args->from = BUFFER_INPUT;
    args->run_length = (uint32_t)chunk_for(count, merges);
    args->to = merges % 2 == 0 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
    launch(planner, step, DUO_SORT_CHUNKS, groups);
    for (unsigned i = 0; i < merges; i++) {
        args->from = args->to;
        args->to = args->from == BUFFER_ALTERNATE ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
        launch(planner, step, DUO_MERGE_RUNS, groups);
        args->run_length *= MERGE_WAYS;
    }
}

/* ---- Radix passes ---- */

/* The passes and then the finish cut the keys into spans, and use one table. */
typedef struct {
    size_t spans;
    size_t table_size;
} stage;

static stage measure_passes(const duo_planner *planner, const duo_sort_task *task,
                            const duo_shape *shape) {
    const size_t row_size = RADIX * sizeof(cl_uint);
    const size_t data_size = task->count * (task->key.shape.size + task->payload_size);
    const size_t tiles = tiles_of(task, shape);
    /* A span's counts have 32 bits, and their table is to stay small beside the data. */
    const size_t spans =
        duo_max(duo_min(duo_min(full_device(planner, shape), tiles), data_size / (16 * row_size)),
                task->count / INT32_MAX + 1);
    return (stage){spans, (shape->lookback > 0 ? tiles : spans) * row_size};
}

static stage measure_finish(const duo_planner *planner, size_t count, const duo_shape *shape) {
    /* Any two batches in a row take a batch's worth of keys, unless a span ends between them. */
    const size_t batches = 2 * count / ((size_t)shape->group * shape->batch_rows) + 1;
    const size_t spans = duo_min(duo_min(full_device(planner, shape), batches), count);
    return (stage){spans, (spans + 1) * sizeof(cl_ulong) + (batches + spans) * sizeof(key_range)};
}

static void plan_survey(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const size_t key_size = task->key.shape.key_size;
    if (planner->sequence->clean_digits < key_size) {
        launch(planner, step, DUO_RESET, 1);
        planner->sequence->clean_digits = (unsigned)key_size;
    }
    const size_t block = (size_t)step->program->shape.group * SURVEY_ITEM_BYTES;
    const size_t surveyors = duo_min(duo_divide_up(task->count * task->key.shape.size, block),
                                     (size_t)planner->device->facts.units * SURVEY_RESIDENT);
    launch(planner, step, DUO_HISTOGRAM,
           digits_of(task) + duo_max(surveyors, task->count / INT32_MAX + 1));
    launch(planner, step, DUO_SCHEDULE, key_size + 1);
}

/* `finisher` may be NULL. */
static void plan_radix(duo_planner *planner, const duo_sort_task *task, const duo_program *finisher,
                       duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    const stage passes = measure_passes(planner, task, shape);
    const stage finish =
        finisher ? measure_finish(planner, task->count, &finisher->shape) : (stage){0};
    sort_args *args = &step->args.sort;
    args->table_at =
        duo_take_scratch(planner, duo_max(passes.table_size, finish.table_size)).offset;
    args->batch = finisher ? finisher->shape.group * finisher->shape.batch_rows : 0;
    add_spare_side(planner, task, step);
    plan_survey(planner, task, step);

    /* A slot may have to copy: after an odd number of passes in place, or after none. */
    const size_t slots = duo_max(args->in_place ? duo_round_up(args->digits, 2) : args->digits, 1);
    args->spans = (uint32_t)passes.spans;
    for (args->pass = 0; args->pass < slots; args->pass++) {
        if (shape->lookback == 0) {
            launch(planner, step, DUO_COUNT_SPANS, passes.spans);
        }
        launch(planner, step, DUO_SCATTER,
               shape->lookback > 0 ? tiles_of(task, shape) : passes.spans);
    }
    if (finisher) {
        step->program = finisher;
        args->spans = (uint32_t)finish.spans;
        launch(planner, step, DUO_CUT_SPANS, finish.spans);
        launch(planner, step, DUO_LOCAL_SORT, finish.spans);
        launch(planner, step, DUO_SORT_DEFERRED, finish.spans);
    }
}

/* ---- Segments ---- */

/* The host never reads the offsets, so it launches the merges that one huge segment would need. */
static void plan_segments(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    const size_t pieces = duo_divide_up(task->count, (size_t)shape->group * shape->batch_rows);
    const size_t groups = duo_min(pieces, full_device(planner, shape));
    sort_args *args = &step->args.sort;
    args->table_at = duo_take_scratch(planner, pieces * sizeof(key_range)).offset;
    args->offsets_at = task->offsets.offset;
    args->offset_size = (uint32_t)task->offset_size;
    args->segment_count = task->segment_count;
    add_spare_side(planner, task, step);
    step->arrays[SCRATCH + 1] = task->offsets;

    launch(planner, step, DUO_SORT_BATCHES, groups);
    for (args->pass = 0; args->pass < duo_bit_width(pieces - 1); args->pass++) {
        launch(planner, step, DUO_MERGE_BATCHES, groups);
    }
}

void duo_plan_route(duo_planner *planner, duo_route route, const duo_sort_task *task) {
    duo_variant finishing = route.variant;
    finishing.kind = DUO_PROGRAM_LOCAL_SORT;
    const duo_program *program = duo_need_program(planner, &route.variant);
    const duo_program *finisher = route.finishes ? duo_need_program(planner, &finishing) : NULL;
    if (planner->status != DUOSORT_OK) {
        return;
    }
    /* A finish is checked together with its passes. */
    const duo_program *last = finisher ? finisher : program;
    if (planner->purpose == DUO_TO_RUN && !duo_is_trusted(last)) {
        planner->status = duo_self_check(planner->device, route, &program->shape);
        duo_set_trusted(program, planner->status == DUOSORT_OK);
        duo_set_trusted(last, planner->status == DUOSORT_OK);
    }

    const size_t taken = planner->taken;
    duo_step step = first_step(planner, program, task);
    if (route.variant.kind == DUO_PROGRAM_MERGE) {
        plan_merges(planner, task, &step);
    } else if (route.variant.kind == DUO_PROGRAM_RADIX) {
        plan_radix(planner, task, finisher, &step);
    } else {
        plan_segments(planner, task, &step);
    }
    planner->taken = taken;
}
