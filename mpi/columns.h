/* The arrays that move together, and the loops that move their elements. */
#ifndef DUOSORT_MPI_COLUMNS_H
#define DUOSORT_MPI_COLUMNS_H

#include "mpi/base.h"

/* One array on its way: input, sent, received, output. */
typedef struct {
    size_t size;       /* of an element */
    const char *input; /* NULL: the elements are first_index, first_index + 1 and so on */
    char *sent;        /* the input, in the order of the ranks that get it */
    char *received;    /* the output itself, unless that is an input or is NULL */
    char *output;      /* NULL: not wanted */
    uint64_t first_index;
} moving_column;

/* Loops load this many indices before they store by them. A processor may hold a load back until it
 * knows the addresses of earlier stores, which doubled the time of a scatter on Zen 3. */
enum { BATCH = 8 };

/* to[i] = from[indices[i]], and to[indices[i]] = from[i], at any alignment. */
void duo_mpi_gather(void *to, const void *from, size_t size, const uint64_t *indices, size_t count,
                    size_t threads);
void duo_mpi_scatter(void *to, const void *from, size_t size, const uint64_t *indices, size_t count,
                     size_t threads);

void duo_mpi_copy(void *to, const void *from, size_t size, size_t count, size_t threads);

#endif
