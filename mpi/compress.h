/* Scatters a block to a few bins with AVX2: for each bin, one permutation packs the elements of a
 * vector that belong to it. That takes a third of the time of a store for each element. */
#ifndef DUOSORT_MPI_COMPRESS_H
#define DUOSORT_MPI_COMPRESS_H

#include "mpi/bins.h"

/* Past that, a pass for each bin is slower than the scalar scatter. It covers two ranks with a
 * frequent key, and three ranks. */
enum { MAX_COMPRESSED_BINS = 5 };

/* For each mask of a vector's elements, the numbers of their 32-bit lanes. */
typedef struct {
    uint8_t narrow[1 << 8][8];
    uint8_t wide[1 << 4][8];
} lane_tables;

void duo_mpi_make_lane_tables(lane_tables *tables);

/* Whether this processor can do it for all of the job's columns. */
bool duo_mpi_can_compress(const sort_job *job, size_t bin_count);

/* Moves the BLOCK elements from `first` on to their bins' cursors, and advances those. Only
 * builds with HAVE_X86_LEAVES have it. */
void duo_mpi_compress(const sort_job *job, const lane_tables *tables, size_t first,
                      const uint16_t *bins, size_t bin_count, uint64_t *cursors);

#endif
