/* Floats whose passes are on the buckets of a map. */
#include "tests/routes/routes.h"

#include <math.h>

#define F32_WITH_VALUES .key_type = DUOSORT_F32, .value_size = 4

static const struct {
    const char *row;
    trial which;
} smooth[] = {
    {"nvidia" TINY, {.desc = {F32_WITH_VALUES}, .pattern = PATTERN_ACTIVATIONS}},
    {"nvidia" TINY,
     {.desc = {F32_WITH_VALUES},
      .pattern = PATTERN_NORMAL,
      .keys_apart = true,
      .values_apart = true}},
    {"nvidia" TINY,
     {.desc = {F32_WITH_VALUES, .order = DUOSORT_DESCENDING}, .pattern = PATTERN_ACTIVATIONS}},
    {"nvidia" TINY, {.desc.key_type = DUOSORT_F64, .pattern = PATTERN_LONG_TAIL}},
    {"nvidia" TINY ",stress=1", {.desc = {F32_WITH_VALUES}, .pattern = PATTERN_BITS}},
    {"portable" TINY ",wide=1", {.desc.key_type = DUOSORT_F64, .pattern = PATTERN_ACTIVATIONS}},
};

START_TEST(smooth_floats_get_two_passes_and_the_local_sort) {
    use_buffers(smooth[_i].row);
    const sort_control control = observe(smooth[_i].which);
    ck_assert(control.is_mapped);
    ck_assert_uint_eq(passes_that(&control, PASS_SCATTER), 2);
    ck_assert_uint_eq(control.deferred, 0);
}
END_TEST

/* Zeros of both signs lie first, last or in between, beside the values closest to them. */
START_TEST(zeros_and_their_neighbours_are_mapped_in_every_order) {
    static const float rare[] = {-0.0F, 0x1p-149F, -0x1p-149F, INFINITY, -INFINITY, NAN, -NAN};
    float keys[COUNT];
    make_keys(keys, DUOSORT_F32, COUNT, PATTERN_NORMAL, test_seed());
    for (size_t i = 0; i < COUNT; i++) {
        const float nonzero = _i % 3 == 0 ? keys[i] : copysignf(keys[i], _i % 3 == 1 ? 1 : -1);
        keys[i] = i % 100 < 40 ? 0 : nonzero;
    }
    for (size_t i = 0; i < (_i % 3 == 0 ? LENGTH(rare) : 1); i++) {
        keys[500 * i + 9] = rare[i];
    }
    const duosort_desc desc = {F32_WITH_VALUES, .order = (duosort_order)(_i % 2),
                               .float_order = (duosort_float_order)(_i / 6)};
    use_buffers(rows[0]);
    ck_assert(observe((trial){.desc = desc, .keys = keys}).is_mapped);
}
END_TEST

/* The zeros are not shared out, so most spans are empty. */
START_TEST(fewer_keys_than_spans_may_differ_from_zero) {
    float keys[COUNT] = {0};
    for (size_t i = 0; i < SPLITTER_KEYS; i++) {
        keys[1112 + i] = (float)i + 1; /* a splitter, so that the keys are not presorted */
    }
    use_buffers(rows[0]);
    ck_assert(observe((trial){.desc = {F32_WITH_VALUES}, .keys = keys}).is_mapped);
}
END_TEST

/* Keys with many copies, and keys that all lie in a small part of one interval. */
START_TEST(floats_that_tie_in_the_map_do_without_it) {
    float keys[COUNT];
    make_keys(keys, DUOSORT_F32, COUNT, PATTERN_UNIFORM, test_seed());
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] = _i == 0 ? roundf(keys[i] * 10) : 1 + fabsf(keys[i]) * 0x1p-19F;
    }
    use_buffers(rows[0]);
    ck_assert(!observe((trial){.desc = {F32_WITH_VALUES}, .keys = keys}).is_mapped);
}
END_TEST

/* Among enough keys, the sample misses a bucket that is too long for a batch. */
START_TEST(a_long_bucket_of_the_map_is_deferred) {
    enum { MANY = 1 << 20, LONG_BUCKET = TINY_BATCH + 100 };
    float *keys = allocate(MANY * sizeof *keys);
    make_keys(keys, DUOSORT_F32, MANY, PATTERN_NORMAL, 1);
    for (size_t i = 0; i < LONG_BUCKET; i++) {
        keys[i * 1000] = 1 + (float)(i * 37 % 300) * 0x1p-23F;
    }
    use_buffers(rows[0]);
    const sort_control control =
        observe((trial){.desc = {F32_WITH_VALUES}, .count = MANY, .keys = keys});
    ck_assert(control.is_mapped);
    ck_assert_uint_gt(control.deferred, 0);
    free(keys);
}
END_TEST

void add_float_map_tests(void) {
    tcase_set_tags(add_rounds(smooth_floats_get_two_passes_and_the_local_sort, LENGTH(smooth), 1),
                   "builds");
    add_rounds(zeros_and_their_neighbours_are_mapped_in_every_order, 12, 1);
    add_rounds(fewer_keys_than_spans_may_differ_from_zero, 1, 0);
    add_rounds(floats_that_tie_in_the_map_do_without_it, 2, 0);
    tcase_set_tags(add_rounds(a_long_bucket_of_the_map_is_deferred, 1, 0), "large");
}
