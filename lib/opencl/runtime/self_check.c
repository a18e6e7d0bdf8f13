/* OpenCL compilers do miscompile, so a new program first sorts an input whose result is known: a
 * shuffle of some distinct keys, over and over, with a different payload each time. */
#include "lib/opencl/runtime/plan.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHUFFLE = 65537, /* a prime, and more than there are distinct keys */
    SHORT_SEGMENT = 21
};

/* Byte offsets into one image, which has the same layout on the host and on the device. */
typedef struct {
    duo_route route;
    size_t count;
    size_t payload_size;
    size_t payload; /* the keys come first */
    size_t compared;
    size_t places; /* for a scatter, where each key goes; then its output */
    size_t scattered;
    size_t offsets;
    size_t size;
    cl_mem buffer;
} exam;

/* Ascending for integers, and for floats in total order, which these keys are never NaN in. */
static duo_key_format key_format_for(const duo_variant *variant) {
    const unsigned bits = 8 * variant->key.key_size;
    const uint64_t all = UINT64_MAX >> (64 - bits);
    const key_order order = {
        .compared = all, .nan_above = all, .last_key = all >> variant->key.is_float};
    return (duo_key_format){order, bits, variant->key};
}

/* Fills `count` elements from `first` on, which is a multiple of 3 long. Hosts are little-endian
 * here, as their devices are. */
static void set_questions(const exam *test, size_t first, size_t count, char *input, char *answer) {
    const duo_key_shape shape = test->route.variant.key;
    const size_t distinct = shape.key_size == 1 ? 3 : count / 3;
    const uint64_t gap = (UINT64_C(0x7e) << 8 * (shape.key_size - 1)) / distinct;
    for (size_t i = 0; i < count; i++) {
        const uint64_t rank = (uint64_t)i * SHUFFLE % distinct;
        const uint64_t key = rank * gap << 8 * shape.key_offset;
        const uint32_t place = (uint32_t)(first + rank * (count / distinct) + i / distinct);
        memcpy(input + (first + i) * shape.size, &key, shape.size);
        memcpy(answer + (size_t)place * shape.size, &key, shape.size);
        memcpy(input + test->places + (first + i) * sizeof place, &place, sizeof place);
        for (size_t byte = 0; byte < test->payload_size; byte++) {
            input[test->payload + (first + i) * test->payload_size + byte] =
                answer[test->payload + place * test->payload_size + byte] =
                    (char)((i >> byte % 2 * 8) + byte);
        }
    }
}

static void exam_recipe(duo_planner *planner, const void *context) {
    const exam *test = context;
    const duo_variant *variant = &test->route.variant;
    const duo_array keys = {test->buffer, 0};
    const duo_array payload = {test->payload_size > 0 ? test->buffer : NULL, test->payload};
    if (variant->kind == DUO_PROGRAM_OPS) {
        const duo_device_indexing by = {
            {test->buffer, test->places}, 4, 0, test->count, test->count};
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
                                    .offsets = {test->buffer, test->offsets},
                                    .offset_size = sizeof(uint32_t),
                                    .segment_count = 2});
}

static duosort_status sit(duo_device_plan *plan, exam *test, char *input, char *answer) {
    static const duo_format widest = {.record_size = MAX_DIGITS};
    const uint32_t cut = test->route.variant.kind == DUO_PROGRAM_SEGMENTS ? SHORT_SEGMENT : 0;
    const uint32_t offsets[] = {0, cut, (uint32_t)test->count};
    memcpy(input + test->offsets, offsets, sizeof offsets);
    if (cut > 0) {
        set_questions(test, 0, cut, input, answer);
    }
    set_questions(test, cut, test->count - cut, input, answer);

    duo_buffer *image = &plan->piece[0];
    duo_sequence sequence;
    DUO_TRY(duo_grow_buffer(plan, "the self-check", image, test->size));
    test->buffer = image->memory;
    DUO_TRY(DUO_CL_CALL(EnqueueWriteBuffer, plan->queue, image->memory, CL_TRUE, 0, test->size,
                        input, 0, NULL, NULL));
    DUO_TRY(duo_ready(plan, DUO_TO_MEASURE, &widest, exam_recipe, test, &sequence));
    DUO_TRY(duo_submit_and_wait(plan, &sequence));
    DUO_TRY(DUO_CL_CALL(EnqueueReadBuffer, plan->queue, image->memory, CL_TRUE, 0, test->compared,
                        input, 0, NULL, NULL));
    if (memcmp(input, answer, test->compared) != 0) {
        return DUO_FAIL(DUOSORT_ERROR_OPENCL,
                        "the self-check got a wrong result from %s and the kernels before it on %s",
                        duo_kernels[sequence.steps[sequence.length - 1].kernel].name,
                        plan->device->facts.name);
    }
    return DUOSORT_OK;
}

duosort_status duo_self_check(duo_device *device, duo_route route, const duo_shape *shape) {
    const duo_variant *variant = &route.variant;
    const bool has_tiles =
        variant->kind == DUO_PROGRAM_RADIX || variant->kind == DUO_PROGRAM_SEGMENTS;
    const size_t rows = variant->kind == DUO_PROGRAM_RADIX ? shape->tile_rows : shape->batch_rows;
    const size_t tile = has_tiles ? shape->group * rows : 100;
    exam test = {.route = route,
                 .count = (2 * tile / 3 + SHORT_SEGMENT) * 3,
                 .payload_size = (size_t)variant->word_size * variant->words};
    test.size = test.count * variant->key.size;
    test.payload = duo_reserve(&test.size, test.count * test.payload_size);
    test.compared = test.size;
    test.places = duo_reserve(&test.size, test.count * sizeof(uint32_t));
    test.scattered = duo_reserve(&test.size, has_tiles ? 0 : test.count * variant->key.size);
    test.offsets = duo_reserve(&test.size, 3 * sizeof(uint32_t));

    char *images = calloc(2, test.size);
    if (!images) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for the self-check");
    }
    duo_device_plan *plan = NULL;
    duosort_status status = duo_device_plan_create(device, &plan);
    if (status == DUOSORT_OK) {
        plan->is_self_check = true;
        status = sit(plan, &test, images, images + test.size);
    }
    duo_device_plan_destroy(plan);
    free(images);
    return status;
}
