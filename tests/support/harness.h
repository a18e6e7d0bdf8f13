/* Runs a program's tests under Check. Each is a test case of its own, with a time limit, and a
 * failure prints the command that repeats it. docs/testing.md lists the variables. */
#ifndef DUOSORT_HARNESS_H
#define DUOSORT_HARNESS_H

#include "duosort.h"

#include <check.h>
#include <stdbool.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

#define ASSERT_OK(call) ck_assert_msg((call) == DUOSORT_OK, "%s: %s", #call, duosort_last_error())

/* The call fails with this status, and its message has these words. */
#define ASSERT_FAILS(call, status, words)                                                          \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        assert_contains(duosort_last_error(), words);                                              \
    } while (0)

#define ASSERT_SAME_BYTES(got, wanted, size)                                                       \
    ck_assert_msg(memcmp((const char *)(got), (const char *)(wanted), size) == 0, "%s is wrong",   \
                  #got)

void assert_contains(const char *text, const char *words);

/* Zeroed, and never NULL. */
void *allocate(size_t size);

uint64_t test_seed(void);

/* Whether DUOSORT_TEST_REQUIRE is set, and with `what` whether it names that. */
bool is_required(const char *what);

typedef enum {
    IN_THIS_PROCESS,
    IN_A_PROCESS_EACH,
    ON_EVERY_DEVICE /* or on the one in DUOSORT_DEVICE; skipped if there is none */
} test_venue;

typedef struct {
    const char *name;
    test_venue venue;
    SFun before_each; /* these may be NULL */
    SFun after_all;
    SFun add_tests;
} test_suite;

/* Its rounds are numbered in _i. Kernels take seconds to build, so on a device only the first
 * `quick_rounds` run, unless DUOSORT_TEST_FULL or DUOSORT_TEST_ROUNDS is set. */
TCase *add_rounds(const TTest *test, size_t rounds, size_t quick_rounds);

static inline TCase *add_test(const TTest *test, size_t rounds) {
    return add_rounds(test, rounds, rounds);
}

/* Returns the program's exit status. */
int run_suite(test_suite suite);

/* Ends the program as skipped, or as failed if anything is required. */
_Noreturn void skip_suite(const char *reason);

#endif
