/* What every backend must do alike with records, segments and a top-k. */
#include "tests/support/trial.h"

#include <stdlib.h>

enum { SMALL = 777, LARGE = 140001 };

static const duosort_desc records[] = {
    {.record_size = 8},
    {.record_size = 8, .key_offset = 4, .key_type = DUOSORT_I32, .order = DUOSORT_DESCENDING},
    {.record_size = 8, .key_offset = 4, .begin_bit = 3, .end_bit = 20},
    {.record_size = 12, .key_offset = 8},
    {.record_size = 7, .key_offset = 1, .key_type = DUOSORT_F32},
    {.record_size = 40, .key_offset = 16, .key_type = DUOSORT_U64, .value_size = 4},
    {.record_size = 4, .key_offset = 2, .key_type = DUOSORT_I16},
    {.record_size = 8, .key_type = DUOSORT_F32, .order = DUOSORT_DESCENDING},
    {.record_size = 8,
     .key_offset = 4,
     .key_type = DUOSORT_F32,
     .float_order = DUOSORT_FLOAT_TOTAL},
    {.record_size = 2, .key_offset = 1, .key_type = DUOSORT_U8, .value_size = 4},
    {.record_size = 12, .key_offset = 4, .key_type = DUOSORT_F64},
};

static duosort_key_type type_of(const duosort_desc *desc) {
    return desc->key_type ? desc->key_type : DUOSORT_U32;
}

START_TEST(keys_in_records) {
    void *keys = awkward_keys(type_of(&records[_i]), LARGE);
    for (size_t count = SMALL; count <= LARGE; count += LARGE - SMALL) {
        trial which = {.desc = records[_i], .count = count, .keys = keys};
        run_trial(which);
        which.keys_apart = which.padded = true;
        run_trial(which);
        which.keys_apart = false;
        which.permutation = which.inverse = true;
        which.desc.layout = DUOSORT_LAYOUT_SLAB;
        run_trial(which);
        which.desc.flags = DUOSORT_KEEP_KEYS | DUOSORT_ONE_BASED;
        run_trial(which);
    }
    free(keys);
}
END_TEST

static const struct {
    size_t count;
    size_t lengths[10];
    size_t length_count;
} mixes[] = {
    {1000000, {100}, 1},
    {400000, {0, 1, 2, 0, 0, 33, 5000, 150000, 3840, 32769}, 10},
    {20000, {1}, 1},
    {20000, {0, 0, 0, 0, 0, 0, 0, 0, 0, 3}, 10},
    {LARGE, {0, LARGE, 0}, 3},
    {LARGE, {LARGE}, 1},
    {0, {0, 0}, 2},
    {1, {0, 1, 0}, 3},
};

START_TEST(segments_of_any_mix) {
    trial which = {.count = mixes[_i].count,
                   .segments = mixes[_i].lengths,
                   .segment_lengths = mixes[_i].length_count};
    run_trial(which);
    which.pattern = PATTERN_ZIPF;
    which.desc = (duosort_desc){.value_size = 4, .order = DUOSORT_DESCENDING, .end_bit = 9};
    which.keys_apart = which.padded = true;
    run_trial(which);
    which.desc.flags = DUOSORT_ONE_BASED;
    which.permutation = which.inverse = true;
    run_trial(which);
}
END_TEST

static const duosort_desc other_kinds[] = {
    {.key_type = DUOSORT_F32, .value_size = 100},
    {.record_size = 12, .key_offset = 4, .key_type = DUOSORT_I32, .layout = DUOSORT_LAYOUT_SLAB},
    {.key_type = DUOSORT_F64, .order = DUOSORT_DESCENDING, .index_size = 8},
    {.key_type = DUOSORT_I8, .value_size = 3},
    {.record_size = 8, .key_type = DUOSORT_F32},
};

START_TEST(segments_of_other_kinds) {
    void *keys = awkward_keys(type_of(&other_kinds[_i]), 60000);
    run_trial((trial){.desc = other_kinds[_i],
                      .count = 60000,
                      .keys = keys,
                      .segments = (const size_t[]){17, 40000, 0, 300},
                      .segment_lengths = 4,
                      .permutation = other_kinds[_i].index_size == 8});
    free(keys);
}
END_TEST

START_TEST(the_first_k) {
    static const size_t ks[] = {0, 1, 2, 100, 1000, LARGE / 16, LARGE / 15, LARGE, SIZE_MAX};
    static const key_pattern patterns[] = {PATTERN_UNIFORM, PATTERN_EQUAL,    PATTERN_SIXTEEN,
                                           PATTERN_SORTED,  PATTERN_REVERSED, PATTERN_ZIPF};
    trial which = {.desc = {.value_size = 4}, .pattern = patterns[_i], .operation = TOP};
    duosort_plan *plan = make_plan(which.desc);
    for (size_t i = 0; i < 2 * LENGTH(ks); i++) {
        which.count = i % 2 ? LARGE : i % 3 * 300;
        which.k = ks[i / 2];
        which.permutation = i % 4 < 2;
        which.padded = i % 3 == 0;
        run_trial_on(plan, which);
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(the_first_k_of_other_kinds) {
    void *keys = awkward_keys(type_of(&other_kinds[_i]), LARGE);
    trial which = {
        .desc = other_kinds[_i], .count = LARGE, .keys = keys, .operation = TOP, .k = 300};
    run_trial(which);
    which.desc.flags = DUOSORT_KEEP_KEYS | DUOSORT_ONE_BASED;
    which.permutation = true;
    which.keys = NULL;
    run_trial(which);
    free(keys);
}
END_TEST

START_TEST(the_first_k_floats_in_each_order) {
    void *keys = awkward_keys(DUOSORT_F32, LARGE);
    trial which = {.desc = {.key_type = DUOSORT_F32,
                            .order = (duosort_order)(_i % 2),
                            .float_order = (duosort_float_order)(_i / 2)},
                   .count = LARGE,
                   .keys = keys,
                   .permutation = true,
                   .operation = TOP,
                   .k = 300};
    run_trial(which);
    which.keys = NULL;
    which.pattern = PATTERN_BITS; /* few NaNs, so that most chunks have none */
    run_trial(which);
    free(keys);
}
END_TEST

void add_pipeline_contract(void) {
    add_rounds(keys_in_records, LENGTH(records), 6);
    add_test(segments_of_any_mix, LENGTH(mixes));
    add_rounds(segments_of_other_kinds, LENGTH(other_kinds), 2);
    add_test(the_first_k, 6);
    add_rounds(the_first_k_of_other_kinds, LENGTH(other_kinds), 2);
    add_test(the_first_k_floats_in_each_order, 4);
}
