/* duosort_cl.h: the contract on the caller's buffers, and its queues, events and refusals. */
#include "tests/support/cl_fixture.h"
#include "tests/support/reference.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 70001, BYTES = COUNT * sizeof(uint32_t) };

static void use_usual_row(void) { use_buffers(NULL); }

static duosort_plan *prepared_plan(void) { return make_plan((duosort_desc){.max_count = COUNT}); }

static void assert_holds_sorted(cl_mem buffer, const uint32_t *keys, size_t count) {
    uint32_t *got = allocate(BYTES);
    read_buffer(buffer, BYTES, got);
    size_t *order = reference_permutation(&(duosort_desc)DUOSORT_DESC_INIT, keys, count);
    size_t right = 0;
    while (right < count && got[right] == keys[order[right]]) {
        right++;
    }
    ck_assert_uint_eq(right, count);
    free(order);
    free(got);
}

static cl_int state_of(cl_event event) {
    cl_int state;
    ASSERT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    return state;
}

/* The keys arrive only after the call has returned, so a sort that starts early gets zeros. */
START_TEST(the_wait_list_holds_the_sort_back) {
    static const size_t counts[] = {0, 100, COUNT};
    const size_t count = counts[_i / 2 % 3];
    const bool is_split = _i >= 6;
    uint32_t *keys = allocate(BYTES);
    cl_mem buffer = make_buffer(CL_MEM_READ_WRITE, BYTES, keys);
    cl_mem source = make_buffer(CL_MEM_READ_ONLY, BYTES, keys);
    duosort_plan *plan = prepared_plan();
    cl_command_queue queue = make_queue(cl_fixture.device, _i % 2);
    cl_event gate = clCreateUserEvent(cl_fixture.context, NULL);
    make_keys(keys, DUOSORT_U32, COUNT, PATTERN_BITS, 1);
    ASSERT_CL(
        clEnqueueWriteBuffer(cl_fixture.queue, source, CL_TRUE, 0, BYTES, keys, 0, NULL, NULL));

    cl_event arrived;
    cl_event sorted;
    ASSERT_CL(
        clEnqueueCopyBuffer(cl_fixture.queue, source, buffer, 0, 0, BYTES, 1, &gate, &arrived));
    ASSERT_CL(clFlush(cl_fixture.queue));
    const duosort_cl_buffers buffers = {
        .struct_size = sizeof buffers, .count = count, .keys = buffer};
    if (is_split) {
        cl_event both[2];
        ASSERT_OK(duosort_cl_sort_split(plan, 2, (cl_command_queue[]){cl_fixture.queue, queue},
                                        &buffers, 1, &arrived, both));
        clReleaseEvent(both[0]);
        sorted = both[1];
    } else {
        ASSERT_OK(duosort_cl_sort(plan, queue, &buffers, 1, &arrived, &sorted));
    }
    ASSERT_CL(clFlush(queue));
    ck_assert_int_gt(state_of(sorted), CL_COMPLETE);
    ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_CL(clWaitForEvents(1, &sorted));
    assert_holds_sorted(buffer, keys, count);

    clReleaseEvent(gate);
    clReleaseEvent(arrived);
    clReleaseEvent(sorted);
    clReleaseCommandQueue(queue);
    clReleaseMemObject(buffer);
    clReleaseMemObject(source);
    duosort_plan_destroy(plan);
    free(keys);
}
END_TEST

/* On one in-order queue, one out-of-order queue, and two queues. The plan goes before they finish.
 */
START_TEST(calls_share_the_scratch_without_waiting) {
    enum { CALLS = 6 };
    static uint32_t keys[CALLS][COUNT];
    cl_command_queue queues[] = {make_queue(cl_fixture.device, _i == 1),
                                 make_queue(cl_fixture.device, false)};
    duosort_plan *plan = prepared_plan();
    cl_mem memory[CALLS];
    cl_event sorted[CALLS];
    for (size_t i = 0; i < CALLS; i++) {
        make_keys(keys[i], DUOSORT_U32, COUNT, PATTERN_BITS, i);
        memory[i] = make_buffer(CL_MEM_READ_WRITE, BYTES, keys[i]);
    }
    cl_event gate = clCreateUserEvent(cl_fixture.context, NULL);
    for (size_t i = 0; i < CALLS; i++) {
        const duosort_cl_buffers buffers = {
            .struct_size = sizeof buffers, .count = i == 3 ? 5000 : COUNT, .keys = memory[i]};
        ASSERT_OK(duosort_cl_sort(plan, queues[_i == 2 && i % 2], &buffers, i % 3 == 0, &gate,
                                  &sorted[i]));
    }
    ck_assert_int_gt(state_of(sorted[CALLS - 1]), CL_COMPLETE);
    ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    duosort_plan_destroy(plan);

    for (size_t i = 0; i < CALLS; i++) {
        ASSERT_CL(clWaitForEvents(1, &sorted[i]));
        assert_holds_sorted(memory[i], keys[i], i == 3 ? 5000 : COUNT);
        clReleaseEvent(sorted[i]);
        clReleaseMemObject(memory[i]);
    }
    clReleaseEvent(gate);
    clReleaseCommandQueue(queues[0]);
    clReleaseCommandQueue(queues[1]);
}
END_TEST

static cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size) {
    cl_int code;
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &code);
    ASSERT_CL(code);
    return part;
}

START_TEST(bad_buffers_are_refused) {
    cl_context elsewhere = clCreateContext(NULL, 1, &cl_fixture.device, NULL, NULL, NULL);
    cl_mem whole = make_buffer(CL_MEM_READ_WRITE, 8192, NULL);
    cl_mem half = sub_buffer(whole, 4096, 4096);
    cl_mem read_only = make_buffer(CL_MEM_READ_ONLY, 8192, NULL);
    cl_mem write_only = make_buffer(CL_MEM_WRITE_ONLY, 8192, NULL);
    cl_mem foreign = clCreateBuffer(elsewhere, CL_MEM_READ_WRITE, 8192, NULL, NULL);
    const struct {
        duosort_cl_buffers buffers;
        const char *words;
    } cases[] = {
        {{.count = 2049, .keys = whole}, "keys has room for 8192 bytes, but needs 8196"},
        {{.count = 2048, .keys = whole, .keys_offset = 1}, "keys has room for 8188 bytes"},
        {{.count = 1, .keys = whole, .keys_offset = SIZE_MAX / 2}, "keys_offset is"},
        {{.count = 1, .padded_count = 256, .keys = whole, .keys_offset = 1800}, "needs 1024"},
        {{.count = 1025, .keys = read_only, .keys_out = half}, "keys_out has room for 4096"},
        {{.count = 10, .keys = whole, .keys_offset = 1020, .keys_out = half},
         "keys_out overlaps keys"},
        {{.count = 10, .keys = read_only}, "keys is both read and written"},
        {{.count = 10, .keys = whole, .permutation = write_only},
         "permutation is both read and written"},
        {{.count = 10, .keys = write_only, .keys_out = whole}, "keys is an input"},
        {{.count = 10, .keys = foreign}, "keys is not a buffer of the plan's cl_context"},
    };
    duosort_plan *plan = prepared_plan();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        duosort_cl_buffers buffers = cases[i].buffers;
        buffers.struct_size = sizeof buffers;
        ASSERT_FAILS(duosort_cl_sort(plan, cl_fixture.queue, &buffers, 0, NULL, NULL),
                     DUOSORT_ERROR_INVALID, cases[i].words);
    }

    const duosort_cl_buffers none = DUOSORT_CL_BUFFERS_INIT;
    cl_command_queue queue = clCreateCommandQueue(elsewhere, cl_fixture.device, 0, NULL);
    ASSERT_FAILS(duosort_cl_sort(plan, queue, &none, 0, NULL, NULL), DUOSORT_ERROR_INVALID,
                 "another cl_context");
    ASSERT_FAILS(duosort_cl_sort(plan, NULL, &none, 0, NULL, NULL), DUOSORT_ERROR_INVALID,
                 "queue is NULL");
    ASSERT_FAILS(duosort_cl_sort(plan, cl_fixture.queue, &none, 1, NULL, NULL),
                 DUOSORT_ERROR_INVALID, "wait_list is NULL");
    ASSERT_FAILS(duosort_cl_sort_split(plan, 2, (cl_command_queue[]){cl_fixture.queue, queue},
                                       &none, 0, NULL, NULL),
                 DUOSORT_ERROR_INVALID, "another cl_context");
    ASSERT_FAILS(duosort_cl_sort_split(plan, 17, &queue, &none, 0, NULL, NULL),
                 DUOSORT_ERROR_INVALID, "not from 1 to 16");
    duosort_cl_scan_buffers scan = {sizeof scan, 10, .input = read_only, .output = write_only};
    ASSERT_OK(duosort_cl_scan(plan, cl_fixture.queue, &scan, 0, NULL, NULL));
    scan = (duosort_cl_scan_buffers){sizeof scan, 10, .input = whole, .output = read_only};
    ASSERT_FAILS(duosort_cl_scan(plan, cl_fixture.queue, &scan, 0, NULL, NULL),
                 DUOSORT_ERROR_INVALID, "output is an output, but is CL_MEM_READ_ONLY");
    duosort_plan_destroy(plan);

    cl_mem all[] = {half, whole, read_only, write_only, foreign};
    for (size_t i = 0; i < LENGTH(all); i++) {
        clReleaseMemObject(all[i]);
    }
    clReleaseCommandQueue(queue);
    clReleaseContext(elsewhere);
}
END_TEST

START_TEST(halves_of_one_buffer) {
    enum { HALF = 1 << 19 };
    uint32_t *keys = allocate(2 * (size_t)HALF);
    make_keys(keys, DUOSORT_U32, COUNT, PATTERN_BITS, 1);
    cl_mem whole = make_buffer(CL_MEM_READ_WRITE, 2 * (size_t)HALF, keys);
    const duosort_cl_buffers buffers = {.struct_size = sizeof buffers,
                                        .count = COUNT,
                                        .keys = sub_buffer(whole, 0, HALF),
                                        .keys_out = sub_buffer(whole, HALF, HALF)};
    duosort_plan *plan = prepared_plan();
    ASSERT_OK(duosort_cl_sort(plan, cl_fixture.queue, &buffers, 0, NULL, NULL));
    assert_holds_sorted(buffers.keys_out, keys, COUNT);
    duosort_plan_destroy(plan);
    clReleaseMemObject(buffers.keys);
    clReleaseMemObject(buffers.keys_out);
    clReleaseMemObject(whole);
    free(keys);
}
END_TEST

START_TEST(the_count_of_segments_may_be_in_a_buffer) {
    enum { UNUSED = 700 };
    static const size_t lengths[] = {40, 0, 3, 9000, 700};
    static const operation operations[] = {SORT, REDUCE, TOP, MERGE, SORT};
    const duosort_desc desc = _i == 4 ? table_format(3) : (duosort_desc){.value_size = 4};
    call what;
    call wanted;
    if (operations[_i] == REDUCE) {
        what = reduce_call(DUOSORT_F32, 2, DUOSORT_SUM, 30000, NULL);
        add_segments(&desc, &what, lengths, LENGTH(lengths));
        wanted = expected_call(&desc, &what);
    } else {
        prepare_trial((trial){.desc = desc,
                              .operation = operations[_i],
                              .count = 30000,
                              .k = 5,
                              .permutation = true,
                              .segments = lengths,
                              .segment_lengths = LENGTH(lengths)},
                      &what, &wanted);
    }
    add_unused_segments(&what, UNUSED);
    add_unused_segments(&wanted, UNUSED);
    duosort_plan *plan = make_plan(desc);
    const char *fault = fault_in(plan, &what, &wanted);
    ck_assert_msg(!fault, "%s", fault);
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

/* As after a duosort_cl_unique that found more groups than it had room for. */
static void leave_last_segment_out(call *what) {
    guarded_array *arrays = what->arrays;
    arrays[GROUP_COUNT] = make_array(1, sizeof(uint32_t));
    store_number(start_of(arrays[GROUP_COUNT]), 0, sizeof(uint32_t), what->others + 7);
    what->others--;
    store_number(start_of(arrays[OFFSETS]), what->others + 1, sizeof(uint32_t), 0);
}

START_TEST(groups_that_had_no_room_are_sorted_as_one_segment) {
    static const size_t lengths[] = {40, 0, 3, 9000, 700, 20257, 9743};
    const size_t first = _i == 3 ? 5 : 0; /* then there is room for one group only */
    const size_t groups = _i == 3 ? 2 : 6;
    const duosort_desc desc = _i == 2 ? table_format(3) : (duosort_desc){.value_size = 4};
    call what;
    call wanted;
    prepare_trial((trial){.desc = desc,
                          .operation = _i == 1 ? TOP : SORT,
                          .count = 30000,
                          .distinct = 50,
                          .k = 5,
                          .segments = lengths + first,
                          .segment_lengths = groups},
                  &what, &wanted);
    ck_assert_uint_eq(what.others, groups);
    leave_last_segment_out(&what);
    leave_last_segment_out(&wanted);
    for (size_t role = KEYS_OUT; what.operation == TOP && role <= VALUES_OUT; role += 2) {
        const size_t size = what.k * what.arrays[role].element_size;
        memcpy((char *)start_of(wanted.arrays[role]) + what.others * size,
               (char *)start_of(what.arrays[role]) + what.others * size, size);
    }
    duosort_plan *plan = make_plan(desc);
    const char *fault = fault_in(plan, &what, &wanted);
    ck_assert_msg(!fault, "%s", fault);
    duosort_plan_destroy(plan);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

START_TEST(bad_columns_are_refused) {
    cl_mem memory = make_buffer(CL_MEM_READ_WRITE, 400, NULL);
    cl_mem constant = make_buffer(CL_MEM_READ_ONLY, 400, NULL);
    duosort_cl_column column = {memory, NULL, 4, 95, 0};
    duosort_cl_buffers buffers = {sizeof buffers, 10, .keys = memory, .more_value_count = 1,
                                  .more_values = &column};
    duosort_plan *plan = make_plan((duosort_desc){0});
    static const char *const causes[] = {
        "more_values[0].input has room for 20 bytes", "more_values[0].input_offset is 101",
        "more_values[0].input overlaps keys", "more_values[0].input is both read and written",
        "there are no segments"};
    for (size_t i = 0; i < LENGTH(causes); i++) {
        column.input_offset = i == 0 ? 95 : i == 1 ? 101 : 9;
        column.input = i == 3 ? constant : memory;
        buffers.group_count = i == 4 ? constant : NULL;
        ASSERT_FAILS(duosort_cl_sort(plan, cl_fixture.queue, &buffers, 0, NULL, NULL),
                     DUOSORT_ERROR_INVALID, causes[i]);
    }
    duosort_plan_destroy(plan);
    clReleaseMemObject(memory);
    clReleaseMemObject(constant);
}
END_TEST

static void before_each(void) { keep_fixture(use_usual_row); }

static void add_tests(void) {
    add_contract();
    add_test(the_wait_list_holds_the_sort_back, 12);
    add_test(calls_share_the_scratch_without_waiting, 3);
    add_test(bad_buffers_are_refused, 1);
    add_test(the_count_of_segments_may_be_in_a_buffer, 5);
    add_rounds(groups_that_had_no_room_are_sorted_as_one_segment, 4, 2);
    add_test(bad_columns_are_refused, 1);
    add_test(halves_of_one_buffer, 1);
}

int main(void) {
    return run_suite(
        (test_suite){"buffers", ON_EVERY_DEVICE, before_each, clear_fixture, add_tests});
}
