/* What every backend must do alike with half floats, long keys, later keys and more values. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <stdlib.h>

#define LATER(...)                                                                                 \
    .later_keys = (const duosort_later_key[]){__VA_ARGS__},                                        \
    .later_key_count = LENGTH(((const duosort_later_key[]){__VA_ARGS__}))

START_TEST(known_orders) {
    /* 1, NaN, -0, -infinity, 0, the least denormal and -2 */
    const uint16_t halves[2][7] = {{0x3c00, 0xfe01, 0x8000, 0xfc00, 0, 1, 0xc000},
                                   {0x3f80, 0xffc1, 0x8000, 0xff80, 0, 1, 0xc000}};
    for (int i = 0; i < 2; i++) {
        trial which = {.desc.key_type = i ? DUOSORT_BF16 : DUOSORT_F16,
                       .count = 7,
                       .keys = halves[i],
                       .permutation = true,
                       .expected = (const uint32_t[]){3, 6, 2, 4, 5, 0, 1}};
        run_trial(which);
        which.desc.float_order = DUOSORT_FLOAT_TOTAL;
        which.expected = (const uint32_t[]){1, 3, 6, 2, 4, 5, 0};
        run_trial(which);
    }
    run_trial((trial){.desc = {.key_type = DUOSORT_BYTES, .key_size = 3},
                      .count = 4,
                      .keys = "ba\0"
                              "ab\377"
                              "ab\1"
                              "b\0z",
                      .permutation = true,
                      .expected = (const uint32_t[]){2, 1, 3, 0}});
    __extension__ const __int128 wide[] = {(__int128)1 << 64, -1, UINT64_MAX, -((__int128)1 << 100),
                                           1};
    run_trial((trial){.desc.key_type = DUOSORT_I128,
                      .count = 5,
                      .keys = wide,
                      .permutation = true,
                      .expected = (const uint32_t[]){3, 1, 4, 2, 0}});
}
END_TEST

static const duosort_desc formats[] = {
    {.key_type = DUOSORT_U128},
    {.key_type = DUOSORT_U32, LATER({DUOSORT_U32, DUOSORT_DESCENDING, 0, 0})},
    {.key_type = DUOSORT_F16},
    {.key_type = DUOSORT_BYTES, .key_size = 21},
    {.key_type = DUOSORT_F64,
     .record_size = 37,
     .key_offset = 9,
     .order = DUOSORT_DESCENDING,
     LATER({DUOSORT_I8, DUOSORT_ASCENDING, 0, 0}, {DUOSORT_BF16, DUOSORT_DESCENDING, 0, 1},
           {DUOSORT_I128, DUOSORT_DESCENDING, 0, 21})},
    {.key_type = DUOSORT_I16,
     .begin_bit = 3,
     .float_order = DUOSORT_FLOAT_TOTAL,
     LATER({DUOSORT_BYTES, DUOSORT_DESCENDING, 11, 0}, {DUOSORT_F32, DUOSORT_ASCENDING, 0, 0},
           {DUOSORT_I64, DUOSORT_ASCENDING, 0, 0})},
    {.key_type = DUOSORT_BF16, .order = DUOSORT_DESCENDING, .float_order = DUOSORT_FLOAT_TOTAL},
    {.key_type = DUOSORT_I128, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_F16, .order = DUOSORT_DESCENDING, .record_size = 5, .key_offset = 1},
    {.key_type = DUOSORT_BF16, .record_size = 4, .key_offset = 2},
    {.key_type = DUOSORT_I128, .begin_bit = 20, .end_bit = 100, .record_size = 24, .key_offset = 8},
    {.key_type = DUOSORT_U128, .end_bit = 50, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_I128, .begin_bit = 70},
    {.key_type = DUOSORT_U128, .begin_bit = 64, .end_bit = 64},
    {.key_type = DUOSORT_BYTES, .key_size = 1, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_BYTES, .key_size = 4},
    {.key_type = DUOSORT_BYTES, .key_size = 7, .record_size = 10, .key_offset = 3},
    {.key_type = DUOSORT_BYTES, .key_size = 16, .order = DUOSORT_DESCENDING},
    {.key_type = DUOSORT_U64, .record_size = 16, LATER({DUOSORT_F64, DUOSORT_ASCENDING, 0, 8})},
    {.key_type = DUOSORT_U8,
     .record_size = 4,
     .key_offset = 3,
     LATER({DUOSORT_I16, DUOSORT_DESCENDING, 0, 0})},
};

/* Those come first that are run on a device without DUOSORT_TEST_FULL. */
enum { QUICK_FORMATS = 6 };

duosort_desc table_format(size_t number) { return formats[number % LENGTH(formats)]; }

/* Nearly no ties, runs of a few, of hundreds, and of most keys. */
START_TEST(any_share_of_ties) {
    static const size_t shapes[][2] = {{0, 1},         {1, 1},       {2, 9},
                                       {300, 40},      {5000, 2000}, {70001, 70001},
                                       {70001, 20000}, {70001, 150}, {140000, 2}};
    duosort_plan *plan = make_plan(formats[_i]);
    for (size_t i = 0; i < LENGTH(shapes); i++) {
        run_trial_on(plan, (trial){.desc = formats[_i],
                                   .count = shapes[i][0],
                                   .distinct = shapes[i][1],
                                   .keys_apart = i % 3 == 1,
                                   .permutation = (i + (size_t)_i) % 2});
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(every_output) {
    static const size_t lengths[] = {3, 0, 700, 1, 40, 4000};
    static const size_t more[] = {12, 1, 8};
    for (unsigned variant = 0; variant < 8; variant++) {
        trial which = {.desc = formats[_i],
                       .count = 5000 + variant,
                       .distinct = 900,
                       .keys_apart = variant == 1 || variant == 6,
                       .values_apart = variant == 2,
                       .permutation = variant % 3 == 2,
                       .inverse = variant == 3 || variant == 5,
                       .padded = variant % 2,
                       .segments = variant % 4 == 0 || variant == 5 ? lengths : NULL,
                       .segment_lengths = LENGTH(lengths),
                       .more_values = more,
                       .more_value_count = variant > 4 ? variant - 4 : 0};
        which.desc.value_size = variant % 3 == 0 ? 4 : variant == 2 ? 20 : 0;
        which.desc.index_size = variant == 4 || variant == 5 ? 8 : 0;
        which.desc.layout =
            variant == 3 || variant == 6 ? DUOSORT_LAYOUT_SLAB : DUOSORT_LAYOUT_LINEAR;
        which.desc.flags = variant == 7 ? DUOSORT_KEEP_KEYS : variant == 5 ? DUOSORT_ONE_BASED : 0;
        run_trial(which);
    }
}
END_TEST

START_TEST(the_longest_string) {
    run_trial((trial){.desc = {.key_type = DUOSORT_BYTES, .key_size = DUOSORT_MAX_KEY_SIZE},
                      .count = 700,
                      .distinct = 60,
                      .permutation = true});
}
END_TEST

START_TEST(the_most_keys) {
    duosort_later_key later[DUOSORT_MAX_LATER_KEYS];
    for (size_t i = 0; i < LENGTH(later); i++) {
        const duosort_key_type type = (duosort_key_type)(DUOSORT_U8 + i);
        later[i] =
            (duosort_later_key){type, (duosort_order)(i % 2), type == DUOSORT_BYTES ? 5 : 0, 0};
    }
    run_trial((trial){.desc = {.later_keys = later, .later_key_count = LENGTH(later)},
                      .count = 20000,
                      .distinct = 2,
                      .padded = true});
}
END_TEST

/* Columns of 64 bits whose values are few are packed by their range, which may be empty. */
START_TEST(narrow_values_in_wide_columns) {
    enum { COUNT = 70000 };
    int64_t *keys = allocate(COUNT * sizeof *keys);
    for (int64_t i = 0; i < COUNT; i++) {
        keys[i] = _i == 0 ? -7 : i * i % 1013 - 500;
    }
    run_trial((trial){.desc = {.key_type = DUOSORT_I64,
                               LATER({DUOSORT_U8, DUOSORT_DESCENDING, 0, 0},
                                     {DUOSORT_F32, DUOSORT_ASCENDING, 0, 0})},
                      .count = COUNT,
                      .keys = keys,
                      .permutation = true});
    free(keys);
}
END_TEST

/* Integers that fit 64 bits together, at their extremes or within narrow ranges. */
START_TEST(keys_that_fit_one_word) {
    enum { COUNT = 70000 };
    const duosort_desc descs[] = {
        {.key_type = DUOSORT_I128, .order = DUOSORT_DESCENDING, .value_size = 8},
        {.key_type = DUOSORT_I64,
         LATER({DUOSORT_I8, DUOSORT_DESCENDING, 0, 0}, {DUOSORT_BYTES, DUOSORT_ASCENDING, 3, 0})}};
    int64_t *keys = allocate(2 * (size_t)COUNT * sizeof *keys);
    for (int64_t i = 0; i < 2 * (int64_t)COUNT; i++) {
        keys[i] = _i == 0 && i % 2 == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
                      ? -7
                      : i * i % 1013 - (_i ? 500 : 0);
    }
    run_trial((trial){.desc = descs[_i], .count = COUNT, .keys = keys, .inverse = _i});
    free(keys);
}
END_TEST

START_TEST(many_value_arrays) {
    size_t sizes[MAX_COLUMNS];
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        sizes[i] = i == 4 ? 1000 : 1 + i * 7 % 33;
    }
    run_trial((trial){.desc.value_size = 4,
                      .count = 3000,
                      .more_values = sizes,
                      .more_value_count = MAX_COLUMNS,
                      .padded = _i});
    run_trial((trial){.desc.flags = DUOSORT_KEEP_KEYS,
                      .count = 100000,
                      .more_values = sizes,
                      .more_value_count = 3,
                      .permutation = _i});
}
END_TEST

void add_table_contract(void) {
    add_test(known_orders, 1);
    add_rounds(any_share_of_ties, LENGTH(formats), QUICK_FORMATS);
    add_rounds(every_output, LENGTH(formats), QUICK_FORMATS - 2);
    add_test(the_longest_string, 1);
    add_test(the_most_keys, 1);
    add_test(narrow_values_in_wide_columns, 2);
    add_test(keys_that_fit_one_word, 2);
    add_test(many_value_arrays, 2);
}
