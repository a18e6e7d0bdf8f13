/* Puts a rank's elements in the order of the ranks that get them, as far as their bins tell that.
 */
#ifndef DUOSORT_MPI_PARTITION_H
#define DUOSORT_MPI_PARTITION_H

#include "mpi/bins.h"

/* Collective: one round. Scatters each column's input stably by bin to its `sent`, and makes the
 * bin that holds a splitter's target its candidates. */
void duo_mpi_partition(const sort_job *job, const bin_map *map);

#endif
