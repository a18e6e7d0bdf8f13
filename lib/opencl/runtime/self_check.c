/* OpenCL compilers do miscompile, so a new program first sorts inputs whose results are known:
 * keys with several copies, each with a different payload. The first program on
 * a device also probes whether the driver lets loops run long. */
#include "lib/opencl/runtime/known_jobs.h"
#include "lib/opencl/runtime/plan.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHUFFLE = 65537, /* a prime, and more than there are distinct keys */
    SHORT_SEGMENT = 21,
    FEW_VALUES = 24,
    RUN_LENGTH = 12,
    OUTLIER_PERIOD = 37,
    KNOWN_SEGMENTS = 3,
    UNTILED_COUNT = 100,    /* stands in for the tile of a program that has none */
    PROBE_ROUNDS = 1 << 17, /* twice what Mesa's llvmpipe allows; about 1 ms on a GPU */
    MIN_GROUP = 32,         /* what rusticl allows its kernels on llvmpipe */
    MIN_LOOP_ROUNDS = 65000 /* what duo_longest_array needs; a device with fewer is refused */
};

/* ---- A known sort ---- */

enum { SHORT_SEGMENTS_COUNT = SHORT_SEGMENT + 27 };
_Static_assert(SHORT_SEGMENTS_COUNT <= KNOWN_SEGMENTS * MAX_SHORT_MEAN &&
                   SHORT_SEGMENT <= (int)MAX_OWN_LENGTH &&
                   SHORT_SEGMENTS_COUNT - SHORT_SEGMENT > MAX_OWN_LENGTH,
               "sort_short_segments must take them, and rank one in each way");

typedef enum { KEYS_SHUFFLED, KEYS_FEW, KEYS_IN_THIRDS, KEYS_NEARLY_SORTED } known_keys;

/* Byte offsets into one image, which has the same layout on the host and on the device. */
typedef struct {
    duo_route route;
    known_keys keys;
    uint32_t *next_ranks; /* room for a count of each value */
    size_t count;
    size_t payload_size;
    size_t payload; /* the keys come first */
    size_t compared;
    size_t ranks; /* for a scatter, where each key goes; then its output */
    size_t scattered;
    size_t offsets;
    size_t size;
    cl_mem buffer;
} known_sort;

/* Ascending for integers, and for floats in total order, which these keys are never NaN in. */
static duo_key_format key_format_for(const duo_variant *variant) {
    const unsigned bits = 8 * variant->key.key_size;
    const uint64_t all = UINT64_MAX >> (64 - bits);
    const key_order order = {
        .compared = all, .nan_above = UINT64_MAX, .last_key = all >> variant->key.is_float};
    return (duo_key_format){order, bits, variant->key};
}

/* Which of the `distinct` values element i has. */
static size_t value_at(known_keys keys, size_t i, size_t distinct) {
    if (keys == KEYS_NEARLY_SORTED && i % OUTLIER_PERIOD != 0) {
        return i / RUN_LENGTH % distinct;
    }
    return (size_t)((uint64_t)i * (keys == KEYS_IN_THIRDS ? 1 : SHUFFLE) % distinct);
}

static size_t distinct_values(const known_sort *test, size_t count) {
    if (test->keys != KEYS_IN_THIRDS && test->route.variant.key.key_size == 1) {
        return 3;
    }
    return test->keys == KEYS_FEW             ? FEW_VALUES
           : test->keys == KEYS_NEARLY_SORTED ? count / RUN_LENGTH + 1
                                              : count / 3;
}

/* Fills `count` elements from `first` on, which is a multiple of 3 long, and ranks them by a
 * counting sort. Nearly sorted keys are dense in their first half, as dense buckets are ranked in
 * another way. Hosts are little-endian here, as their devices are. */
static void make_input(const known_sort *test, size_t first, size_t count, char *input,
                       char *expected) {
    const duo_key_shape shape = test->route.variant.key;
    const size_t distinct = distinct_values(test, count);
    /* Keys that span 8 bytes would be too far apart for the presorted route. */
    const unsigned top_byte =
        (unsigned)duo_min(shape.key_size, test->keys == KEYS_NEARLY_SORTED ? 5 : 8) - 1;
    const uint64_t gap = (UINT64_C(0x7e) << 8 * top_byte) / distinct;
    memset(test->next_ranks, 0, (distinct + 1) * sizeof *test->next_ranks);
    for (size_t i = 0; i < count; i++) {
        test->next_ranks[value_at(test->keys, i, distinct) + 1]++;
    }
    for (size_t value = 0; value < distinct; value++) {
        test->next_ranks[value + 1] += test->next_ranks[value];
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = value_at(test->keys, i, distinct);
        const bool is_dense = test->keys == KEYS_NEARLY_SORTED && value < distinct / 2;
        const uint64_t key = value * (is_dense ? 1 : gap) << 8 * shape.key_offset;
        const uint32_t rank = (uint32_t)first + test->next_ranks[value]++;
        memcpy(input + (first + i) * shape.size, &key, shape.size);
        memcpy(expected + (size_t)rank * shape.size, &key, shape.size);
        memcpy(input + test->ranks + (first + i) * sizeof rank, &rank, sizeof rank);
        for (size_t byte = 0; byte < test->payload_size; byte++) {
            input[test->payload + (first + i) * test->payload_size + byte] =
                expected[test->payload + rank * test->payload_size + byte] =
                    (char)((i >> byte % 2 * 8) + byte);
        }
    }
}

static void add_check_steps(duo_planner *planner, const void *context) {
    const known_sort *test = context;
    const duo_variant *variant = &test->route.variant;
    const duo_array keys = {test->buffer, 0};
    const duo_array payload = {test->payload_size > 0 ? test->buffer : NULL, test->payload};
    if (variant->kind == DUO_PROGRAM_OPS) {
        const duo_device_indexing by = {{test->buffer, test->ranks}, 4, 0, test->count, test->count,
                                        .limit.groups = {0}};
        const duo_array scattered = {test->buffer, test->scattered};
        duo_plan_move(planner, DUO_OP_SCATTER, &by, keys, scattered, variant->key.size);
        duo_plan_copy(planner, scattered, keys, test->count, variant->key.size);
        return;
    }
    duo_plan_route(planner, test->route,
                   &(duo_sort_task){.key = key_format_for(variant),
                                    .count = test->count,
                                    .keys = keys,
                                    .keys_out = keys,
                                    .payload_size = test->payload_size,
                                    .payload = payload,
                                    .payload_out = payload,
                                    .segments = {.offsets = {test->buffer, test->offsets},
                                                 .offset_size = sizeof(uint32_t),
                                                 .count = KNOWN_SEGMENTS}});
}

static duosort_status run_work(duo_device_plan *plan,
                               void (*add_steps)(duo_planner *, const void *), const void *context,
                               duo_sequence *sequence) {
    const duo_work work = {.add_steps = add_steps, .context = context};
    DUO_TRY(duo_make_sequence(plan->device, work, false, 0, sequence));
    DUO_TRY(duo_grow_device_scratch(plan, sequence->scratch_size));
    DUO_TRY(duo_create_plan_kernels(plan, sequence));
    return duo_submit_and_wait(plan, sequence);
}

/* Runs the steps on a copy of `image` in the plan's first piece, and compares the start of that. */
static duosort_status run_on_image(duo_device_plan *plan,
                                   void (*add_steps)(duo_planner *, const void *),
                                   const void *context, void *image, const void *expected,
                                   size_t compared) {
    const duo_buffer *copy = &plan->piece[0];
    DUO_SEQUENCE(sequence);
    DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, plan->queue, copy->memory, CL_TRUE, 0, copy->size,
                        image, 0, NULL, NULL));
    DUO_TRY(run_work(plan, add_steps, context, &sequence));
    DUO_TRY(DUO_CL_CALL(EnqueueReadBuffer, plan->queue, copy->memory, CL_TRUE, 0, compared, image,
                        0, NULL, NULL));
    if (memcmp(image, expected, compared) != 0) {
        return DUO_FAIL(DUOSORT_ERROR_OPENCL,
                        "the self-check got a wrong result from %s and the kernels before it on %s",
                        duo_kernels[sequence.steps[sequence.length - 1].kernel].name,
                        plan->device->facts.name);
    }
    return DUOSORT_OK;
}

/* Segments to sort are a short one, a long one and an empty one. Those to merge are the thirds. */
static duosort_status run_check(duo_device_plan *plan, known_sort *test, char *input,
                                char *expected) {
    const uint32_t count = (uint32_t)test->count;
    const uint32_t cut = test->route.variant.kind == DUO_PROGRAM_SEGMENTS ? SHORT_SEGMENT : 0;
    const uint32_t offsets[KNOWN_SEGMENTS + 1] = {0, cut > 0 ? cut : count / 3,
                                                  cut > 0 ? count : count / 3 * 2, count};
    memcpy(input + test->offsets, offsets, sizeof offsets);
    if (cut > 0) {
        make_input(test, 0, cut, input, expected);
    }
    make_input(test, cut, test->count - cut, input, expected);

    DUO_TRY(duo_grow_buffer(plan, "the self-check", &plan->piece[0], test->size));
    test->buffer = plan->piece[0].memory;
    return run_on_image(plan, add_check_steps, test, input, expected, test->compared);
}

/* For the ops program, the known input is scattered into order instead. */
static duosort_status check_route(duo_device_plan *plan, duo_route route, known_keys keys,
                                  const duo_shape *shape) {
    const duo_variant *variant = &route.variant;
    const bool has_tiles = variant->kind == DUO_PROGRAM_RADIX ||
                           variant->kind == DUO_PROGRAM_SEGMENTS ||
                           (variant->kind == DUO_PROGRAM_MERGE_PATH &&
                            variant->key.key_size > 1); /* its keys differ */
    const size_t rows = variant->kind == DUO_PROGRAM_RADIX ? shape->tile_rows : shape->batch_rows;
    const size_t tile = has_tiles ? shape->group * rows : UNTILED_COUNT;
    known_sort test = {.route = route,
                       .keys = keys,
                       .count = route.seeks_short_segments ? SHORT_SEGMENTS_COUNT
                                                           : (2 * tile / 3 + SHORT_SEGMENT) * 3,
                       .payload_size = (size_t)variant->word_size * variant->words};
    test.size = test.count * variant->key.size;
    test.payload = duo_reserve(&test.size, test.count * test.payload_size);
    test.compared = test.size;
    test.ranks = duo_reserve(&test.size, test.count * sizeof(uint32_t));
    test.scattered = duo_reserve(&test.size, has_tiles ? 0 : test.count * variant->key.size);
    test.offsets = duo_reserve(&test.size, (KNOWN_SEGMENTS + 1) * sizeof(uint32_t));

    char *images = calloc(2 * test.size + (test.count + FEW_VALUES) * sizeof(uint32_t), 1);
    if (!images) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for the self-check");
    }
    test.next_ranks = (uint32_t *)(void *)(images + 2 * test.size);
    const duosort_status status = run_check(plan, &test, images, images + test.size);
    free(images);
    return status;
}

/* ---- Known jobs ---- */

static void add_known_jobs(duo_planner *planner, const void *context) {
    const duo_known_jobs *known = context;
    for (size_t i = 0; i < known->job_count; i++) {
        duo_plan_job(planner, &known->jobs[i]);
    }
}

static duosort_status check_known_jobs(duo_device_plan *plan, const duo_variant *variant) {
    DUO_TRY(duo_grow_buffer(plan, "the self-check", &plan->piece[0], sizeof(duo_known_image)));
    duo_known_jobs *known = calloc(1, sizeof *known);
    if (!known) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for the self-check");
    }
    duo_make_known_jobs(&plan->device->facts, variant, plan->piece[0].memory, known);
    const duosort_status status = run_on_image(plan, add_known_jobs, known, &known->given,
                                               &known->expected, sizeof known->expected);
    free(known);
    return status;
}

/* ---- Long loops ---- */

static void add_probe_step(duo_planner *planner, const void *step) { duo_add_step(planner, step); }

static duosort_status probe_loops(duo_device_plan *plan, const duo_program *program) {
    duo_buffer *result = &plan->piece[1];
    uint32_t found = 0;
    DUO_SEQUENCE(sequence);
    DUO_TRY(duo_grow_buffer(plan, "the self-check", result, sizeof found));
    DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, plan->queue, result->memory, CL_TRUE, 0, sizeof found,
                        &found, 0, NULL, NULL));
    const duo_step step = {DUO_KERNEL_probe_loops,
                           1,
                           {{result->memory, 0}},
                           .args.rounds = PROBE_ROUNDS,
                           .program = program};
    DUO_TRY(run_work(plan, add_probe_step, &step, &sequence));
    DUO_TRY(DUO_CL_CALL(EnqueueReadBuffer, plan->queue, result->memory, CL_TRUE, 0, sizeof found,
                        &found, 0, NULL, NULL));

    uint32_t rounds = 0;
    for (uint32_t state = 0; state != found && rounds <= PROBE_ROUNDS; rounds++) {
        state = next_probe_state(state);
    }
    if (rounds < MIN_LOOP_ROUNDS || rounds > PROBE_ROUNDS) {
        return DUO_FAIL(DUOSORT_ERROR_OPENCL,
                        "the self-check found that %s does not run a loop of %d rounds",
                        plan->device->facts.name, MIN_LOOP_ROUNDS);
    }
    plan->device->loops = rounds == PROBE_ROUNDS ? DUO_LOOPS_UNLIMITED : DUO_LOOPS_SHORT;
    return DUOSORT_OK;
}

/* With short loops the planner gives each work-group a few tiles, of a few thousand rounds. Under
 * the portable row that holds for arrays of up to this many elements, times the work-group size. */
static size_t elements_per_item(duo_work work) {
    enum {
        USUAL = 1 << 16,
        SEGMENTED = 1 << 15, /* one work-group may pass over them all as empty segments */
        REDUCED = 1 << 12,   /* the same for the segments of a reduction, with more loops */
        BOUNDS = 1 << 17,    /* three blocks of bins for each work-group */
        SCAN = 1 << 19,      /* two tiles for each work-group */
        /* A comparison takes a round for each 64 bits of the keys, and an element up to 60
         * comparisons in one launch. So long keys leave each work-item one element, or none. */
        LONG_KEY_BITS = 1 << 11,
        LONG_KEYS = 1 << 13,
        MAX_KEY_BITS = 1 << 16
    };
    switch (work.operation) {
    case DUO_OP_BOUNDS:
        return BOUNDS;
    case DUO_OP_SCAN:
        return SCAN;
    case DUO_OP_REDUCE:
        return work.segment_count > (size_t)REDUCED * MIN_GROUP ? REDUCED : USUAL;
    case DUO_OP_GATHER:
    case DUO_OP_SCATTER:
    case DUO_OP_INVERT:
        return USUAL;
    default:
        if (duo_key_bits(work.format) > LONG_KEY_BITS) {
            return duo_key_bits(work.format) > MAX_KEY_BITS ? 0 : LONG_KEYS;
        }
        return work.segment_count > 0 ? SEGMENTED : USUAL;
    }
}

/* Other rows can loop much longer, as in a look-back. So can smaller work-groups, in which each
 * work-item has more digit values to add up. */
size_t duo_longest_array(const duo_device *device, duo_work work) {
    enum { CAUTIOUS_ELEMENTS_PER_ITEM = 64 }; /* a few tiles in all */
    if (device->loops != DUO_LOOPS_SHORT) {
        return SIZE_MAX;
    }
    duo_target portable;
    duo_target_parse(NULL, DUO_ROW_PORTABLE, &portable);
    size_t group = device->target.group;
    for (const duo_program *program = device->programs; program; program = program->next) {
        group = duo_min(group, program->shape.group);
    }
    const bool is_portable = memcmp(&device->target, &portable, sizeof portable) == 0;
    return group * (is_portable && group >= MIN_GROUP
                        ? elements_per_item(work)
                        : duo_min(elements_per_item(work), CAUTIOUS_ELEMENTS_PER_ITEM));
}

/* ---- Checked programs ---- */

/* Each input reaches kernels or branches that the others do not. `first` is the route's first
 * program. */
static duosort_status check_routes(duo_device_plan *plan, duo_program_kind kind,
                                   const duo_program *first) {
    duo_route route = {.variant = first->variant,
                       .sorts_locally = kind == DUO_PROGRAM_LOCAL_SORT,
                       .seeks_order = kind == DUO_PROGRAM_PRESORTED,
                       .min_saved_passes = 1,
                       .seeks_short_segments = kind == DUO_PROGRAM_SHORT_SEGMENTS};
    const duo_shape *shape = &first->shape;
    if (kind != DUO_PROGRAM_PRESORTED) {
        DUO_TRY(check_route(
            plan, route, kind == DUO_PROGRAM_MERGE_PATH ? KEYS_IN_THIRDS : KEYS_SHUFFLED, shape));
    }
    if (kind == DUO_PROGRAM_PRESORTED || (kind == DUO_PROGRAM_RADIX && shape->atomic_rank &&
                                          route.variant.words > 0 && !route.variant.key.is_float)) {
        DUO_TRY(check_route(plan, route, KEYS_NEARLY_SORTED, shape));
    }
    route.maps_floats = route.sorts_locally && duo_has_kernel(first, DUO_KERNEL_fit_map);
    DUO_TRY(route.maps_floats ? check_route(plan, route, KEYS_SHUFFLED, shape) : DUOSORT_OK);
    route.seeks_branches = route.sorts_locally && duo_has_kernel(first, DUO_KERNEL_find_branches);
    return route.seeks_branches ? check_route(plan, route, KEYS_FEW, shape) : DUOSORT_OK;
}

static duo_program_kind first_of_route(duo_program_kind kind) {
    switch (kind) {
    case DUO_PROGRAM_LOCAL_SORT:
    case DUO_PROGRAM_PRESORTED:
        return DUO_PROGRAM_RADIX;
    case DUO_PROGRAM_SHORT_SEGMENTS:
        return DUO_PROGRAM_SEGMENTS;
    default:
        return kind;
    }
}

/* A program that serves beside a route's first is checked together with that. */
static duosort_status check_program(duo_device *device, const duo_program *program) {
    const duo_program_kind kind = program->variant.kind;
    duo_variant variant = program->variant;
    variant.kind = first_of_route(kind);
    const duo_program *first = duo_find_program(device->programs, &variant);

    duo_device_plan *plan;
    DUO_TRY(duo_device_plan_create(device, &plan));
    plan->is_self_check = true;
    duosort_status status =
        device->loops == DUO_LOOPS_UNKNOWN ? probe_loops(plan, first) : DUOSORT_OK;
    if (status == DUOSORT_OK) {
        status = kind > DUO_PROGRAM_OPS ? check_known_jobs(plan, &variant)
                                        : check_routes(plan, kind, first);
    }
    duo_device_plan_destroy(plan);
    DUO_TRY(status);
    duo_built(program)->is_checked = true;
    return DUOSORT_OK;
}

/* A check may change what the planner knows of the device, so each is followed by a new plan. */
duosort_status duo_make_checked_sequence(duo_device *device, duo_work work, bool is_clean,
                                         uint32_t seed, duo_sequence *sequence) {
    for (;;) {
        const duo_loop_support assumed = device->loops;
        DUO_TRY(duo_make_sequence(device, work, is_clean, seed, sequence));
        size_t unchecked = sequence->length;
        while (unchecked > 0 && duo_built(sequence->steps[unchecked - 1].program)->is_checked) {
            unchecked--;
        }
        if (unchecked > 0) {
            DUO_TRY(check_program(device, sequence->steps[unchecked - 1].program));
        } else if (device->loops == assumed) {
            return DUOSORT_OK;
        }
    }
}
