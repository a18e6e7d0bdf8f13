/* Forces each path of the kernels, and checks that it was taken. */
#include "lib/api/api.h"
#include "lib/opencl/runtime/plan.h"
#include "tests/routes/routes.h"

#include <string.h>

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
                          !apart && (passes == 0 || passes % 2 == 1));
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

/* Clusters of close keys share a bin, which takes several steps of transpositions to sort. A
 * negative zero ties with another key, so that floats need ranks after all. */
START_TEST(bare_keys_are_transposed_until_they_are_in_order) {
    enum { CLUSTER_SIZE = 40 };
    static const duosort_key_type types[] = {DUOSORT_U32, DUOSORT_F32, DUOSORT_I64};
    const duosort_desc desc = {.key_type = types[_i % 3], .order = (duosort_order)(_i % 2)};
    const size_t size = key_size_of(desc.key_type);
    void *keys = masked_keys(desc.key_type, COUNT, ~(UINT64_C(3) << (8 * size - 3)));
    for (size_t i = 0; i < 3 * (size_t)CLUSTER_SIZE; i++) {
        store_number(keys, 30 * i + 7, size, load_number(keys, i % 3, size) ^ (i * 37 & 0xff));
    }
    if (_i == 4) {
        store_number(keys, 5, size, 0);
        store_number(keys, 6, size, UINT32_C(1) << 31);
    }
    use_buffers(rows[_i / 3]);
    const sort_control control =
        observe((trial){.desc = desc, .keys = keys, .keys_apart = _i == 0});
    ck_assert_uint_gt(control.local_bits, 0);
    ck_assert_uint_eq(control.deferred, 0);
    ck_assert_uint_eq(control.ties_are_identical, _i != 4);
    free(keys);
}
END_TEST

/* Two neighbouring buckets each have a bin of close keys, many of which tie. The sample would not
 * let longer ones reach the local sort. */
START_TEST(large_bins_are_ranked_by_the_whole_work_group) {
    enum { MANY = 40 * TINY_TILE, LARGE_BIN = 70 };
    uint32_t *keys = masked_keys(DUOSORT_U32, MANY, UINT32_MAX);
    for (size_t i = 0; i < 2 * (size_t)LARGE_BIN; i++) {
        keys[i * 100] = (i % 2 ? 0x01345600 : 0x00765400) | (keys[i * 100] & 0x1f);
    }
    use_buffers(rows[_i / 2]);
    const sort_control control =
        observe((trial){.count = MANY, .keys = keys, .permutation = _i % 2});
    ck_assert_uint_eq(control.local_bits, 24);
    ck_assert_uint_eq(control.deferred, 0);
    free(keys);
}
END_TEST

/* Without the sample, a large bin can have any size. The last is too large, and gets merges. */
START_TEST(large_bins_in_segments) {
    static const size_t sizes[] = {65, 128, 129, 192, 193};
    uint32_t *keys = masked_keys(DUOSORT_U32, LENGTH(sizes) * TINY_BATCH, UINT32_MAX);
    for (size_t i = 0; i < LENGTH(sizes) * TINY_BATCH; i++) {
        const bool is_in_bin = i * 7 % TINY_BATCH < sizes[i / TINY_BATCH];
        keys[i] = is_in_bin ? keys[i] % 50 : keys[i] | 1U << 31;
    }
    use_buffers(rows[0]);
    run_trial((trial){.count = LENGTH(sizes) * TINY_BATCH,
                      .keys = keys,
                      .permutation = true,
                      .segments = (const size_t[]){TINY_BATCH},
                      .segment_lengths = 1});
    free(keys);
}
END_TEST

/* Buckets of 200 keys, and then a mean of 180 from 96 buckets of 200 and 160 of 20. The sample
 * cannot tell that from a mean which hides many that are too long. */
START_TEST(only_even_buckets_may_fill_a_batch) {
    const size_t count = _i == 0 ? 200 * RADIX : 96 * 200 + 160 * 20;
    uint32_t *keys = masked_keys(DUOSORT_U32, count, UINT32_MAX);
    for (size_t i = 0; _i == 1 && i < count; i++) {
        keys[i] = (uint32_t)(i % 7 == 0 ? 96 + i / 7 % 160 : (i - i / 7) % 96) << 24 | keys[i] >> 8;
    }
    use_buffers(rows[0]);
    ck_assert_uint_eq(observe((trial){.count = count, .keys = keys}).local_bits, _i == 0 ? 24 : 16);
    free(keys);
}
END_TEST

/* Twelve values vary in every digit, and differ first in digit 7 or 4. Single keys then add
 * branches at lower digits, or fill the trie. */
START_TEST(only_digits_at_which_keys_branch_get_a_pass) {
    static const struct {
        uint64_t flips; /* a key for each of its bytes that is not 0 */
        size_t random_keys;
        unsigned passes;
    } cases[] = {{0, 0, 2}, {0x0100, 0, 3}, {0x0001010001010101, 0, 8}, {0, 200, 8}};
    uint64_t *keys = masked_keys(DUOSORT_U64, COUNT, UINT64_MAX);
    for (size_t i = cases[_i].random_keys; i < COUNT; i++) {
        const uint64_t value = keys[i] % 12;
        keys[i] = value / 3 * UINT64_C(0x3511170000000000) + (value % 3 << 32) + value * 0x13070b05;
    }
    for (unsigned digit = 0; digit < MAX_DIGITS; digit++) {
        keys[COUNT - 1 - digit] = keys[COUNT / 2] ^ (cases[_i].flips & UINT64_C(0xff) << 8 * digit);
    }
    use_buffers(rows[0]);
    const sort_control control =
        observe((trial){.desc.key_type = DUOSORT_U64, .keys = keys, .permutation = true});
    ck_assert_uint_eq(passes_that(&control, PASS_SCATTER), cases[_i].passes);
    free(keys);
}
END_TEST

/* Among enough keys, the sample misses a bucket that is too long for a batch. */
START_TEST(long_buckets_and_large_bins_are_deferred) {
    enum { MANY = 1 << 20, LONG_BUCKET = TINY_TILE + 100, LARGE_BIN = 200 };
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
    {.desc = {.value_size = 8}}, /* in halves */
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

/* Such rows are ranked by matching lanes. */
START_TEST(keys_in_runs_stay_in_order) {
    uint32_t *keys = masked_keys(DUOSORT_U32, COUNT, UINT32_MAX);
    for (size_t i = 1; i < COUNT; i++) {
        keys[i] = keys[i] % 20 == 0 ? keys[i] : keys[i - 1];
    }
    use_buffers(_i == 0 ? "nvidia" TINY ",finish=0" : "nvidia" TINY ",finish=0,stress=1");
    const sort_control control = observe((trial){.desc.value_size = 4, .keys = keys});
    ck_assert(_i == 0 ? control.rare.repairs == 0 || !is_required(NULL) : control.rare.repairs > 0);
    free(keys);
}
END_TEST

START_TEST(few_keys_take_short_tiles) {
    use_buffers("nvidia" TINY ",small=256");
    const trial which = {.desc.value_size = 4, .count = COUNT, .pattern = PATTERN_AND2};
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    ck_assert_uint_eq(shape_of(plan).tile_rows, 3);
    duosort_plan_destroy(plan);
}
END_TEST

/* There is one pass, so only the check on the padding can notice that it was ranked before a
 * key. */
START_TEST(padding_never_displaces_a_key) {
    use_buffers("nvidia" TINY ",finish=0,stress=1");
    uint32_t keys[TINY_TILE + 40];
    for (size_t i = 0; i < LENGTH(keys); i++) {
        keys[i] = i % 3 ? 0xff : 0xfe;
    }
    ck_assert_uint_gt(observe((trial){.keys = keys, .count = LENGTH(keys)}).rare.repairs, 0);
}
END_TEST

START_TEST(counts_around_a_tile_and_a_batch) {
    static const size_t counts[] = {1,
                                    2,
                                    63,
                                    TINY_BATCH - 1,
                                    TINY_BATCH,
                                    TINY_BATCH + 1,
                                    TINY_TILE - 1,
                                    TINY_TILE,
                                    TINY_TILE + 1,
                                    2 * (size_t)TINY_TILE,
                                    5 * TINY_TILE - 1};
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
    run_trial((trial){.count = COUNT, .desc = {.value_size = 16, .index_size = 8}});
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

/* The results are meaningless, but the guards around every array must stay as they were. It frees
 * the call. */
static void run_within_guards(duosort_desc desc, call *what) {
    duosort_plan *plan = make_plan(desc);
    ASSERT_OK(fixture.run(plan, what));
    for (size_t role = 0; role < ROLES; role++) {
        const guarded_array got = what->arrays[role];
        const size_t guard = GUARD * got.element_size;
        for (size_t i = 0; i < guard; i++) {
            ck_assert(got.bytes[i] == GUARD_BYTE && got.bytes[got.size - 1 - i] == GUARD_BYTE);
        }
    }
    duosort_plan_destroy(plan);
    free_call(what);
}

START_TEST(bad_offsets_cause_no_stray_access) {
    const size_t length = _i < 4 ? 100 : 5; /* the second are measured as short segments */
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
    if (_i < 4) {
        make_keys(offsets, DUOSORT_U32, what.others + 1, _i % 2 ? PATTERN_REVERSED : PATTERN_BITS,
                  test_seed() + (uint64_t)_i);
        for (size_t i = 0; i <= what.others; i++) {
            offsets[i] >>= _i < 2 ? 0 : 20;
        }
    } else {
        offsets[_i == 4 ? what.others : 64] += 9; /* past the keys, or past the next offset */
    }
    run_within_guards(which.desc, &what);
    free_call(&wanted);
}
END_TEST

/* With groups of 4, a look-back takes several rounds. Under stress it also meets tiles that never
 * publish their sums. */
START_TEST(a_scan_looks_back_over_earlier_tiles) {
    use_buffers(_i / 2 == 0 ? "nvidia" TINY ",group=4,stress=1" : rows[0]);
    const duosort_desc desc = {0};
    call what = scan_call(_i / 2 == 0 ? 1501 : 9001, _i % 2 ? 8 : 4, true,
                          _i % 2 ? DUOSORT_INCLUSIVE : DUOSORT_EXCLUSIVE);
    check_and_free(desc, what);
}
END_TEST

/* ---- Tables ---- */

/* Strings start with so many equal bytes, but for the last one, which may differ sooner. What
 * follows fills a prefix, or less, and ties often. */
START_TEST(prefixes_skip_the_bits_that_all_keys_share) {
    enum { STRINGS = 1100, SIZE = 29 };
    static const size_t shared[][2] = {{11, 11}, {24, 24}, {18, 3}, {SIZE, SIZE}, {9, 0}};
    unsigned char(*keys)[SIZE] = allocate((size_t)STRINGS * SIZE);
    make_keys(keys, DUOSORT_U8, (size_t)STRINGS * SIZE, PATTERN_BITS, test_seed());
    for (size_t i = 0; i < STRINGS; i++) {
        for (size_t byte = 0; byte < SIZE; byte++) {
            keys[i][byte] = byte < shared[_i][0] ? 0x5a : keys[i][byte] & 4;
        }
    }
    if (shared[_i][1] < shared[_i][0]) {
        keys[STRINGS - 1][shared[_i][1]] = 0x58;
    }
    use_buffers(rows[0]);
    run_trial((trial){
        .desc = {.key_type = DUOSORT_BYTES, .key_size = SIZE, .order = (duosort_order)(_i % 2)},
        .count = STRINGS,
        .keys = keys,
        .permutation = true});
    free(keys);
}
END_TEST

/* Strings whose first 8 bytes tie in runs of these lengths, on both sides of a pair of passes and
 * of the longest reach. Most tie on the next 8 as well. */
START_TEST(ties_of_every_number_of_passes) {
    static const size_t lengths[] = {1, 2, 16, 17, 1, 255, 256, 257, 3, 520};
    enum { STRINGS = 1328, SIZE = 19, SHUFFLE = 65537 };
    unsigned char(*keys)[SIZE] = allocate((size_t)STRINGS * SIZE);
    memset(keys, 0, (size_t)STRINGS * SIZE);
    for (size_t tie = 0, i = 0; tie < LENGTH(lengths); tie++) {
        for (const size_t end = i + lengths[tie]; i < end; i++) {
            unsigned char *key = keys[i * SHUFFLE % STRINGS];
            key[7] = (unsigned char)tie;
            key[15] = (unsigned char)(i % 3);
            key[18] = (unsigned char)(i * 7 % 50);
        }
    }
    use_buffers(rows[0]);
    run_trial((trial){.desc = {.key_type = DUOSORT_BYTES, .key_size = SIZE},
                      .count = STRINGS,
                      .keys = keys,
                      .permutation = true,
                      .segments = _i == 1 ? (const size_t[]){3, 3, 0, 900} : NULL,
                      .segment_lengths = 4});
    free(keys);
}
END_TEST

/* Two columns are unpacked from their prefixes, and a wider one moves in slices. */
START_TEST(columns_move_through_the_scratch) {
    use_buffers(rows[0]);
    run_trial((trial){.desc = table_format(1),
                      .count = TINY_TILE + 77,
                      .distinct = 40,
                      .padded = true,
                      .more_values = (const size_t[]){44},
                      .more_value_count = 1});
}
END_TEST

START_TEST(half_floats_on_every_route) {
    const duosort_desc desc = {.key_type = DUOSORT_F16, .float_order = (duosort_float_order)_i};
    use_buffers(rows[0]);
    const sort_control control = observe((trial){.desc = desc, .distinct = 900});
    ck_assert_uint_eq(passes_that(&control, PASS_SCATTER), 2);
    ck_assert(_i == 0 || control.passes[0].ties_are_identical);
    run_trial((trial){.desc = desc,
                      .count = 1000,
                      .distinct = 900,
                      .segments = (const size_t[]){50, 700},
                      .segment_lengths = 2});
}
END_TEST

/* The select's control block is the first thing that a top-k takes of the scratch. */
static select_control observe_top(trial which) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is the scratch's layout */
    static struct {
        sort_control sort;
        _Alignas(DUO_ALIGNMENT) select_control select;
    } start;
    which.operation = TOP;
    which.permutation = true;
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    read_buffer(plan->devices[0]->scratch.memory,
                (size_t)((char *)(&start.select + 1) - (char *)&start), &start);
    duosort_plan_destroy(plan);
    return start.select;
}

START_TEST(a_select_reads_a_short_list_once_few_are_kept) {
    enum { MANY = 15000, LOW = 1200 };
    uint32_t *keys = masked_keys(DUOSORT_U32, MANY, UINT32_MAX);
    for (size_t i = 0; i < MANY; i++) {
        keys[i] = i % 12 == 0 && i / 12 < LOW ? keys[i] >> 24 : keys[i] | 1U << 31;
    }
    use_buffers(rows[0]);
    const select_control control = observe_top((trial){.count = MANY, .keys = keys, .k = 10});
    ck_assert_uint_eq(control.listed, LOW);
    ck_assert_uint_lt(control.candidates, LOW / 4);
    free(keys);
}
END_TEST

/* The sample is the first tile of 512 keys, in which 40 have low first digits. The other tiles have
 * some such keys, or none, or too many for the list. */
START_TEST(a_guess_from_a_sample_lists_the_first_keys_or_is_ignored) {
    enum { MANY = 32000, SAMPLE = 512, K = 60 };
    static const size_t low_periods[] = {20, MANY, 2, 20};
    const duosort_key_type type = _i < 3 ? DUOSORT_U32 : DUOSORT_U64;
    const size_t size = key_size_of(type);
    void *keys = masked_keys(type, MANY, UINT64_MAX);
    for (size_t i = 0; i < MANY; i++) {
        const uint64_t key = load_number(keys, i, size);
        const bool is_low = i < SAMPLE ? i < 40 : i % low_periods[_i] == 0;
        store_number(keys, i, size, is_low ? key >> 11 : key | UINT64_C(1) << (8 * size - 1));
    }
    use_buffers(rows[0]);
    fixture.context->devices[0]->facts.units = 4; /* on which the list's room depends */
    const select_control control =
        observe_top((trial){.desc.key_type = type, .count = MANY, .keys = keys, .k = K});
    ck_assert_uint_eq(control.guessed,
                      40 + (MANY - 1) / low_periods[_i] - (SAMPLE - 1) / low_periods[_i]);
    free(keys);
}
END_TEST

/* The digits go on into the index, which for longer keys is in a later word. */
START_TEST(a_select_tells_equal_keys_apart_by_index) {
    enum { K = 100 };
    use_buffers(rows[0]);
    const select_control control =
        observe_top((trial){.desc.key_type = _i == 0 ? DUOSORT_F32 : DUOSORT_U64,
                            .count = DUO_MIN_SELECTED_COUNT + 77,
                            .pattern = PATTERN_EQUAL,
                            .k = K});
    ck_assert_uint_eq(control.listed, 0);
    ck_assert(control.candidates >= K && control.candidates < 12 * K);
}
END_TEST

/* A tile has 2048 keys, and those that are kept all lie in the first. */
START_TEST(kept_keys_overflow_the_stage) {
    use_buffers("nvidia" TINY ",group=256");
    const select_control control =
        observe_top((trial){.count = DUO_MIN_SELECTED_COUNT, .pattern = PATTERN_SORTED, .k = 1500});
    ck_assert_uint_gt(control.candidates, SELECT_STAGE);
}
END_TEST

START_TEST(a_median_is_selected_and_partitioned_around) {
    use_buffers(rows[0]);
    run_trial((trial){.count = DUO_MIN_SELECTED_COUNT,
                      .operation = PARTITION,
                      .ranks = (const size_t[]){DUO_MIN_SELECTED_COUNT / 2},
                      .rank_count = 1});
}
END_TEST

/* One level apart, one and a copy in place, and three with empty and short runs. */
START_TEST(merge_path_at_every_number_of_levels) {
    static const size_t lengths[][3] = {{700, 1300, 1}, {TINY_BATCH, 1680, 1}, {641, 0, 7}};
    use_buffers(rows[0]);
    run_trial((trial){.desc.value_size = 4,
                      .count = _i < 2 ? 2000 : 1500,
                      .distinct = 300,
                      .operation = MERGE,
                      .segments = lengths[_i],
                      .segment_lengths = 3,
                      .keys_apart = _i != 1,
                      .values_apart = _i != 1});
}
END_TEST

/* Groups that are longer than a span, and groups of one, some of which have no room. */
START_TEST(groups_across_spans) {
    const duosort_desc descs[] = {
        {.key_type = DUOSORT_F32},
        table_format(4),
        {.key_type = DUOSORT_F64, .float_order = DUOSORT_FLOAT_TOTAL},
        {.key_type = DUOSORT_I32, .begin_bit = 9, .end_bit = 11},
        {.key_type = DUOSORT_U64, .order = DUOSORT_DESCENDING, .index_size = 8}};
    const duosort_desc desc = descs[_i];
    use_buffers(rows[0]);
    check_and_free(desc, unique_call(&desc, 6 * (size_t)1024, 3, 0, 15));
    check_and_free(desc, unique_call(&desc, 4500, 2000, 3500, 15));
}
END_TEST

/* Tiles of 64 * 4 numbers, so the longest have three levels. */
START_TEST(reductions_and_scans_at_every_level) {
    enum { LONGEST = BLOCK_LENGTH * BLOCK_LENGTH + 777 };
    static const size_t lengths[] = {5, 0, 255, 256, 257, 1, 1000, LONGEST - 1800, 30};
    const duosort_desc desc = {0};
    const duosort_key_type type = _i == 0 ? DUOSORT_I32 : DUOSORT_F64;
    const size_t count = _i == 0 ? 2000 : LONGEST + 1000;
    use_buffers(rows[0]);
    call what =
        reduce_call(type, _i == 0 ? 3 : 1, _i == 0 ? DUOSORT_MAX : DUOSORT_SUM, count, NULL);
    add_segments(&desc, &what, lengths, LENGTH(lengths));
    check_and_free(desc, what);
    check_and_free(desc, reduce_call(type, 1, DUOSORT_SUM, count, NULL));
    check_and_free(desc, reduce_call(type, 1, DUOSORT_SUM, 10, NULL)); /* it has no level */
    check_and_free(desc, typed_scan_call(type, _i == 0 ? 3 : 1, count, false, DUOSORT_INCLUSIVE));
}
END_TEST

/* A tile then has more segments than its list of bounds holds. */
START_TEST(reductions_of_mostly_empty_segments) {
    static const size_t lengths[1500] = {[7] = 9, [700] = 300, [1023] = 70, [1400] = 1};
    const duosort_desc desc = {0};
    use_buffers(rows[0]);
    call what = reduce_call(DUOSORT_U32, 1, DUOSORT_SUM, 1500, NULL);
    add_segments(&desc, &what, lengths, LENGTH(lengths));
    check_and_free(desc, what);
}
END_TEST

/* Random offsets or ranks, first mostly out of range and then mostly within it. */
START_TEST(bad_tables_cause_no_stray_access) {
    const trial trials[] = {
        {.operation = MERGE, .desc.value_size = 4},
        {.operation = TOP, .k = 9},
        {.desc.key_type = DUOSORT_U128, .distinct = 2},
        {.operation = PARTITION, .ranks = (const size_t[]){0, 0, 0, 0, 0}, .rank_count = 5},
        {.operation = REDUCE}};
    trial which = trials[_i / 2];
    which.count = 1000;
    which.segments = which.ranks ? NULL : (const size_t[]){100};
    which.segment_lengths = 1;
    call what;
    use_buffers(rows[0]);
    if (which.operation == REDUCE) {
        what = reduce_call(DUOSORT_U32, 2, DUOSORT_SUM, which.count, NULL);
        add_segments(&which.desc, &what, which.segments, 1);
    } else {
        call wanted;
        prepare_trial(which, &what, &wanted);
        free_call(&wanted);
    }
    uint32_t *table = start_of(what.arrays[which.ranks ? RANKS : OFFSETS]);
    const size_t length = what.others + !which.ranks;
    make_keys(table, DUOSORT_U32, length, PATTERN_BITS, test_seed() + (uint64_t)_i);
    for (size_t i = 0; i < length; i++) {
        table[i] >>= _i % 2 ? 22 : 20;
    }
    if (!which.ranks) {
        what.arrays[GROUP_COUNT] = make_array(1, sizeof(uint32_t));
        store_number(start_of(what.arrays[GROUP_COUNT]), 0, sizeof(uint32_t),
                     _i % 2 ? UINT32_MAX : (uint32_t)_i / 2 % 2 * 7);
    }
    run_within_guards(which.desc, &what);
}
END_TEST

START_TEST(every_operation_on_small_tiles) {
    use_buffers(rows[0]);
    run_example((operation)_i);
}
END_TEST

/* A GPU's build has copies of some loops for the usual sizes and types, which a CPU's leaves out.
 */
START_TEST(the_generic_programs_as_a_gpu_builds_them) {
    enum { FEW = 1500 };
    const duosort_desc floats = {.key_type = DUOSORT_F32};
    const duosort_desc mixed = table_format(5);
    use_buffers(rows[0]);
    fixture.context->devices[0]->facts.is_gpu = true;
    check_and_free(floats, unique_call(&floats, FEW, 401, 0, 15));
    check_and_free(mixed, unique_call(&mixed, FEW, 401, 0, 15));
    for (unsigned i = 0; i < 3; i++) {
        check_and_free(floats, reduce_call(i == 0 ? DUOSORT_I32 : DUOSORT_F32, 1,
                                           i == 2 ? DUOSORT_MAX : DUOSORT_SUM, FEW, NULL));
    }
    check_and_free(floats, typed_scan_call(DUOSORT_F32, 3, FEW, true, DUOSORT_INCLUSIVE));
    run_trial((trial){.desc = mixed, .count = FEW, .distinct = FEW / 9});
    run_trial((trial){.desc = floats, .count = DUO_MIN_SELECTED_COUNT, .operation = TOP, .k = 50});
}
END_TEST

static void add_tests(void) {
    add_rounds(constant_digits_get_no_pass, LENGTH(rows), 1);
    add_rounds(the_sample_decides_on_a_local_sort, LENGTH(rows), 1);
    add_rounds(the_local_sort_skips_constant_bits_between_two_fields, 1, 0);
    tcase_set_tags(add_rounds(the_local_sort_is_stable_when_keys_tie, LENGTH(rows), 0), "builds");
    tcase_set_tags(add_rounds(bare_keys_are_transposed_until_they_are_in_order, 6, 0), "builds");
    add_rounds(large_bins_are_ranked_by_the_whole_work_group, 4, 0);
    add_test(large_bins_in_segments, 1);
    tcase_set_tags(add_rounds(only_even_buckets_may_fill_a_batch, 2, 0), "large");
    add_rounds(only_digits_at_which_keys_branch_get_a_pass, 4, 0);
    tcase_set_tags(add_rounds(atomic_ranks_pass_their_check, LENGTH(atomic_rankings), 0), "builds");
    tcase_set_tags(add_rounds(misordered_tiles_are_repaired_and_late_ones_recounted,
                              LENGTH(atomic_rankings), 3),
                   "builds");
    add_rounds(keys_in_runs_stay_in_order, 2, 0);
    add_test(few_keys_take_short_tiles, 1);
    add_float_map_tests();
    add_presorted_tests();
    add_rounds(padding_never_displaces_a_key, 1, 0);
    add_rounds(counts_around_a_tile_and_a_batch, LENGTH(rows), 0);
    tcase_set_tags(add_rounds(payloads_of_several_words, LENGTH(rows), 0), "builds");
    add_test(one_to_three_merges, 4);
    add_test(segments_of_every_number_of_merges, 4);
    add_short_segment_tests();
    tcase_set_tags(add_test(bad_offsets_cause_no_stray_access, 6), "racy");
    add_rounds(a_scan_looks_back_over_earlier_tiles, 4, 0);
    add_rounds(prefixes_skip_the_bits_that_all_keys_share, 5, 0);
    add_rounds(ties_of_every_number_of_passes, 2, 0);
    add_rounds(columns_move_through_the_scratch, 1, 0);
    add_rounds(half_floats_on_every_route, 2, 0);
    add_rounds(a_select_reads_a_short_list_once_few_are_kept, 1, 0);
    add_rounds(a_guess_from_a_sample_lists_the_first_keys_or_is_ignored, 4, 0);
    add_rounds(a_select_tells_equal_keys_apart_by_index, 2, 0);
    add_rounds(kept_keys_overflow_the_stage, 1, 0);
    add_rounds(a_median_is_selected_and_partitioned_around, 1, 0);
    add_rounds(merge_path_at_every_number_of_levels, 3, 0);
    add_rounds(groups_across_spans, 5, 0);
    add_rounds(reductions_and_scans_at_every_level, 2, 0);
    add_rounds(reductions_of_mostly_empty_segments, 1, 0);
    add_rounds(the_generic_programs_as_a_gpu_builds_them, 1, 0);
    tcase_set_tags(add_rounds(bad_tables_cause_no_stray_access, 10, 0), "racy");
    add_rounds(every_operation_on_small_tiles, INVERT + 1, 0);
    tcase_set_tags(add_rounds(long_buckets_and_large_bins_are_deferred, LENGTH(rows), 0), "large");
}

int main(void) {
    return run_suite((test_suite){"routes", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}
