/* The front of the library: one-line calls, padding, refusals and struct sizes. It needs no device.
 */
#include "tests/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const duosort_status INVALID = DUOSORT_ERROR_INVALID;

static void use_cpu(void) { use_config(DUOSORT_BACKEND_CPU, 1, NULL); }

static duosort_plan *plan_for(duosort_desc desc) {
    return plan_trial(bed.context, (trial){.desc = desc});
}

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
    duosort_plan *plan = plan_for((duosort_desc){.max_count = 10});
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
    {{.key_type = (duosort_key_type)11}, DUOSORT_ERROR_INVALID, "key_type is 11"},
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
    {{.flags = 1 << 20}, DUOSORT_ERROR_UNSUPPORTED, "0x100000"},
};

START_TEST(bad_descriptions) {
    duosort_desc desc = bad_descs[_i].desc;
    desc.struct_size = sizeof desc;
    duosort_plan *plan = (void *)&desc;
    ASSERT_FAILS(duosort_plan_create(bed.context, &desc, &plan), bad_descs[_i].status,
                 bad_descs[_i].words);
    ck_assert_ptr_null(plan);
}
END_TEST

static uint32_t memory[1024];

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
    {{0}, {.count = 10, .keys = memory, .segment_count = 1}, DUOSORT_ERROR_UNSUPPORTED, "segment"},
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
    duosort_plan *plan = plan_for(bad_calls[_i].desc);
    ASSERT_FAILS(duosort_sort(plan, &arrays), bad_calls[_i].status, bad_calls[_i].words);
    ASSERT_SAME_BYTES(memory, before, sizeof memory);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(null_arguments) {
    const duosort_desc desc = DUOSORT_DESC_INIT;
    const duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    duosort_plan *plan;
    ASSERT_FAILS(duosort_context_create(NULL, NULL), INVALID, "context is NULL");
    ASSERT_FAILS(duosort_plan_create(NULL, &desc, &plan), INVALID, "context is NULL");
    ASSERT_FAILS(duosort_plan_create(bed.context, NULL, &plan), INVALID, "desc is NULL");
    ASSERT_FAILS(duosort_plan_create(bed.context, &desc, NULL), INVALID, "plan is NULL");
    ASSERT_FAILS(duosort_sort(NULL, &arrays), INVALID, "plan is NULL");
    plan = plan_for(desc);
    ASSERT_FAILS(duosort_sort(plan, NULL), INVALID, "arrays is NULL");
    duosort_plan_destroy(plan);
    duosort_plan_destroy(NULL);
    duosort_context_destroy(NULL);
}
END_TEST

START_TEST(structs_of_other_ages) {
    uint32_t keys[] = {2, 1};
    duosort_plan *plan = plan_for((duosort_desc){0});
    struct {
        duosort_arrays known;
        size_t later;
    } call = {{.struct_size = sizeof call, .count = 2, .keys = keys}, 1};
    ASSERT_FAILS(duosort_sort(plan, &call.known), DUOSORT_ERROR_UNSUPPORTED, "does not know");
    call.later = 0;
    ASSERT_OK(duosort_sort(plan, &call.known));
    ck_assert_uint_eq(keys[0], 1);

    call.known.struct_size = offsetof(duosort_arrays, keys_out);
    call.known.keys_out = keys + 1; /* past an older struct's end, so it must not be read */
    ASSERT_OK(duosort_sort(plan, &call.known));
    call.known.struct_size = 0;
    ASSERT_FAILS(duosort_sort(plan, &call.known), INVALID, "_INIT macro");

    duosort_run run = {.struct_size = offsetof(duosort_run, device), .device = "untouched"};
    ASSERT_OK(duosort_last_run(&run));
    ck_assert_int_eq(run.backend, DUOSORT_BACKEND_CPU);
    ck_assert_str_eq(run.device, "untouched");
    duosort_plan_destroy(plan);
}
END_TEST

/* A field added later must not land in padding that older programs left unset. */
START_TEST(structs_end_without_padding) {
    ck_assert_uint_eq(offsetof(duosort_config, target) + sizeof(char *), sizeof(duosort_config));
    ck_assert_uint_eq(offsetof(duosort_desc, flags) + sizeof(uint64_t), sizeof(duosort_desc));
    ck_assert_uint_eq(offsetof(duosort_arrays, segment_offsets) + sizeof(void *),
                      sizeof(duosort_arrays));
}
END_TEST

START_TEST(a_plan_outlives_its_context) {
    const trial which = {.count = 1000};
    duosort_context *context;
    ASSERT_OK(duosort_context_create(NULL, &context));
    duosort_plan *plan = plan_trial(context, which);
    duosort_context_destroy(context);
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

int main(void) {
    Suite *suite = suite_create("api");
    TCase *tests = add_case(suite, "front");
    tcase_add_unchecked_fixture(tests, use_cpu, clear_bed);
    tcase_add_test(tests, one_line_calls);
    tcase_add_test(tests, padding_totals);
    tcase_add_loop_test(tests, bad_descriptions, 0, LENGTH(bad_descs));
    tcase_add_loop_test(tests, bad_arrays_are_refused_untouched, 0, LENGTH(bad_calls));
    tcase_add_test(tests, null_arguments);
    tcase_add_test(tests, structs_of_other_ages);
    tcase_add_test(tests, structs_end_without_padding);
    tcase_add_test(tests, a_plan_outlives_its_context);
    tcase_add_test(tests, every_status_has_its_own_phrase);
    return run_suite(suite, CK_NOFORK);
}
