/* Where tests run: a context, and a way to make any call of the library, on host arrays or on
 * buffers. A call's arrays have guard elements on both sides. */
#ifndef DUOSORT_FIXTURE_H
#define DUOSORT_FIXTURE_H

#include "tests/support/harness.h"

typedef enum {
    SORT,
    TOP,
    SELECT,
    PARTITION,
    MERGE,
    UNIQUE,
    REDUCE,
    BOUNDS,
    SEARCH,
    SCAN,
    GATHER,
    SCATTER,
    INVERT
} operation;

enum {
    KEYS,
    KEYS_OUT,
    VALUES,
    VALUES_OUT,
    PERMUTATION,
    INVERSE,
    OFFSETS,
    GROUP_COUNT,
    RANKS,
    COLUMNS
};
enum { MAX_COLUMNS = 60, ROLES = COLUMNS + 2 * MAX_COLUMNS }; /* each an input and an output */
enum { GROUPS = PERMUTATION, GROUP_SIZES };
enum { LOWER = 1, UPPER, COUNTS, QUERIES };
enum { INPUT, OUTPUT, INDICES, TOTAL };

/* `bytes` is NULL for an absent array. Otherwise it holds GUARD elements, the array, and GUARD
 * more. */
enum { GUARD = 3, GUARD_BYTE = 0xa5 };
typedef struct {
    unsigned char *bytes;
    size_t size;
    size_t element_size;
} guarded_array;

typedef struct {
    operation operation;
    int mode; /* a duosort_absent, a duosort_scan_kind or a duosort_reduction */
    size_t count;
    size_t padded_count;
    size_t others; /* segments, ranks, the room for groups, bins, queries or the range */
    size_t k;
    size_t later_keys; /* these come first among the columns */
    size_t more_values;
    duosort_key_type element_type;
    unsigned components;
    size_t element_size;
    uint64_t fill;
    guarded_array arrays[ROLES];
} call;

typedef duosort_status call_runner(duosort_plan *plan, const call *what);

typedef struct {
    duosort_context *context;
    call_runner *run;
    SFun made_by;
} test_fixture;

extern test_fixture fixture;

call_runner run_on_host;

/* These replace the fixture's context. */
void use_config(duosort_config config);
void use_backend(duosort_backend backend, unsigned threads);
void clear_fixture(void);

/* Keeps the fixture, and so its programs, if it is still as `make` left it. */
void keep_fixture(SFun make);

/* struct_size is filled in. */
duosort_plan *make_plan(duosort_desc desc);

duosort_run last_run(void);

/* Full of GUARD_BYTE; absent if the elements have no bytes. */
guarded_array make_array(size_t count, size_t element_size);
void *start_of(guarded_array array);

call copy_call(const call *what);
void free_call(call *what);

/* Runs `what`, and compares every byte of its arrays with those of `wanted`. Returns NULL or the
 * fault, and asserts nothing: Check's assertions are for one thread. */
const char *fault_in(duosort_plan *plan, const call *what, const call *wanted);

#endif
