/* Finds positions in the order of elements that are spread over the ranks, and sorted on each. */
#ifndef DUOSORT_MPI_SELECTION_H
#define DUOSORT_MPI_SELECTION_H

#include "mpi/plan.h"

/* The bits of a key that one round settles. */
unsigned duo_mpi_digit_bits(size_t ranks);

typedef struct {
    const duosort_mpi_plan *plan; /* for the ranks and the histograms */
    splitter *splitters;
    size_t splitter_count;
    uint64_t tolerance; /* a splitter may be left with this many candidates */

    /* Either the words themselves, or the arrays of keys and the number of a word. The candidates
     * of a splitter tie in all earlier words. */
    const uint64_t *words;
    const char *keys[MAX_KEY_ARRAYS];
    size_t word;
} selection;

/* Collective. Narrows each splitter until it is settled, or its candidates tie in the word. */
void duo_mpi_select_by_word(const selection *state);

/* Collective. Settles the plan's splitters, whose candidates must be sorted, and fills the `sent`
 * of the plan's pattern. */
void duo_mpi_find_cuts(const sort_job *job);

#endif
