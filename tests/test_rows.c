/* The target rows at full size, the lane layers, and devices with tight limits. */
#include "lib/api/api.h"
#include "lib/opencl/planner/kernels.h"
#include "lib/opencl/runtime/device.h"
#include "tests/support/cl_fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static duo_shape run_for_shape(trial which) {
    duosort_plan *plan = make_plan(which.desc);
    run_trial_on(plan, which);
    const duo_shape shape = shape_of(plan);
    duosort_plan_destroy(plan);
    return shape;
}

static const char *const rows[] = {"nvidia", "amd", "intel", "portable", "portable,lookback=2"};

START_TEST(every_row_at_full_size) {
    use_buffers(rows[_i]);
    run_trial((trial){.count = 130560, .desc = {.key_type = DUOSORT_F32}});
    run_trial((trial){.count = 200003, .desc = {.key_type = DUOSORT_U64}, .permutation = true});
    run_trial((trial){
        .count = 4096, .desc = {.key_type = DUOSORT_U64}, .permutation = true, .keys_apart = true});
}
END_TEST

/* Where DUOSORT_TEST_REQUIRE is "subgroups", falling back to emulated lanes is a failure. */
START_TEST(every_sub_group_width) {
    const unsigned lanes = 8U << _i / 2;
    char target[128];
    snprintf(target, sizeof target, "amd,group=128,keys=8,finish=5,small=0,lanes=%u%s", lanes,
             _i % 2 ? ",rank=atomic,lookback=2,stress=1" : "");
    use_buffers(target);
    const duo_shape shape = run_for_shape((trial){.count = 3073, .desc = {.value_size = 4}});
    run_trial((trial){.count = 20011, .desc = {.value_size = 4}, .pattern = PATTERN_AND3});
    if (is_required("subgroups")) {
        ck_assert_uint_eq(shape.layer, DUO_LAYER_SUBGROUP);
        ck_assert_uint_eq(shape.lanes, lanes);
    }
}
END_TEST

/* pocl makes the whole work-group one sub-group, which is not the width that the row asks for. */
START_TEST(a_width_that_the_driver_chooses) {
    use_buffers("intel,group=32,keys=8,small=0");
    fixture.context->devices[0]->facts.can_require_lanes = false;
    const duo_shape shape = run_for_shape((trial){.count = 3073, .desc = {.value_size = 4}});
    if (is_required("subgroups")) {
        ck_assert_uint_eq(shape.layer, DUO_LAYER_SUBGROUP);
        ck_assert_uint_eq(shape.lanes, 32);
    }
}
END_TEST

static duo_cl_functions real_cl;
static size_t kernel_limit;

static cl_int CL_API_CALL limited_kernel_info(cl_kernel kernel, cl_device_id device,
                                              cl_kernel_work_group_info what, size_t size,
                                              void *value, size_t *written) {
    const cl_int code = real_cl.GetKernelWorkGroupInfo(kernel, device, what, size, value, written);
    if (what == CL_KERNEL_WORK_GROUP_SIZE && *(size_t *)value > kernel_limit) {
        *(size_t *)value = kernel_limit;
    }
    return code;
}

/* The limit is first the device's, and then one that only the built kernels report. */
START_TEST(work_groups_adapt_to_limits) {
    static const size_t limits[][2] = {{1, 1}, {12, 8}, {64, 64}, {896, 256}};
    const size_t limit = limits[_i / 2][0];
    use_buffers("nvidia,small=3000");
    duo_device_facts *facts = &fixture.context->devices[0]->facts;
    real_cl = duo_cl;
    if (_i % 2 == 0) {
        facts->max_group = duo_min(facts->max_group, limit);
    } else {
        kernel_limit = limit;
        duo_cl.GetKernelWorkGroupInfo = limited_kernel_info;
    }
    trial which = {.count = 1500, .desc = {.value_size = 4, .layout = DUOSORT_LAYOUT_SLAB}};
    const duo_shape small = run_for_shape(which);
    which.count = 20011;
    const duo_shape large = run_for_shape(which);
    if (_i % 2 == 0) {
        run_trial((trial){.count = 20011,
                          .desc = {.value_size = 4},
                          .segments = (const size_t[]){3, 9000, 100},
                          .segment_lengths = 3});
        for (operation kind = TOP; kind <= SCAN; kind++) {
            run_example(kind);
        }
    }
    duo_cl = real_cl;
    ck_assert_uint_le(small.group, limits[_i / 2][1]);
    ck_assert_uint_le(large.group, limits[_i / 2][1]);
    ck_assert(large.group == limits[_i / 2][1] || facts->is_gpu || facts->max_group < limit ||
              facts->local_size < 64 << 10);
}
END_TEST

START_TEST(tiles_adapt_to_local_memory) {
    use_buffers("nvidia,small=0");
    fixture.context->devices[0]->facts.local_size = 16384;
    run_trial((trial){.count = 20011, .desc = {.key_type = DUOSORT_U64}, .permutation = true});
    const duo_program *program = fixture.context->devices[0]->programs;
    for (; program; program = program->next) {
        for (duo_kernel_id kernel = 0; kernel < DUO_KERNELS; kernel++) {
            ck_assert(!duo_has_kernel(program, kernel) ||
                      duo_local_memory(program, kernel) < 16384);
        }
    }

    use_buffers(NULL);
    fixture.context->devices[0]->facts.local_size = 1024;
    duosort_plan *plan;
    const duosort_desc desc = {.struct_size = sizeof desc, .max_count = 100};
    ASSERT_FAILS(duosort_plan_create(fixture.context, &desc, &plan), DUOSORT_ERROR_NO_DEVICE,
                 "local memory");
}
END_TEST

static cl_device_fp_config lacking_ability;

static cl_int CL_API_CALL weaker_device_info(cl_device_id device, cl_device_info what, size_t size,
                                             void *value, size_t *written) {
    const cl_int code = real_cl.GetDeviceInfo(device, what, size, value, written);
    char *doubles = what == CL_DEVICE_EXTENSIONS && value ? strstr(value, "cl_khr_fp64") : NULL;
    if (doubles) {
        *doubles = '_';
    } else if (what == CL_DEVICE_SINGLE_FP_CONFIG) {
        *(cl_device_fp_config *)value = ~lacking_ability;
    }
    return code;
}

START_TEST(a_device_refuses_by_name_the_sums_that_it_cannot_do) {
    static const struct {
        cl_device_fp_config ability;
        duosort_key_type type;
        const char *cause;
    } cases[] = {{CL_FP_DENORM, DUOSORT_F32, "lacks denormals"},
                 {CL_FP_ROUND_TO_NEAREST, DUOSORT_F32, "lacks rounding to nearest"},
                 {CL_FP_INF_NAN, DUOSORT_F32, "lacks infinities"},
                 {CL_FP_FMA, DUOSORT_F64, "lacks doubles"}};
    const duosort_desc desc = {0};
    use_buffers(NULL);
    real_cl = duo_cl;
    lacking_ability = cases[_i].ability;
    duo_cl.GetDeviceInfo = weaker_device_info;
    use_buffers(NULL);
    duo_cl = real_cl;
    call calls[] = {reduce_call(cases[_i].type, 1, DUOSORT_SUM, 100, NULL),
                    typed_scan_call(cases[_i].type, 1, 100, true, DUOSORT_INCLUSIVE)};
    duosort_plan *plan = make_plan(desc);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        ASSERT_FAILS(fixture.run(plan, &calls[i]), DUOSORT_ERROR_UNSUPPORTED, cases[_i].cause);
        assert_contains(duosort_last_error(), fixture.context->devices[0]->facts.name);
        free_call(&calls[i]);
    }
    duosort_plan_destroy(plan);
    check_and_free(desc, reduce_call(cases[_i].type, 1, DUOSORT_MIN, 100, NULL));
}
END_TEST

/* ---- Drivers that end long loops early ---- */

enum { SHORT_LOOP_GROUP = 32, LONGEST_ARRAY = 1 << 21 }; /* as on Mesa's llvmpipe */

/* Makes the fixture's device, which has built nothing yet, pass for llvmpipe. */
static const char *shorten_loops(void) {
    duo_device *device = fixture.context->devices[0];
    device->facts.max_group = SHORT_LOOP_GROUP;
    device->loops = DUO_LOOPS_SHORT;
    return device->facts.name;
}

START_TEST(short_loops_take_a_long_host_array_in_pieces) {
    static const size_t counts[] = {2 * LONGEST_ARRAY + 1, 64000000};
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .target = "portable"});
    shorten_loops();
    const size_t count = counts[_i];
    size_t unseen[UINT8_MAX + 1] = {0};
    uint8_t *keys = allocate(count);
    make_keys(keys, DUOSORT_U8, count, PATTERN_BITS, test_seed());
    for (size_t i = 0; i < count; i++) {
        unseen[keys[i]]++;
    }
    duosort_plan *plan = make_plan((duosort_desc){.key_type = DUOSORT_U8});
    const duosort_arrays arrays = {.struct_size = sizeof arrays, .count = count, .keys = keys};
    ASSERT_OK(duosort_sort(plan, &arrays));
    ck_assert_uint_gt(last_run().pieces, count / LONGEST_ARRAY);
    size_t right = 0;
    while (right < count && unseen[keys[right]]-- > 0 &&
           (right == 0 || keys[right - 1] <= keys[right])) {
        right++;
    }
    ck_assert_uint_eq(right, count);
    duosort_plan_destroy(plan);
    free(keys);
}
END_TEST

START_TEST(short_loops_refuse_long_buffers_by_name) {
    use_buffers("portable");
    const char *name = shorten_loops();
    const duosort_desc desc = {.key_type = DUOSORT_U8};
    call what = {.operation = SORT,
                 .count = LONGEST_ARRAY + 1,
                 .arrays[KEYS] = make_array(LONGEST_ARRAY + 1, 1)};
    duosort_plan *plan = make_plan(desc);
    ASSERT_FAILS(fixture.run(plan, &what), DUOSORT_ERROR_TOO_LARGE, "ends long loops early");
    assert_contains(duosort_last_error(), name);
    what.count = LONGEST_ARRAY;
    ASSERT_OK(fixture.run(plan, &what));
    duosort_plan_destroy(plan);
    free_call(&what);
}
END_TEST

/* These two run each kernel's longest loops. They prove the limit only on a driver that has one. */
START_TEST(short_loops_sort_the_longest_arrays) {
    enum { SEGMENTED = LONGEST_ARRAY / 2, SEGMENTS = SEGMENTED - 1 };
    static size_t mostly_empty[SEGMENTS]; /* one work-group passes over all the empty ones */
    mostly_empty[0] = mostly_empty[SEGMENTS - 1] = SEGMENTED / 2;
    const duosort_desc pairs = {.key_type = DUOSORT_U64, .value_size = 8};
    const trial trials[] = {
        {.desc = {.key_type = DUOSORT_U8}},
        {.desc = pairs},
        {.desc = pairs,
         .pattern = PATTERN_AND5,
         .segments = mostly_empty,
         .segment_lengths = SEGMENTS},
        {.desc = pairs, .operation = TOP, .k = 1},
        {.desc = pairs, .operation = TOP, .k = LONGEST_ARRAY / 16},
        /* A value that goes through the passes one byte at a time. */
        {.desc = {.key_type = DUOSORT_U8, .value_size = 109, .index_size = 8}},
    };
    trial which = trials[_i];
    which.count = which.segments ? SEGMENTED : LONGEST_ARRAY;
    use_buffers("portable");
    shorten_loops();
    run_trial(which);
}
END_TEST

START_TEST(short_loops_bound_and_scan_the_longest_arrays) {
    enum { BINS = 2 * LONGEST_ARRAY, SCANNED = 8 * LONGEST_ARRAY, ALL_TABLES = 7 };
    enum { DENSE_BINS = BINS / 128 }; /* the fullest bins whose keys are counted one by one */
    /* Unaligned keys are loaded one byte at a time. */
    const duosort_desc desc = {.key_type = DUOSORT_U64, .record_size = 9, .key_offset = 1};
    use_buffers("portable");
    shorten_loops();
    uint64_t *keys = allocate(BINS * sizeof *keys);
    for (size_t i = 0; i < BINS; i++) {
        keys[i] = i / (BINS / DENSE_BINS);
    }
    call calls[] = {positions_call(&desc, keys, BINS, BINS, ALL_TABLES),
                    scan_call(SCANNED, 4, true, DUOSORT_INCLUSIVE),
                    scan_call(SCANNED, 8, false, DUOSORT_EXCLUSIVE)};
    duosort_plan *plan = make_plan(desc);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        call wanted = expected_call(&desc, &calls[i]);
        ck_assert_pstr_eq(fault_in(plan, &calls[i], &wanted), NULL);
        free_call(&wanted);
        free_call(&calls[i]);
    }
    duosort_plan_destroy(plan);
    free(keys);
}
END_TEST

START_TEST(short_loops_take_the_longest_tables) {
    enum { REDUCED = LONGEST_ARRAY / 16, LONG_STRINGS = 1 << 14 };
    static size_t mostly_empty[REDUCED - 1]; /* one work-group passes over all the empty ones */
    mostly_empty[0] = mostly_empty[REDUCED - 2] = REDUCED / 2;
    const duosort_desc wide = {.key_type = DUOSORT_U128};
    const trial trials[] = {
        {.desc = wide, .count = LONGEST_ARRAY, .distinct = 2},
        {.desc = wide, .count = LONGEST_ARRAY, .distinct = 2, .operation = TOP, .k = 9},
        {.desc = {.key_type = DUOSORT_BYTES, .key_size = 4095},
         .count = LONG_STRINGS,
         .distinct = 1}};
    use_buffers("portable");
    shorten_loops();
    if (_i < (int)LENGTH(trials)) {
        run_trial(trials[_i]);
        return;
    }
    call what = reduce_call(DUOSORT_U64, 1, DUOSORT_SUM, REDUCED, NULL);
    add_segments(&wide, &what, mostly_empty, LENGTH(mostly_empty));
    check_and_free(wide, what);
    const call keys = unique_call(&wide, LONGEST_ARRAY, LONGEST_ARRAY, 0, 1);
    check_and_free(wide, reduce_call(DUOSORT_U64, 1, DUOSORT_SUM, LONGEST_ARRAY, &keys));
    check_and_free(
        wide, typed_scan_call(DUOSORT_U32, 2, 8 * (size_t)LONGEST_ARRAY, false, DUOSORT_INCLUSIVE));
}
END_TEST

static uint32_t allowed_rounds;

/* The probe's number of rounds is the only kernel argument of 4 bytes. */
static cl_int CL_API_CALL set_fewer_rounds(cl_kernel kernel, cl_uint index, size_t size,
                                           const void *value) {
    return real_cl.SetKernelArg(kernel, index, size,
                                size == sizeof allowed_rounds ? &allowed_rounds : value);
}

START_TEST(short_loops_are_found_and_too_short_ones_refused) {
    use_buffers("portable");
    const duo_device *device = fixture.context->devices[0];
    allowed_rounds = _i == 0 ? 65535 : 60000;
    real_cl = duo_cl;
    duo_cl.SetKernelArg = set_fewer_rounds;
    duosort_plan *plan = make_plan((duosort_desc){0});
    const char *fault = trial_fault(plan, (trial){.count = 100});
    duo_cl = real_cl;
    if (_i == 0) {
        ck_assert_pstr_eq(fault, NULL);
        ck_assert_int_eq(device->loops, DUO_LOOPS_SHORT);
    } else {
        ck_assert_ptr_nonnull(fault);
        assert_contains(fault, "does not run a loop");
        assert_contains(fault, device->facts.name);
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_printed_row_reads_back) {
    char printed[DUO_TARGET_TEXT_SIZE];
    duo_target first;
    duo_target second;
    ASSERT_OK(duo_target_parse("keys=7,rank=atomic", (duo_row)_i, &first));
    ck_assert(first.row == (duo_row)_i && first.keys == 7 && first.rank == DUO_RANK_ATOMIC);
    duo_target_print(&first, printed);
    ASSERT_OK(duo_target_parse(printed, DUO_ROW_PORTABLE, &second));
    ASSERT_SAME_BYTES(&first, &second, sizeof first);
}
END_TEST

static void add_tests(void) {
    add_rounds(every_row_at_full_size, LENGTH(rows), 0);
    add_test(a_printed_row_reads_back, DUO_ROWS);
    tcase_set_tags(add_rounds(every_sub_group_width, 8, 1), "subgroups");
    tcase_set_tags(add_rounds(a_width_that_the_driver_chooses, 1, 0), "subgroups");
    add_rounds(work_groups_adapt_to_limits, 8, 0);
    add_rounds(tiles_adapt_to_local_memory, 1, 0);
    add_test(a_device_refuses_by_name_the_sums_that_it_cannot_do, 4);
    tcase_set_tags(add_rounds(short_loops_take_a_long_host_array_in_pieces, 2, 1), "loops");
    tcase_set_tags(add_test(short_loops_refuse_long_buffers_by_name, 1), "loops");
    tcase_set_tags(add_rounds(short_loops_sort_the_longest_arrays, 6, 0), "loops");
    tcase_set_tags(add_rounds(short_loops_bound_and_scan_the_longest_arrays, 1, 0), "loops");
    tcase_set_tags(add_rounds(short_loops_take_the_longest_tables, 4, 0), "loops");
    tcase_set_tags(add_test(short_loops_are_found_and_too_short_ones_refused, 2), "loops");
}

int main(void) {
    return run_suite((test_suite){"rows", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}
