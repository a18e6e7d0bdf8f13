/* Forces each path of the kernels, and checks that it was taken. The rows have small tiles, so that
 * the counts can be small enough for a simulator too. */
#include "tests/reference.h"
#include "tests/rig.h"

#include <stdlib.h>

/* Tiles of 64 * 6 words, and batches of 64 * 5 keys. */
#define TINY ",group=64,keys=6,finish=5,small=0"
enum { TILE = 384, BATCH = 320, COUNT = 10 * TILE + 77 };

static const char *const rows[] = {"nvidia" TINY, "portable" TINY ",wide=1"};

static sort_control observe(trial which) {
    which.count = which.count ? which.count : COUNT;
    duosort_plan *plan = plan_trial(bed.context, which);
    run_trial_on(plan, which);
    const sort_control control = control_of(plan);
    duosort_plan_destroy(plan);
    return control;
}

static unsigned slots_that(const sort_control *control, unsigned action) {
    unsigned count = 0;
    for (size_t slot = 0; slot < MAX_DIGITS; slot++) {
        count += control->slots[slot].action == action;
    }
    return count;
}

/* Random keys with only these bits. The caller frees them. */
static void *masked_keys(duosort_key_type type, size_t count, uint64_t mask) {
    const size_t size = key_size_of(type);
    void *keys = allocate(count * size);
    make_keys(keys, type, count, PATTERN_BITS, mask);
    for (size_t i = 0; i < count; i++) {
        store_number(keys, i, size, load_number(keys, i, size) & mask);
    }
    return keys;
}

START_TEST(constant_digits_get_no_pass) {
    static const struct {
        uint32_t mask;
        unsigned passes;
    } cases[] = {{0, 0}, {0x00ff0000, 1}, {0xff0000ff, 2}, {0x010001ff, 3}, {0x01010101, 4}};
    use_buffers(rows[_i]);
    for (size_t i = 0; i < 2 * LENGTH(cases); i++) {
        const bool apart = i % 2;
        const unsigned passes = cases[i / 2].passes;
        void *keys = masked_keys(DUOSORT_U32, COUNT, cases[i / 2].mask);
        const sort_control control =
            observe((trial){.keys = keys, .keys_apart = apart, .permutation = true});
        ck_assert_uint_eq(slots_that(&control, SLOT_SCATTER), passes);
        ck_assert_uint_eq(slots_that(&control, SLOT_COPY),
                          passes == 0 || (!apart && passes % 2 == 1));
        free(keys);
    }
}
END_TEST

/* Runs ask for a finish when they are short; ties on many bits are left to passes. */
START_TEST(the_sample_decides_on_a_finish) {
    use_buffers(rows[_i]);
    const duosort_desc u64 = {.key_type = DUOSORT_U64};
    sort_control control = observe((trial){.desc = u64, .keys_apart = true});
    ck_assert_uint_eq(control.finish_bits, 56);
    ck_assert_uint_eq(control.leftovers, 0);

    control =
        observe((trial){.desc = u64, .pattern = PATTERN_FEW_HIGHS, .count = 2 * (size_t)COUNT});
    ck_assert_uint_eq(control.finish_bits, 24);
    control = observe((trial){.desc = u64, .pattern = PATTERN_SIXTEEN});
    ck_assert_uint_eq(control.finish_bits, 0);
    /* The top digit alone would leave runs that are short on average, and one too long. */
    control = observe((trial){.desc = u64, .pattern = PATTERN_AND2});
    ck_assert_uint_le(control.finish_bits, 48);
    ck_assert_uint_eq(control.leftovers, 0);
}
END_TEST

START_TEST(the_finish_is_stable_when_cards_tie) {
    use_buffers(rows[_i]);
    void *keys = masked_keys(DUOSORT_U64, COUNT, UINT64_C(0xfff0000000000101));
    const sort_control control =
        observe((trial){.desc = {.key_type = DUOSORT_U64}, .keys = keys, .permutation = true});
    ck_assert_uint_eq(control.finish_bits, 56);
    free(keys);
}
END_TEST

/* Among enough keys, the sample misses a run that is too long for a batch. */
START_TEST(long_runs_and_crowded_bins_are_left_over) {
    enum { MANY = 1 << 20, LONG_RUN = TILE + 100, CROWD = 80 };
    use_buffers(rows[_i]);
    uint64_t *keys = masked_keys(DUOSORT_U64, MANY, UINT64_MAX);
    for (size_t i = 0; i < LONG_RUN; i++) {
        keys[i * 1000] = UINT64_C(0x1234) << 48 | (keys[i * 1000] & 0xff00ff00f1);
        keys[i * 1000 + 1] = UINT64_MAX;
    }
    for (size_t i = 0; i < CROWD; i++) {
        keys[i * 1000 + 2] = UINT64_C(0x8765) << 48 | (keys[i * 1000 + 2] & 7);
    }
    const sort_control control = observe((trial){
        .desc = {.key_type = DUOSORT_U64}, .count = MANY, .keys = keys, .permutation = true});
    ck_assert_uint_eq(control.finish_bits, 48);
    ck_assert_uint_eq(control.leftovers, 3);
    free(keys);
}
END_TEST

/* Each deal by atomics: bare keys, tags, and either with one digit that most keys share. */
static const trial atomic_deals[] = {
    {.desc = {.key_type = DUOSORT_F32, .order = DUOSORT_DESCENDING}},
    {.desc = {.key_type = DUOSORT_F32}, .pattern = PATTERN_BITS},
    {.desc = {.key_type = DUOSORT_F32, .float_order = DUOSORT_FLOAT_TOTAL},
     .pattern = PATTERN_AND4},
    {.desc = {.value_size = 4}, .pattern = PATTERN_AND2},
    {.desc = {.value_size = 4}, .pattern = PATTERN_SIXTEEN},
};

START_TEST(atomic_ranks_pass_their_check) {
    use_buffers("nvidia" TINY ",finish=0");
    const sort_control control = observe(atomic_deals[_i]);
    ck_assert_uint_eq(control.slots[0].bare, atomic_deals[_i].pattern != PATTERN_BITS);
    /* A device whose atomics come in another order is slower, but not wrong. */
    if (getenv("DUOSORT_TEST_REQUIRE")) {
        ck_assert_uint_eq(control.rare.repairs, 0);
    }
}
END_TEST

START_TEST(misordered_tiles_are_repaired_and_late_ones_recounted) {
    use_buffers("nvidia" TINY ",finish=0,stress=1");
    const sort_control control = observe(atomic_deals[_i]);
    ck_assert_uint_gt(control.rare.repairs, 0);
    /* Where work-groups run one after another, a swapped tile always waits in vain. */
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    ASSERT_OK(duosort_context_device(bed.context, &info));
    ck_assert(info.is_gpu || (control.rare.waits > 0 && control.rare.recounts > 0));
}
END_TEST

/* One pass, so that only the check on the filler can notice that it changed places with a key. */
START_TEST(filler_never_displaces_a_key) {
    use_buffers("nvidia" TINY ",finish=0,stress=1");
    uint32_t keys[TILE + 40];
    for (size_t i = 0; i < LENGTH(keys); i++) {
        keys[i] = i % 3 ? 0xff : 0xfe;
    }
    ck_assert_uint_gt(observe((trial){.keys = keys, .count = LENGTH(keys)}).rare.repairs, 0);
}
END_TEST

START_TEST(counts_around_a_tile_and_a_batch) {
    static const size_t counts[] = {1,           2,        63,   BATCH - 1, BATCH,
                                    BATCH + 1,   TILE - 1, TILE, TILE + 1,  2 * (size_t)TILE,
                                    5 * TILE - 1};
    use_buffers(rows[_i]);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        run_trial((trial){.count = counts[i], .permutation = true});
        run_trial((trial){.count = counts[i], .pattern = PATTERN_AND3});
    }
}
END_TEST

START_TEST(payloads_of_several_words) {
    use_buffers(rows[_i]);
    ck_assert_uint_gt(observe((trial){.desc = {.value_size = 6}}).finish_bits, 0);
    run_trial((trial){.count = COUNT,
                      .desc = {.value_size = 24, .layout = DUOSORT_LAYOUT_SLAB},
                      .inverse = true});
}
END_TEST

START_TEST(one_to_three_merges) {
    static const size_t counts[] = {31, 33, 513, 8193};
    use_buffers("portable,group=64,single=32");
    run_trial((trial){
        .count = counts[_i], .pattern = PATTERN_AND4, .permutation = true, .keys_apart = true});
    run_trial((trial){.count = counts[_i] / 2, .permutation = true});
}
END_TEST

int main(void) {
    Suite *suite = suite_create("routes");
    TCase *tests = add_case(suite, "quick");
    tcase_add_loop_test(tests, constant_digits_get_no_pass, 0, LENGTH(rows));
    tcase_add_loop_test(tests, the_sample_decides_on_a_finish, 0, LENGTH(rows));
    tcase_add_loop_test(tests, the_finish_is_stable_when_cards_tie, 0, LENGTH(rows));
    tcase_add_loop_test(tests, atomic_ranks_pass_their_check, 0, LENGTH(atomic_deals));
    tcase_add_loop_test(add_case(suite, "stress"),
                        misordered_tiles_are_repaired_and_late_ones_recounted, 0,
                        LENGTH(atomic_deals));
    tcase_add_test(tests, filler_never_displaces_a_key);
    tcase_add_loop_test(tests, counts_around_a_tile_and_a_batch, 0, LENGTH(rows));
    tcase_add_loop_test(tests, payloads_of_several_words, 0, LENGTH(rows));
    tcase_add_loop_test(tests, one_to_three_merges, 0, 4);
    tcase_add_loop_test(add_case(suite, "large"), long_runs_and_crowded_bins_are_left_over, 0,
                        LENGTH(rows));
    return run_opencl_suite(suite);
}
