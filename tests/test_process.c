/* What depends on the state of the process: the environment, forks and memory limits. Each test
 * runs in a process of its own. */
#include "lib/front.h"
#include "tests/trial.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

START_TEST(nothing_has_run_yet) {
    duosort_run run = DUOSORT_RUN_INIT;
    ASSERT_FAILS(duosort_last_run(&run), DUOSORT_ERROR_INVALID, "not sorted anything");
}
END_TEST

START_TEST(the_environment_fills_in_defaults) {
    setenv("DUOSORT_BACKEND", "cpu", 1);
    setenv("DUOSORT_THREADS", "3", 1);
    use_config(DUOSORT_BACKEND_AUTO, 0, NULL);
    run_trial((trial){.count = 100000});
    ck_assert_uint_eq(last_run().threads, duo_cpu_threads(3));
    assert_contains(last_run().reason, "asked for");

    setenv("DUOSORT_BACKEND", "opencl", 1);
    use_config(DUOSORT_BACKEND_CPU, 2, NULL);
    run_trial((trial){.count = 100000});
    ck_assert_uint_eq(duosort_context_threads(bed.context), duo_cpu_threads(2));
    ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU);
}
END_TEST

static const char *const bad_settings[][3] = {
    {"DUOSORT_BACKEND", "gpu", "DUOSORT_BACKEND is \"gpu\""},
    {"DUOSORT_THREADS", "-1", "DUOSORT_THREADS is \"-1\""},
    {"DUOSORT_THREADS", "2x", "DUOSORT_THREADS is \"2x\""},
    {"DUOSORT_THREADS", "99999999999", "from 0 to 4096"},
#ifdef HAVE_OPENCL
    {"DUOSORT_TARGET", "hopper", "portable nvidia amd intel"},
    {"DUOSORT_TARGET", "nvidia,group=100", "group is \"100\", not a power of two from 1 to 256"},
    {"DUOSORT_TARGET", "keys=", "keys is \"\""},
    {"DUOSORT_TARGET", "amd,rank=best", "match atomic"},
    {"DUOSORT_TARGET", "amd,keys", "NAME=VALUE"},
    {"DUOSORT_TARGET", "colour=1", "\"colour=1\""},
#endif
};

START_TEST(bad_settings_are_refused) {
    uint32_t keys[] = {2, 1};
    setenv(bad_settings[_i][0], bad_settings[_i][1], 1);
    ASSERT_FAILS(duosort_u32(keys, 2), DUOSORT_ERROR_INVALID, bad_settings[_i][2]);
    ck_assert_uint_eq(keys[0], 2);
    unsetenv(bad_settings[_i][0]);
    ASSERT_OK(duosort_u32(keys, 2));
}
END_TEST

START_TEST(the_size_rule) {
    ck_assert(!duo_gpu_pays(1000, 1, true));
    ck_assert(duo_gpu_pays((size_t)1 << 24, 2, true));
    ck_assert(!duo_gpu_pays((size_t)1 << 24, 2, false));
    ck_assert(duo_gpu_pays((size_t)1 << 30, 2, false));
    ck_assert(!duo_gpu_pays((size_t)1 << 30, 64, true));
    use_config(DUOSORT_BACKEND_AUTO, 0, NULL);
    run_trial((trial){.count = 1000});
    ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU);
    assert_contains(last_run().reason, "would not repay");
}
END_TEST

static void use_own_openmp(void) {
    int threads = 0;
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : threads)
#endif
    threads++;
    ck_assert_int_ge(threads, 1);
}

START_TEST(sort_fork_and_sort_again) {
    const trial which = {.count = 200000};
    use_own_openmp();
    use_config(DUOSORT_BACKEND_CPU, 2, NULL);
    duosort_plan *plan = plan_trial(bed.context, which);
    run_trial_on(plan, which);
    ck_assert(passes_in_child(plan, which));
    run_trial_on(plan, which);
    duosort_plan_destroy(plan);
}
END_TEST

#ifndef __SANITIZE_ADDRESS__ /* which needs address space of its own */
START_TEST(no_memory_for_scratch) {
    enum { COUNT = 1 << 22 };
    uint32_t *keys = allocate(COUNT * sizeof *keys);
    uint32_t *before = allocate(COUNT * sizeof *keys);
    make_keys(keys, DUOSORT_U32, COUNT, PATTERN_BITS, 1);
    memcpy(before, keys, COUNT * sizeof *keys);
    ASSERT_OK(duosort_u32(NULL, 0));

    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, limit.rlim_max}), 0);
    const duosort_status status = duosort_u32(keys, COUNT);
    setrlimit(RLIMIT_AS, &limit);
    ASSERT_FAILS(status, DUOSORT_ERROR_NO_MEMORY, "bytes of host memory");
    ASSERT_SAME_BYTES(keys, before, COUNT * sizeof *keys);
    free(keys);
    free(before);
}
END_TEST
#endif

int main(void) {
    Suite *suite = suite_create("process");
    TCase *tests = add_case(suite, "process");
    tcase_add_checked_fixture(tests, NULL, clear_bed);
    tcase_add_test(tests, nothing_has_run_yet);
    tcase_add_test(tests, the_environment_fills_in_defaults);
    tcase_add_loop_test(tests, bad_settings_are_refused, 0, LENGTH(bad_settings));
    tcase_add_test(tests, the_size_rule);
    tcase_add_test(tests, sort_fork_and_sort_again);
#ifndef __SANITIZE_ADDRESS__
    tcase_add_test(tests, no_memory_for_scratch);
#endif
    return run_suite(suite, CK_FORK);
}
