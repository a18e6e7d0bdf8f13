/* The radix route. The host never reads the keys, so it enqueues the launches of every way that the
 * device may choose, and those of the others return at once. */
#include "lib/opencl/planner/routes.h"

enum {
    HISTOGRAM_RESIDENT = 2, /* work-groups for each compute unit, enough to saturate its memory */
    HISTOGRAM_MIN_BLOCKS = 4,
    HISTOGRAM_ITEM_BYTES = 64, /* the least that a work-item of it loads at a time */
    /* The local sort costs as much as one and a half passes, and follows passes on the top digits.
     * So keys gain from it with three digits or more, if there are enough of them to hide its three
     * launches. These are the most digits at which it is not tried. */
    FEW_DIGITS = 4,
    FEW_DIGITS_IF_LARGE = 2,
    /* Unless the count is large, a pass stays in the cache and takes about 10 us, while one range
     * that the local sort defers takes 100. So it must then save more passes than it costs. */
    MIN_SAVED_PASSES = 2,
    MIN_SAVED_CACHED_PASSES = 4,
    KEYS_PER_TRIE_SLOT = 32,  /* with fewer, adding the nodes costs more than the passes saved */
    MAX_TRIE_SLOTS = 1 << 20, /* the lowest level, which every key reads, is to stay in the cache */
    TRIE_GROUPS_PER_UNIT = 24, /* several rounds, as those that add many keys take longer */
    TRIE_SAMPLE_GROUPS = 32,   /* their atomics on one word take a few microseconds */
    /* The map and the search for order each add three launches, which are to cost other keys 3% at
     * most. */
    REPAYING_OVER_LARGE = 2,
    BARE_REPAYING_OVER_LARGE = 4,
    MAX_PRESORTED_COUNT = INT32_MAX, /* its lists hold positions in 32 bits */
    SHORT_OVER_SMALL = 16, /* 2^20 keys on NVIDIA's row, where whole tiles fill an H100 once */
    KEYS_PER_INTERVAL_SAMPLE = 512, /* then an interval with none is shorter than a batch */
    OUTLIER_GROUPS_PER_UNIT = 6,    /* each waits for several loads in turn */
    DATA_OVER_LISTS = 14,           /* these two keep the scratch within a copy and a tenth */
    DATA_OVER_SPAN_TABLE = 16
};

static size_t element_size(const duo_sort_task *task) {
    return task->key.shape.size + task->payload_size;
}

/* Longer tiles would leave compute units idle. */
static size_t most_for_short_tiles(const duo_target *target) {
    return (size_t)target->small * SHORT_OVER_SMALL;
}

/* The passes that remain must be able to leave buckets that fit a batch. */
static size_t most_for_local_sort(const duo_target *target, size_t digits) {
    const uint64_t most = (uint64_t)target->group * target->finish
                          << (digits - MIN_SAVED_PASSES) * DIGIT_BITS;
    return most < SIZE_MAX ? (size_t)most : SIZE_MAX;
}

void duo_list_radix_limits(const duo_target *target, size_t limits[DUO_RADIX_LIMITS]) {
    limits[0] = most_for_short_tiles(target);
    limits[1] = MAX_PRESORTED_COUNT;
    for (size_t i = 2; i < DUO_RADIX_LIMITS; i++) {
        limits[i] = most_for_local_sort(target, FEW_DIGITS_IF_LARGE + i - 1);
    }
}

void duo_choose_radix_route(const duo_planner *planner, const duo_sort_task *task,
                            duo_route *route) {
    const duo_target *target = planner->target;
    const size_t digits = digits_of(task);
    const bool has_batches = target->finish > 0 && !planner->has_short_loops;
    const bool is_large = duo_is_large(planner, task->count);
    const bool repays_launches =
        duo_is_large(planner, task->count / (task->payload_size > 0 ? REPAYING_OVER_LARGE
                                                                    : BARE_REPAYING_OVER_LARGE));
    route->variant.kind = DUO_PROGRAM_RADIX;
    route->variant.wide = task->count >= target->wide;
    /* Tiles of 8-byte keys are short already, and with narrower keys the statuses would be more
     * than a tenth of the data. */
    route->variant.short_tiles = target->lookback > 0 && task->key.shape.size == 4 &&
                                 task->count <= most_for_short_tiles(target);
    route->variant.always_bare = task->payload_size == 0 && !task->key.shape.is_float &&
                                 task->key.radix_bits == 8 * task->key.shape.size;
    route->sorts_locally = has_batches && digits > (is_large ? FEW_DIGITS_IF_LARGE : FEW_DIGITS) &&
                           task->count <= most_for_local_sort(target, digits);
    route->min_saved_passes = is_large ? MIN_SAVED_PASSES : MIN_SAVED_CACHED_PASSES;
    route->seeks_branches = route->sorts_locally && is_large;
    route->maps_floats = route->sorts_locally && repays_launches;
    /* The route for presorted keys takes as long as two passes. */
    route->seeks_order = has_batches && repays_launches && digits > FEW_DIGITS_IF_LARGE &&
                         task->count >= SPLITTER_KEYS && task->count <= MAX_PRESORTED_COUNT;
}

/* The passes and then the local sort cut the keys into spans, and use one table. */
typedef struct {
    size_t spans;
    size_t table_size;
} span_layout;

/* With a look-back, each tile is a span. */
static span_layout measure_passes(const duo_planner *planner, const duo_sort_task *task,
                                  const duo_shape *shape) {
    const size_t row_size = RADIX * sizeof(uint32_t);
    const size_t tiles = duo_divide_up(task->count, (size_t)shape->group * shape->tile_rows);
    /* A span's counts have 32 bits, and their table is to stay small beside the data. */
    const size_t most = task->count * element_size(task) / (DATA_OVER_SPAN_TABLE * row_size);
    const size_t spans = shape->lookback > 0
                             ? tiles
                             : duo_max(duo_min(duo_min(full_device(planner, shape), tiles), most),
                                       task->count / INT32_MAX + 1);
    return (span_layout){spans, spans * row_size};
}

static span_layout measure_local_sort(const duo_planner *planner, size_t count,
                                      const duo_shape *shape) {
    /* Any two batches in a row take a batch's worth of keys, unless a span ends between them, or
     * the zeros lie there. */
    const size_t batches = 2 * count / ((size_t)shape->group * shape->batch_rows) + 2;
    const size_t spans = duo_min(duo_min(full_device(planner, shape), batches), count);
    return (span_layout){spans,
                         (spans + 1) * sizeof(uint64_t) + (batches + spans) * sizeof(key_range)};
}

/* Returns the size of their table. A block and its bucket's list fill a batch. */
static size_t measure_blocks(const duo_sort_task *task, const duo_program *presorter,
                             sort_args *args) {
    const size_t batch = (size_t)presorter->shape.group * presorter->shape.batch_rows;
    const size_t affordable = batch * element_size(task) / (DATA_OVER_LISTS * sizeof(uint32_t));
    args->list_length = (uint32_t)duo_min(duo_max_outliers(presorter), affordable);
    args->block_length = (uint32_t)batch - args->list_length;
    args->blocks = (uint32_t)duo_divide_up(task->count, args->block_length);
    return args->blocks * (sizeof(uint64_t) + (2 + args->list_length) * sizeof(uint32_t));
}

static void plan_blocks(duo_planner *planner, const duo_program *presorter, duo_step step) {
    const size_t blocks = step.args.sort.blocks;
    step.program = presorter;
    launch(planner, &step, DUO_KERNEL_find_splitters, duo_divide_up(blocks, SPLITTERS_PER_GROUP));
    launch(planner, &step, DUO_KERNEL_list_outliers,
           duo_min(blocks, (size_t)planner->units * OUTLIER_GROUPS_PER_UNIT));
    launch(planner, &step, DUO_KERNEL_sort_blocks,
           duo_min(blocks, full_device(planner, &presorter->shape)));
}

static void plan_map(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    launch(planner, step, DUO_KERNEL_sample_for_map,
           duo_divide_up(task->count, (size_t)KEYS_PER_INTERVAL_SAMPLE * INTERVAL_SAMPLE_SIZE));
    launch(planner, step, DUO_KERNEL_fit_map, 1);
    step->args.sort.samplers += MAPPED_SAMPLES;
    launch(planner, step, DUO_KERNEL_histogram, step->args.sort.samplers);
    step->args.sort.samplers = 0;
}

static void plan_histogram(duo_planner *planner, const duo_sort_task *task, duo_step *step) {
    const size_t samplers = step->args.sort.samplers;
    const size_t block = (size_t)step->program->shape.group * HISTOGRAM_ITEM_BYTES;
    const size_t blocks = duo_divide_up(task->count * task->key.shape.size, block);
    /* Each work-group ends with an atomic for every counter, so a unit gets a second one only for
     * more blocks than that costs. */
    const size_t per_unit =
        duo_min(blocks / planner->units / HISTOGRAM_MIN_BLOCKS + 1, HISTOGRAM_RESIDENT);
    /* The work-groups that sample take places too. One that had to wait for them would end late. */
    const size_t places = planner->units * per_unit;
    const size_t counters = duo_min(blocks, places - duo_min(samplers, places / 2));
    launch(planner, step, DUO_KERNEL_histogram,
           samplers + duo_max(counters, task->count / INT32_MAX + 1));
    if (step->args.sort.trie_slots > 0) {
        const size_t groups[] = {[TRIE_CLEAR] = places,
                                 [TRIE_ADD_SAMPLE] = TRIE_SAMPLE_GROUPS,
                                 [TRIE_ADD_ALL] = (size_t)planner->units * TRIE_GROUPS_PER_UNIT};
        for (uint32_t i = 0; i < DUO_LENGTH(groups); i++) {
            step->args.sort.pass = i;
            launch(planner, step, DUO_KERNEL_find_branches, duo_min(blocks, groups[i]));
        }
    }
    launch(planner, step, DUO_KERNEL_schedule, task->key.shape.key_size + 1);
}

static void plan_passes(duo_planner *planner, size_t spans, duo_step *step) {
    sort_args *args = &step->args.sort;
    /* The last launch may have to copy: after an odd number of passes in place, or after none. */
    const size_t launches =
        duo_max(args->in_place ? duo_round_up(args->digits, 2) : args->digits, 1);
    args->spans = (uint32_t)spans;
    for (args->pass = 0; args->pass < launches; args->pass++) {
        if (step->program->shape.lookback == 0) {
            launch(planner, step, DUO_KERNEL_count_spans, spans);
        }
        launch(planner, step, DUO_KERNEL_scatter, spans);
    }
}

void duo_plan_radix(duo_planner *planner, const duo_route *route, const duo_sort_task *task,
                    duo_step *step) {
    const duo_program *local_sorter =
        need_program_beside(planner, route->variant, DUO_PROGRAM_LOCAL_SORT, route->sorts_locally);
    const duo_program *presorter =
        need_program_beside(planner, route->variant, DUO_PROGRAM_PRESORTED, route->seeks_order);
    if (planner->lacks_program) {
        return;
    }
    sort_args *args = &step->args.sort;
    const span_layout passes = measure_passes(planner, task, &step->program->shape);
    span_layout local = {0};
    if (local_sorter) {
        args->batch = local_sorter->shape.group * local_sorter->shape.batch_rows;
        args->samplers = args->digits;
        args->min_saved_passes = route->min_saved_passes;
        local = measure_local_sort(planner, task->count, &local_sorter->shape);
    }
    if (route->seeks_branches && duo_has_kernel(step->program, DUO_KERNEL_find_branches)) {
        const size_t most = duo_min(task->count / KEYS_PER_TRIE_SLOT, MAX_TRIE_SLOTS);
        args->trie_slots = most > 1 ? 1U << duo_bit_width(most / 2) : 0;
    }
    if (route->maps_floats && duo_has_kernel(step->program, DUO_KERNEL_fit_map)) {
        args->map_at = duo_take_scratch(planner, sizeof(float_map)).offset;
    }
    const size_t table_size = duo_max(duo_max(passes.table_size, local.table_size),
                                      presorter ? measure_blocks(task, presorter, args) : 0);
    args->table_at = duo_take_scratch(planner, table_size).offset;
    add_alternate_buffers(planner, task, step);

    need_clean_control(planner, step);
    if (presorter) {
        plan_blocks(planner, presorter, *step);
    }
    if (args->map_at != 0) {
        plan_map(planner, task, step);
    }
    plan_histogram(planner, task, step);
    plan_passes(planner, passes.spans, step);
    if (local_sorter) {
        step->program = local_sorter;
        args->spans = (uint32_t)local.spans;
        launch(planner, step, DUO_KERNEL_cut_spans, local.spans);
        launch(planner, step, DUO_KERNEL_local_sort, local.spans);
        launch(planner, step, DUO_KERNEL_sort_deferred, local.spans);
    }
}
