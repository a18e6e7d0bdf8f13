/* The checks of the calls on tables, and the one-line calls that take a key type. */
#include "tests/support/reference.h"
#include "tests/support/trial.h"

#include <stdlib.h>

#define INVALID DUOSORT_ERROR_INVALID
#define TOO_LARGE DUOSORT_ERROR_TOO_LARGE
#define ARRAYS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})
#define COLUMNS_OF(...) ((const duosort_column[]){__VA_ARGS__})

static uint32_t memory[1024];
static uint32_t before[LENGTH(memory)];

static void use_cpu(void) { use_backend(DUOSORT_BACKEND_CPU, 2); }

static void before_each(void) {
    keep_fixture(use_cpu);
    make_keys(memory, DUOSORT_U32, LENGTH(memory), PATTERN_BITS, 1);
    memcpy(before, memory, sizeof memory);
}

static const duosort_later_key later[] = {{DUOSORT_U32, DUOSORT_ASCENDING, 0, 0},
                                          {DUOSORT_BYTES, DUOSORT_ASCENDING, 0, 0}};
static const duosort_later_key field = {DUOSORT_U32, DUOSORT_ASCENDING, 0, 4};

static const struct {
    duosort_desc desc;
    duosort_status status;
    const char *words;
} bad_descs[] = {
    {{.key_type = DUOSORT_BYTES}, INVALID, "desc.key_size is 0, but DUOSORT_BYTES needs 1 to 4096"},
    {{.key_type = DUOSORT_BYTES, .key_size = 4097}, TOO_LARGE, "desc.key_size is 4097"},
    {{.key_type = DUOSORT_U128, .key_size = 8}, INVALID, "the key_type has 16 bytes"},
    {{.key_type = DUOSORT_BYTES, .key_size = 2, .end_bit = 8},
     INVALID,
     "string keys take no bit range"},
    {{.key_type = DUOSORT_BF16, .begin_bit = 1}, INVALID, "float keys take no bit range"},
    {{.key_type = DUOSORT_I128, .end_bit = 129}, INVALID, "past the key's 128 bits"},
    {{.key_type = DUOSORT_I128, .record_size = 20, .key_offset = 8},
     INVALID,
     "not within a record of 20"},
    {{.later_key_count = 1}, INVALID, "desc.later_keys is NULL"},
    {{.later_keys = later}, INVALID, "desc.later_keys is given, but later_key_count is 0"},
    {{.later_key_count = 16, .later_keys = later}, TOO_LARGE, "the limit is 15"},
    {{.later_key_count = 2, .later_keys = later}, INVALID, "desc.later_keys[1].key_size is 0"},
    {{.later_key_count = 1, .later_keys = &field}, INVALID, "desc.later_keys[0].key_offset 4"},
    {{.later_key_count = 1, .later_keys = &field, .record_size = 7},
     INVALID,
     "not within a record of 7"},
};

START_TEST(bad_descriptions) {
    duosort_desc desc = bad_descs[_i].desc;
    desc.struct_size = sizeof desc;
    duosort_plan *plan;
    ASSERT_FAILS(duosort_plan_create(fixture.context, &desc, &plan), bad_descs[_i].status,
                 bad_descs[_i].words);
}
END_TEST

#define TWO_ARRAYS .later_key_count = 1, .later_keys = later

static const struct {
    duosort_desc desc;
    duosort_arrays arrays;
    const char *words;
} bad_columns[] = {
    {{TWO_ARRAYS}, {0}, "later_keys is NULL, but the plan has 1"},
    {{0}, {.later_keys = COLUMNS_OF({memory + 10, NULL, 0})}, "but the plan has none"},
    {{.later_key_count = 1, .later_keys = &field, .record_size = 8},
     {.later_keys = COLUMNS_OF({memory + 20, NULL, 0})},
     "fields of its records"},
    {{TWO_ARRAYS}, {.later_keys = COLUMNS_OF({NULL, NULL, 0})}, "later_keys[0].input is NULL"},
    {{TWO_ARRAYS}, {.later_keys = COLUMNS_OF({memory + 10, NULL, 8})}, "but the key has 4 bytes"},
    {{TWO_ARRAYS},
     {.later_keys = COLUMNS_OF({memory + 9, NULL, 0})},
     "later_keys[0].input overlaps keys"},
    {{TWO_ARRAYS, .flags = DUOSORT_KEEP_KEYS},
     {.permutation = memory + 40, .later_keys = COLUMNS_OF({memory + 10, memory + 20, 0})},
     "later_keys[0].output is given"},
    {{0}, {.more_value_count = 2}, "more_values is NULL"},
    {{0}, {.more_values = COLUMNS_OF({memory + 10, NULL, 4})}, "but more_value_count is 0"},
    {{0},
     {.more_value_count = 1, .more_values = COLUMNS_OF({memory + 10, NULL, 0})},
     "more_values[0].element_size is 0"},
    {{TWO_ARRAYS},
     {.later_keys = COLUMNS_OF({memory + 50, NULL, 0}),
      .more_value_count = 2,
      .more_values = COLUMNS_OF({memory + 10, NULL, 8}, {memory + 40, memory + 29, 4})},
     "more_values[1].output overlaps more_values[0].input"},
    {{0},
     {.more_value_count = 2,
      .more_values = COLUMNS_OF({memory + 10, NULL, 4}, {memory + 10, NULL, 4})},
     "more_values[1].input overlaps more_values[0].input"},
    {{0}, {.rank_count = 1, .ranks = memory + 10}, "a sort takes no ranks"},
};

START_TEST(bad_columns_are_refused_untouched) {
    duosort_arrays arrays = bad_columns[_i].arrays;
    arrays.struct_size = sizeof arrays;
    arrays.count = 10;
    arrays.keys = memory;
    duosort_plan *plan = make_plan(bad_columns[_i].desc);
    ASSERT_FAILS(duosort_sort(plan, &arrays), INVALID, bad_columns[_i].words);
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(thousands_of_value_arrays) {
    enum { ARRAY_COUNT = 20000 };
    uint16_t(*values)[3] = allocate(ARRAY_COUNT * sizeof *values);
    duosort_column *columns = allocate(ARRAY_COUNT * sizeof *columns);
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        memcpy(values[i], (uint16_t[]){(uint16_t)i, 1, 2}, sizeof *values);
        columns[i] = (duosort_column){values[i * 7919 % ARRAY_COUNT], NULL, sizeof **values};
    }
    duosort_plan *plan = make_plan((duosort_desc){0});
    const duosort_arrays *arrays =
        ARRAYS(duosort_arrays, .count = 3, .keys = (uint32_t[]){30, 10, 20},
               .more_value_count = ARRAY_COUNT, .more_values = columns);
    columns[0].output = &values[1][1];
    ASSERT_FAILS(duosort_sort(plan, arrays), INVALID, "more_values[0].output overlaps");
    columns[0].output = NULL;
    ASSERT_OK(duosort_sort(plan, arrays));
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        ASSERT_SAME_BYTES(values[i], ((uint16_t[]){1, 2, (uint16_t)i}), sizeof *values);
    }
    duosort_plan_destroy(plan);
    free(values);
    free(columns);
}
END_TEST

START_TEST(one_array_may_be_read_as_two_keys) {
    uint32_t keys[] = {3, 1, 2};
    uint32_t order[3];
    duosort_plan *plan = make_plan((duosort_desc){TWO_ARRAYS, .flags = DUOSORT_KEEP_KEYS});
    ASSERT_OK(
        duosort_sort(plan, ARRAYS(duosort_arrays, .count = 3, .keys = keys, .permutation = order,
                                  .later_keys = COLUMNS_OF({keys, NULL, 0}))));
    ASSERT_SAME_BYTES(order, ((uint32_t[]){1, 2, 0}), sizeof order);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(bad_selections_and_merges) {
    duosort_plan *plan = make_plan((duosort_desc){0});
    duosort_arrays *arrays = ARRAYS(duosort_arrays, .count = 10, .keys = memory, .rank_count = 2);
    ASSERT_FAILS(duosort_select(plan, arrays), INVALID, "a selection never works in place");
    ASSERT_FAILS(duosort_partition(plan, arrays), INVALID, "ranks is NULL");
    arrays->ranks = (uint32_t[]){5, 4};
    ASSERT_FAILS(duosort_partition(plan, arrays), INVALID,
                 "ranks[1] is 4, but they must be below 10 and never fall");
    arrays->ranks = (uint32_t[]){5, 10};
    ASSERT_FAILS(duosort_partition(plan, arrays), INVALID, "ranks[1] is 10");
    arrays->count = 0;
    ASSERT_FAILS(duosort_partition(plan, arrays), INVALID, "there are no keys");
    arrays->segment_count = 2;
    ASSERT_FAILS(duosort_partition(plan, arrays), INVALID, "a partition takes no segments");

    arrays = ARRAYS(duosort_arrays, .count = 10, .keys = memory, .keys_out = memory + 10,
                    .segment_count = 2, .segment_offsets = (uint32_t[]){0, 4, 9});
    ASSERT_FAILS(duosort_merge(plan, arrays), INVALID, "segment_offsets[2] is 9");
    ASSERT_FAILS(duosort_top(plan, arrays, SIZE_MAX / 2 + 2), TOO_LARGE, "k times segment_count");
    arrays->more_value_count = 1;
    arrays->more_values = COLUMNS_OF({memory + 40, NULL, 4});
    ASSERT_FAILS(duosort_top(plan, arrays, 1), INVALID, "more_values[0].output is NULL");
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(bad_groups_reductions_and_scans) {
    duosort_plan *plan = make_plan((duosort_desc){0});
    duosort_unique_arrays *unique = ARRAYS(duosort_unique_arrays, .count = 10, .keys = memory);
    ASSERT_FAILS(duosort_unique(plan, unique), INVALID, "group_count is NULL");
    unique->group_count = memory + 20;
    unique->offsets = memory + 10;
    ASSERT_FAILS(duosort_unique(plan, unique), INVALID, "group_count overlaps offsets");
    unique->keys_out = memory;
    ASSERT_FAILS(duosort_unique(plan, unique), INVALID, "keys_out overlaps keys");

    duosort_reduce_arrays *reduce = ARRAYS(duosort_reduce_arrays, .count = 10, .input = memory);
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "element_type is not set");
    reduce->element_type = DUOSORT_F16;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "element_type is none of U32");
    reduce->element_type = DUOSORT_F32;
    reduce->components = 5;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "components is 5; the limit is 4");
    reduce->components = 2;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "output is NULL");
    reduce->output = memory + 19;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "output overlaps input");
    reduce->later_keys = COLUMNS_OF({memory + 200, NULL, 0});
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "later_keys is given, but keys is NULL");
    reduce->max_groups = 3;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "max_groups is given, but keys is NULL");
    reduce->group_count = memory + 300;
    reduce->segment_count = 1;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "takes group_count only on buffers");
    reduce->keys = memory + 100;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "keys or segments, but not both");
    reduce->reduction = (duosort_reduction)3;
    ASSERT_FAILS(duosort_reduce(plan, reduce), INVALID, "reduction is 3");

    ASSERT_FAILS(duosort_scan(plan, ARRAYS(duosort_scan_arrays, .element_size = 4,
                                           .element_type = DUOSORT_F64)),
                 INVALID, "element_type has 8 bytes");
    ASSERT_FAILS(
        duosort_scan(plan, ARRAYS(duosort_scan_arrays, .element_type = (duosort_key_type)99)),
        INVALID, "element_type is 99");
    duosort_plan *wide = make_plan((duosort_desc){.key_type = DUOSORT_U128});
    ASSERT_FAILS(duosort_bounds(wide, ARRAYS(duosort_bounds_arrays, .count = 0)), INVALID,
                 "up to 8 bytes");
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
    duosort_plan_destroy(wide);
}
END_TEST

START_TEST(a_reduction_of_no_segments_writes_nothing) {
    duosort_plan *plan = make_plan((duosort_desc){0});
    ASSERT_OK(duosort_reduce(plan, ARRAYS(duosort_reduce_arrays, .element_type = DUOSORT_F64,
                                          .output = memory, .segment_offsets = (uint32_t[]){0})));
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(one_line_calls_of_every_type) {
    enum { COUNT = 3000 };
    const duosort_desc desc = {.key_type = (duosort_key_type)(DUOSORT_U8 + _i)};
    const size_t size = size_of_key(&desc);
    char *keys = tied_keys(&desc, COUNT, COUNT / 2);
    char *original = memcpy(allocate(COUNT * size), keys, COUNT * size);
    size_t *wanted = reference_permutation(&desc, keys, COUNT);
    size_t *indices = allocate(COUNT * sizeof *indices);
    ASSERT_OK(duosort_argsort(desc.key_type, keys, COUNT, indices));
    ASSERT_SAME_BYTES(indices, wanted, COUNT * sizeof *wanted);
    for (size_t i = 0; i < COUNT; i++) {
        indices[i] = i;
    }
    ASSERT_OK(duosort_sort_by_key(desc.key_type, keys, COUNT, indices, sizeof *indices));
    ASSERT_SAME_BYTES(indices, wanted, COUNT * sizeof *wanted);
    for (size_t i = 0; i < COUNT; i++) {
        ASSERT_SAME_BYTES(keys + i * size, original + wanted[i] * size, size);
    }
    free(keys);
    free(original);
    free(wanted);
    free(indices);
}
END_TEST

START_TEST(bad_one_line_calls) {
    ASSERT_FAILS(duosort_argsort(DUOSORT_BYTES, memory, 1, (size_t[1]){0}), INVALID,
                 "needs a plan");
    ASSERT_FAILS(duosort_argsort(DUOSORT_U32, memory, 1, NULL), INVALID, "permutation is NULL");
    ASSERT_FAILS(duosort_sort_by_key((duosort_key_type)40, memory, 1, NULL, 0), INVALID,
                 "type is 40");
    ASSERT_FAILS(duosort_sort_by_key(DUOSORT_U32, memory, 2, memory + 2, 0), INVALID,
                 "value_size is 0");
    ASSERT_FAILS(duosort_sort_by_key(DUOSORT_U32, memory, 2, NULL, 4), INVALID, "values is NULL");
    ASSERT_OK(duosort_argsort(DUOSORT_F32, NULL, 0, NULL));
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_set_last_error("from above");
    ck_assert_str_eq(duosort_last_error(), "from above");
}
END_TEST

START_TEST(plans_of_any_keys_are_prepared_and_described) {
    duosort_desc desc = table_format((size_t)_i);
    desc.max_count = 50000;
    duosort_plan *plan = make_plan(desc);
    duosort_plan_info info = DUOSORT_PLAN_INFO_INIT;
    ASSERT_OK(duosort_plan_describe(plan, desc.max_count, &info));
    ck_assert_uint_eq(info.key_words, (size_of_key(&desc) + 3) / 4);
    ck_assert_uint_gt(info.scratch_size, 0);
    ASSERT_OK(duosort_plan_prepare(plan));
    run_trial_on(plan, (trial){.desc = desc, .count = desc.max_count, .distinct = 999});
    duosort_plan_destroy(plan);
}
END_TEST

static void add_tests(void) {
    add_test(bad_descriptions, LENGTH(bad_descs));
    add_test(bad_columns_are_refused_untouched, LENGTH(bad_columns));
    add_test(thousands_of_value_arrays, 1);
    add_test(one_array_may_be_read_as_two_keys, 1);
    add_test(bad_selections_and_merges, 1);
    add_test(bad_groups_reductions_and_scans, 1);
    add_test(a_reduction_of_no_segments_writes_nothing, 1);
    add_test(one_line_calls_of_every_type, DUOSORT_I128);
    add_test(bad_one_line_calls, 1);
    add_test(plans_of_any_keys_are_prepared_and_described, 6);
}

int main(void) {
    return run_suite(
        (test_suite){"table api", IN_THIS_PROCESS, before_each, clear_fixture, add_tests});
}
