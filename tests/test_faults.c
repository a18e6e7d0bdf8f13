/* Fails the k-th OpenCL call, and then the k-th allocation, for every k. Each attempt must give the
 * right result or an error, lose no input, leak nothing, and leave a plan that works. */
#include "lib/api/api.h"
#include "lib/opencl/runtime/device.h"
#include "tests/support/cl_fixture.h"
#include "tests/support/spies.h"

#include <limits.h>
#include <malloc.h>
#include <stdlib.h>

typedef struct {
    call input;
    call wanted;
    bool keeps_input; /* a failed call on buffers may have started */
    bool never_fails;
    duosort_desc desc;
    const duosort_config *config; /* for a new context each time; NULL: the fixture's */
} fault_test;

static const duosort_desc desc = {.struct_size = sizeof desc, .value_size = 4};

static call_runner *unwatched_run;

static duosort_status run_watched(duosort_plan *plan, const call *what) {
    spies.watches_allocations = true;
    const duosort_status status = unwatched_run(plan, what);
    spies.watches_allocations = false;
    return status;
}

static void watch_runs(void) {
    unwatched_run = fixture.run;
    fixture.run = run_watched;
}

/* An AUTO plan that is sure to try its GPU. */
static void favour_gpu(duosort_plan *plan) {
    plan->costs.lost = 1e6;
    plan->context->costs.lost = 1e6F;
    plan->context->costs.has_sorted = true;
    for (size_t i = 0; i < (size_t)DUO_SORT_KINDS * DUO_KEY_CLASSES; i++) {
        for (size_t count_class = 0; count_class < DUO_COUNT_CLASSES; count_class++) {
            plan->context->costs.cpu[i / DUO_KEY_CLASSES][i % DUO_KEY_CLASSES][count_class]
                .correction = 1e6F;
        }
    }
}

static void assert_input_kept(const fault_test *test, const call *what) {
    for (size_t role = 0; role < ROLES && test->keeps_input; role++) {
        const bool is_plain_output =
            what->operation <= REDUCE
                ? role != KEYS && role != VALUES && (role < COLUMNS || (role - COLUMNS) % 2 == 1)
                : what->operation <= SCAN && role != KEYS;
        if (what->arrays[role].bytes && !is_plain_output) {
            ASSERT_SAME_BYTES(what->arrays[role].bytes, test->input.arrays[role].bytes,
                              what->arrays[role].size);
        }
    }
}

static void try_plan(const fault_test *test, duosort_plan *plan) {
    call what = copy_call(&test->input);
    favour_gpu(plan);
    const char *fault = fault_in(plan, &what, &test->wanted);
    if (fault) {
        ck_assert_msg(fault == duosort_last_error() && !test->never_fails, "%s", fault);
        assert_input_kept(test, &what);
    }
    free_call(&what);
}

/* Returns whether the attempt got as far as the failure. */
static bool attempt(const fault_test *test, unsigned failing_call, unsigned failing_allocation) {
    reset_spies();
    spies.failing_call = failing_call;
    spies.failing_allocation = failing_allocation;
    duosort_context *context = fixture.context;
    duosort_plan *plan = NULL;
    spies.watches_allocations = true;
    if (!test->config || duosort_context_create(test->config, &context) == DUOSORT_OK) {
        duosort_plan_create(context, &test->desc, &plan);
    }
    spies.watches_allocations = false;
    if (plan) {
        try_plan(test, plan);
    }
    const bool reached =
        failing_call ? spies.calls >= failing_call : spies.allocations >= failing_allocation;
    ck_assert(plan || reached);

    spies.failing_call = spies.failing_allocation = 0;
    fault_test again = *test;
    again.never_fails = true;
    if (plan) {
        try_plan(&again, plan);
    }
    /* On pocl, the library holds the events of markers that are still queued, past their plan. */
    for (cl_uint q = 0; q < cl_fixture.split_count; q++) {
        ASSERT_CL(clFinish(cl_fixture.split_queues[q]));
    }
    spies.watches_allocations = true;
    duosort_plan_destroy(plan);
    duosort_context_destroy(test->config ? context : NULL);
    spies.watches_allocations = false;
    return reached;
}

static void fail_everywhere(fault_test test) {
    attempt(&test, UINT_MAX, 0); /* builds the programs, which the fixture's context keeps */
    for (int allocations = 0; allocations <= 1; allocations++) {
        for (unsigned k = 1; attempt(&test, allocations ? 0 : k, allocations ? k : 0); k++) {
            ck_assert_msg(spies.live_objects == 0 && spies.live_blocks == 0,
                          "failing %s %u leaks %d objects and %d blocks",
                          allocations ? "allocation" : "call", k, spies.live_objects,
                          spies.live_blocks);
        }
    }
    free_call(&test.input);
    free_call(&test.wanted);
}

static void fail_example(fault_test test, operation kind) {
    watch_runs();
    test.desc = desc;
    prepare_example(kind, &test.input, &test.wanted);
    fail_everywhere(test);
}

static void fail_trial(fault_test test, trial which) {
    watch_runs();
    which.desc = which.desc.key_type ? which.desc : desc;
    test.desc = which.desc;
    test.desc.struct_size = sizeof test.desc;
    prepare_trial(which, &test.input, &test.wanted);
    fail_everywhere(test);
}

static const trial other_sorts[] = {
    {.count = 2000, .segments = (const size_t[]){30, 900}, .segment_lengths = 2, .padded = true},
    {.count = 5000, .inverse = true, .keys_apart = true},
};

/* The row sends the second of those sorts through the radix passes. */
static const char *const row = "small=4999";

START_TEST(host_arrays_on_a_device) {
    use_config(
        (duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .target = _i > INVERT ? row : NULL});
    if (_i <= INVERT) {
        fail_example((fault_test){.keeps_input = true}, (operation)_i);
    } else {
        fail_trial((fault_test){.keeps_input = true}, other_sorts[_i - INVERT - 1]);
    }
}
END_TEST

/* Results arrive in five chunks, and overwrite the input as they do. */
START_TEST(a_late_failure_puts_the_input_back) {
    use_backend(DUOSORT_BACKEND_OPENCL, 2);
    fault_test test = {.keeps_input = true};
    prepare_trial(
        (trial){.desc = desc, .count = 1100000, .pattern = PATTERN_SIXTEEN, .padded = true},
        &test.input, &test.wanted);
    duosort_plan *plan = make_plan(desc);
    for (int warming = 0; warming < 2; warming++) {
        reset_spies();
        try_plan(&test, plan);
    }
    /* The last call awaits the last values. Those before it are in the middle of the keys. */
    const unsigned failing_calls[] = {spies.calls, spies.calls - 17};
    for (size_t i = 0; i < LENGTH(failing_calls); i++) {
        call what = copy_call(&test.input);
        reset_spies();
        spies.failing_call = failing_calls[i];
        assert_contains(fault_in(plan, &what, &test.wanted), "OpenCL error -5");
        assert_input_kept(&test, &what);
        free_call(&what);
    }
    duosort_plan_destroy(plan);
    free_call(&test.input);
    free_call(&test.wanted);
}
END_TEST

START_TEST(host_arrays_in_pieces) {
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .device_memory = 70000});
    fail_example((fault_test){.keeps_input = true}, SORT);
    ck_assert_uint_gt(last_run().pieces, 1);
}
END_TEST

START_TEST(host_arrays_on_the_cpu) {
    const duosort_config config = {sizeof config, DUOSORT_BACKEND_CPU, .target = row};
    use_config(config);
    fail_trial((fault_test){.keeps_input = true, .config = &config},
               (trial){.count = 100000, .operation = _i ? TOP : SORT, .k = 1000});
}
END_TEST

/* The kinds of key, each with one of the operations that order elements. */
static trial table_trial(int number, size_t count) {
    static const size_t ranks[] = {5, 900};
    static const size_t sizes[] = {12, 700};
    const operation kind = (operation)(number % 6 % (MERGE + 1));
    const bool ranked = kind == SELECT || kind == PARTITION;
    return (trial){.desc = table_format((size_t)(number + number / 6) % 6),
                   .count = count,
                   .distinct = count / 9,
                   .operation = kind,
                   .k = 50,
                   .ranks = ranked ? ranks : NULL,
                   .rank_count = ranked ? LENGTH(ranks) : 0,
                   .segments = kind == MERGE ? sizes : NULL,
                   .segment_lengths = LENGTH(sizes),
                   .more_values = sizes,
                   .more_value_count = number % 6 > 0};
}

START_TEST(tables_on_the_cpu) {
    const duosort_config config = {sizeof config, .backend = DUOSORT_BACKEND_CPU};
    use_config(config);
    fail_trial((fault_test){.keeps_input = true, .config = &config}, table_trial(_i, 40000));
}
END_TEST

START_TEST(other_operations_on_the_cpu) {
    const duosort_config config = {sizeof config, .backend = DUOSORT_BACKEND_CPU};
    use_config(config);
    fail_example((fault_test){.keeps_input = true, .config = &config}, (operation)(SELECT + _i));
}
END_TEST

START_TEST(tables_on_a_device) {
    use_backend(DUOSORT_BACKEND_OPENCL, 1);
    fail_trial((fault_test){.keeps_input = true}, table_trial(_i, 1000));
}
END_TEST

START_TEST(tables_in_buffers) {
    use_buffers(NULL);
    fail_trial((fault_test){0}, table_trial(_i + 1, 1000));
}
END_TEST

START_TEST(buffers) {
    use_buffers(NULL);
    fail_example((fault_test){0}, (operation)_i);
}
END_TEST

START_TEST(buffers_on_two_queues) {
    use_buffers(NULL);
    const cl_command_queue queues[] = {make_queue(cl_fixture.device, true), cl_fixture.queue};
    split_over(queues, 2);
    fail_example((fault_test){0}, SORT);
    split_over(NULL, 0);
    clReleaseCommandQueue(queues[0]);
}
END_TEST

/* From the opening of the device through the build and its self-check. */
START_TEST(a_cold_start) {
    const duosort_config config = {sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    use_config(config);
    fail_trial((fault_test){.keeps_input = true, .config = &config}, (trial){.count = 100});
}
END_TEST

static void use_auto_with_a_gpu(void) {
    use_backend(DUOSORT_BACKEND_OPENCL, 1);
    run_example(SORT); /* builds for the device as it really is */
    fixture.context->backend = DUOSORT_BACKEND_AUTO;
    fixture.context->devices[0]->facts.is_gpu = true;
}

START_TEST(auto_finishes_on_the_cpu) {
    use_auto_with_a_gpu();
    call what;
    call wanted;
    prepare_example(SORT, &what, &wanted);
    unsigned k = 1;
    for (bool reached = true; reached; k++) {
        duosort_plan *plan = make_plan(desc);
        favour_gpu(plan);
        reset_spies();
        spies.failing_call = k;
        call copy = copy_call(&what);
        ck_assert_ptr_null(fault_in(plan, &copy, &wanted));
        reached = spies.calls >= k;
        spies.failing_call = 0;
        const bool failed = reached && !spies.failed_event_query;
        ck_assert_int_eq(last_run().backend, failed ? DUOSORT_BACKEND_CPU : DUOSORT_BACKEND_OPENCL);
        assert_contains(last_run().reason, failed ? "OpenCL error -5" : "worth starting");
        free_call(&copy);
        duosort_plan_destroy(plan);
    }
    ck_assert_uint_gt(k, 20);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

START_TEST(auto_survives_a_bad_compiler) {
    use_auto_with_a_gpu();
    duosort_plan *plan = make_plan((duosort_desc){0});
    favour_gpu(plan);
    spies.spoils_builds = _i == 0;
    spies.drops_launches = _i == 1;
    run_trial_on(plan, (trial){.count = 4100});
    ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU);
    assert_contains(last_run().reason, _i == 0 ? "the GPU failed: clBuildProgram" : "self-check");
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(auto_passes_over_a_device_that_is_no_gpu) {
    use_auto_with_a_gpu();
    fixture.context->devices[0]->facts.is_gpu = false;
    duosort_plan *plan = make_plan(desc);
    favour_gpu(plan);
    for (int i = 0; i < 2; i++) {
        run_example_on(plan, SORT);
        ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU);
        assert_contains(last_run().reason, "not a GPU");
    }
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(tiny_sorts_allocate_nothing) {
    uint64_t keys[1000];
    make_keys(keys, DUOSORT_U64, LENGTH(keys), PATTERN_BITS, 1);
    ASSERT_OK(duosort_u64(NULL, 0));
    spies.watches_allocations = true;
    const duosort_status status = duosort_u64(keys, LENGTH(keys));
    spies.watches_allocations = false;
    ASSERT_OK(status);
    ck_assert(spies.allocations == 0 && last_run().threads == 1);
}
END_TEST

static void create_sort_destroy(const duosort_config *config, const call *what, int rounds) {
    for (int round = 0; round < rounds; round++) {
        duosort_context *context = fixture.context;
        duosort_plan *plan = NULL;
        const bool sorted = (!config || duosort_context_create(config, &context) == DUOSORT_OK) &&
                            duosort_plan_create(context, &desc, &plan) == DUOSORT_OK &&
                            run_on_host(plan, what) == DUOSORT_OK;
        if (!sorted) { /* as Check's assertions allocate even when they hold */
            ck_abort_msg("%s", duosort_last_error());
        }
        duosort_plan_destroy(plan);
        duosort_context_destroy(config ? context : NULL);
    }
}

/* Contexts and plans on the CPU; plans on a device; and its contexts, which each build again. */
START_TEST(memory_stays_flat) {
    const duosort_config config = {sizeof config,
                                   .backend = _i ? DUOSORT_BACKEND_OPENCL : DUOSORT_BACKEND_CPU};
    const int rounds = _i == 2 ? 40 : 10000;
    call what;
    call wanted;
    use_config(config);
    prepare_trial((trial){.desc = desc, .count = _i ? 40 : 5000}, &what, &wanted);
    create_sort_destroy(_i == 1 ? NULL : &config, &what, rounds / 10);
    reset_spies();
    const size_t before = mallinfo2().uordblks;
    spies.watches_allocations = true;
    create_sort_destroy(_i == 1 ? NULL : &config, &what, rounds);
    spies.watches_allocations = false;
    ck_assert(spies.live_objects == 0 && spies.live_blocks == 0);
    /* What a driver keeps of its builds is its own affair. */
    ck_assert(_i == 2 || mallinfo2().uordblks < before + (256 << 10));
    ASSERT_SAME_BYTES(what.arrays[VALUES].bytes, wanted.arrays[VALUES].bytes,
                      what.arrays[VALUES].size);
    free_call(&what);
    free_call(&wanted);
}
END_TEST

static void add_tests(void) {
    add_test(host_arrays_on_a_device, INVERT + 1 + LENGTH(other_sorts));
    add_test(a_late_failure_puts_the_input_back, 1);
    add_test(host_arrays_in_pieces, 1);
    add_test(host_arrays_on_the_cpu, 2);
    add_test(tables_on_the_cpu, 18);
    add_test(other_operations_on_the_cpu, REDUCE - SELECT + 1);
    add_rounds(tables_on_a_device, 6, 1);
    add_rounds(tables_in_buffers, 5, 0);
    add_rounds(buffers, INVERT + 1, 1);
    add_test(buffers_on_two_queues, 1);
    add_rounds(a_cold_start, 1, 0);
    add_test(auto_finishes_on_the_cpu, 1);
    add_test(auto_survives_a_bad_compiler, 2);
    add_test(auto_passes_over_a_device_that_is_no_gpu, 1);
    add_test(tiny_sorts_allocate_nothing, 1);
    add_rounds(memory_stays_flat, 3, 2);
}

int main(void) {
    return run_suite(
        (test_suite){"faults", ON_EVERY_DEVICE, reset_spies, clear_fixture, add_tests});
}
