/* Watches the library: its MPI calls through the profiling interface, and its allocations and local
 * sorts through the linker's --wrap. */
#ifndef DUOSORT_MPI_SPIES_H
#define DUOSORT_MPI_SPIES_H

#include "mpi/tests/harness.h"

typedef struct {
    /* Set by a test. Each counts from 1, and 0 fails none. */
    size_t failing_allocation;
    size_t failing_sort;

    size_t allocations;     /* those of libduosort too */
    size_t own_allocations; /* of libduosort_mpi */
    size_t sorts;
    size_t rounds;        /* collectives, with a dense exchange */
    size_t control_bytes; /* the length of their results, without an exchange */
    size_t dense_exchanges;
    size_t messages;      /* sent from point to point */
    size_t farthest_peer; /* of those, by the difference in rank */
    size_t element_bytes; /* sent to other ranks */
    size_t largest_count; /* in an exchange or in its datatypes */
} observations;

extern observations seen;

/* Starts from zeros. */
void start_watching(void);
void stop_watching(void);

/* What libduosort_mpi allocated while it was watched, and has not freed. */
size_t own_bytes_held(void);

#endif
