/* What an entry of the operation table can describe beyond today's entries: further columns, and an
 * output whose length depends on the data. */
#include "lib/api/request.h"
#include "tests/support/trial.h"

enum { COUNT = 100 };

static const duo_array_rule column = {"column", DUO_REQUIRED_INPUT, DUO_PER_ELEMENT, DUO_KEY, 0};
static const duo_array_rule column_out = {"column_out", DUO_IN_PLACE_OUTPUT, DUO_PER_OUTPUT,
                                          DUO_KEY, 0};

static uint32_t keys[COUNT];
static uint64_t columns[3][COUNT];

static void use_opencl(void) { use_backend(DUOSORT_BACKEND_OPENCL, 1); }

static void before_each(void) { keep_fixture(use_opencl); }

/* A sort with two further columns: the first in place, and the second from `input` to `output`. */
static duosort_status request_with_columns(duosort_plan *plan, const void *input, void *output,
                                           duo_job *job) {
    ASSERT_OK(duo_request_sort(plan, &(duosort_arrays){.count = COUNT, .keys = keys}, job));
    duo_add_array(job, &column, columns[0], sizeof(uint64_t));
    duo_add_array(job, &column_out, NULL, sizeof(uint64_t));
    duo_add_array(job, &column, input, sizeof(uint64_t));
    duo_add_array(job, &column_out, output, sizeof(uint64_t));
    return duo_place_host_arrays(job);
}

START_TEST(further_columns_are_checked_and_transferred) {
    duo_job job;
    duosort_plan *plan = make_plan((duosort_desc){0});
    ASSERT_FAILS(request_with_columns(plan, NULL, columns[2], &job), DUOSORT_ERROR_INVALID,
                 "column is NULL, but is to hold 100");
    ASSERT_FAILS(request_with_columns(plan, columns[1], &columns[0][1], &job),
                 DUOSORT_ERROR_INVALID, "column_out overlaps column");
    ASSERT_OK(request_with_columns(plan, columns[1], columns[2], &job));
    ck_assert_ptr_eq(job.arrays[DUO_ROLES + 1].memory, columns[0]);

    /* No kernel knows of them, so they come back as they went. */
    make_keys(columns[1], DUOSORT_U64, COUNT, PATTERN_BITS, 1);
    ASSERT_OK(duo_dispatch(plan, &job));
    ASSERT_SAME_BYTES(columns[2], columns[1], sizeof columns[1]);
    duosort_plan_destroy(plan);
}
END_TEST

/* A scan of flags, whose total stands in for the length of its output. */
START_TEST(only_the_written_part_of_an_output_comes_back) {
    static const duo_array_rule counted = {"output", DUO_IN_PLACE_OUTPUT, DUO_PER_ELEMENT,
                                           DUO_ELEMENT, DUO_TOTAL};
    uint32_t flags[6] = {1, 0, 1, 1, 0, 0};
    uint32_t sums[6] = {9, 9, 9, 9, 9, 9};
    uint32_t total;
    duo_job job;
    duosort_plan *plan = make_plan((duosort_desc){0});
    ASSERT_OK(duo_request_scan(
        plan, &(duosort_scan_arrays){.count = 6, .input = flags, .output = sums, .total = &total},
        &job));
    job.rules[DUO_OUTPUT] = &counted;
    ASSERT_OK(duo_place_host_arrays(&job));
    ASSERT_OK(duo_dispatch(plan, &job));
    ck_assert_uint_eq(total, 3);
    ASSERT_SAME_BYTES(sums, ((uint32_t[]){0, 1, 1, 9, 9, 9}), sizeof sums);
    duosort_plan_destroy(plan);
}
END_TEST

static void add_tests(void) {
    add_test(further_columns_are_checked_and_transferred, 1);
    add_test(only_the_written_part_of_an_output_comes_back, 1);
}

int main(void) {
    return run_suite((test_suite){"table", ON_EVERY_DEVICE, before_each, clear_fixture, add_tests});
}
