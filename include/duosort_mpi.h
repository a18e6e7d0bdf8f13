/* duosort across the ranks of an MPI communicator. The ranks' outputs, in rank order, are the bytes
 * of one stable sort of their inputs, in rank order.
 *
 * Calls are collective, and use MPI only from the calling thread. If one rank fails, all return the
 * same status, duosort_last_error names that rank and the cause, the inputs are as they were, and
 * the plan stays usable. Only a call that has no communicator, as with a NULL plan or route, fails
 * locally. An error within MPI itself ends the job.
 *
 * SPDX-License-Identifier: MIT */
#ifndef DUOSORT_MPI_H
#define DUOSORT_MPI_H

#include "duosort.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Plans. A plan and its routes serve one thread at a time. ---- */

typedef struct duosort_mpi_plan duosort_mpi_plan;

/* The plan talks on its own duplicate of `comm`, which is any intracommunicator. For a NULL context
 * it makes one with this rank's share of its node's cores and GPUs.
 *
 * The ranks' descriptions must agree, except in max_count, index_size and the DUOSORT_PREPARE_
 * flags. max_count limits this rank's input and its output. The layout must be linear. */
DUOSORT_API duosort_status duosort_mpi_plan_create(duosort_context *context,
                                                   const duosort_desc *desc, MPI_Comm comm,
                                                   duosort_mpi_plan **plan);

/* The same, for a communicator's Fortran handle. */
DUOSORT_API duosort_status duosort_mpi_plan_create_f(duosort_context *context,
                                                     const duosort_desc *desc, MPI_Fint comm,
                                                     duosort_mpi_plan **plan);

/* Accepts NULL. The plan's routes stay usable until they are destroyed themselves. */
DUOSORT_API void duosort_mpi_plan_destroy(duosort_mpi_plan *plan);

/* ---- Sorting ---- */

/* How many elements a rank gets. The ranks' shares must add up to their counts. */
typedef enum duosort_mpi_share {
    DUOSORT_MPI_SAME = 0, /* as many as it gave */
    DUOSORT_MPI_EVEN = 1, /* total / ranks, and the first total % ranks get one more */
    DUOSORT_MPI_GIVEN = 2 /* output_count, which may be 0 */
} duosort_mpi_share;

/* As in duosort_arrays, an output that is NULL or equal to its input sorts in place. That array
 * then needs room for the output too. An array that is to hold no elements may be NULL. */
typedef struct duosort_mpi_arrays {
    size_t struct_size;
    size_t count;
    void *keys;
    void *keys_out;
    void *values;
    void *values_out;
    /* Optional: each result's position among all ranks' inputs, taken in rank order. They count
     * from 1 under DUOSORT_ONE_BASED. */
    uint64_t *origins;
    duosort_mpi_share share;
    size_t output_count;  /* for DUOSORT_MPI_GIVEN; otherwise the room in the outputs; 0: count */
    size_t *sorted_count; /* optional: gets this rank's share, even if a rank has too little room */
    const duosort_column *later_keys; /* these three as in duosort_arrays */
    size_t more_value_count;
    const duosort_column *more_values;
} duosort_mpi_arrays;

#define DUOSORT_MPI_ARRAYS_INIT                                                                    \
    {                                                                                              \
        sizeof(duosort_mpi_arrays), 0, NULL, NULL, NULL, NULL, NULL, DUOSORT_MPI_SAME, 0, NULL,    \
            NULL, 0, NULL                                                                          \
    }

/* Where one sort took each element. */
typedef struct duosort_mpi_route duosort_mpi_route;

/* `route` is NULL on all ranks, or on none. It gets a new route, or NULL if the sort fails. A route
 * that it held before is still yours to destroy. */
DUOSORT_API duosort_status duosort_mpi_sort(duosort_mpi_plan *plan,
                                            const duosort_mpi_arrays *arrays,
                                            duosort_mpi_route **route);

/* The most bytes that this rank holds for such a sort, with a route or without, apart from the
 * scratch of its local sorts. Of the arrays' addresses, only `origins` counts: give it any but NULL
 * if any rank will ask for origins. It takes the outputs to be filled. This call alone is local. */
DUOSORT_API duosort_status duosort_mpi_scratch_size(const duosort_mpi_plan *plan,
                                                    const duosort_mpi_arrays *arrays,
                                                    int with_route, size_t *size);

/* ---- Routes. `input` and `output` may overlap, and only an empty one may be NULL. ---- */

/* Moves an array as the sort moved its input: `count` elements in, and this rank's share out. */
DUOSORT_API duosort_status duosort_mpi_forward(duosort_mpi_route *route, size_t element_size,
                                               const void *input, void *output);

/* Moves an array that lies like the sort's output back to where the elements came from: the share
 * in, and `count` out. */
DUOSORT_API duosort_status duosort_mpi_backward(duosort_mpi_route *route, size_t element_size,
                                                const void *input, void *output);

/* Accepts NULL. */
DUOSORT_API void duosort_mpi_route_destroy(duosort_mpi_route *route);

#ifdef __cplusplus
}
#endif

#endif
