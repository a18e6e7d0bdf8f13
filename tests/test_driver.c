/* How the library uses the OpenCL driver, and bears its failures. These tests put functions of
 * their own into the library's table. */
#include "lib/front.h"
#include "lib/opencl/plan.h"
#include "tests/rig.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE = 70001 };

typedef enum { BUILD, ALLOCATE, WRITE, LAUNCH, MAP, FINISH, CALL_KINDS } call_kind;

static duo_cl_functions real_cl;
static atomic_uint calls[CALL_KINDS];
static unsigned failing_call[CALL_KINDS]; /* counted from 1 */

static bool fails(call_kind kind) { return ++calls[kind] == failing_call[kind]; }

static cl_int CL_API_CALL spy_build(cl_program program, cl_uint count, const cl_device_id *devices,
                                    const char *options,
                                    void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
    return real_cl.BuildProgram(program, count, devices, fails(BUILD) ? "-DGROUP=1" : options,
                                notify, data);
}

static cl_mem CL_API_CALL spy_allocate(cl_context context, cl_mem_flags flags, size_t size,
                                       void *host, cl_int *code) {
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return fails(ALLOCATE) ? NULL : real_cl.CreateBuffer(context, flags, size, host, code);
}

static cl_int CL_API_CALL spy_write(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                    size_t offset, size_t size, const void *host, cl_uint waits,
                                    const cl_event *list, cl_event *event) {
    return fails(WRITE) ? CL_OUT_OF_RESOURCES
                        : real_cl.EnqueueWriteBuffer(queue, buffer, blocks, offset, size, host,
                                                     waits, list, event);
}

static cl_int CL_API_CALL spy_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *items, const size_t *group,
                                     cl_uint waits, const cl_event *list, cl_event *event) {
    return fails(LAUNCH) ? CL_OUT_OF_RESOURCES
                         : real_cl.EnqueueNDRangeKernel(queue, kernel, dimensions, offset, items,
                                                        group, waits, list, event);
}

static void *CL_API_CALL spy_map(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                 cl_map_flags flags, size_t offset, size_t size, cl_uint waits,
                                 const cl_event *list, cl_event *event, cl_int *code) {
    *code = CL_MAP_FAILURE;
    return fails(MAP) ? NULL
                      : real_cl.EnqueueMapBuffer(queue, buffer, blocks, flags, offset, size, waits,
                                                 list, event, code);
}

static cl_int CL_API_CALL spy_finish(cl_command_queue queue) {
    calls[FINISH]++;
    return real_cl.Finish(queue);
}

static void reset_spies(void) {
    for (call_kind kind = 0; kind < CALL_KINDS; kind++) {
        calls[kind] = 0;
        failing_call[kind] = 0;
    }
}

static void install_spies(void) {
    real_cl = duo_cl;
    duo_cl.BuildProgram = spy_build;
    duo_cl.CreateBuffer = spy_allocate;
    duo_cl.EnqueueWriteBuffer = spy_write;
    duo_cl.EnqueueNDRangeKernel = spy_launch;
    duo_cl.EnqueueMapBuffer = spy_map;
    duo_cl.Finish = spy_finish;
    reset_spies();
}

static void remove_spies(void) { duo_cl = real_cl; }

START_TEST(a_prepared_plan_only_launches) {
    use_buffers(NULL);
    trial which = {.desc = {.max_count = LARGE,
                            .value_size = 4,
                            .flags = DUOSORT_PREPARE_PERMUTATION | DUOSORT_PREPARE_INVERSE}};
    duosort_plan *plan = plan_trial(bed.context, which);
    reset_spies();
    for (int i = 0; i < 8; i++) {
        which.count = i & 4 ? LARGE : 300;
        which.permutation = i & 1;
        which.inverse = which.padded = i & 2;
        run_trial_on(plan, which);
    }
    ck_assert_uint_eq(calls[BUILD] + calls[ALLOCATE] + calls[WRITE] + calls[MAP] + calls[FINISH],
                      0);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(small_sorts_take_one_launch_and_one_program) {
    use_buffers(NULL);
    run_trial((trial){.count = 1024, .keys_apart = true});
    ck_assert_uint_eq(calls[LAUNCH], 1);
    run_trial(
        (trial){.count = 1000, .desc = {.key_type = DUOSORT_I32, .order = DUOSORT_DESCENDING}});
    ck_assert_uint_eq(calls[LAUNCH], 3);
    ck_assert_uint_eq(calls[BUILD], 1);
}
END_TEST

static const duosort_desc scratch_users[] = {
    {.key_type = DUOSORT_U8},
    {.key_type = DUOSORT_U32},
    {.key_type = DUOSORT_U64},
    {.value_size = 4},
    {.value_size = 3},
    {.value_size = 12},
    {.flags = DUOSORT_PREPARE_PERMUTATION},
    {.flags = DUOSORT_PREPARE_INVERSE},
    {.value_size = 4, .flags = DUOSORT_PREPARE_PERMUTATION | DUOSORT_PREPARE_INVERSE},
};

START_TEST(scratch_is_a_copy_and_a_tenth) {
    use_buffers(_i % 2 ? "nvidia" : NULL);
    duosort_desc desc = scratch_users[_i / 2];
    desc.struct_size = sizeof desc;
    desc.key_type = desc.key_type ? desc.key_type : DUOSORT_U32;
    const size_t element = key_size_of(desc.key_type) + desc.value_size +
                           (desc.flags & DUOSORT_PREPARE_PERMUTATION ? 4 : 0) +
                           (desc.flags & DUOSORT_PREPARE_INVERSE ? 4 : 0);
    size_t bytes;
    for (desc.max_count = (1 << 26) + 1; desc.max_count > 1 << 18; desc.max_count /= 5) {
        ASSERT_OK(duosort_cl_scratch_size(bed.context, &desc, &bytes));
        ck_assert_uint_le(bytes, desc.max_count * element * 11 / 10);
    }
    ck_assert_uint_eq(calls[ALLOCATE], 0);

    ASSERT_OK(duosort_cl_scratch_size(bed.context, &desc, &bytes));
    duosort_plan *plan = plan_trial(bed.context, (trial){.desc = desc});
    ck_assert_uint_eq(plan->device->scratch.size, bytes);
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(a_hopeless_count_is_refused_before_any_build) {
    use_buffers(NULL);
    const duosort_desc desc = {.struct_size = sizeof desc,
                               .max_count = (size_t)bed.context->device->facts.memory_size};
    duosort_plan *plan;
    ASSERT_FAILS(duosort_plan_create(bed.context, &desc, &plan), DUOSORT_ERROR_NO_MEMORY,
                 "the data needs");
    ck_assert_uint_eq(calls[BUILD], 0);
}
END_TEST

static const struct {
    call_kind kind;
    unsigned call;
    duosort_status status;
    const char *words;
} faults[] = {
    {BUILD, 1, DUOSORT_ERROR_OPENCL, "KEY_TYPE"},
    {ALLOCATE, 1, DUOSORT_ERROR_NO_MEMORY, "an array needs 280004 bytes"},
    {ALLOCATE, 3, DUOSORT_ERROR_NO_MEMORY, "the scratch needs"},
    {WRITE, 2, DUOSORT_ERROR_OPENCL, "clEnqueueWriteBuffer failed with OpenCL error -5"},
    {LAUNCH, 3, DUOSORT_ERROR_OPENCL, "clEnqueueNDRangeKernel"},
    {LAUNCH, 6, DUOSORT_ERROR_OPENCL, "clEnqueueNDRangeKernel"},
    {MAP, 2, DUOSORT_ERROR_OPENCL, "clEnqueueMapBuffer"},
};

START_TEST(a_failure_keeps_the_input_and_the_plan) {
    static uint32_t data[2][LARGE];
    static uint32_t before[2][LARGE];
    const trial which = {.count = LARGE, .desc = {.value_size = 4}};
    make_keys(data, DUOSORT_U32, 2 * (size_t)LARGE, PATTERN_BITS, 1);
    memcpy(before, data, sizeof data);
    use_config(DUOSORT_BACKEND_OPENCL, 0, NULL);
    duosort_plan *plan = plan_trial(bed.context, which);

    failing_call[faults[_i].kind] = faults[_i].call;
    const duosort_arrays arrays = {
        .struct_size = sizeof arrays, .count = LARGE, .keys = data[0], .values = data[1]};
    ASSERT_FAILS(duosort_sort(plan, &arrays), faults[_i].status, faults[_i].words);
    ASSERT_SAME_BYTES(data, before, sizeof data);
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

static void expect_run(trial which, duosort_backend backend, const char *reason) {
    run_trial(which);
    ck_assert_int_eq(last_run().backend, backend);
    assert_contains(last_run().reason, reason);
}

START_TEST(auto_takes_only_a_working_gpu) {
    const trial large = {.count = 1 << 21};
    use_buffers(NULL);
    bed.sort = sort_host_arrays;
    bed.context->backend = DUOSORT_BACKEND_AUTO;
    bed.context->threads = 1;
    run_trial(
        (trial){.desc = {.max_count = large.count}}); /* builds for the device as it really is */
    bed.context->device->facts.is_gpu = false;
    expect_run(large, DUOSORT_BACKEND_CPU, "no GPU");

    bed.context->device->facts.is_gpu = true;
    expect_run(large, DUOSORT_BACKEND_OPENCL, "repays");
    ck_assert_str_eq(last_run().device, bed.context->device->facts.name);
    expect_run((trial){.count = 1000}, DUOSORT_BACKEND_CPU, "would not repay");
    failing_call[ALLOCATE] = calls[ALLOCATE] + 1;
    expect_run(large, DUOSORT_BACKEND_CPU, "the GPU failed: an array needs");
}
END_TEST

START_TEST(devices_are_chosen_by_index_or_name) {
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    ASSERT_OK(duosort_describe_device(0, &info));
    char *name = strdup(info.name);
    const char *const selectors[] = {"0", name + 1};
    duosort_config config = {.struct_size = sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    duosort_context *context;
    for (size_t i = 0; i < LENGTH(selectors); i++) {
        config.device = selectors[i];
        ASSERT_OK(duosort_context_create(&config, &context));
        ASSERT_OK(duosort_context_device(context, &info));
        ck_assert_str_eq(info.name, name);
        duosort_context_destroy(context);
    }
    config.device = "abacus";
    ASSERT_FAILS(duosort_context_create(&config, &context), DUOSORT_ERROR_NO_DEVICE,
                 "matches \"abacus\"");
    ASSERT_FAILS(duosort_describe_device(1000, &info), DUOSORT_ERROR_NO_DEVICE, "no device 1000");
    free(name);
}
END_TEST

START_TEST(a_forked_child_fails_rather_than_hangs) {
    const trial which = {.count = 1000};
    use_config(DUOSORT_BACKEND_OPENCL, 0, NULL);
    duosort_plan *plan = plan_trial(bed.context, which);
    run_trial_on(plan, which);
    ck_assert(!passes_in_child(plan, which));
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

typedef struct {
    pthread_t thread;
    duosort_context *context;
    trial which;
    bool passed;
} racer;

static void *race(void *argument) {
    racer *self = argument;
    duosort_plan *plan;
    self->passed = duosort_plan_create(self->context, &self->which.desc, &plan) == DUOSORT_OK &&
                   trial_passes(plan, self->which);
    duosort_plan_destroy(plan);
    return NULL;
}

START_TEST(eight_threads_on_two_cold_contexts) {
    use_config(DUOSORT_BACKEND_OPENCL, 0, NULL);
    duosort_context *contexts[2] = {bed.context};
    const duosort_config config = {.struct_size = sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    ASSERT_OK(duosort_context_create(&config, &contexts[1]));
    racer racers[8];
    for (size_t i = 0; i < LENGTH(racers); i++) {
        racers[i] = (racer){.context = contexts[i % 2],
                            .which = {.desc = DUOSORT_DESC_INIT, .count = i < 4 ? 1000 : LARGE}};
        ck_assert_int_eq(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (size_t i = 0; i < LENGTH(racers); i++) {
        pthread_join(racers[i].thread, NULL);
    }
    duosort_context_destroy(contexts[1]);
    for (size_t i = 0; i < LENGTH(racers); i++) {
        ck_assert(racers[i].passed);
    }
    ck_assert_uint_eq(calls[BUILD], 4);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("driver");
    TCase *tests = add_case(suite, "driver");
    tcase_add_unchecked_fixture(tests, install_spies, remove_spies);
    tcase_add_checked_fixture(tests, reset_spies, NULL);
    tcase_add_test(tests, a_prepared_plan_only_launches);
    tcase_add_test(tests, small_sorts_take_one_launch_and_one_program);
    tcase_add_loop_test(tests, scratch_is_a_copy_and_a_tenth, 0, 2 * LENGTH(scratch_users));
    tcase_add_test(tests, a_hopeless_count_is_refused_before_any_build);
    tcase_add_loop_test(tests, a_failure_keeps_the_input_and_the_plan, 0, LENGTH(faults));
    tcase_add_test(tests, auto_takes_only_a_working_gpu);
    tcase_add_test(tests, devices_are_chosen_by_index_or_name);
    tcase_add_test(tests, a_forked_child_fails_rather_than_hangs);
    tcase_add_test(tests, eight_threads_on_two_cold_contexts);
    return run_opencl_suite(suite);
}
