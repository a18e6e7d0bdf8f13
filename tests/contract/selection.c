/* What every backend must do alike in a top-k, a selection, a partition and a merge. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <stdlib.h>

enum { COUNT = 150000, FORMATS = 14, QUICK_FORMATS = 5 };

static duosort_desc format(int number) {
    static const duosort_desc simple[] = {
        {.key_type = DUOSORT_U32},
        {.key_type = DUOSORT_F32, .order = DUOSORT_DESCENDING, .value_size = 4},
        {.key_type = DUOSORT_I64, .index_size = 8, .flags = DUOSORT_ONE_BASED},
        {.key_type = DUOSORT_F64, .record_size = 13, .key_offset = 5, .value_size = 40},
        {.key_type = DUOSORT_I8, .flags = DUOSORT_KEEP_KEYS, .value_size = 2},
        {.key_type = DUOSORT_U64, .begin_bit = 9, .end_bit = 30, .layout = DUOSORT_LAYOUT_SLAB},
        {.key_type = DUOSORT_U16, .record_size = 6},
    };
    /* Every other one is of a table, so that a quick run has some. */
    return number % 2 == 0 ? simple[number / 2] : table_format((size_t)number / 2);
}

/* The patterns that could mislead a sample, or else ties of three densities. */
static trial keys_for(int number, size_t turn, operation kind) {
    static const key_pattern patterns[] = {PATTERN_BITS, PATTERN_SORTED, PATTERN_EQUAL,
                                           PATTERN_REVERSED, PATTERN_ACTIVATIONS};
    static const size_t distinct[] = {COUNT, 3, 500};
    trial which = {.desc = format(number),
                   .count = COUNT + turn,
                   .operation = kind,
                   .permutation = turn % 3 == 1,
                   .pattern = patterns[turn % LENGTH(patterns)],
                   .padded = turn % 4 == 3};
    if (number % 2 == 1 || turn % 7 == 6) {
        which.count /= 4;
        which.distinct = distinct[turn % LENGTH(distinct)];
    }
    return which;
}

START_TEST(top_for_any_k) {
    static const size_t ks[] = {1, 1000, 7500, 20000, 37000, 100000, 2, COUNT + 6, 0};
    for (size_t i = 0; i < LENGTH(ks); i++) {
        trial which = keys_for(_i, i + (size_t)_i, TOP);
        which.k = ks[i];
        which.more_values = (const size_t[]){3};
        which.more_value_count = i == 2;
        run_trial(which);
    }
}
END_TEST

START_TEST(top_of_each_segment) {
    static const size_t lengths[][4] = {
        {100, 100, 100, 100}, {0, 3, 30000, 700}, {9000, 1, 0, 5}, {7, 8, 9, 2}};
    static const size_t ks[] = {5, 64, 5000, 8, 1, 0};
    for (size_t i = 0; i < LENGTH(ks); i++) {
        trial which = keys_for(_i, i + (size_t)_i, TOP);
        which.count /= 3;
        which.k = ks[i];
        which.segments = lengths[i % LENGTH(lengths)];
        which.segment_lengths = 4;
        which.more_values = (const size_t[]){6};
        which.more_value_count = i == 1;
        run_trial(which);
    }
    run_trial((trial){.desc = format(_i),
                      .operation = TOP,
                      .k = 3,
                      .segments = (const size_t[]){0, 0},
                      .segment_lengths = 2});
    run_trial((trial){.desc = format(_i),
                      .count = 2,
                      .operation = TOP,
                      .k = 3,
                      .segments = (const size_t[]){2},
                      .segment_lengths = 1});
}
END_TEST

/* The median, the ends, quartiles twice each, deciles, and every 37th. */
static void try_ranks(int number, operation kind) {
    static const size_t rank_counts[] = {1, 2, 6, 9, 1000, 0};
    for (size_t i = 0; i < LENGTH(rank_counts); i++) {
        trial which = keys_for(number, i + (size_t)number, kind);
        size_t ranks[1000];
        for (size_t j = 0; j < rank_counts[i]; j++) {
            ranks[j] = i == 1   ? j * (which.count - 1)
                       : i == 2 ? (j / 2 + 1) * which.count / 4
                                : (j + 1) * which.count / (rank_counts[i] + 1);
        }
        which.ranks = ranks;
        which.rank_count = rank_counts[i];
        which.inverse = kind == PARTITION && i == 3;
        which.keys_apart = i == 2 && !(which.desc.flags & DUOSORT_KEEP_KEYS);
        which.more_values = (const size_t[]){5};
        which.more_value_count = i == 0;
        run_trial(which);
    }
    for (size_t count = 1; count < 3000; count *= 7) {
        run_trial((trial){.desc = format(number),
                          .count = count,
                          .distinct = count / 2 + 1,
                          .operation = kind,
                          .ranks = (const size_t[]){count / 3, count / 2},
                          .rank_count = 2,
                          .permutation = true});
    }
}

START_TEST(the_elements_at_any_ranks) { try_ranks(_i, SELECT); }
END_TEST

START_TEST(a_partition_at_any_ranks) { try_ranks(_i, PARTITION); }
END_TEST

/* Without values or indices, the records themselves are collected. */
START_TEST(wide_records_arrive_whole) {
    static const size_t sizes[] = {64, 32, 33, 201};
    static const operation kinds[] = {TOP, SELECT, PARTITION, MERGE};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const bool has_ranks = kinds[i] == SELECT || kinds[i] == PARTITION;
        run_trial((trial){.desc = {.record_size = sizes[_i], .key_offset = 20},
                          .count = 9000,
                          .operation = kinds[i],
                          .keys_apart = true,
                          .k = kinds[i] == TOP ? 50 : 0,
                          .ranks = has_ranks ? (const size_t[]){700, 4000} : NULL,
                          .rank_count = has_ranks ? 2 : 0,
                          .segments = kinds[i] == MERGE ? (const size_t[]){4000} : NULL,
                          .segment_lengths = 1});
    }
}
END_TEST

START_TEST(a_known_partition) {
    uint32_t keys[] = {5, 9, 1, 5, 7, 0, 5};
    call what;
    call wanted;
    prepare_trial((trial){.count = 7,
                          .keys = keys,
                          .operation = PARTITION,
                          .ranks = (const size_t[]){3},
                          .rank_count = 1,
                          .permutation = true},
                  &what, &wanted);
    duosort_plan *plan = make_plan((duosort_desc){0});
    ck_assert_ptr_null(fault_in(plan, &what, &wanted));
    ASSERT_SAME_BYTES(start_of(what.arrays[PERMUTATION]), ((uint32_t[]){0, 2, 5, 3, 1, 4, 6}),
                      sizeof keys);
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

START_TEST(merges_of_any_number_of_segments) {
    static const size_t lengths[][3] = {{100000, COUNT, 0}, {1, 0, COUNT + 99}, {20000, 9000, 3},
                                        {1500, 1200, 0},    {30, 1, 100},       {COUNT + 99, 0, 0}};
    for (size_t i = 0; i < 2 * LENGTH(lengths); i++) {
        trial which = keys_for(_i, i + (size_t)_i, MERGE);
        which.count /= i < LENGTH(lengths) ? 1 : 40;
        which.segments = lengths[i % LENGTH(lengths)];
        which.segment_lengths = i % LENGTH(lengths) == 0 ? 2 : i == 5 ? 1 : 3;
        which.keys_apart = i % 2 && !(which.desc.flags & DUOSORT_KEEP_KEYS);
        which.values_apart = i % 3 == 0;
        which.inverse = i == 2;
        which.more_values = (const size_t[]){9, 2};
        which.more_value_count = i == 3 ? 2 : 0;
        run_trial(which);
    }
    run_trial((trial){.desc = format(_i), .count = 500, .operation = MERGE});
    run_trial((trial){.desc = format(_i),
                      .operation = MERGE,
                      .segments = (const size_t[]){0, 0},
                      .segment_lengths = 2});
}
END_TEST

START_TEST(unsorted_segments_cause_no_stray_access) {
    call what;
    call wanted;
    prepare_trial((trial){.desc.value_size = 4,
                          .count = 200000,
                          .keys_apart = true,
                          .values_apart = true,
                          .segments = (const size_t[]){_i ? 3000 : 90000},
                          .segment_lengths = 1},
                  &what, &wanted);
    what.operation = MERGE;
    duosort_plan *plan = make_plan((duosort_desc){.value_size = 4});
    ASSERT_OK(fixture.run(plan, &what));
    for (size_t role = KEYS; role <= VALUES_OUT; role++) {
        if (role % 2 == 1) { /* only the guards of an output mean anything */
            memcpy(start_of(wanted.arrays[role]), start_of(what.arrays[role]), what.count * 4);
        }
        ASSERT_SAME_BYTES(what.arrays[role].bytes, wanted.arrays[role].bytes,
                          what.arrays[role].size);
    }
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

void add_selection_contract(void) {
    add_rounds(top_for_any_k, FORMATS, QUICK_FORMATS);
    add_rounds(top_of_each_segment, FORMATS, QUICK_FORMATS - 2);
    add_rounds(the_elements_at_any_ranks, FORMATS, QUICK_FORMATS - 2);
    add_rounds(a_partition_at_any_ranks, FORMATS, QUICK_FORMATS - 2);
    add_test(wide_records_arrive_whole, 4);
    add_test(a_known_partition, 1);
    add_rounds(merges_of_any_number_of_segments, FORMATS, QUICK_FORMATS - 2);
    add_test(unsorted_segments_cause_no_stray_access, 2);
}
