/* Checks a sort's arguments, and makes a job of them. */
#ifndef DUOSORT_MPI_REQUEST_H
#define DUOSORT_MPI_REQUEST_H

#include "mpi/plan.h"

/* The caller's arrays, counted. Origins and a route's sources may add two columns. */
typedef struct {
    size_t key_arrays;
    size_t column_count;
    size_t size; /* of an element in all of them together */
} row_shape;

enum { INDEX_COLUMNS = 2 };

/* Local. It checks all but the arrays' addresses. */
duosort_status duo_mpi_read_arrays(const duosort_mpi_plan *plan, const duosort_mpi_arrays *given,
                                   duosort_mpi_arrays *arrays, row_shape *row);

/* Refuses a count whose scratch could not be addressed. */
duosort_status duo_mpi_check_count(const char *name, uint64_t count, size_t element_size);

/* Local, once the plan has all ranks' requests. It sets the splitters' targets, and the columns'
 * inputs and outputs. */
duosort_status duo_mpi_make_job(duosort_mpi_plan *plan, const duosort_mpi_arrays *arrays,
                                const row_shape *row, sort_job *job);

#endif
