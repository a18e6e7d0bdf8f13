/* An element's *bin* is the number of thresholds that its key's first word is above. A sample
 * places a threshold a little before and a little after each splitter, so that most elements fall
 * in a bin that goes whole to one rank. Any thresholds give the right result, as long as all ranks
 * have the same. */
#ifndef DUOSORT_MPI_BINS_H
#define DUOSORT_MPI_BINS_H

#include "mpi/plan.h"

/* The range of the thresholds is cut into equal *cells*, so that a search starts near its result.
 * So many leave most cells of up to 100 ranks with one threshold, and take 16 KiB of the cache. */
enum { CELL_BITS = 13, CELLS = 1 << CELL_BITS };

/* With AVX-512, the thresholds of so many bins stay in four registers, as a search *tree*. With
 * gathers for further levels it takes twice as long as the cells. */
enum { TREE_BINS = 32 };

typedef struct {
    const key_words *words;
    const char *keys[MAX_KEY_ARRAYS];
    const uint64_t *thresholds; /* rising; then all ones, up to twice the most bins */
    size_t threshold_count;
    unsigned cell_shift;
    size_t first_step;        /* of a binary search among the thresholds of any cell */
    uint64_t tree[TREE_BINS]; /* node i has the children 2i and 2i + 1 */
    uint16_t first_bins[CELLS];
} bin_map;

/* A power of two. */
size_t duo_mpi_max_bins(size_t ranks);

/* Collective. It overwrites the first column's `sent`. */
duosort_status duo_mpi_make_bins(const sort_job *job, bin_map *map);

/* Fills in the cells or the tree, once the map has its thresholds. */
void duo_mpi_prepare_search(bin_map *map);

enum { BLOCK = 512 }; /* elements whose words, bins and places stay in the first-level cache */

/* For up to BLOCK elements. It adds them to the histogram, which has room for the most bins. */
void duo_mpi_find_bins(const bin_map *map, size_t first, size_t count, uint16_t *bins,
                       uint64_t *histogram);

#endif
