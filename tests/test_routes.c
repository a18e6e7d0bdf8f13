/* Forces each path of the kernels, and checks that it was taken. The rows have small tiles, so that
 * the counts can be small enough for a simulator too. */
#include "tests/support/cl_fixture.h"
#include "tests/support/reference.h"

#include <stdlib.h>

/* Tiles of 64 * 6 words, and batches of 64 * 5 keys. */
#define TINY ",group=64,keys=6,finish=5,small=0"
enum { TILE = 384, BATCH = 320, COUNT = 10 * TILE + 77 };

static const char *const rows[] = {"nvidia" TINY, "portable" TINY ",wide=1"};

static sort_control observe(trial which) {
    which.count = which.count ? which.count : COUNT;
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    const sort_control control = control_of(plan);
    duosort_plan_destroy(plan);
    return control;
}

static unsigned passes_that(const sort_control *control, unsigned action) {
    unsigned count = 0;
    for (size_t i = 0; i < MAX_DIGITS; i++) {
        count += control->passes[i].action == action;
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
        ck_assert_uint_eq(passes_that(&control, PASS_SCATTER), passes);
        ck_assert_uint_eq(passes_that(&control, PASS_COPY),
                          passes == 0 || (!apart && passes % 2 == 1));
        free(keys);
    }
}
END_TEST

/* The local sort follows when the high digits leave short buckets. Keys that tie on many bits get a
 * pass for every digit. */
START_TEST(the_sample_decides_on_a_local_sort) {
    use_buffers(rows[_i]);
    const duosort_desc u64 = {.key_type = DUOSORT_U64};
    sort_control control = observe((trial){.desc = u64, .keys_apart = true});
    ck_assert_uint_eq(control.local_bits, 56);
    ck_assert_uint_eq(control.deferred, 0);

    control =
        observe((trial){.desc = u64, .pattern = PATTERN_FEW_HIGHS, .count = 2 * (size_t)COUNT});
    ck_assert_uint_eq(control.local_bits, 24);
    control = observe((trial){.desc = u64, .pattern = PATTERN_SIXTEEN});
    ck_assert_uint_eq(control.local_bits, 0);
    /* The top digit alone would leave buckets that are short on average, and one too long. */
    control = observe((trial){.desc = u64, .pattern = PATTERN_AND2});
    ck_assert_uint_le(control.local_bits, 48);
    ck_assert_uint_eq(control.deferred, 0);
}
END_TEST

START_TEST(the_local_sort_skips_constant_bits_between_two_fields) {
    use_buffers(rows[_i]);
    void *keys = masked_keys(DUOSORT_U64, COUNT, UINT64_C(0x0000003f003fffff));
    const sort_control control = observe((trial){.desc = {.key_type = DUOSORT_U64}, .keys = keys});
    ck_assert_uint_eq(control.local_bits, 32);
    ck_assert_uint_eq(control.deferred, 0);

    /* Three saved passes are too few at a count whose passes are cheap. */
    use_buffers("nvidia" TINY ",small=64");
    ck_assert_uint_eq(observe((trial){.desc = {.key_type = DUOSORT_U64}, .keys = keys}).local_bits,
                      0);
    free(keys);
}
END_TEST

START_TEST(the_local_sort_is_stable_when_keys_tie) {
    use_buffers(rows[_i]);
    void *keys = masked_keys(DUOSORT_U64, COUNT, UINT64_C(0xfff0000000000101));
    const sort_control control =
        observe((trial){.desc = {.key_type = DUOSORT_U64}, .keys = keys, .permutation = true});
    ck_assert_uint_eq(control.local_bits, 56);
    free(keys);
}
END_TEST

/* Among enough keys, the sample misses a bucket that is too long for a batch. */
START_TEST(long_buckets_and_large_bins_are_deferred) {
    enum { MANY = 1 << 20, LONG_BUCKET = TILE + 100, LARGE_BIN = 80 };
    use_buffers(rows[_i]);
    uint64_t *keys = masked_keys(DUOSORT_U64, MANY, UINT64_MAX);
    for (size_t i = 0; i < LONG_BUCKET; i++) {
        keys[i * 1000] = UINT64_C(0x1234) << 48 | (keys[i * 1000] & 0xff00ff00f1);
        keys[i * 1000 + 1] = UINT64_MAX;
    }
    for (size_t i = 0; i < LARGE_BIN; i++) {
        keys[i * 1000 + 2] = UINT64_C(0x8765) << 48 | (keys[i * 1000 + 2] & 7);
    }
    const sort_control control = observe((trial){
        .desc = {.key_type = DUOSORT_U64}, .count = MANY, .keys = keys, .permutation = true});
    ck_assert_uint_eq(control.local_bits, 48);
    ck_assert_uint_eq(control.deferred, 3);
    free(keys);
}
END_TEST

/* Each way to rank by atomics: of ordered keys and of packed indices, with and without a frequent
 * digit value. */
static const trial atomic_rankings[] = {
    {.desc = {.key_type = DUOSORT_F32, .order = DUOSORT_DESCENDING}},
    {.desc = {.key_type = DUOSORT_F32}, .pattern = PATTERN_BITS},
    {.desc = {.key_type = DUOSORT_F32, .float_order = DUOSORT_FLOAT_TOTAL},
     .pattern = PATTERN_AND4},
    {.desc = {.value_size = 4}, .pattern = PATTERN_AND2},
    {.desc = {.value_size = 4}, .pattern = PATTERN_SIXTEEN},
};

START_TEST(atomic_ranks_pass_their_check) {
    use_buffers("nvidia" TINY ",finish=0");
    const sort_control control = observe(atomic_rankings[_i]);
    ck_assert_uint_eq(control.passes[0].ties_are_identical,
                      atomic_rankings[_i].pattern != PATTERN_BITS);
    /* A device whose atomics come in another order is slower, but not wrong. */
    if (is_required(NULL)) {
        ck_assert_uint_eq(control.rare.repairs, 0);
    }
}
END_TEST

START_TEST(misordered_tiles_are_repaired_and_late_ones_recounted) {
    use_buffers("nvidia" TINY ",finish=0,stress=1");
    const rare_paths rare = observe(atomic_rankings[_i]).rare;
    ck_assert_uint_gt(rare.repairs, 0);
    ck_assert_uint_gt(rare.waits, 0);
    /* Two of the eleven tiles always seem late, so the next recounts them for each digit value. */
    ck_assert_uint_ge(rare.recounts, 2 * (size_t)RADIX);
}
END_TEST

/* There is one pass, so only the check on the padding can notice that it was ranked before a
 * key. */
START_TEST(padding_never_displaces_a_key) {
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
    ck_assert_uint_gt(observe((trial){.desc = {.value_size = 6}}).local_bits, 0);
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

/* Chunks of 64 * 5 keys. The lengths take from no merges to four, which decides the first buffer.
 * Uniform keys get the interpolation sort, and skewed ones the block merge sort. */
START_TEST(segments_of_every_number_of_merges) {
    static const size_t lengths[] = {319, 0, 320, 321, 1, 1, 640, 641, 7, 0, 0, 1281, 2600, 100};
    use_buffers(rows[0]);
    run_trial((trial){.count = 6500,
                      .desc = {.value_size = 4},
                      .pattern = _i < 2 ? PATTERN_BITS : PATTERN_AND5,
                      .segments = lengths,
                      .segment_lengths = LENGTH(lengths),
                      .keys_apart = _i % 2,
                      .values_apart = _i % 2,
                      .inverse = _i % 2});
}
END_TEST

/* The results are meaningless, but the guards around every array must stay as they were. */
START_TEST(bad_offsets_cause_no_stray_access) {
    static const size_t length = 100;
    const trial which = {.count = 3000,
                         .desc = {.value_size = 4},
                         .inverse = true,
                         .segments = &length,
                         .segment_lengths = 1};
    call what;
    call wanted;
    use_buffers(rows[0]);
    prepare_trial(which, &what, &wanted);
    uint32_t *offsets = start_of(what.arrays[OFFSETS]);
    make_keys(offsets, DUOSORT_U32, what.others + 1, _i % 2 ? PATTERN_REVERSED : PATTERN_BITS,
              test_seed() + (uint64_t)_i);
    for (size_t i = 0; i <= what.others; i++) {
        offsets[i] >>= _i < 2 ? 0 : 20;
    }
    duosort_plan *plan = make_plan(which.desc);
    ASSERT_OK(fixture.run(plan, &what));
    for (size_t role = 0; role < ROLES; role++) {
        const guarded_array got = what.arrays[role];
        const size_t guard = GUARD * got.element_size;
        for (size_t i = 0; i < guard; i++) {
            ck_assert(got.bytes[i] == GUARD_BYTE && got.bytes[got.size - 1 - i] == GUARD_BYTE);
        }
    }
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

START_TEST(every_operation_on_small_tiles) {
    use_buffers(rows[0]);
    run_example((operation)_i);
}
END_TEST

static void add_tests(void) {
    add_rounds(constant_digits_get_no_pass, LENGTH(rows), 1);
    add_rounds(the_sample_decides_on_a_local_sort, LENGTH(rows), 1);
    add_rounds(the_local_sort_skips_constant_bits_between_two_fields, 1, 0);
    add_rounds(the_local_sort_is_stable_when_keys_tie, LENGTH(rows), 0);
    add_rounds(atomic_ranks_pass_their_check, LENGTH(atomic_rankings), 0);
    add_rounds(misordered_tiles_are_repaired_and_late_ones_recounted, LENGTH(atomic_rankings), 3);
    add_rounds(padding_never_displaces_a_key, 1, 0);
    add_rounds(counts_around_a_tile_and_a_batch, LENGTH(rows), 0);
    add_rounds(payloads_of_several_words, LENGTH(rows), 0);
    add_test(one_to_three_merges, 4);
    add_test(segments_of_every_number_of_merges, 4);
    tcase_set_tags(add_test(bad_offsets_cause_no_stray_access, 4), "racy");
    add_rounds(every_operation_on_small_tiles, INVERT + 1, 0);
    tcase_set_tags(add_rounds(long_buckets_and_large_bins_are_deferred, LENGTH(rows), 0), "large");
}

int main(void) {
    return run_suite((test_suite){"routes", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}
