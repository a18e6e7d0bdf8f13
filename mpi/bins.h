/* An element's *bin* is the number of thresholds that its key's first word is above. A sample
 * places a threshold a little before and a little after each splitter, so that most elements fall
 * in a bin that goes whole to one rank. Any thresholds give the right result, as long as all ranks
 * have the same. */
#ifndef DUOSORT_MPI_BINS_H
#define DUOSORT_MPI_BINS_H

#include "mpi/plan.h"

typedef struct {
    const key_words *words;
    const char *keys[MAX_KEY_ARRAYS];
    const uint64_t *thresholds; /* rising; then all ones, up to a power of two */
    size_t threshold_count;
} bin_map;

/* A power of two, which is also the room for thresholds. */
size_t duo_mpi_max_bins(size_t ranks);

/* Collective. It overwrites the first column's `sent`. */
duosort_status duo_mpi_make_bins(const sort_job *job, bin_map *map);

enum { BLOCK = 512 }; /* elements whose words, bins and places stay in the first-level cache */

/* For up to BLOCK elements. It adds them to the histogram, which has room for the most bins. */
void duo_mpi_find_bins(const bin_map *map, size_t first, size_t count, uint16_t *bins,
                       uint64_t *histogram);

#endif
