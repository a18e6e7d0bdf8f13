/* Keys that are nearly in order. With 8 bytes to an element, a block has BLOCK keys and room for
 * ROOM outliers. */
#include "tests/routes/routes.h"

enum { ROOM = TINY_BATCH / 8, BLOCK = TINY_BATCH - ROOM, OUTLIER_PERIOD = 29 };

/* They ascend in steps of `gap`, with so many copies of each, but for some that are anywhere in
 * that range. The caller frees them. */
static void *nearly_sorted(duosort_key_type type, size_t count, size_t copies, uint64_t gap) {
    const size_t size = key_size_of(type);
    void *keys = masked_keys(type, count, UINT64_MAX);
    for (size_t i = 0; i < count; i++) {
        const uint64_t place = i % OUTLIER_PERIOD == 0 ? load_number(keys, i, size) % count : i;
        store_number(keys, i, size, place / copies * gap);
    }
    return keys;
}

/* Their buckets take from one pass to six, by matching lanes or by atomics. */
static const struct {
    size_t row;
    trial which;
    size_t copies;
    uint64_t gap;
} inputs[] = {
    {0, {.desc.key_type = DUOSORT_U32, .permutation = true, .keys_apart = true}, 30, 1},
    {0, {.desc.key_type = DUOSORT_U32, .permutation = true}, 1, 1000},
    {0, {.desc.key_type = DUOSORT_U64, .keys_apart = true}, 2, UINT64_C(0x10305070b0)},
    {0, {.desc = {.key_type = DUOSORT_F32, .value_size = 8}}, 3, 777},
    {0, {.desc = {.key_type = DUOSORT_U32, .value_size = 6, .begin_bit = 3, .end_bit = 27}}, 1, 3},
    {1, {.desc.key_type = DUOSORT_I32, .permutation = true}, 5, 100},
};

START_TEST(nearly_sorted_keys_get_no_pass) {
    trial which = inputs[_i].which;
    void *keys = nearly_sorted(which.desc.key_type, COUNT, inputs[_i].copies, inputs[_i].gap);
    which.keys = keys;
    use_buffers(rows[inputs[_i].row]);
    const sort_control control = observe(which);
    ck_assert(control.was_presorted);
    ck_assert_uint_eq(passes_that(&control, PASS_SCATTER), 0);
    ck_assert_uint_eq(passes_that(&control, PASS_COPY), !which.keys_apart);
    ck_assert(!is_required(NULL) || control.rare.repairs == 0);
    free(keys);
}
END_TEST

/* Sorted keys have no outliers, and nor have late ones that stay in their blocks. */
START_TEST(blocks_without_outliers_are_sorted_too) {
    uint32_t keys[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] = (uint32_t)(COUNT - i + (i % (2 * (size_t)BLOCK) == BLOCK / 2 ? 9 : 0));
    }
    use_buffers(rows[0]);
    const trial which = {.desc.order = DUOSORT_DESCENDING, .keys = keys, .permutation = true};
    ck_assert(observe(which).was_presorted);
}
END_TEST

/* Each value fills several blocks, and its copies arrive from earlier and from later ones. */
START_TEST(outliers_that_equal_several_splitters_keep_their_order) {
    uint32_t keys[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] = (uint32_t)(i % 61 == 0 ? i / 61 % 4 : i * 4 / COUNT);
    }
    use_buffers(rows[0]);
    ck_assert(observe((trial){.keys = keys, .permutation = true}).was_presorted);
}
END_TEST

/* One outlier fewer fits, and the same plan then takes that way again. */
START_TEST(too_many_outliers_leave_the_keys_to_the_passes) {
    const bool for_one_bucket = _i == 1;
    use_buffers(rows[0]);
    duosort_plan *plan = make_plan((duosort_desc){0});
    for (size_t outliers = ROOM + 1; outliers >= ROOM; outliers--) {
        uint32_t keys[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            keys[i] = (uint32_t)i;
        }
        for (size_t i = 0; i < outliers; i++) {
            keys[for_one_bucket ? 20 + 70 * i : 20 + i] =
                for_one_bucket ? UINT32_MAX : (uint32_t)(2 * (size_t)BLOCK + 70 * i);
        }
        run_trial_on(plan, (trial){.count = COUNT, .keys = keys, .permutation = true});
        ck_assert_uint_eq(control_of(plan).was_presorted, outliers == ROOM);
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(splitters_that_descend_or_lie_far_apart_do_so_too) {
    const size_t count = 2 * (size_t)COUNT;
    uint64_t *keys = nearly_sorted(DUOSORT_U64, count, 1, _i == 0 ? 1 : UINT64_MAX / count);
    for (size_t i = 0; i < SPLITTER_KEYS && _i == 0; i++) {
        keys[SPLITTERS_PER_GROUP * BLOCK - SPLITTER_KEYS / 2 + i] = 0;
    }
    use_buffers(rows[0]);
    const trial which = {.desc.key_type = DUOSORT_U64, .count = count, .keys = keys};
    ck_assert(!observe(which).was_presorted);
    free(keys);
}
END_TEST

START_TEST(misordered_slots_are_repaired) {
    void *keys = nearly_sorted(DUOSORT_U32, COUNT, 3, 256);
    use_buffers("nvidia" TINY ",stress=1");
    const sort_control control = observe((trial){.keys = keys, .permutation = true});
    ck_assert(control.was_presorted);
    ck_assert_uint_gt(control.rare.repairs, 0);
    free(keys);
}
END_TEST

START_TEST(counts_around_a_block) {
    static const size_t counts[] = {SPLITTER_KEYS, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK + 5};
    use_buffers(rows[0]);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        void *keys = nearly_sorted(DUOSORT_U32, counts[i], 2, 5);
        ck_assert(
            observe((trial){.count = counts[i], .keys = keys, .permutation = true}).was_presorted);
        free(keys);
    }
}
END_TEST

void add_presorted_tests(void) {
    tcase_set_tags(add_rounds(nearly_sorted_keys_get_no_pass, LENGTH(inputs), 2), "builds");
    add_test(blocks_without_outliers_are_sorted_too, 1);
    add_test(outliers_that_equal_several_splitters_keep_their_order, 1);
    add_test(too_many_outliers_leave_the_keys_to_the_passes, 2);
    add_rounds(splitters_that_descend_or_lie_far_apart_do_so_too, 2, 0);
    add_rounds(misordered_slots_are_repaired, 1, 0);
    add_rounds(counts_around_a_block, 1, 0);
}
