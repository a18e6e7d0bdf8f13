/* The library never harms the program that hosts it: through unloading, forks, limits and
 * floating-point modes. Each test runs in a process of its own. */
#include "tests/support/trial.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

enum { COUNT = 300000, NOBODY = 65534 };

#ifdef __SANITIZE_ADDRESS__
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

static bool has_device;

static void assert_exits_with_0(pid_t child) {
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "the child ended with status 0x%x", (unsigned)status);
}

/* A child that hangs is ended by an alarm. */
static void assert_in_child(bool (*holds)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(120);
        _exit(holds() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    assert_exits_with_0(child);
}

/* The threads of the program's own region for which `holds` does. */
static unsigned count_own_threads(unsigned threads, bool (*holds)(void)) {
    unsigned count = 0;
    (void)threads;
#ifdef _OPENMP
#pragma omp parallel num_threads(threads) reduction(+ : count)
#endif
    count += !holds || holds();
    return count;
}

/* ---- The shared library, as a plug-in ---- */

static bool loads_sorts_and_unloads(void) {
    static uint32_t keys[COUNT];
    setenv("DUOSORT_THREADS", "2", 1);
    for (int round = 0; round < 3; round++) {
        duosort_status (*sort)(uint32_t *, size_t);
        void *library = dlopen(SHARED_LIBRARY, RTLD_NOW);
        const void *symbol = library ? dlsym(library, "duosort_u32") : NULL;
        memcpy(&sort, &symbol, sizeof sort);
        for (uint32_t i = 0; i < COUNT; i++) {
            keys[i] = i * 7919 % COUNT; /* a prime, so each number comes once */
        }
        bool right = symbol && sort(keys, COUNT) == DUOSORT_OK && dlclose(library) == 0;
        for (uint32_t i = 0; i < COUNT; i++) {
            right &= keys[i] == i;
        }
        if (!right || !dlopen(SHARED_LIBRARY, RTLD_NOW | RTLD_NOLOAD) || dlclose(library) != 0) {
            return false;
        }
    }
    return true;
}

/* This program links OpenMP itself, so it cannot crash as one without would: it checks instead that
 * the library, and with it the code of its idle threads, stays mapped. */
START_TEST(the_library_outlasts_dlclose) { ck_assert(loads_sorts_and_unloads()); }
END_TEST

START_TEST(a_child_loads_the_library_after_its_parent_used_openmp) {
    count_own_threads(2, NULL);
    assert_in_child(loads_sorts_and_unloads);
}
END_TEST

/* ---- Limits ---- */

typedef struct {
    duosort_plan *plan;
    call what;
    call wanted;
} prepared_sort;

static prepared_sort prepare_sort(unsigned threads) {
    prepared_sort sort;
    use_backend(DUOSORT_BACKEND_CPU, threads);
    sort.plan = make_plan((duosort_desc){0});
    prepare_trial((trial){.count = COUNT}, &sort.what, &sort.wanted);
    return sort;
}

static void leave_address_space(size_t size) {
    char pages[32];
    struct rlimit limit;
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur =
        size == SIZE_MAX ? limit.rlim_max : strtoul(pages, NULL, 10) * (size_t)getpagesize() + size;
    setrlimit(RLIMIT_AS, &limit);
}

/* The limit does not bind root. */
static void forbid_threads(void) {
    ck_assert_int_eq(setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1}), 0);
    ck_assert(getuid() != 0 || setuid(NOBODY) == 0);
}

static void *sort_in_little_space(void *room) {
    prepared_sort sort = prepare_sort(8);
    call before = copy_call(&sort.what);
    leave_address_space(*(const size_t *)room);
    const char *fault = fault_in(sort.plan, &sort.what, &sort.wanted);
    leave_address_space(SIZE_MAX);
    if (fault) {
        assert_contains(fault, "bytes of host memory");
        ASSERT_SAME_BYTES(sort.what.arrays[KEYS].bytes, before.arrays[KEYS].bytes,
                          before.arrays[KEYS].size);
    }
    ck_assert(!fault || *(const size_t *)room < 32 << 20);
    return NULL;
}

/* On the main thread, which in this forked process has a proxy, and on another. */
static void on_either_thread(bool is_main, void *(*function)(void *), void *argument) {
    pthread_t thread;
    if (is_main) {
        function(argument);
    } else {
        ck_assert(pthread_create(&thread, NULL, function, argument) == 0 &&
                  pthread_join(thread, NULL) == 0);
    }
}

START_TEST(a_sort_fits_whatever_address_space_is_left) {
    size_t room = (size_t)(_i / 2) * (3 << 20);
    on_either_thread(_i % 2, sort_in_little_space, &room);
}
END_TEST

/* The program's own smaller region ends some of the pool's threads, which cannot come back. */
static void *sort_without_new_threads(void *shrinks_pool) {
    prepared_sort sort = prepare_sort(4);
    if (shrinks_pool) {
        run_trial((trial){.count = COUNT});
        count_own_threads(2, NULL);
        usleep(100000); /* as the manual says, threads that are still ending are beyond reach */
    }
    forbid_threads();
    ck_assert_ptr_null(fault_in(sort.plan, &sort.what, &sort.wanted));
    ck_assert(shrinks_pool || last_run().threads == 1);
    return NULL;
}

START_TEST(a_sort_needs_no_new_thread) {
    on_either_thread(_i == 0, sort_without_new_threads, _i == 2 ? &_i : NULL);
}
END_TEST

static bool sorts_on_any_stack(void) {
    const duosort_config config = {sizeof config, DUOSORT_BACKEND_CPU, .threads = 4};
    duosort_run run = DUOSORT_RUN_INIT;
    duosort_plan *plan;
    fixture.run = run_on_host;
    return duosort_context_create(&config, &fixture.context) == DUOSORT_OK &&
           duosort_plan_create(fixture.context, &(duosort_desc)DUOSORT_DESC_INIT, &plan) ==
               DUOSORT_OK &&
           !trial_fault(plan, (trial){.count = COUNT}) && duosort_last_run(&run) == DUOSORT_OK &&
           run.threads == 1;
}

/* OpenMP reads the variable when a program starts, so this one runs itself again. */
START_TEST(worker_stacks_may_be_too_small_or_too_large) {
    const pid_t child = fork();
    if (child == 0) {
        setenv("OMP_STACKSIZE", _i == 0 ? "16K" : "900000 g", 1);
        execl(program_invocation_name, program_invocation_name, "stacks", NULL);
        _exit(EXIT_FAILURE);
    }
    assert_exits_with_0(child);
}
END_TEST

static bool own_region_runs(void) { return count_own_threads(2, NULL) > 0; }

static void *sort_and_fork(void *unused) {
    use_backend(DUOSORT_BACKEND_CPU, 2);
    run_trial((trial){.count = COUNT});
    assert_in_child(own_region_runs);
    run_trial((trial){.count = COUNT});
    return unused;
}

START_TEST(a_sort_does_not_hang_the_childs_own_openmp) {
    on_either_thread(false, sort_and_fork, NULL);
}
END_TEST

/* ---- Floating-point modes ---- */

static unsigned flush_modes(unsigned added) {
#ifdef __x86_64__
    _mm_setcsr(_mm_getcsr() | added);
    return _mm_getcsr();
#else
    return added & 0;
#endif
}

static bool has_strict_modes(void) {
    return fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == 0;
}

static bool set_strict_modes(void) {
    enum { FLUSH_TO_ZERO = 0x8040 };
    fesetround(FE_UPWARD);
    flush_modes(FLUSH_TO_ZERO);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    return true;
}

static const size_t float_counts[] = {17, 200, 1000, 5000, COUNT};

/* From the making of the context on. In every other round the threads exist already. */
static void *sort_in_strict_modes(void *round) {
    const int number = *(const int *)round;
    const duosort_config config = {sizeof config, (duosort_backend)(number / 2), .threads = 3};
    const duosort_desc desc = {sizeof desc, .key_type = number % 2 ? DUOSORT_F32 : DUOSORT_F64};
    call what[LENGTH(float_counts)];
    call wanted[LENGTH(float_counts)];
    for (size_t i = 0; i < LENGTH(float_counts); i++) {
        void *keys = awkward_keys(desc.key_type, float_counts[i]);
        for (size_t k = 0; desc.key_type == DUOSORT_F64 && k < 17; k++) {
            ((double *)keys)[k] = k < 3 ? (double[]){1e100, 2e-300, 1e-300}[k] : (double)k - 2;
        }
        prepare_trial((trial){.desc = desc, .count = float_counts[i], .keys = keys}, &what[i],
                      &wanted[i]);
        free(keys);
    }
    count_own_threads(number % 2 ? 3 : 1, set_strict_modes);
    set_strict_modes(); /* LLVM's runtime undoes that on this thread when the region ends */
    const unsigned modes = flush_modes(0);
    const int traps = fegetexcept();

    duosort_plan *plan = NULL;
    fixture.run = run_on_host;
    bool right = duosort_context_create(&config, &fixture.context) == DUOSORT_OK &&
                 duosort_plan_create(fixture.context, &desc, &plan) == DUOSORT_OK;
    for (size_t i = 0; i < LENGTH(float_counts); i++) {
        right = right && !fault_in(plan, &what[i], &wanted[i]);
        free_call(&what[i]);
        free_call(&wanted[i]);
    }
    duosort_plan_destroy(plan);
    clear_fixture();
    const bool kept = flush_modes(0) == modes && fegetexcept() == traps &&
                      count_own_threads(3, has_strict_modes) == count_own_threads(3, NULL);
    fesetenv(FE_DFL_ENV);
    ck_assert_msg(right, "%s", duosort_last_error());
    ck_assert(kept);
    return NULL;
}

START_TEST(floating_point_modes_are_neither_felt_nor_changed) {
    on_either_thread(false, sort_in_strict_modes, &_i);
}
END_TEST

/* ---- OpenCL ---- */

static duosort_status force_opencl(void) {
    const duosort_config config = {sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    const duosort_desc desc = DUOSORT_DESC_INIT;
    uint32_t keys[] = {3, 1, 2};
    duosort_context *context;
    duosort_plan *plan = NULL;
    duosort_status status = duosort_context_create(&config, &context);
    status = status == DUOSORT_OK ? duosort_plan_create(context, &desc, &plan) : status;
    status = status == DUOSORT_OK
                 ? duosort_sort(plan, &(duosort_arrays){sizeof(duosort_arrays), 3, .keys = keys})
                 : status;
    duosort_plan_destroy(plan);
    duosort_context_destroy(context);
    const uint32_t *wanted = status == DUOSORT_OK ? (uint32_t[]){1, 2, 3} : (uint32_t[]){3, 1, 2};
    return memcmp(keys, wanted, sizeof keys) == 0 ? status : DUOSORT_ERROR_INVALID;
}

static bool opencl_sorts(void) { return force_opencl() == DUOSORT_OK; }

static bool opencl_is_refused(void) {
    const duosort_status status = force_opencl();
    return status == DUOSORT_ERROR_NO_DEVICE || status == DUOSORT_ERROR_OPENCL ||
           status == DUOSORT_ERROR_NO_MEMORY;
}

static void start_drivers_without_duosort(void) {
    enum { ALL_TYPES = -1, MAX_PLATFORMS = 16 };
    int (*list_platforms)(unsigned, void **, unsigned *);
    int (*list_devices)(void *, uint64_t, unsigned, void **, unsigned *);
    void *(*create_context)(void *, unsigned, void **, void *, void *, int *);
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    memcpy(&list_platforms, &(void *){dlsym(loader, "clGetPlatformIDs")}, sizeof(void *));
    memcpy(&list_devices, &(void *){dlsym(loader, "clGetDeviceIDs")}, sizeof(void *));
    memcpy(&create_context, &(void *){dlsym(loader, "clCreateContext")}, sizeof(void *));
    void *platforms[MAX_PLATFORMS];
    unsigned count;
    ck_assert_int_eq(list_platforms(MAX_PLATFORMS, platforms, &count), 0);
    for (unsigned i = 0; i < count; i++) {
        void *device;
        if (list_devices(platforms[i], (uint32_t)ALL_TYPES, 1, &device, NULL) == 0) {
            ck_assert_ptr_nonnull(create_context(NULL, 1, &device, NULL, NULL, NULL));
        }
    }
}

START_TEST(a_child_has_opencl_unless_its_parent_started_it) {
    ck_assert_ptr_nonnull(dlopen("libOpenCL.so.1", RTLD_NOW));
    assert_in_child(opencl_sorts);
    start_drivers_without_duosort();
    assert_in_child(opencl_is_refused);
    ck_assert(opencl_sorts());
}
END_TEST

START_TEST(opencl_fits_whatever_address_space_is_left) {
    leave_address_space((size_t)(_i + 1) * (64 << 20));
    const duosort_status status = force_opencl();
    leave_address_space(SIZE_MAX);
    ck_assert_msg(status != DUOSORT_ERROR_INVALID, "the keys are wrong");
}
END_TEST

START_TEST(no_build_starts_without_room_for_the_compiler) {
    use_backend(DUOSORT_BACKEND_OPENCL, 1);
    duosort_plan *plan = make_plan((duosort_desc){0});
    leave_address_space(100 << 20);
    const char *fault = trial_fault(plan, (trial){.count = 10});
    leave_address_space(SIZE_MAX);
    assert_contains(fault ? fault : "", "compiler needs");
    run_trial_on(plan, (trial){.count = 10});
    duosort_plan_destroy(plan);
}
END_TEST

START_TEST(opencl_is_refused_without_threads) {
    forbid_threads();
    ck_assert(opencl_is_refused());
}
END_TEST

/* Makes the loader seem to be installed under its other name alone. */
static bool hides_usual_loader;

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names */
void *__real_dlopen(const char *name, int flags), *__wrap_dlopen(const char *name, int flags);

void *__wrap_dlopen(const char *name, int flags) {
    if (hides_usual_loader && strcmp(name, "libOpenCL.so.1") == 0) {
        name = "libOpenCL.so.hidden";
    } else if (hides_usual_loader && strcmp(name, "libOpenCL.so") == 0) {
        name = "libOpenCL.so.1";
    }
    return __real_dlopen(name, flags);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

START_TEST(the_loader_may_have_no_version_in_its_name) {
    hides_usual_loader = true;
    ck_assert(opencl_sorts());
}
END_TEST

static void add_tests(void) {
    if (access(SHARED_LIBRARY, R_OK) == 0) {
        add_test(the_library_outlasts_dlclose, 1);
        add_test(a_child_loads_the_library_after_its_parent_used_openmp, 1);
    }
#if __GNUC__ >= 9 || defined __clang__
    add_test(a_sort_does_not_hang_the_childs_own_openmp, 1);
#endif
    add_test(floating_point_modes_are_neither_felt_nor_changed, has_device ? 6 : 4);
    if (has_device) {
        add_test(a_child_has_opencl_unless_its_parent_started_it, 1);
        add_test(the_loader_may_have_no_version_in_its_name, 1);
    }
    if (SANITIZED) { /* the sanitizer needs address space and threads of its own */
        return;
    }
    add_test(a_sort_fits_whatever_address_space_is_left, 48);
    add_test(a_sort_needs_no_new_thread, 3);
    add_test(worker_stacks_may_be_too_small_or_too_large, 2);
    if (has_device) {
        add_test(opencl_fits_whatever_address_space_is_left, 12);
        add_test(no_build_starts_without_room_for_the_compiler, 1);
        add_test(opencl_is_refused_without_threads, 1);
    }
}

/* In a child, so that this process never starts OpenCL. */
static bool finds_device(void) {
    int status;
    const pid_t child = fork();
    if (child == 0) {
        _exit(duosort_device_describe(0, &(duosort_device_info)DUOSORT_DEVICE_INFO_INIT) !=
              DUOSORT_OK);
    }
    return waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "stacks") == 0) {
        return sorts_on_any_stack() ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    has_device = finds_device() || is_required("opencl");
    return run_suite((test_suite){"host", IN_A_PROCESS_EACH, NULL, clear_fixture, add_tests});
}
