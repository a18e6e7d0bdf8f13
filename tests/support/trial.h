/* A trial sorts one input, and compares every byte of every array with the reference. */
#ifndef DUOSORT_TRIAL_H
#define DUOSORT_TRIAL_H

#include "tests/support/fixture.h"
#include "tools/workload.h"

typedef struct {
    duosort_desc desc;
    size_t count;
    const void *keys; /* NULL: made from the pattern */
    key_pattern pattern;
    bool keys_apart; /* out of place */
    bool values_apart;
    bool permutation;
    bool inverse;
    bool padded;
    bool is_top;
    size_t k;
    const size_t *segments; /* their lengths, which are used in turn until the keys run out */
    size_t segment_lengths;
    const uint32_t *expected; /* a known permutation, which the reference must give too */
} trial;

/* The call, and the same arrays as they should be after it. */
void prepare_trial(trial which, call *what, call *wanted);

/* With a plan of its own. */
void run_trial(trial which);

void run_trial_on(duosort_plan *plan, trial which);

/* As fault_in. */
const char *trial_fault(duosort_plan *plan, trial which);

/* Runs it in a forked child, which must end by itself. */
bool passes_in_child(duosort_plan *plan, trial which);

/* Seeded keys with zeros, NaNs, infinities and each type's extremes among them. The caller frees
 * them. */
void *awkward_keys(duosort_key_type type, size_t count);

/* The keys in records of random bytes, as the description has them. */
guarded_array make_records(const duosort_desc *desc, const void *keys, size_t count, size_t room);

/* ---- What every backend must do alike ---- */

void add_sort_contract(void);      /* contract.c */
void add_pipeline_contract(void);  /* pipeline.c: records, segments and top-k */
void add_primitive_contract(void); /* primitives.c */

/* ---- primitives.c ---- */

/* Sorts the keys. `tables` has a bit for each of LOWER, UPPER and COUNTS. */
call positions_call(const duosort_desc *desc, const void *keys, size_t count, size_t entries,
                    unsigned tables);

call scan_call(size_t count, size_t size, bool apart, duosort_scan_kind kind);

/* The indices differ, and a few are just out of range, or far. */
call reorder_call(const duosort_desc *desc, operation kind, size_t count, size_t range,
                  size_t size);

/* The arrays as any of those calls should leave them. */
call expected_call(const duosort_desc *desc, const call *what);

/* One call of that kind on a few thousand u32 keys, for a plan with 4-byte values. */
void prepare_example(operation kind, call *what, call *wanted);
void run_example_on(duosort_plan *plan, operation kind);
void run_example(operation kind);

#endif
