/* A trial sorts one input, and compares every byte of every array with the reference. */
#ifndef DUOSORT_TRIAL_H
#define DUOSORT_TRIAL_H

#include "tests/support/fixture.h"
#include "tests/support/keys.h"

typedef struct {
    duosort_desc desc;
    size_t count;
    const void *keys; /* NULL: made from the pattern */
    size_t distinct;  /* if not 0, or for types that the patterns lack, the keys are tied_keys */
    key_pattern pattern;
    bool keys_apart; /* out of place */
    bool values_apart;
    bool permutation;
    bool inverse;
    bool padded;
    operation operation; /* up to MERGE, whose segments are sorted first */
    size_t k;
    const size_t *ranks;
    size_t rank_count;
    const size_t *more_values; /* their sizes; every other one is apart */
    size_t more_value_count;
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

/* ---- What every backend must do alike ---- */

void add_sort_contract(void);      /* sort.c */
void add_pipeline_contract(void);  /* pipeline.c: records, segments and top-k */
void add_primitive_contract(void); /* primitives.c */
void add_table_contract(void);     /* tables.c: long keys, later keys and more values */
void add_selection_contract(void); /* selection.c, and merges */
void add_group_contract(void);     /* groups.c: groups, reductions and typed scans */
void add_contract(void);           /* all of those */

/* tables.c: one of a score of descriptions, with every kind of key. */
duosort_desc table_format(size_t number);

/* ---- groups.c ---- */

/* On keys that are sorted if `distinct` is odd. `outputs` has a bit for each of keys_out, offsets,
 * counts and groups. */
call unique_call(const duosort_desc *desc, size_t count, size_t distinct, size_t room,
                 unsigned outputs);

/* Of all elements, or of the groups of `by_key`, a call of the above whose arrays it takes. */
call reduce_call(duosort_key_type type, unsigned components, duosort_reduction reduction,
                 size_t count, const call *by_key);
void add_segments(const duosort_desc *desc, call *what, const size_t *lengths, size_t length_count);

call typed_scan_call(duosort_key_type type, unsigned components, size_t count, bool apart,
                     duosort_scan_kind kind);

void expect_unique(const duosort_desc *desc, const call *what);
void expect_reduction(const duosort_desc *desc, const call *what);
void expect_scan(const call *what);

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

/* Runs the call on a plan of its own, and expects that. The second also frees it. */
void check_call(duosort_desc desc, call *what);
void check_and_free(duosort_desc desc, call what);

/* One call of that kind on a few thousand u32 keys, for a plan with 4-byte values. */
void prepare_example(operation kind, call *what, call *wanted);
void run_example_on(duosort_plan *plan, operation kind);
void run_example(operation kind);

#endif
