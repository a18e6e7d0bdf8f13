/* Narrows a selection down to *candidates*. A sample of the keys' first part suggests a few limits,
 * which cut its radix keys into *intervals*. One pass counts the elements in each, and a second
 * collects those of the intervals that hold a wanted rank. A misleading sample costs only time and
 * memory, as the counts are exact. */
#ifndef DUOSORT_CANDIDATES_H
#define DUOSORT_CANDIDATES_H

#include "cpu/ops/column.h"

/* Each limit costs a comparison of every key, and with more than these a sort is faster. */
enum { DUO_MAX_INTERVALS = 25 };

typedef struct {
    uint64_t highest; /* it starts just above the one before */
    size_t first_rank;
    size_t count;
    size_t taken;       /* how many of its elements, from the start of the input, are candidates */
    size_t first_place; /* of those, among the candidates */
} duo_interval;

typedef struct {
    const duo_job *job;
    duo_first_part keys;
    unsigned threads;
    size_t interval_count;
    duo_interval intervals[DUO_MAX_INTERVALS];
    size_t (*counts)[DUO_MAX_INTERVALS]; /* for each thread's share */
    uint8_t *lowest_intervals;           /* of each batch, so that most can be passed over */
    size_t candidate_count;
} duo_selection;

/* Counts the intervals, and chooses those with the job's ranks, or for a top-k its first `kept`.
 * The selection lasts while the plan's scratch does. */
duosort_status duo_find_candidates(duo_cpu_plan *plan, const duo_job *job,
                                   duo_selection *selection);

/* Writes the sorted candidates' indices, from index_base, into an order of candidate_count. */
duosort_status duo_order_candidates(duo_cpu_plan *plan, const duo_selection *selection,
                                    duo_indexing order);

/* Copies the candidates' records, or indices, in no order but that of ties. Either may be NULL. */
void duo_collect_candidates(const duo_selection *selection, char *records,
                            const duo_indexing *order);

static inline size_t duo_rank_at(const duo_job *job, size_t i) {
    return duo_index_at(job->arrays[DUO_RANKS].memory, i, job->format->index_size);
}

/* select.c: writes the index of the element at each of the job's ranks. It leaves `reserved` bytes
 * at the start of the plan's candidates, where `found` then lies unless it has indices of its own.
 */
duosort_status duo_find_ranks(duo_cpu_plan *plan, const duo_job *job, size_t reserved,
                              duo_indexing *found);

#endif
