#include "mpi/agreement.h"

#include <inttypes.h>
#include <stdio.h>

static void flip_signs(uint64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] ^= UINT64_C(1) << 63;
    }
}

/* As signed numbers, because some releases of MPI libraries compare unsigned ones as such. */
void duo_mpi_find_maxima(const communicator *ranks, uint64_t *values, size_t count) {
    flip_signs(values, count);
    MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, ranks->comm);
    flip_signs(values, count);
}

/* A number whose maximum over the ranks is 0 if none failed, and else tells the lowest that did. */
static uint64_t vote(const communicator *ranks, duosort_status status) {
    return status == DUOSORT_OK ? 0 : ranks->size - ranks->rank;
}

static duosort_status share_failure(const communicator *ranks, uint64_t most_votes,
                                    duosort_status status) {
    const int root = (int)(ranks->size - most_votes);
    struct {
        duosort_status status;
        char message[MESSAGE_SIZE];
    } failure = {status, ""};
    snprintf(failure.message, sizeof failure.message, "%s", duosort_last_error());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, root, ranks->comm);
    return FAIL(failure.status, "rank %d: %s", root, failure.message);
}

static duosort_status compare_with_rank_0(const communicator *ranks, const term *own) {
    uint64_t first = own->value;
    MPI_Bcast(&first, 1, MPI_UINT64_T, 0, ranks->comm);
    if (own->value == first) {
        return DUOSORT_OK;
    }
    return own->is_opaque ? FAIL(DUOSORT_ERROR_INVALID, "%s differs from that of rank 0", own->name)
                          : FAIL(DUOSORT_ERROR_INVALID,
                                 "%s is %" PRIu64 ", which differs from %" PRIu64 " on rank 0",
                                 own->name, own->value, first);
}

static duosort_status share_difference(const communicator *ranks, const term *differing) {
    const duosort_status status = compare_with_rank_0(ranks, differing);
    uint64_t votes = vote(ranks, status);
    duo_mpi_find_maxima(ranks, &votes, 1);
    return share_failure(ranks, votes, status);
}

duosort_status duo_mpi_agree_on(const communicator *ranks, duosort_status status, const term *terms,
                                size_t term_count) {
    /* The maximum of the complements is the complement of the minimum. */
    uint64_t maxima[1 + 2 * MAX_TERMS];
    maxima[0] = vote(ranks, status);
    for (size_t i = 0; i < term_count; i++) {
        maxima[1 + 2 * i] = terms[i].value;
        maxima[2 + 2 * i] = ~terms[i].value;
    }
    duo_mpi_find_maxima(ranks, maxima, 1 + 2 * term_count);
    if (maxima[0] != 0) {
        return share_failure(ranks, maxima[0], status);
    }
    for (size_t i = 0; i < term_count; i++) {
        if (maxima[1 + 2 * i] != ~maxima[2 + 2 * i]) {
            return share_difference(ranks, &terms[i]);
        }
    }
    return DUOSORT_OK;
}
