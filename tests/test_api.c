/* The front of the library: one-line calls, padding, refusals and struct sizes. It needs no device.
 */
#include "tests/support/trial.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const duosort_status INVALID = DUOSORT_ERROR_INVALID;

static void use_cpu(void) { use_backend(DUOSORT_BACKEND_CPU, 1); }

START_TEST(one_line_calls) {
    uint32_t u32[] = {3, UINT32_MAX, 1};
    int32_t i32[] = {3, -4, 1};
    uint64_t u64[] = {3, UINT64_MAX, 1};
    int64_t i64[] = {3, INT64_MIN, 1};
    float f32[] = {3, NAN, -1};
    double f64[] = {3, -0.5, -1};
    ASSERT_OK(duosort_u32(u32, 3));
    ASSERT_OK(duosort_i32(i32, 3));
    ASSERT_OK(duosort_u64(u64, 3));
    ASSERT_OK(duosort_i64(i64, 3));
    ASSERT_OK(duosort_f32(f32, 3));
    ASSERT_OK(duosort_f64(f64, 3));
    ASSERT_SAME_BYTES(u32, ((uint32_t[]){1, 3, UINT32_MAX}), sizeof u32);
    ASSERT_SAME_BYTES(i32, ((int32_t[]){-4, 1, 3}), sizeof i32);
    ASSERT_SAME_BYTES(u64, ((uint64_t[]){1, 3, UINT64_MAX}), sizeof u64);
    ASSERT_SAME_BYTES(i64, ((int64_t[]){INT64_MIN, 1, 3}), sizeof i64);
    ASSERT_SAME_BYTES(f32, ((float[]){-1, 3, NAN}), sizeof f32);
    ASSERT_SAME_BYTES(f64, ((double[]){-1, -0.5, 3}), sizeof f64);
    ASSERT_OK(duosort_u32(NULL, 0));
    ASSERT_FAILS(duosort_u32(NULL, 1), INVALID, "keys is NULL");
    ASSERT_FAILS(duosort_u64(u64, SIZE_MAX), DUOSORT_ERROR_TOO_LARGE, "address space");
}
END_TEST

START_TEST(padding_totals) {
    static const uint64_t cases[][2] = {
        {0, 0}, {1, 256}, {256, 256}, {257, 512}, {UINT64_C(0xffffffd5), UINT64_C(0x100000000)}};
    duosort_plan *plan = make_plan((duosort_desc){.max_count = 10});
    size_t in;
    size_t out;
    for (size_t i = 0; i < LENGTH(cases) && cases[i][1] == (size_t)cases[i][1]; i++) {
        ASSERT_OK(duosort_pad(plan, (size_t)cases[i][0], &in, &out));
        ck_assert_uint_eq(in, cases[i][0]);
        ck_assert_uint_eq(out, cases[i][1]);
    }
    ASSERT_OK(duosort_pad(plan, SIZE_MAX - 255, NULL, &out));
    ck_assert_uint_eq(out, SIZE_MAX - 255);
    ASSERT_FAILS(duosort_pad(plan, SIZE_MAX - 254, &in, &out), DUOSORT_ERROR_TOO_LARGE,
                 "overflows");
    ASSERT_FAILS(duosort_pad(plan, SIZE_MAX, &in, &out), DUOSORT_ERROR_TOO_LARGE, "overflows");
    ASSERT_FAILS(duosort_pad(NULL, 1, &in, &out), INVALID, "plan is NULL");
    duosort_plan_destroy(plan);
}
END_TEST

static const struct {
    duosort_desc desc;
    duosort_status status;
    const char *words;
} bad_descs[] = {
    {{.key_type = (duosort_key_type)16}, DUOSORT_ERROR_INVALID, "key_type is 16"},
    {{.order = (duosort_order)-1}, DUOSORT_ERROR_INVALID, "order is -1"},
    {{.float_order = (duosort_float_order)2}, DUOSORT_ERROR_INVALID, "float_order is 2"},
    {{.layout = (duosort_layout)2}, DUOSORT_ERROR_INVALID, "layout is 2"},
    {{.index_size = 2}, DUOSORT_ERROR_INVALID, "index_size is 2, not 4 or 8"},
    {{.end_bit = 33}, DUOSORT_ERROR_INVALID, "end_bit is 33, past the key's 32 bits"},
    {{.begin_bit = 9, .end_bit = 8}, DUOSORT_ERROR_INVALID, "begin_bit is 9"},
    {{.key_type = DUOSORT_U8, .begin_bit = 9}, DUOSORT_ERROR_INVALID, "begin_bit is 9"},
    {{.key_type = DUOSORT_F32, .end_bit = 16},
     DUOSORT_ERROR_INVALID,
     "float keys take no bit range"},
    {{.key_type = DUOSORT_F64, .begin_bit = 1},
     DUOSORT_ERROR_INVALID,
     "float keys take no bit range"},
    {{.value_size = SIZE_MAX}, DUOSORT_ERROR_TOO_LARGE, "value_size"},
    {{.record_size = 3}, DUOSORT_ERROR_INVALID, "not within a record of 3"},
    {{.record_size = 8, .key_offset = 5}, DUOSORT_ERROR_INVALID, "key_offset 5"},
    {{.key_offset = SIZE_MAX}, DUOSORT_ERROR_INVALID, "key_offset"},
    {{.record_size = SIZE_MAX}, DUOSORT_ERROR_TOO_LARGE, "record_size"},
    {{.flags = 1 << 20}, DUOSORT_ERROR_UNSUPPORTED, "0x100000"},
};

START_TEST(bad_descriptions) {
    duosort_desc desc = bad_descs[_i].desc;
    desc.struct_size = sizeof desc;
    duosort_plan *plan = (void *)&desc;
    ASSERT_FAILS(duosort_plan_create(fixture.context, &desc, &plan), bad_descs[_i].status,
                 bad_descs[_i].words);
    ck_assert_ptr_null(plan);
}
END_TEST

static uint32_t memory[1024];
static const uint32_t offsets[] = {0, 7, 5, 10};

static const struct {
    duosort_desc desc;
    duosort_arrays arrays;
    duosort_status status;
    const char *words;
} bad_calls[] = {
    {{.max_count = 9}, {.count = 10, .keys = memory}, DUOSORT_ERROR_TOO_LARGE, "max_count of 9"},
    {{0}, {.count = 10, .padded_count = 10, .keys = memory}, DUOSORT_ERROR_INVALID, "0, or 256"},
    {{.layout = DUOSORT_LAYOUT_SLAB},
     {.count = 256, .keys = memory},
     DUOSORT_ERROR_INVALID,
     "slab"},
    {{0},
     {.count = 10, .keys = memory, .values = memory + 10},
     DUOSORT_ERROR_INVALID,
     "value_size is 0"},
    {{.value_size = 4}, {.count = 10, .keys = memory}, DUOSORT_ERROR_INVALID, "values is NULL"},
    {{0},
     {.count = 10, .keys = memory, .keys_out = memory + 9},
     DUOSORT_ERROR_INVALID,
     "keys_out overlaps keys"},
    {{0},
     {.count = 10, .keys = memory + 1, .keys_out = memory},
     DUOSORT_ERROR_INVALID,
     "keys_out overlaps keys"},
    {{0},
     {.count = 10, .keys = memory, .permutation = memory},
     DUOSORT_ERROR_INVALID,
     "permutation overlaps keys"},
    {{.value_size = 4},
     {.count = 10, .keys = memory, .values = memory},
     DUOSORT_ERROR_INVALID,
     "values overlaps keys"},
    {{0},
     {.count = 32, .keys = memory, .permutation = memory + 31},
     DUOSORT_ERROR_INVALID,
     "permutation overlaps keys"},
    {{.value_size = 8},
     {.count = 32, .keys = memory + 63, .values = memory},
     DUOSORT_ERROR_INVALID,
     "values overlaps keys"},
    {{0},
     {.count = 10, .padded_count = 256, .keys = memory, .inverse = memory + 255},
     DUOSORT_ERROR_INVALID,
     "inverse overlaps keys"},
    {{0},
     {.count = 10, .keys = memory, .permutation = memory + 10, .inverse = memory + 19},
     DUOSORT_ERROR_INVALID,
     "inverse overlaps permutation"},
    {{.flags = DUOSORT_KEEP_KEYS},
     {.count = 10, .keys = memory},
     DUOSORT_ERROR_INVALID,
     "no other output"},
    {{.flags = DUOSORT_KEEP_KEYS},
     {.count = 10, .keys = memory, .keys_out = memory + 10},
     DUOSORT_ERROR_INVALID,
     "keys_out is given"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = 1},
     DUOSORT_ERROR_INVALID,
     "segment_offsets is NULL"},
    {{0},
     {.count = 10, .keys = memory, .segment_offsets = offsets},
     DUOSORT_ERROR_INVALID,
     "segment_count is 0"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = 1, .segment_offsets = offsets},
     DUOSORT_ERROR_INVALID,
     "segment_offsets[1] is 7"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = 3, .segment_offsets = offsets},
     DUOSORT_ERROR_INVALID,
     "segment_offsets[2] is 5"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = 1, .segment_offsets = offsets + 2},
     DUOSORT_ERROR_INVALID,
     "segment_offsets[0] is 5"},
    {{0},
     {.count = 6, .keys = memory, .segment_count = 1, .segment_offsets = offsets},
     DUOSORT_ERROR_INVALID,
     "from 0 to 6"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = SIZE_MAX, .segment_offsets = offsets},
     DUOSORT_ERROR_TOO_LARGE,
     "segment_count"},
    {{0},
     {.count = 10, .keys = memory, .segment_count = 1, .segment_offsets = memory + 9},
     DUOSORT_ERROR_INVALID,
     "segment_offsets overlaps keys"},
#if SIZE_MAX > UINT32_MAX
    {{0},
     {.count = 0x100000001, .keys = memory, .permutation = memory + 1},
     DUOSORT_ERROR_TOO_LARGE,
     "index_size to 8"},
    {{.flags = DUOSORT_ONE_BASED},
     {.count = 0x100000000, .keys = memory, .inverse = memory + 1},
     DUOSORT_ERROR_TOO_LARGE,
     "index_size to 8"},
#endif
};

START_TEST(bad_arrays_are_refused_untouched) {
    uint32_t before[LENGTH(memory)];
    make_keys(memory, DUOSORT_U32, LENGTH(memory), PATTERN_BITS, 1);
    memcpy(before, memory, sizeof memory);
    duosort_arrays arrays = bad_calls[_i].arrays;
    arrays.struct_size = sizeof arrays;
    duosort_plan *plan = make_plan(bad_calls[_i].desc);
    ASSERT_FAILS(duosort_sort(plan, &arrays), bad_calls[_i].status, bad_calls[_i].words);
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
}
END_TEST

#define ARRAYS(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

START_TEST(bad_top_calls) {
    duosort_plan *plan = make_plan((duosort_desc){0});
    duosort_arrays arrays = {.struct_size = sizeof arrays, .count = 10, .keys = memory};
    ASSERT_FAILS(duosort_top(plan, &arrays, 3), INVALID, "never works in place");
    arrays.keys_out = memory;
    ASSERT_FAILS(duosort_top(plan, &arrays, 3), INVALID, "keys_out overlaps keys");
    arrays.keys_out = memory + 10;
    arrays.inverse = memory + 20;
    ASSERT_FAILS(duosort_top(plan, &arrays, 3), INVALID, "takes no inverse");
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(bad_primitive_calls) {
    duosort_plan *plan = make_plan((duosort_desc){0});
    duosort_plan *floats = make_plan((duosort_desc){.key_type = DUOSORT_F32});
    duosort_bounds_arrays *bins =
        ARRAYS(duosort_bounds_arrays, .count = 4, .bin_count = 2, .keys = memory);
    ASSERT_FAILS(duosort_bounds(plan, bins), INVALID, "every output is NULL");
    bins->counts = memory + 3;
    ASSERT_FAILS(duosort_bounds(plan, bins), INVALID, "counts overlaps keys");
    ASSERT_FAILS(duosort_bounds(floats, bins), INVALID, "bounds need integers");
    bins->bin_count = SIZE_MAX / 4;
    ASSERT_FAILS(duosort_bounds(plan, bins), DUOSORT_ERROR_TOO_LARGE, "bin_count");
    bins->absent = (duosort_absent)3;
    ASSERT_FAILS(duosort_bounds(plan, bins), INVALID, "absent is 3");

    ASSERT_FAILS(
        duosort_search(plan, ARRAYS(duosort_search_arrays, .query_count = 1, .upper = memory)),
        INVALID, "queries is NULL");
    ASSERT_FAILS(duosort_scan(plan, ARRAYS(duosort_scan_arrays, .element_size = 2)), INVALID,
                 "element_size is 2, not 4 or 8");
    ASSERT_FAILS(duosort_scan(plan, ARRAYS(duosort_scan_arrays, .count = 2, .input = memory,
                                           .total = memory + 1)),
                 INVALID, "total overlaps input");

    duosort_reorder_arrays *moves = ARRAYS(duosort_reorder_arrays, .count = 4, .indices = offsets,
                                           .input = memory, .output = memory);
    ASSERT_FAILS(duosort_gather(plan, moves), INVALID, "value_size are both 0");
    moves->element_size = 4;
    ASSERT_FAILS(duosort_scatter(plan, moves), INVALID, "output overlaps input");
    moves->output = NULL;
    ASSERT_FAILS(duosort_invert(plan, moves), INVALID, "output is NULL");
    ASSERT_FAILS(duosort_invert(NULL, moves), INVALID, "plan is NULL");
    duosort_plan_destroy(plan);
    duosort_plan_destroy(floats);
}
END_TEST

START_TEST(null_arguments) {
    const duosort_desc desc = DUOSORT_DESC_INIT;
    const duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    duosort_plan *plan;
    ASSERT_FAILS(duosort_context_create(NULL, NULL), INVALID, "context is NULL");
    ASSERT_FAILS(duosort_plan_create(NULL, &desc, &plan), INVALID, "context is NULL");
    ASSERT_FAILS(duosort_plan_create(fixture.context, NULL, &plan), INVALID, "desc is NULL");
    ASSERT_FAILS(duosort_plan_create(fixture.context, &desc, NULL), INVALID, "plan is NULL");
    ASSERT_FAILS(duosort_sort(NULL, &arrays), INVALID, "plan is NULL");
    plan = make_plan(desc);
    ASSERT_FAILS(duosort_sort(plan, NULL), INVALID, "arrays is NULL");
    duosort_plan_destroy(plan);
    duosort_plan_destroy(NULL);
    duosort_context_destroy(NULL);
}
END_TEST

START_TEST(structs_of_other_ages) {
    uint32_t keys[] = {2, 1};
    duosort_plan *plan = make_plan((duosort_desc){0});
    struct {
        duosort_arrays known;
        size_t later;
    } newer = {{.struct_size = sizeof newer, .count = 2, .keys = keys}, 1};
    ASSERT_FAILS(duosort_sort(plan, &newer.known), DUOSORT_ERROR_UNSUPPORTED, "does not know");
    newer.later = 0;
    ASSERT_OK(duosort_sort(plan, &newer.known));
    ck_assert_uint_eq(keys[0], 1);

    newer.known.struct_size = offsetof(duosort_arrays, keys_out);
    newer.known.keys_out = keys + 1; /* past an older struct's end, so it must not be read */
    ASSERT_OK(duosort_sort(plan, &newer.known));
    newer.known.struct_size = 0;
    ASSERT_FAILS(duosort_sort(plan, &newer.known), INVALID, "_INIT macro");

    duosort_run run = {.struct_size = offsetof(duosort_run, device), .device = "untouched"};
    ASSERT_OK(duosort_last_run(&run));
    ck_assert_int_eq(run.backend, DUOSORT_BACKEND_CPU);
    ck_assert_str_eq(run.device, "untouched");
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(older_descriptions_and_configs) {
    const duosort_config config = {offsetof(duosort_config, threads), DUOSORT_BACKEND_CPU, UINT_MAX,
                                   .target = "unread"};
    const duosort_desc desc = {offsetof(duosort_desc, order), .key_type = DUOSORT_I16,
                               .order = DUOSORT_DESCENDING, .record_size = 1};
    duosort_plan *plan;
    clear_fixture();
    ASSERT_OK(duosort_context_create(&config, &fixture.context));
    ASSERT_OK(duosort_plan_create(fixture.context, &desc, &plan));
    fixture.run = run_on_host;
    run_trial_on(plan, (trial){.desc = {.key_type = DUOSORT_I16}, .count = 100});
    duosort_plan_destroy(plan);
}
END_TEST

/* A field added later must not land in padding that older programs left unset. */
#define ASSERT_ENDS_WITH(type, field)                                                              \
    ck_assert_uint_eq(offsetof(type, field) + sizeof(__typeof__(((type *)NULL)->field)),           \
                      sizeof(type))

START_TEST(structs_end_without_padding) {
    ASSERT_ENDS_WITH(duosort_config, device_memory);
    ASSERT_ENDS_WITH(duosort_desc, later_keys);
    ASSERT_ENDS_WITH(duosort_arrays, ranks);
    ASSERT_ENDS_WITH(duosort_unique_arrays, group_count);
    ASSERT_ENDS_WITH(duosort_reduce_arrays, group_count);
    ASSERT_ENDS_WITH(duosort_bounds_arrays, fill);
    ASSERT_ENDS_WITH(duosort_search_arrays, upper);
    ASSERT_ENDS_WITH(duosort_scan_arrays, components);
    ASSERT_ENDS_WITH(duosort_reorder_arrays, output);
}
END_TEST

START_TEST(a_plan_outlives_its_context) {
    const trial which = {.count = 1000};
    duosort_plan *plan = make_plan(which.desc);
    clear_fixture();
    fixture.run = run_on_host;
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(every_status_has_its_own_phrase) {
    for (int a = DUOSORT_OK; a <= DUOSORT_ERROR_UNSUPPORTED + 1; a++) {
        for (int b = DUOSORT_OK; b < a; b++) {
            ck_assert_str_ne(duosort_strerror((duosort_status)a),
                             duosort_strerror((duosort_status)b));
        }
    }
}
END_TEST

static void before_each(void) { keep_fixture(use_cpu); }

static void add_tests(void) {
    add_test(one_line_calls, 1);
    add_test(padding_totals, 1);
    add_test(bad_descriptions, LENGTH(bad_descs));
    add_test(bad_arrays_are_refused_untouched, LENGTH(bad_calls));
    add_test(bad_top_calls, 1);
    add_test(bad_primitive_calls, 1);
    add_test(null_arguments, 1);
    add_test(structs_of_other_ages, 1);
    add_test(older_descriptions_and_configs, 1);
    add_test(structs_end_without_padding, 1);
    add_test(a_plan_outlives_its_context, 1);
    add_test(every_status_has_its_own_phrase, 1);
}

int main(void) {
    return run_suite((test_suite){"api", IN_THIS_PROCESS, before_each, clear_fixture, add_tests});
}
