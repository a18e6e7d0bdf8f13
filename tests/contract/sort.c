/* What every backend must do alike in a plain sort. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <limits.h>
#include <stdlib.h>

/* One count for the algorithms that small sorts get, and one past them on every backend and row. */
enum { SMALL = 777, LARGE = 140001 };
static const size_t both_sizes[] = {SMALL, LARGE};

static void run_in_both_sizes(trial which) {
    duosort_plan *plan = make_plan(which.desc);
    for (size_t i = 0; i < LENGTH(both_sizes); i++) {
        which.count = both_sizes[i];
        run_trial_on(plan, which);
    }
    duosort_plan_destroy(plan);
}

START_TEST(every_type_in_every_order) {
    static const duosort_key_type types[] = {DUOSORT_I32, DUOSORT_F32, DUOSORT_U64, DUOSORT_U32,
                                             DUOSORT_I64, DUOSORT_F64, DUOSORT_U8,  DUOSORT_I8,
                                             DUOSORT_U16, DUOSORT_I16};
    const duosort_key_type type = types[_i];
    void *keys = awkward_keys(type, LARGE);
    for (int variant = 0; variant < (type >= DUOSORT_F32 ? 4 : 2); variant++) {
        const duosort_desc desc = {.key_type = type,
                                   .order = (duosort_order)(variant % 2),
                                   .float_order = (duosort_float_order)(variant / 2)};
        run_in_both_sizes((trial){.desc = desc, .keys = keys, .padded = true});
        run_in_both_sizes((trial){.desc = desc, .keys_apart = true});
        run_in_both_sizes((trial){.desc = desc, .keys = keys, .permutation = true});
    }
    free(keys);
}
END_TEST

START_TEST(every_pattern) {
    const key_pattern pattern = (key_pattern)_i;
    run_in_both_sizes((trial){.pattern = pattern});
    run_in_both_sizes((trial){
        .pattern = pattern, .desc.value_size = 4, .keys_apart = true, .values_apart = true});
    run_in_both_sizes(
        (trial){.pattern = pattern, .desc.key_type = DUOSORT_U64, .keys_apart = true});
    run_in_both_sizes(
        (trial){.pattern = pattern, .desc.key_type = DUOSORT_I64, .permutation = true});
}
END_TEST

START_TEST(every_count_up_to_300) {
    trial which = {.pattern = PATTERN_AND5, .permutation = true, .keys_apart = _i};
    duosort_plan *plan = make_plan(which.desc);
    for (which.count = 0; which.count <= 300; which.count++) {
        which.padded = which.count % 2 == 0;
        run_trial_on(plan, which);
    }
    duosort_plan_destroy(plan);

    which =
        (trial){.desc = {.key_type = _i ? DUOSORT_F32 : DUOSORT_I32, .order = (duosort_order)_i}};
    void *keys = awkward_keys(which.desc.key_type, 300);
    plan = make_plan(which.desc);
    for (which.count = 0; which.count <= 300; which.count++) {
        which.keys = which.count % 3 == 0 ? keys : NULL;
        run_trial_on(plan, which);
    }
    duosort_plan_destroy(plan);
    free(keys);
}
END_TEST

/* Every switch of algorithm, on the CPU or in a row, is at a power of two. */
START_TEST(powers_of_two_and_their_neighbours) {
    trial which = {.desc = {.value_size = 4}, .keys_apart = _i, .values_apart = _i};
    duosort_plan *plan = make_plan(which.desc);
    for (size_t power = 512; power <= 1 << 17; power *= 2) {
        for (which.count = power - 1; which.count <= power + 1; which.count++) {
            which.pattern = which.count % 2 ? PATTERN_AND2 : PATTERN_UNIFORM;
            run_trial_on(plan, which);
        }
    }
    duosort_plan_destroy(plan);
}
END_TEST

static const size_t value_sizes[] = {100, 1, 2, 3, 8, 12};

START_TEST(values_of_any_size) {
    trial which = {.desc = {.value_size = value_sizes[_i]}, .pattern = PATTERN_AND2};
    for (int apart = 0; apart < 4; apart++) {
        which.keys_apart = apart % 2;
        which.values_apart = apart / 2;
        which.padded = apart == 1;
        run_in_both_sizes(which);
    }
}
END_TEST

START_TEST(every_choice_of_outputs) {
    run_in_both_sizes((trial){.desc = {.value_size = _i & 4 ? 8 : 0,
                                       .index_size = _i & 8 ? 8 : 4,
                                       .flags = _i % 3 == 0 ? DUOSORT_ONE_BASED : 0},
                              .pattern = PATTERN_ZIPF,
                              .permutation = _i & 1,
                              .inverse = _i & 2,
                              .padded = _i % 5 < 2});
}
END_TEST

START_TEST(kept_keys_stay_as_they_are) {
    const duosort_desc keep = {.flags = DUOSORT_KEEP_KEYS};
    const duosort_desc keep_with_values = {.flags = DUOSORT_KEEP_KEYS, .value_size = 4};
    run_in_both_sizes((trial){.desc = keep, .permutation = true, .padded = true});
    run_in_both_sizes((trial){.desc = keep, .inverse = true, .pattern = PATTERN_EQUAL});
    run_in_both_sizes((trial){.desc = keep_with_values, .pattern = PATTERN_20_BIT});
    run_in_both_sizes((trial){.desc = keep_with_values, .inverse = true});
}
END_TEST

START_TEST(slab_layout) {
    static const size_t counts[] = {0, 1, 256, 257, LARGE};
    const size_t count = counts[_i];
    const duosort_layout layout = DUOSORT_LAYOUT_SLAB;
    run_trial((trial){.count = count, .desc = {.layout = layout, .key_type = DUOSORT_I64}});
    run_trial((trial){.count = count,
                      .desc = {.layout = layout, .value_size = 36, .flags = DUOSORT_ONE_BASED},
                      .keys_apart = true,
                      .permutation = true,
                      .inverse = true});
}
END_TEST

static const duosort_desc bit_ranges[] = {
    {.key_type = DUOSORT_U32, .begin_bit = 3, .end_bit = 20},
    {.key_type = DUOSORT_U32, .end_bit = 1, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_I32, .begin_bit = 24},
    {.key_type = DUOSORT_I32, .end_bit = 30, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_I64, .begin_bit = 13, .end_bit = 62},
    {.key_type = DUOSORT_I8, .begin_bit = 5, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_U32, .begin_bit = 7, .end_bit = 7},
    {.key_type = DUOSORT_U64, .begin_bit = 64},
};

START_TEST(bit_range) {
    run_in_both_sizes((trial){.desc = bit_ranges[_i], .keys_apart = true, .padded = true});
    run_in_both_sizes((trial){.desc = bit_ranges[_i], .pattern = PATTERN_20_BIT});
    run_in_both_sizes((trial){.desc = bit_ranges[_i], .permutation = true});
}
END_TEST

START_TEST(a_million_keys_on_their_high_half) {
    run_trial((trial){.count = 1000000,
                      .pattern = PATTERN_FEW_HIGHS,
                      .desc = {.key_type = DUOSORT_U64, .begin_bit = 32, .end_bit = 64}});
}
END_TEST

static call_runner *plain_run;

static duosort_status sort_onto_input(duosort_plan *plan, const call *what) {
    call aliased = *what;
    aliased.arrays[KEYS_OUT] = what->arrays[KEYS];
    aliased.arrays[VALUES_OUT] = what->arrays[VALUES];
    return plain_run(plan, &aliased);
}

START_TEST(output_equal_to_input_sorts_in_place) {
    plain_run = fixture.run;
    fixture = (test_fixture){fixture.context, sort_onto_input, NULL};
    run_trial((trial){.count = 2000000, .desc = {.value_size = 4}});
}
END_TEST

static void expect_permutation(duosort_desc desc, const void *keys, size_t count,
                               const uint32_t *expected) {
    run_trial((trial){.desc = desc,
                      .keys = keys,
                      .count = count,
                      .expected = expected,
                      .permutation = true,
                      .inverse = true,
                      .padded = true});
}

START_TEST(real_keys_that_look_like_padding) {
    const duosort_desc i32 = {.key_type = DUOSORT_I32};
    expect_permutation(i32, (int32_t[]){1, INT32_MAX, 2}, 3, (uint32_t[]){0, 2, 1});

    int32_t maximal[129];
    uint32_t identity[129];
    for (uint32_t i = 0; i < 129; i++) {
        maximal[i] = INT32_MAX;
        identity[i] = i;
    }
    expect_permutation(i32, maximal, 129, identity);

    uint32_t floats[1023];
    make_keys(floats, DUOSORT_F32, LENGTH(floats), PATTERN_UNIFORM, 1);
    floats[500] = 0x7fffffff;
    for (duosort_order order = DUOSORT_ASCENDING; order <= DUOSORT_DESCENDING; order++) {
        run_trial((trial){
            .desc = {.key_type = DUOSORT_F32, .order = order}, .keys = floats, .count = 1023});
    }
}
END_TEST

START_TEST(negative_nans_come_last_at_any_count) {
    static const size_t counts[] = {32, 33, 128, 129};
    uint32_t floats[129];
    make_keys(floats, DUOSORT_F32, LENGTH(floats), PATTERN_UNIFORM, 2);
    for (size_t i = 0; i < 6; i++) {
        floats[5 * i] = 0xffc00000 + (uint32_t)(i * 7 % 6 ^ 3);
    }
    run_trial((trial){.desc = {.key_type = DUOSORT_F32}, .keys = floats, .count = counts[_i]});
}
END_TEST

START_TEST(zeros_and_nans) {
    /* +NaN, +0, -0, -NaN, +inf, -inf, +0, -0 */
    const uint32_t keys[] = {0x7fc00000, 0,          0x80000000, 0xffc00000,
                             0x7f800000, 0xff800000, 0,          0x80000000};
    duosort_desc desc = {.key_type = DUOSORT_F32};
    expect_permutation(desc, keys, 8, (uint32_t[]){5, 1, 2, 6, 7, 4, 0, 3});
    desc.order = DUOSORT_DESCENDING;
    expect_permutation(desc, keys, 8, (uint32_t[]){4, 1, 2, 6, 7, 5, 0, 3});
    desc.float_order = DUOSORT_FLOAT_TOTAL;
    expect_permutation(desc, keys, 8, (uint32_t[]){0, 4, 1, 6, 2, 7, 5, 3});
    desc.order = DUOSORT_ASCENDING;
    expect_permutation(desc, keys, 8, (uint32_t[]){3, 5, 2, 7, 1, 6, 4, 0});
}
END_TEST

START_TEST(descending_is_stable) {
    const duosort_desc desc = {.key_type = DUOSORT_I32, .order = DUOSORT_DESCENDING};
    expect_permutation(desc, (int32_t[]){2, 1, 2, 1}, 4, (uint32_t[]){0, 2, 1, 3});
    expect_permutation(desc, (int32_t[]){2, INT32_MIN, 1, 2, 1}, 5, (uint32_t[]){0, 3, 2, 4, 1});
}
END_TEST

START_TEST(direction_of_the_indices) {
    uint32_t keys[2 * GUARD + 3] = {[GUARD] = 30, 10, 20};
    uint32_t permutation[2 * GUARD + 3] = {0};
    uint32_t inverse[2 * GUARD + 3] = {0};
    const call what = {.count = 3,
                       .arrays = {[KEYS] = {(void *)keys, sizeof keys, 4},
                                  [PERMUTATION] = {(void *)permutation, sizeof permutation, 4},
                                  [INVERSE] = {(void *)inverse, sizeof inverse, 4}}};
    duosort_plan *plan = make_plan((duosort_desc){0});
    ASSERT_OK(fixture.run(plan, &what));
    duosort_plan_destroy(plan);
    ASSERT_SAME_BYTES(keys + GUARD, ((uint32_t[]){10, 20, 30}), 12);
    ASSERT_SAME_BYTES(permutation + GUARD, ((uint32_t[]){1, 2, 0}), 12);
    ASSERT_SAME_BYTES(inverse + GUARD, ((uint32_t[]){2, 0, 1}), 12);
}
END_TEST

START_TEST(one_plan_serves_changing_calls) {
    static const size_t counts[] = {LARGE, 5, LARGE - 1, 2 * (size_t)LARGE, 0, SMALL, LARGE, LARGE};
    trial which = {.desc = {.value_size = 4, .max_count = _i ? 2 * LARGE : 0}};
    duosort_plan *plan = make_plan(which.desc);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        which.count = counts[i];
        which.pattern = (key_pattern)(i * 5 % PATTERNS);
        which.inverse = i % 3 == 2;
        run_trial_on(plan, which);
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_plan_tells_its_facts) {
    duosort_plan *plan = make_plan((duosort_desc){.key_type = DUOSORT_U64, .max_count = LARGE});
    duosort_plan_info info = DUOSORT_PLAN_INFO_INIT;
    ASSERT_OK(duosort_plan_describe(plan, LARGE, &info));
    ck_assert(info.key_words == 2 && info.lanes == 32 && info.keys_per_lane == 8);
    ck_assert_uint_ge(info.scratch_size, LARGE * sizeof(uint64_t));
    ck_assert_str_ne(info.target, "");
    assert_contains(info.steps, info.backend == DUOSORT_BACKEND_CPU ? "partition" : "schedule");
    ASSERT_OK(duosort_plan_describe(plan, 0, &info));
    ck_assert(info.scratch_size == 0 && *info.steps == '\0');
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_prepared_plan_sorts) {
    const trial which = {
        .desc = {.max_count = LARGE, .value_size = 4, .layout = DUOSORT_LAYOUT_SLAB},
        .count = LARGE};
    duosort_plan *plan = make_plan(which.desc);
    ASSERT_OK(duosort_plan_prepare(plan));
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

void add_sort_contract(void) {
    add_rounds(every_type_in_every_order, 10, 3);
    add_test(every_pattern, PATTERNS);
    add_test(every_count_up_to_300, 2);
    add_test(powers_of_two_and_their_neighbours, 2);
    add_rounds(values_of_any_size, LENGTH(value_sizes), 1);
    add_rounds(every_choice_of_outputs, 16, 4);
    add_test(kept_keys_stay_as_they_are, 1);
    add_test(slab_layout, 5);
    add_rounds(bit_range, LENGTH(bit_ranges), 5);
    add_test(a_million_keys_on_their_high_half, 1);
    add_test(output_equal_to_input_sorts_in_place, 1);
    add_test(real_keys_that_look_like_padding, 1);
    add_test(negative_nans_come_last_at_any_count, 4);
    add_test(zeros_and_nans, 1);
    add_test(descending_is_stable, 1);
    add_test(direction_of_the_indices, 1);
    add_test(one_plan_serves_changing_calls, 2);
    add_test(a_plan_tells_its_facts, 1);
    add_test(a_prepared_plan_sorts, 1);
}
