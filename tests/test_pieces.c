/* Sorts in pieces on one device: host arrays past its memory, and buffers on several queues. */
#include "lib/api/api.h"
#include "lib/opencl/runtime/plan.h"
#include "tests/support/cl_fixture.h"

enum { COUNT = 150001, LIMIT = 300000 };

static void use_little_memory(void) {
    use_config(
        (duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .threads = 3, .device_memory = LIMIT});
    fixture.context->devices[0]->facts.holds_staging =
        true; /* as a GPU in the host's memory does */
}

static const size_t lengths[] = {5, 0, 60000, 1, 900, 0, 0, 20000};

static const trial trials[] = {
    {.pattern = PATTERN_UNIFORM},
    {.pattern = PATTERN_SIXTEEN, .permutation = true, .inverse = true, .keys_apart = true},
    {.pattern = PATTERN_EQUAL, .desc = {.value_size = 100, .flags = DUOSORT_KEEP_KEYS}},
    {.pattern = PATTERN_BITS,
     .desc = {.key_type = DUOSORT_F32, .order = DUOSORT_DESCENDING, .value_size = 4},
     .padded = true},
    {.pattern = PATTERN_REVERSED,
     .desc = {.record_size = 12,
              .key_offset = 4,
              .layout = DUOSORT_LAYOUT_SLAB,
              .flags = DUOSORT_ONE_BASED},
     .inverse = true},
    {.pattern = PATTERN_ZIPF,
     .segments = lengths,
     .segment_lengths = LENGTH(lengths),
     .permutation = true},
    {.pattern = PATTERN_AND3, .operation = TOP, .k = 70000, .desc = {.value_size = 4}},
    {.pattern = PATTERN_SIXTEEN, .operation = TOP, .k = 10, .permutation = true},
    {.pattern = PATTERN_AND5,
     .desc = {.key_type = DUOSORT_U64, .order = DUOSORT_DESCENDING, .index_size = 8},
     .permutation = true},
};

static size_t memory_held(const duo_device_plan *plan) {
    size_t total = plan->scratch.size + plan->ring.buffer.size;
    for (duo_role role = 0; role < DUO_ROLES; role++) {
        total +=
            plan->device_arrays[role].copy.size + plan->device_arrays[role].staging.buffer.size;
    }
    return total;
}

START_TEST(arrays_larger_than_the_memory) {
    keep_fixture(use_little_memory);
    trial which = trials[_i];
    which.desc.max_count = COUNT;
    duosort_plan *plan = make_plan(which.desc);
    for (which.count = COUNT; which.count > 100; which.count /= 7) {
        run_trial_on(plan, which);
        ck_assert(which.count < COUNT || last_run().pieces > 1);
        ck_assert_uint_le(memory_held(plan->devices[0]), LIMIT);
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(arrays_larger_than_any_buffer) {
    use_backend(DUOSORT_BACKEND_OPENCL, 0);
    fixture.context->devices[0]->facts.largest_buffer = LIMIT;
    run_trial((trial){.count = COUNT});
    ck_assert_uint_ge(last_run().pieces, 3);
}
END_TEST

START_TEST(what_cannot_be_cut_is_refused) {
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .device_memory = 1000});
    duosort_plan *plan = make_plan((duosort_desc){0});
    assert_contains(trial_fault(plan, (trial){.count = 5000}), "allows 1000");
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(what_writes_nothing_needs_no_memory) {
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .device_memory = 1000});
    const duosort_desc desc = {.value_size = 4};
    run_trial((trial){.count = COUNT, .desc = desc, .operation = TOP, .k = 0});
    static uint32_t array[COUNT];
    duosort_plan *plan = make_plan(desc);
    const duosort_reorder_arrays none = {sizeof none, 0, COUNT, .input = array};
    ASSERT_OK(duosort_gather(plan, &none));
    ASSERT_OK(
        duosort_scatter(plan, &(duosort_reorder_arrays){sizeof none, 0, COUNT, .output = array}));
    ASSERT_OK(duosort_search(
        plan, &(duosort_search_arrays){sizeof(duosort_search_arrays), COUNT, 0, .keys = array}));
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(tables_larger_than_the_memory) {
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .device_memory = 300000});
    run_trial((trial){.desc = table_format((size_t)_i),
                      .count = 100000,
                      .distinct = 30000,
                      .padded = true,
                      .segments = _i == 3 ? (const size_t[]){60000, 5} : NULL,
                      .segment_lengths = 2,
                      .more_values = (const size_t[]){12},
                      .more_value_count = (size_t)_i % 2});
    ck_assert_uint_gt(last_run().pieces, 1);
}
END_TEST

START_TEST(a_table_on_several_queues_is_left_to_the_first) {
    use_buffers(NULL);
    const cl_command_queue queues[] = {cl_fixture.queue, make_queue(cl_fixture.device, false)};
    split_over(queues, 2);
    run_trial((trial){.desc = _i ? table_format(1) : (duosort_desc){0},
                      .count = 3000,
                      .more_values = (const size_t[]){3},
                      .more_value_count = _i == 0});
    ck_assert_uint_eq(last_run().pieces, 1);
    clReleaseCommandQueue(queues[1]);
}
END_TEST

START_TEST(buffers_on_several_queues) {
    static const size_t counts[] = {COUNT, 0, 2, 3, 1000};
    use_buffers(NULL);
    const cl_command_queue queues[] = {make_queue(cl_fixture.device, _i % 2),
                                       make_queue(cl_fixture.device, true), cl_fixture.queue};
    split_over(queues, 3);
    trial which = trials[_i];
    duosort_plan *plan = make_plan(which.desc);
    for (size_t i = 0; i < LENGTH(counts); i++) {
        which.count = counts[i];
        run_trial_on(plan, which);
        ck_assert_uint_eq(last_run().pieces,
                          which.count < 3 || which.segments || which.operation == TOP ? 1 : 3);
    }
    duosort_plan_destroy(plan);
    clReleaseCommandQueue(queues[0]);
    clReleaseCommandQueue(queues[1]);
}
END_TEST

static void add_tests(void) {
    add_rounds(arrays_larger_than_the_memory, LENGTH(trials), LENGTH(trials) - 1);
    add_test(arrays_larger_than_any_buffer, 1);
    add_rounds(tables_larger_than_the_memory, 6, 2);
    add_test(a_table_on_several_queues_is_left_to_the_first, 2);
    add_test(what_writes_nothing_needs_no_memory, 1);
    add_test(what_cannot_be_cut_is_refused, 1);
    add_rounds(buffers_on_several_queues, LENGTH(trials), 6);
}

int main(void) {
    return run_suite((test_suite){"pieces", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}
