/* The elements at given ranks. */
#include "cpu/ops/candidates.h"
#include "cpu/ops/operations.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

duosort_status duo_find_ranks(duo_cpu_plan *plan, const duo_job *job, size_t reserved,
                              duo_indexing *found) {
    duo_selection selection;
    DUO_TRY(duo_find_candidates(plan, job, &selection));
    duo_indexing candidates = duo_order_of(plan, job, NULL);
    const size_t size = candidates.index_size;
    candidates.count = selection.candidate_count;
    candidates.threads = duo_threads_for(candidates.count, plan->threads);
    size_t end = reserved;
    const size_t start = duo_reserve(&end, candidates.count * size);
    DUO_TRY(duo_grow_scratch(&plan->candidates, end));
    candidates.indices = plan->candidates.memory + start;
    DUO_TRY(duo_order_candidates(plan, &selection, candidates));

    found->indices = found->indices ? found->indices : plan->candidates.memory;
    const duo_interval *interval = selection.intervals;
    for (size_t i = 0; i < job->entries; i++) {
        const size_t rank = duo_rank_at(job, i);
        while (rank >= interval->first_rank + interval->count) {
            interval++;
        }
        const size_t place = interval->first_place + rank - interval->first_rank;
        duo_set_index(found->indices, i, found->index_size,
                      duo_index_at(candidates.indices, place, size));
    }
    return DUOSORT_OK;
}

duosort_status duo_cpu_select(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)threads;
    if (job->entries == 0) {
        return DUOSORT_OK;
    }
    duo_indexing order = duo_order_of(plan, job, NULL);
    DUO_TRY(duo_find_ranks(plan, job, duo_order_size(job), &order));
    return duo_gather_outputs(plan, job, order);
}
