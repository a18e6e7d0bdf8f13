#include "tests/support/harness.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NO_SUCH_DEVICE = 76, EXIT_SKIPPED = 77, USUAL_TIME_LIMIT = 600 };

static test_suite current;
static Suite *tests;

void assert_contains(const char *text, const char *words) {
    ck_assert_msg(strstr(text, words), "\"%.500s\" lacks \"%s\"", text, words);
}

void *allocate(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) {
        abort();
    }
    return memory;
}

static const char *setting(const char *variable) {
    const char *text = getenv(variable);
    return text ? text : "";
}

uint64_t test_seed(void) { return strtoull(setting("DUOSORT_TEST_SEED"), NULL, 10); }

bool is_required(const char *what) {
    const char *required = setting("DUOSORT_TEST_REQUIRE");
    return *required && (!what || strstr(required, what));
}

/* Signal handlers call this, so it neither locks a stream nor allocates. They must ask Check for
 * the name, which in a fixture is still the previous test's. */
static void print_repeat(const char *name, const char *event) {
    char text[1024];
    snprintf(text, sizeof text,
             "%s %s with seed %" PRIu64 ". To repeat it:\n  DUOSORT_TEST_SEED=%" PRIu64
             " DUOSORT_TEST_FULL=1 DUOSORT_DEVICE='%s' CK_RUN_CASE=%s %s\n",
             name, event, test_seed(), test_seed(), setting("DUOSORT_DEVICE"), name,
             program_invocation_name);
    if (write(STDOUT_FILENO, text, strlen(text)) < 0) {
        _exit(EXIT_FAILURE);
    }
}

/* Check can only time tests that it forks, which OpenCL does not survive. */
static void give_up(int signal_number) {
    (void)signal_number;
    print_repeat(tcase_name(), "ran out of time");
    _exit(EXIT_FAILURE);
}

static void start_test(void) {
    const unsigned long limit = strtoul(setting("DUOSORT_TEST_TIME_LIMIT"), NULL, 10);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
    alarm(limit > 0 ? (unsigned)limit : USUAL_TIME_LIMIT);
    if (current.before_each) {
        current.before_each();
    }
}

static size_t rounds_to_run(size_t rounds, size_t quick_rounds) {
    const size_t most = strtoul(setting("DUOSORT_TEST_ROUNDS"), NULL, 10);
    if (*setting("DUOSORT_TEST_FULL")) {
        return rounds;
    }
    if (most > 0) {
        return most < rounds ? most : rounds;
    }
    return current.venue == ON_EVERY_DEVICE ? quick_rounds : rounds;
}

TCase *add_rounds(const TTest *test, size_t rounds, size_t quick_rounds) {
    TCase *own = tcase_create(test->name);
    tcase_set_timeout(own, 0);
    tcase_add_checked_fixture(own, start_test,
                              current.venue == IN_A_PROCESS_EACH ? current.after_all : NULL);
    tcase_add_loop_test(own, test, 0, (int)rounds_to_run(rounds, quick_rounds));
    suite_add_tcase(tests, own);
    return own;
}

static void report_crash(int signal_number) {
    print_repeat(tcase_name(), "crashed");
    raise(signal_number);
}

static int run_tests(void) {
#ifndef __SANITIZE_ADDRESS__ /* which says more */
    const struct sigaction once = {.sa_handler = report_crash, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGSEGV, &once, NULL);
    sigaction(SIGABRT, &once, NULL);
#else
    (void)report_crash;
#endif
    tests = suite_create(current.name);
    current.add_tests();
    SRunner *runner = srunner_create(tests);
    srunner_set_fork_status(runner, current.venue == IN_A_PROCESS_EACH ? CK_FORK : CK_NOFORK);
    srunner_run_all(runner, CK_ENV);
    alarm(0);

    const int failed = srunner_ntests_failed(runner);
    const bool passed = failed == 0 && srunner_ntests_run(runner) > 0;
    TestResult **failures = srunner_failures(runner);
    for (int i = 0; i < failed; i++) {
        if (i == 0 || strcmp(tr_tcname(failures[i]), tr_tcname(failures[i - 1])) != 0) {
            print_repeat(tr_tcname(failures[i]), "failed");
        }
    }
    free(failures);
    srunner_free(runner);
    if (current.after_all) {
        current.after_all();
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

void skip_suite(const char *reason) {
    printf("%s: %s\n", is_required(NULL) ? "Required, but missing" : "Skipped", reason);
    exit(is_required(NULL) ? EXIT_FAILURE : EXIT_SKIPPED);
}

static int run_on_device(bool is_first) {
    const duosort_config config = {.struct_size = sizeof config, .backend = DUOSORT_BACKEND_OPENCL};
    duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
    duosort_context *context;
    duosort_status status = duosort_context_create(&config, &context);
    if (status == DUOSORT_ERROR_NO_DEVICE && is_first) {
        skip_suite(duosort_last_error());
    }
    status = status == DUOSORT_OK ? duosort_context_device(context, &info) : status;
    duosort_context_destroy(context);
    if (status == DUOSORT_ERROR_NO_DEVICE) {
        return EXIT_NO_SUCH_DEVICE;
    }
    if (status != DUOSORT_OK) {
        printf("Device %s failed: %s\n", setting("DUOSORT_DEVICE"), duosort_last_error());
        return EXIT_FAILURE;
    }
    printf("On %s (%s)\n", info.name, info.platform);
    return run_tests();
}

/* Each device gets a process of its own, and this one never starts OpenCL. */
static int run_on_every_device(void) {
    int result = EXIT_SUCCESS;
    for (unsigned index = 0;; index++) {
        char number[16];
        snprintf(number, sizeof number, "%u", index);
        setenv("DUOSORT_DEVICE", number, 1);
        const pid_t child = fork();
        if (child == 0) {
            exit(run_on_device(index == 0));
        }
        int status;
        if (child < 0 || waitpid(child, &status, 0) != child) {
            return EXIT_FAILURE;
        }
        const int code = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
        if (code == EXIT_NO_SUCH_DEVICE || code == EXIT_SKIPPED) {
            return index == 0 ? code : result;
        }
        result = code == EXIT_SUCCESS ? result : EXIT_FAILURE;
        if (index == 64) { /* a driver that crashes at once */
            return result;
        }
    }
}

int run_suite(test_suite suite) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    current = suite;
    if (suite.venue < ON_EVERY_DEVICE) {
        return run_tests();
    }
    return *setting("DUOSORT_DEVICE") ? run_on_device(true) : run_on_every_device();
}
