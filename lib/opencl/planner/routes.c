/* The routes by which keys and a payload get sorted: merges for small counts, radix passes for
 * large ones, the segmented sort, and merge path for segments that are sorted already. */
#include "lib/opencl/planner/steps.h"

enum {
    HISTOGRAM_RESIDENT = 4, /* work-groups for each compute unit, enough to saturate its memory */
    HISTOGRAM_MIN_BLOCKS = 4,
    HISTOGRAM_ITEM_BYTES = 64, /* what a work-item of the histogram loads at a time */
    /* The local sort costs as much as one and a half passes, and follows passes on the top digits.
     * So keys gain from it with three digits or more, if there are enough of them to hide its three
     * launches. These are the most digits at which it is not tried. */
    FEW_DIGITS = 4,
    FEW_DIGITS_IF_LARGE = 2,
    /* Unless the count is large, a pass stays in the cache and takes about 10 us, while one range
     * that the local sort defers takes 100. So it must then save more passes than it costs. */
    MIN_SAVED_PASSES = 2,
    MIN_SAVED_CACHED_PASSES = 4,
    /* Every sort clears the trie, which is to cost under 1% of its time. */
    KEYS_PER_TRIE_SLOT = 32,
    MAX_TRIE_SLOTS = 1 << 18,
    TRIE_GROUPS_PER_UNIT = 24, /* several rounds, as those that add many keys take longer */
    TRIE_SAMPLE_GROUPS = 32,   /* their atomics on one word take a few microseconds */
    DATA_OVER_SPAN_TABLE = 16  /* keeps the scratch within a copy and a tenth */
};

/* The order of SORT_BUFFERS in kernels/group/arrays.cl. Segments have their offsets after them. */
enum { KEYS_IN, KEYS_OUT, PAYLOAD_IN, PAYLOAD_OUT, PAYLOAD_ALTERNATE, SCRATCH, OFFSETS, GROUPS };

duo_key_format duo_key_format_of(const duo_format *format) {
    const unsigned size = (unsigned)format->key_size;
    return (duo_key_format){format->order, format->radix_bits, {size, size, 0, format->is_float}};
}

static size_t digits_of(const duo_sort_task *task) {
    return duo_divide_up(task->key.radix_bits, DIGIT_BITS);
}

static bool may_sort_locally(const duo_planner *planner, const duo_sort_task *task) {
    return planner->target->finish > 0 && !planner->has_short_loops &&
           digits_of(task) >
               (duo_is_large(planner, task->count) ? FEW_DIGITS_IF_LARGE : FEW_DIGITS);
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
    } else if (task->count > target->small) {
        route.variant.kind = DUO_PROGRAM_RADIX;
        route.variant.wide = task->count >= target->wide;
        route.sorts_locally = may_sort_locally(planner, task);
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

/* Not for a single launch, which needs none, because each buffer argument adds to its time. */
static void add_alternate_buffers(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    step->arrays[SCRATCH] = duo_take_scratch(planner, task->count * task->key.shape.size);
    step->arrays[PAYLOAD_ALTERNATE] =
        task->payload_alternate.memory || task->payload_size == 0
            ? task->payload_alternate
            : duo_take_scratch(planner, task->count * task->payload_size);
    step->args.sort.keys_at[BUFFER_ALTERNATE] = step->arrays[SCRATCH].offset;
    step->args.sort.payload_at[BUFFER_ALTERNATE] = step->arrays[PAYLOAD_ALTERNATE].offset;
}

static void launch(duo_planner *planner, duo_step *step, duo_kernel_id kernel, size_t groups) {
    step->kernel = kernel;
    step->groups = groups;
    duo_add_step(planner, step);
}

static size_t full_device(const duo_planner *planner, const duo_shape *shape) {
    return (size_t)planner->units * shape->resident;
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

/* ---- Radix passes ---- */

/* The passes and then the local sort cut the keys into spans, and use one table. */
typedef struct {
    size_t spans;
    size_t table_size;
} span_layout;

static span_layout measure_passes(const duo_planner *planner, const duo_sort_task *task,
                                  const duo_shape *shape) {
    const size_t row_size = RADIX * sizeof(uint32_t);
    const size_t data_size = task->count * (task->key.shape.size + task->payload_size);
    const size_t tiles = tiles_of(task, shape);
    /* A span's counts have 32 bits, and their table is to stay small beside the data. */
    const size_t spans = duo_max(duo_min(duo_min(full_device(planner, shape), tiles),
                                         data_size / (DATA_OVER_SPAN_TABLE * row_size)),
                                 task->count / INT32_MAX + 1);
    return (span_layout){spans, (shape->lookback > 0 ? tiles : spans) * row_size};
}

static span_layout measure_local_sort(const duo_planner *planner, size_t count,
                                      const duo_shape *shape) {
    /* Any two batches in a row take a batch's worth of keys, unless a span ends between them. */
    const size_t batches = 2 * count / ((size_t)shape->group * shape->batch_rows) + 1;
    const size_t spans = duo_min(duo_min(full_device(planner, shape), batches), count);
    return (span_layout){spans,
                         (spans + 1) * sizeof(uint64_t) + (batches + spans) * sizeof(key_range)};
}

static void plan_histogram(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const size_t key_size = task->key.shape.key_size;
    if (planner->sequence->clean_digits < key_size) {
        launch(planner, step, DUO_KERNEL_reset, 1);
        planner->sequence->clean_digits = (unsigned)key_size;
    }
    const size_t block = (size_t)step->program->shape.group * HISTOGRAM_ITEM_BYTES;
    const size_t blocks = duo_divide_up(task->count * task->key.shape.size, block);
    /* Each work-group ends with an atomic for every counter, so a unit gets a second one only for
     * more blocks than that costs. */
    const size_t per_unit =
        duo_min(blocks / planner->units / HISTOGRAM_MIN_BLOCKS + 1, HISTOGRAM_RESIDENT);
    /* The work-groups that sample take places too. One that had to wait for them would end late. */
    const size_t places = planner->units * per_unit;
    const size_t counters = duo_min(blocks, places - duo_min(digits_of(task), places / 2));
    launch(planner, step, DUO_KERNEL_histogram,
           digits_of(task) + duo_max(counters, task->count / INT32_MAX + 1));
    if (step->args.sort.trie_slots > 0) {
        launch(planner, step, DUO_KERNEL_find_branches, duo_min(blocks, TRIE_SAMPLE_GROUPS));
        step->args.sort.pass = 1;
        launch(planner, step, DUO_KERNEL_find_branches,
               duo_min(blocks, (size_t)planner->units * TRIE_GROUPS_PER_UNIT));
    }
    launch(planner, step, DUO_KERNEL_schedule, key_size + 1);
}

/* `local_sorter` may be NULL. */
static void plan_radix(duo_planner *planner, const duo_sort_task *task,
                       const duo_program *local_sorter, duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    const span_layout passes = measure_passes(planner, task, shape);
    const span_layout local = local_sorter
                                  ? measure_local_sort(planner, task->count, &local_sorter->shape)
                                  : (span_layout){0};
    sort_args *args = &step->args.sort;
    args->table_at = duo_take_scratch(planner, duo_max(passes.table_size, local.table_size)).offset;
    args->batch = local_sorter ? local_sorter->shape.group * local_sorter->shape.batch_rows : 0;
    /* Only the self-check has a local sorter for few digits at a small count, and must reach it. */
    args->min_saved_passes = duo_is_large(planner, task->count) || digits_of(task) <= FEW_DIGITS
                                 ? MIN_SAVED_PASSES
                                 : MIN_SAVED_CACHED_PASSES;
    if (local_sorter && duo_is_large(planner, task->count) &&
        duo_has_kernel(step->program, DUO_KERNEL_find_branches)) {
        const size_t most = duo_min(task->count / KEYS_PER_TRIE_SLOT, MAX_TRIE_SLOTS);
        args->trie_slots = most > 1 ? 1U << duo_bit_width(most / 2) : 0;
    }
    add_alternate_buffers(planner, task, step);
    plan_histogram(planner, task, step);

    /* The last launch may have to copy: after an odd number of passes in place, or after none. */
    const size_t launches =
        duo_max(args->in_place ? duo_round_up(args->digits, 2) : args->digits, 1);
    args->spans = (uint32_t)passes.spans;
    for (args->pass = 0; args->pass < launches; args->pass++) {
        if (shape->lookback == 0) {
            launch(planner, step, DUO_KERNEL_count_spans, passes.spans);
        }
        launch(planner, step, DUO_KERNEL_scatter,
               shape->lookback > 0 ? tiles_of(task, shape) : passes.spans);
    }
    if (local_sorter) {
        step->program = local_sorter;
        args->spans = (uint32_t)local.spans;
        launch(planner, step, DUO_KERNEL_cut_spans, local.spans);
        launch(planner, step, DUO_KERNEL_local_sort, local.spans);
        launch(planner, step, DUO_KERNEL_sort_deferred, local.spans);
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

/* The host never reads the offsets, so it launches the merges that one huge segment would need. */
static void plan_segments(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const duo_shape *shape = &step->program->shape;
    const size_t batches = duo_divide_up(task->count, (size_t)shape->group * shape->batch_rows);
    const size_t groups = duo_min(batches, full_device(planner, shape));
    sort_args *args = &step->args.sort;
    args->table_at = duo_take_scratch(planner, batches * sizeof(key_range)).offset;
    add_segments(&task->segments, step);
    add_alternate_buffers(planner, task, step);

    launch(planner, step, DUO_KERNEL_sort_batches, groups);
    for (args->pass = 0; args->pass < duo_bit_width(batches - 1); args->pass++) {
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
    duo_variant local_variant = route.variant;
    local_variant.kind = DUO_PROGRAM_LOCAL_SORT;
    const duo_program *program = duo_need_program(planner, &route.variant);
    const duo_program *local_sorter =
        route.sorts_locally ? duo_need_program(planner, &local_variant) : NULL;
    if (planner->lacks_program) {
        return;
    }
    const size_t taken = planner->taken;
    duo_step step = first_step(planner, program, task);
    if (route.variant.kind == DUO_PROGRAM_MERGE) {
        plan_merges(planner, task, &step);
    } else if (route.variant.kind == DUO_PROGRAM_RADIX) {
        plan_radix(planner, task, local_sorter, &step);
    } else if (route.variant.kind == DUO_PROGRAM_MERGE_PATH) {
        plan_merge_path(planner, task, &step);
    } else {
        plan_segments(planner, task, &step);
    }
    planner->taken = taken;
}
