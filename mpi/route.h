/* A route is a sort's three steps: a local reordering, the exchange, and another reordering. */
#ifndef DUOSORT_MPI_ROUTE_H
#define DUOSORT_MPI_ROUTE_H

#include "mpi/plan.h"

struct duosort_mpi_route {
    duosort_mpi_plan *plan;
    uint64_t number;
    size_t count;
    size_t output_count;
    uint64_t *sources; /* sent[i] = input[sources[i]] */
    pattern pattern;
    uint64_t *permutation; /* output[i] = received[permutation[i]] */
};

size_t duo_mpi_route_size(size_t ranks, size_t count, size_t output_count);

/* Local. The sort fills the indices. Until it is finished, the route is only memory to free. */
duosort_status duo_mpi_start_route(const sort_job *job, duosort_mpi_route **route);

/* After a sort that succeeded on all ranks. */
void duo_mpi_finish_route(duosort_mpi_route *route);

#endif
