/* A trial sorts one input and compares every byte of every array, and guard bytes on both sides of
 * each, with the reference. */
#ifndef DUOSORT_TRIAL_H
#define DUOSORT_TRIAL_H

#include "duosort.h"
#include "tools/workload.h"

#include <check.h>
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

typedef struct {
    duosort_desc desc; /* struct_size is filled in; so is key_type, if it is 0 */
    size_t count;
    const void *keys; /* NULL: made from the pattern */
    key_pattern pattern;
    bool keys_apart; /* out of place */
    bool values_apart;
    bool permutation;
    bool inverse;
    bool padded;
    const uint32_t *expected; /* a known permutation, which the reference must give too */
} trial;

enum { KEYS, KEYS_OUT, VALUES, VALUES_OUT, PERMUTATION, INVERSE, ROLES };

/* `bytes` is NULL for an absent array. Otherwise it holds GUARD elements, the array, and GUARD
 * more. */
enum { GUARD = 3 };
typedef struct {
    unsigned char *bytes;
    size_t size;
    size_t element_size;
} guarded_array;

typedef duosort_status sort_runner(duosort_plan *plan, size_t count, size_t padded_count,
                                   guarded_array arrays[ROLES]);

/* Where trials run. */
typedef struct {
    duosort_context *context;
    sort_runner *sort;
} test_bed;

extern test_bed bed;

sort_runner sort_host_arrays;

/* Replaces the bed's context. */
void use_config(duosort_backend backend, unsigned threads, const char *target);
void clear_bed(void);

/* With a plan of its own. */
void run_trial(trial which);

duosort_plan *plan_trial(duosort_context *context, trial which);
void run_trial_on(duosort_plan *plan, trial which);

/* Returns whether the trial passed, and asserts nothing: Check's assertions are for one thread. */
bool trial_passes(duosort_plan *plan, trial which);

/* The same in a forked child, which must end by itself. */
bool passes_in_child(duosort_plan *plan, trial which);

duosort_run last_run(void);

/* Seeded keys with zeros, NaNs, infinities and each type's extremes among them. The caller frees
 * them. */
void *awkward_keys(duosort_key_type type, size_t count);

void *allocate(size_t size);

/* Runs the suite, and returns the exit status. Only a program whose main thread has not touched
 * OpenCL may fork. */
int run_suite(Suite *suite, enum fork_status forking);

/* The same without forking, if there is an OpenCL device. If not, the suite is skipped, or fails
 * where DUOSORT_TEST_REQUIRE is set. */
int run_opencl_suite(Suite *suite);

/* A test case without a time limit: a cold kernel build may take long. */
TCase *add_case(Suite *suite, const char *name);

/* ---- contract.c ---- */

/* Adds the tests that every backend must pass alike. */
void add_contract_tests(Suite *suite, SFun set_up);

#endif
