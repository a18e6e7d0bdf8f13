/* What depends on the state of the process: the environment, forks and memory limits. Each test
 * runs in a process of its own. */
#include "lib/core/threads.h"
#include "tests/support/trial.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(nothing_has_run_yet) {
    duosort_run run = DUOSORT_RUN_INIT;
    ASSERT_FAILS(duosort_last_run(&run), DUOSORT_ERROR_INVALID, "not sorted anything");
}
END_TEST

START_TEST(the_environment_fills_in_defaults) {
    setenv("DUOSORT_BACKEND", "cpu", 1);
    setenv("DUOSORT_THREADS", "3", 1);
    use_backend(DUOSORT_BACKEND_AUTO, 0);
    run_trial((trial){.count = 100000});
    ck_assert_uint_eq(last_run().threads, duo_usable_threads(3));
    assert_contains(last_run().reason, "asked for");

    setenv("DUOSORT_BACKEND", "opencl", 1);
    use_backend(DUOSORT_BACKEND_CPU, 2);
    run_trial((trial){.count = 100000});
    ck_assert_uint_eq(duosort_context_threads(fixture.context), duo_usable_threads(2));
    ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU);
}
END_TEST

static const char *const bad_settings[][3] = {
    {"DUOSORT_BACKEND", "gpu", "DUOSORT_BACKEND is \"gpu\""},
    {"DUOSORT_THREADS", "-1", "DUOSORT_THREADS is \"-1\""},
    {"DUOSORT_THREADS", "2x", "DUOSORT_THREADS is \"2x\""},
    {"DUOSORT_THREADS", "99999999999", "from 0 to 4096"},
    {"DUOSORT_ISA", "mmx", "not portable, neon, avx2 or avx512"},
    {"DUOSORT_DEVICE_MEMORY", "12Q", "such as 512M"},
    {"DUOSORT_DEVICE_MEMORY", "-1", "such as 512M"},
    {"DUOSORT_DEVICE_MEMORY", "99999999999T", "such as 512M"},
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

/* The thread count is read when a program starts, so this one runs itself again. */
START_TEST(threads_follow_the_environment_and_the_mask) {
    const pid_t child = fork();
    if (child == 0) {
        cpu_set_t mask;
        CPU_ZERO(&mask);
        CPU_SET((size_t)sched_getcpu(), &mask);
        if (_i == 0) {
            unsetenv("OMP_NUM_THREADS");
            sched_setaffinity(0, sizeof mask, &mask);
        } else {
            setenv("OMP_NUM_THREADS", "1", 1);
        }
        execl(program_invocation_name, program_invocation_name, "threads", NULL);
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(WIFEXITED(status));
    ck_assert_int_eq(WEXITSTATUS(status), 1);
}
END_TEST

static bool has_loaded(const char *library) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return handle && dlclose(handle) == 0;
}

START_TEST(one_sort_or_many_small_never_start_opencl) {
    use_backend(DUOSORT_BACKEND_AUTO, 1);
    run_trial((trial){.count = 1 << 21});
    assert_contains(last_run().reason, "would not yet repay");
    for (int i = 0; i < 300; i++) {
        run_trial((trial){.count = 5000});
    }
    ck_assert_int_eq(last_run().backend, DUOSORT_BACKEND_CPU); /* why depends on its speed */
    ck_assert(!has_loaded("libOpenCL.so.1"));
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
    use_backend(DUOSORT_BACKEND_CPU, 2);
    duosort_plan *plan = make_plan(which.desc);
    for (int round = 0; round < 2; round++) {
        ck_assert(passes_in_child(plan, which));
        run_trial_on(plan, which);
    }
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

static void add_tests(void) {
    add_test(nothing_has_run_yet, 1);
    add_test(the_environment_fills_in_defaults, 1);
    add_test(bad_settings_are_refused, LENGTH(bad_settings));
    add_test(threads_follow_the_environment_and_the_mask, 2);
    add_test(one_sort_or_many_small_never_start_opencl, 1);
    add_test(sort_fork_and_sort_again, 1);
#ifndef __SANITIZE_ADDRESS__
    add_test(no_memory_for_scratch, 1);
#endif
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "threads") == 0) {
        return (int)duo_usable_threads(0);
    }
    return run_suite((test_suite){"process", IN_A_PROCESS_EACH, NULL, clear_fixture, add_tests});
}
