/* One sort and its check. Every rank makes the whole input from one seed, sorts it with the
 * reference, and compares every byte of its own arrays, and of the guards around them. */
#ifndef DUOSORT_MPI_TRIAL_H
#define DUOSORT_MPI_TRIAL_H

#include "mpi/tests/harness.h"

enum { MAX_MORE_VALUES = 3, MAX_ARRAYS = 2 + DUOSORT_MAX_LATER_KEYS + MAX_MORE_VALUES };

typedef enum {
    KEYS_RANDOM,
    KEYS_EQUAL,
    KEYS_FEW,       /* three values */
    KEYS_LOW_BYTE,  /* they differ only there */
    KEYS_EXTREME,   /* ends of ranges, zeros, infinities and NaNs */
    KEYS_SKEWED,    /* of every magnitude */
    KEYS_TIME_STEP, /* rising, but for a few places */
    KEYS_FALLING,
    KEY_KINDS
} key_kind_of_trial;

typedef enum {
    SPREAD_EVEN,
    SPREAD_RANDOM,
    SPREAD_ON_ONE,
    SPREAD_ON_FEW, /* about a third of the ranks */
    SPREADS
} spread;

/* The same on all ranks. */
typedef struct {
    uint64_t seed;
    duosort_desc desc;
    size_t total;
    key_kind_of_trial keys;
    spread input;
    duosort_mpi_share share;
    spread output; /* for DUOSORT_MPI_GIVEN */
    size_t more_value_count;
    size_t more_value_sizes[MAX_MORE_VALUES];
    unsigned in_place; /* a bit for each array, of which each rank takes its own rotation */
    bool has_origins;
    MPI_Comm comm;
} recipe;

/* 100 random u32 keys a rank, with 4-byte values, in place. */
recipe plain_recipe(void);

typedef struct {
    size_t size;
    unsigned char *whole; /* all ranks' input */
    unsigned char *input; /* within guards */
    unsigned char *output;
    bool is_kept;
} trial_array;

typedef struct {
    size_t total;
    size_t first; /* of this rank's input in the whole */
    size_t count;
    size_t output_first;
    size_t output_count;
    size_t room;
    uint64_t index_base;
    uint64_t *order;
    size_t array_count;
    trial_array data[MAX_ARRAYS];
    duosort_column columns[MAX_ARRAYS];
    uint64_t *origins;
    size_t sorted_count;
    duosort_mpi_arrays arrays;
} trial;

void start_trial(const recipe *how, trial *made);
void expect_sorted(const trial *done);
void expect_inputs_intact(const trial *failed);
void end_trial(trial *done);

/* Collective: moves random elements of that size forward and back. */
void expect_route_works(const trial *done, duosort_mpi_route *route, size_t element_size);

duosort_mpi_plan *plan_for(const recipe *how, duosort_context *context);

/* Collective: all of the above. */
void run_trial(const recipe *how, duosort_mpi_plan *plan, bool with_route);

#endif
