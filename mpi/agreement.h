/* Turns a failure on any rank into the same failure on all. */
#ifndef DUOSORT_MPI_AGREEMENT_H
#define DUOSORT_MPI_AGREEMENT_H

#include "mpi/base.h"

typedef struct {
    MPI_Comm comm;
    size_t rank;
    size_t size;
} communicator;

/* A number that all ranks must give alike. */
typedef struct {
    const char *name;
    uint64_t value;
    bool is_opaque; /* the value would mean nothing in a message */
} term;

enum { MAX_TERMS = 16 + 4 * DUOSORT_MAX_LATER_KEYS };

/* Returns the status of the lowest rank that failed, and gives every rank its message. If none did,
 * a term that differs from rank 0's is a failure. It takes one round unless it fails. */
duosort_status duo_mpi_agree_on(const communicator *ranks, duosort_status status, const term *terms,
                                size_t term_count);

static inline duosort_status agree(const communicator *ranks, duosort_status status) {
    const duosort_status agreed = duo_mpi_agree_on(ranks, status, NULL, 0);
    /* A local failure is always agreed. This says so to static analysers. */
    return agreed != DUOSORT_OK ? agreed : status;
}

/* Replaces each value by the largest that any rank has in its place. */
void duo_mpi_find_maxima(const communicator *ranks, uint64_t *values, size_t count);

#endif
