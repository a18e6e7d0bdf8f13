/* The caller fails user events that sorts wait for. Each sort must then give the right bytes or
 * fail, and the plan must go on working. New device memory is filled with garbage throughout. */
#include "lib/opencl/runtime/loader.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/reference.h"

#include <stdio.h>
#include <stdlib.h>

/* With a changed row, llvmpipe takes at most 2048 keys. */
enum { SORTS = 3, COUNT = 2000, BYTES = COUNT * sizeof(uint32_t) };

typedef enum {
    ONE_IN_ORDER,
    ONE_OUT_OF_ORDER,
    THREE_IN_ORDER,
    THREE_OUT_OF_ORDER,
    SPLIT,
    LAYOUTS
} queue_layout;

typedef struct {
    cl_command_queue queues[2];
    cl_mem keys;
    cl_event gate; /* the user event that it waits for */
    cl_event done;
    cl_event second_done; /* on the second queue of a split sort */
} gated_sort;

static uint32_t inputs[SORTS + 1][COUNT];
static uint32_t outputs[SORTS + 1][COUNT];
static duo_cl_functions real;

static cl_mem CL_API_CALL create_poisoned(cl_context context, cl_mem_flags flags, size_t size,
                                          void *host, cl_int *code) {
    if (flags != CL_MEM_READ_WRITE) {
        return real.CreateBuffer(context, flags, size, host, code);
    }
    void *garbage = memset(allocate(size), 0x7b, size);
    cl_mem buffer = real.CreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, garbage, code);
    free(garbage);
    return buffer;
}

static void set_up(void) {
    use_buffers("small=0");
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    ASSERT_OK(duosort_context_device(fixture.context, &info));
    if (!info.is_gpu && strstr(info.platform, "Intel")) {
        puts("Skipped: Intel's CPU runtime reports cancelled commands as complete, or crashes");
        exit(EXIT_SUCCESS);
    }
    real = duo_cl;
    for (size_t i = 0; i <= SORTS; i++) {
        make_keys(inputs[i], DUOSORT_U32, COUNT, PATTERN_BITS, i + test_seed());
        size_t *order = reference_permutation(&(duosort_desc)DUOSORT_DESC_INIT, inputs[i], COUNT);
        for (size_t rank = 0; rank < COUNT; rank++) {
            outputs[i][rank] = inputs[i][order[rank]];
        }
        free(order);
    }
}

static void before_each(void) {
    keep_fixture(set_up);
    duo_cl = real;
    duo_cl.CreateBuffer = create_poisoned;
}

static void open_sorts(gated_sort sorts[SORTS + 1], queue_layout layout) {
    for (size_t i = 0; i <= SORTS; i++) {
        for (size_t q = 0; q < 2; q++) {
            sorts[i].queues[q] = i > 0 && layout <= ONE_OUT_OF_ORDER
                                     ? sorts[0].queues[q]
                                     : make_queue(cl_fixture.device, (layout + q) % 2);
            ASSERT_CL(i > 0 && layout <= ONE_OUT_OF_ORDER ? clRetainCommandQueue(sorts[i].queues[q])
                                                          : CL_SUCCESS);
        }
        sorts[i].keys = make_buffer(CL_MEM_READ_WRITE, BYTES, inputs[i]);
        sorts[i].gate = clCreateUserEvent(cl_fixture.context, NULL);
        sorts[i].second_done = NULL;
    }
}

static void enqueue(duosort_plan *plan, gated_sort *sort, bool splits) {
    const duosort_cl_buffers buffers = {
        .struct_size = sizeof buffers, .count = COUNT, .keys = sort->keys};
    cl_event events[2];
    const duosort_status status =
        splits ? duosort_cl_sort_split(plan, 2, sort->queues, &buffers, 1, &sort->gate, events)
               : duosort_cl_sort(plan, sort->queues[0], &buffers, 1, &sort->gate, events);
    /* NVIDIA's driver refuses to enqueue behind an event that has failed. */
    ck_assert_msg(status == DUOSORT_OK || status == DUOSORT_ERROR_OPENCL, "%s",
                  duosort_last_error());
    sort->done = status == DUOSORT_OK ? events[0] : NULL;
    sort->second_done = sort->done && splits ? events[1] : NULL;
    clFlush(sort->queues[0]);
}

/* Returns whether sort `i` succeeded, which it may only with the right keys. */
static bool succeeds(const gated_sort *sorts, size_t i) {
    static uint32_t got[COUNT];
    if (!sorts[i].done) {
        return false;
    }
    clWaitForEvents(1, &sorts[i].done);
    if (sorts[i].second_done) { /* rusticl's clFinish may return before it has ended */
        clWaitForEvents(1, &sorts[i].second_done);
    }
    const cl_int state = duo_state_of(sorts[i].done);
    ck_assert_int_le(state, CL_COMPLETE);
    if (state == CL_COMPLETE) {
        read_buffer(sorts[i].keys, BYTES, got);
        ASSERT_SAME_BYTES(got, outputs[i], BYTES);
    }
    return state == CL_COMPLETE;
}

/* The last of the sorts shows that the plan still works. */
static void close_sorts(duosort_plan *plan, gated_sort sorts[SORTS + 1], bool splits) {
    for (size_t i = 0; i < 2 * (size_t)SORTS; i++) {
        clFinish(sorts[i / 2].queues[i % 2]);
    }
    ASSERT_CL(clSetUserEventStatus(sorts[SORTS].gate, CL_COMPLETE));
    enqueue(plan, &sorts[SORTS], splits);
    ck_assert(succeeds(sorts, SORTS));
    duosort_plan_destroy(plan);
    for (gated_sort *sort = sorts; sort <= sorts + SORTS; sort++) {
        clReleaseEvent(sort->gate);
        ASSERT_CL(sort->done ? clReleaseEvent(sort->done) : CL_SUCCESS);
        ASSERT_CL(sort->second_done ? clReleaseEvent(sort->second_done) : CL_SUCCESS);
        clReleaseMemObject(sort->keys);
        clReleaseCommandQueue(sort->queues[0]);
        clReleaseCommandQueue(sort->queues[1]);
    }
}

/* Actions 0 to 2 enqueue the sorts, and 3 to 5 set their user events: to an error if the sort has
 * its bit in `failing`. */
static void play(const unsigned actions[2 * SORTS], unsigned failing, queue_layout layout) {
    gated_sort sorts[SORTS + 1];
    duosort_plan *plan = make_plan((duosort_desc){.max_count = COUNT});
    open_sorts(sorts, layout);
    for (size_t turn = 0; turn < 2 * (size_t)SORTS; turn++) {
        const unsigned i = actions[turn] % SORTS;
        if (actions[turn] < SORTS) {
            enqueue(plan, &sorts[i], layout == SPLIT);
        } else {
            ASSERT_CL(clSetUserEventStatus(sorts[i].gate, failing >> i & 1 ? -1 : CL_COMPLETE));
        }
    }
    for (size_t i = 0; i < SORTS; i++) {
        const bool succeeded = succeeds(sorts, i);
        ck_assert(!(succeeded && failing >> i & 1));
        ck_assert(succeeded || failing % (2U << i) != 0); /* only an earlier failure may spread */
    }
    close_sorts(plan, sorts, layout == SPLIT);
}

/* The permutation with this number. Returns whether it enqueues the sorts in their order. */
static bool list_actions(unsigned number, unsigned actions[2 * SORTS]) {
    for (unsigned i = 0; i < 2 * SORTS; number /= ++i) {
        const unsigned other = number % (i + 1);
        actions[i] = other < i ? actions[other] : i;
        actions[other] = i;
    }
    unsigned enqueued = 0;
    for (unsigned i = 0; i < 2 * SORTS; i++) {
        enqueued += actions[i] == enqueued && enqueued < SORTS;
    }
    return enqueued == SORTS;
}

/* The 120 orders with each set of failures. A quick run takes one set for each order, in turn. */
START_TEST(every_order_of_three_sorts) {
    enum { PERMUTATIONS = 720, FAILING_SETS = 1 << SORTS };
    unsigned orders = 0;
    for (unsigned number = 0; number < PERMUTATIONS; number++) {
        unsigned actions[2 * SORTS];
        if (list_actions(number, actions)) {
            const unsigned set = orders++ + (unsigned)_i / LAYOUTS;
            play(actions, set % (FAILING_SETS - 1) + 1, (queue_layout)(_i % LAYOUTS));
        }
    }
    ck_assert_uint_eq(orders, 120);
}
END_TEST

static struct {
    cl_event event;
    unsigned launches_left;
} trigger;

static cl_int CL_API_CALL launch_then_fail(cl_command_queue queue, cl_kernel kernel,
                                           cl_uint dimensions, const size_t *offset,
                                           const size_t *items, const size_t *group,
                                           cl_uint wait_count, const cl_event *wait_list,
                                           cl_event *event) {
    if (trigger.launches_left-- == 0) {
        ASSERT_CL(clSetUserEventStatus(trigger.event, -1));
    }
    return real.EnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, wait_count,
                                     wait_list, event);
}

/* As another thread might: the second sort's event fails between any two of its launches, or those
 * of the third, while the first is still held back. */
START_TEST(an_event_fails_in_the_middle_of_a_call) {
    enum { LAUNCHES = 12 }; /* two sorts have at least so many */
    for (unsigned launch = 0; launch < LAUNCHES; launch++) {
        gated_sort sorts[SORTS + 1];
        duosort_plan *plan = make_plan((duosort_desc){.max_count = COUNT});
        open_sorts(sorts, (queue_layout)_i);
        ASSERT_CL(clSetUserEventStatus(sorts[2].gate, CL_COMPLETE));
        enqueue(plan, &sorts[0], false);
        trigger.event = sorts[1].gate;
        trigger.launches_left = launch;
        duo_cl.EnqueueNDRangeKernel = launch_then_fail;
        enqueue(plan, &sorts[1], false);
        enqueue(plan, &sorts[2], false);
        duo_cl.EnqueueNDRangeKernel = real.EnqueueNDRangeKernel;
        ASSERT_CL(clSetUserEventStatus(sorts[0].gate, CL_COMPLETE));
        ck_assert(succeeds(sorts, 0) && !succeeds(sorts, 1));
        succeeds(sorts, 2);
        close_sorts(plan, sorts, false);
    }
}
END_TEST

/* Nobody but the library holds the sort's events, and its plan is gone. */
START_TEST(an_event_fails_after_the_plan_is_destroyed) {
    gated_sort sort = {{make_queue(cl_fixture.device, _i)},
                       make_buffer(CL_MEM_READ_WRITE, BYTES, inputs[0]),
                       clCreateUserEvent(cl_fixture.context, NULL),
                       NULL,
                       NULL};
    const duosort_cl_buffers buffers = {
        .struct_size = sizeof buffers, .count = COUNT, .keys = sort.keys};
    duosort_plan *plan = make_plan((duosort_desc){.max_count = COUNT});
    ASSERT_OK(duosort_cl_sort(plan, sort.queues[0], &buffers, 1, &sort.gate, NULL));
    duosort_plan_destroy(plan);
    ASSERT_CL(clSetUserEventStatus(sort.gate, -1));
    clFinish(sort.queues[0]);
    uint32_t got[COUNT];
    read_buffer(sort.keys, BYTES, got);
    ASSERT_SAME_BYTES(got, inputs[0], BYTES);
    clReleaseEvent(sort.gate);
    clReleaseMemObject(sort.keys);
    clReleaseCommandQueue(sort.queues[0]);
}
END_TEST

/* Long lists are joined by a marker first. */
START_TEST(one_event_of_a_long_wait_list_fails) {
    enum { EVENTS = 40 };
    const bool fails_before = _i % 2;
    cl_event events[EVENTS];
    gated_sort sorts[SORTS + 1];
    duosort_plan *plan = make_plan((duosort_desc){.max_count = COUNT});
    open_sorts(sorts, (queue_layout)(_i / 2));
    for (size_t i = 0; i < EVENTS; i++) {
        events[i] = sorts[i == EVENTS - 1].gate;
    }
    for (size_t i = 0; i < SORTS; i++) {
        sorts[i].done = NULL;
    }
    ASSERT_CL(clSetUserEventStatus(sorts[0].gate, CL_COMPLETE));
    ASSERT_CL(fails_before ? clSetUserEventStatus(sorts[1].gate, -1) : CL_SUCCESS);
    const duosort_cl_buffers buffers = {
        .struct_size = sizeof buffers, .count = COUNT, .keys = sorts[0].keys};
    duosort_cl_sort(plan, sorts[0].queues[0], &buffers, EVENTS, events, &sorts[0].done);
    ASSERT_CL(fails_before ? CL_SUCCESS : clSetUserEventStatus(sorts[1].gate, -1));
    ck_assert(!succeeds(sorts, 0));
    close_sorts(plan, sorts, false);
}
END_TEST

static void add_tests(void) {
    add_test(one_event_of_a_long_wait_list_fails, 4);
    add_rounds(every_order_of_three_sorts, 7 * (size_t)LAYOUTS, LAYOUTS);
    add_test(an_event_fails_in_the_middle_of_a_call, SPLIT);
    add_test(an_event_fails_after_the_plan_is_destroyed, 2);
}

int main(void) {
    return run_suite(
        (test_suite){"cancel", ON_EVERY_DEVICE, before_each, clear_fixture, add_tests});
}
