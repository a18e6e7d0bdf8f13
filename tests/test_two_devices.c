/* Two devices of one platform, which pocl is asked to show. */
#include "lib/api/api.h"
#include "lib/opencl/runtime/plan.h"
#include "tests/support/cl_fixture.h"

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 150001 };

static cl_device_id pair[2];
static char selector[48];

static void find_pair(void) {
    const duo_device_facts *all;
    size_t count;
    size_t first = 0;
    const bool listed = duo_list_devices(&all, &count) == DUOSORT_OK;
    while (listed && first + 1 < count &&
           strcmp(all[first].platform, all[first + 1].platform) != 0) {
        first++;
    }
    if (!listed || first + 1 >= count) {
        skip_suite(listed ? "no platform has two devices" : duosort_last_error());
    }
    pair[0] = all[first].id;
    pair[1] = all[first + 1].id;
    snprintf(selector, sizeof selector, "%zu,%zu", first, first + 1);
    setenv("DUOSORT_DEVICE", selector, 1);
}

static const trial trials[] = {
    {.count = COUNT},
    {.count = COUNT, .desc = {.value_size = 4}, .pattern = PATTERN_SIXTEEN, .inverse = true},
    {.count = COUNT, .segments = (const size_t[]){70000, 9, 9000}, .segment_lengths = 3},
    {.count = COUNT, .operation = TOP, .k = 100, .pattern = PATTERN_ZIPF, .permutation = true},
};

START_TEST(host_arrays_go_by_capacity) {
    use_config((duosort_config){.backend = DUOSORT_BACKEND_OPENCL, .device = selector});
    fixture.context->devices[1]->facts.units = 3 * fixture.context->devices[0]->facts.units;
    fixture.context->devices[1]->facts.megahertz = fixture.context->devices[0]->facts.megahertz;
    for (size_t i = 0; i < LENGTH(trials); i++) {
        duosort_plan *plan = make_plan(trials[i].desc);
        run_trial_on(plan, trials[i]);
        ck_assert_uint_eq(last_run().pieces, 2);
        const duo_role keys = trials[i].operation == TOP ? DUO_KEYS : DUO_KEYS_OUT;
        ck_assert_uint_eq(plan->devices[0]->device_arrays[keys].copy.size / 4 / 100,
                          COUNT / 4 / 100);
        duosort_plan_destroy(plan);
    }
}
END_TEST

START_TEST(buffers_go_to_each_queues_device) {
    cl_int code;
    cl_fixture.context = clCreateContext(NULL, 2, pair, NULL, NULL, &code);
    ASSERT_CL(code);
    cl_fixture.device = pair[0];
    cl_fixture.queue = make_queue(pair[0], false);
    use_buffers(NULL);
    cl_command_queue other = make_queue(pair[1], true);
    const cl_command_queue queues[] = {cl_fixture.queue, other, cl_fixture.queue};
    duosort_plan *plan = make_plan(trials[1].desc);
    for (size_t first = 0; first < 2; first++) {
        split_over(queues + first, 2);
        run_trial_on(plan, trials[1]);
        ck_assert_ptr_eq(plan->devices[0]->helpers[1 - first]->device->facts.id, pair[1]);
    }
    const duosort_cl_buffers none = DUOSORT_CL_BUFFERS_INIT;
    ASSERT_FAILS(duosort_cl_sort(plan, other, &none, 0, NULL, NULL), DUOSORT_ERROR_INVALID,
                 "another device");
    duosort_plan_destroy(plan);
    clReleaseCommandQueue(other);
}
END_TEST

static const struct {
    const char *variable;
    const char *rank;
    const char *selector;
    uint64_t chosen;
} choices[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "", NULL, 0x2},
    {"OMPI_COMM_WORLD_LOCAL_RANK", "1", NULL, 0x4},
    {"MPI_LOCALRANKID", "5", NULL, 0x8},
    {"MV2_COMM_WORLD_LOCAL_RANK", "1", NULL, 0x4},
    {"PALS_LOCAL_RANKID", "2", NULL, 0x8},
    {"PMI_LOCAL_RANK", "4", NULL, 0x4},
    {"FLUX_TASK_LOCAL_ID", "1", NULL, 0x4},
    {"SLURM_LOCALID", "3", NULL, 0x2},
    {"SLURM_LOCALID", "1", "big", 0x8},
    {"SLURM_LOCALID", "1", "0", 0x1},
    {"SLURM_LOCALID", "1", "all", 0xe},
    {"SLURM_LOCALID", "", "3,host,SMALL,3", 0xd},
    {"SLURM_LOCALID", "", "1,", 0},
    {"SLURM_LOCALID", "", "4", 0},
};

START_TEST(ranks_spread_over_the_gpus) {
    static const duo_device_facts machine[] = {{.name = "host"},
                                               {.name = "big", .is_gpu = true},
                                               {.name = "small", .is_gpu = true},
                                               {.name = "big", .is_gpu = true}};
    for (size_t i = 0; i < LENGTH(choices); i++) {
        unsetenv(choices[i].variable);
    }
    setenv(choices[_i].variable, choices[_i].rank, 1);
    uint64_t chosen;
    const duosort_status status =
        duo_choose_devices(choices[_i].selector, machine, LENGTH(machine), &chosen);
    ck_assert_uint_eq(status == DUOSORT_OK ? chosen : 0, choices[_i].chosen);
}
END_TEST

static void add_tests(void) {
    add_test(host_arrays_go_by_capacity, 1);
    add_test(buffers_go_to_each_queues_device, 1);
    add_test(ranks_spread_over_the_gpus, LENGTH(choices));
}

int main(void) {
    setenv("POCL_DEVICES", "pthread pthread", 1);
    find_pair();
    return run_suite((test_suite){"two devices", ON_EVERY_DEVICE, NULL, clear_fixture, add_tests});
}
