/* The elements at given ranks, and a partition around them. */
#include "cpu/ops/candidates.h"
#include "cpu/ops/operations.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"
#include "cpu/sort/sort.h"

static size_t rank_at(const duo_job *job, size_t i) {
    return duo_index_at(job->arrays[DUO_RANKS].memory, i, job->format->index_size);
}

/* Leaves `reserved` bytes at the start of the plan's candidates. */
static duosort_status sort_candidates(duo_cpu_plan *plan, const duo_job *job, size_t reserved,
                                      duo_selection *selection, duo_indexing *candidates) {
    DUO_TRY(duo_find_candidates(plan, job, selection));
    *candidates = duo_order_of(plan, job, NULL);
    candidates->count = selection->candidate_count;
    candidates->threads = duo_threads_for(candidates->count, plan->threads);
    size_t end = reserved;
    const size_t start = duo_reserve(&end, candidates->count * candidates->index_size);
    DUO_TRY(duo_grow_scratch(&plan->candidates, end));
    candidates->indices = plan->candidates.memory + start;
    return duo_order_candidates(plan, selection, *candidates);
}

duosort_status duo_cpu_select(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)threads;
    if (job->entries == 0) {
        return DUOSORT_OK;
    }
    duo_selection selection;
    duo_indexing candidates;
    DUO_TRY(sort_candidates(plan, job, duo_order_size(job), &selection, &candidates));
    const duo_indexing order = duo_order_of(plan, job, plan->candidates.memory);
    const duo_interval *interval = selection.intervals;
    for (size_t i = 0; i < job->entries; i++) {
        const size_t rank = rank_at(job, i);
        while (rank >= interval->first_rank + interval->count) {
            interval++;
        }
        const size_t place = interval->first_place + rank - interval->first_rank;
        duo_set_index(order.indices, i, order.index_size,
                      duo_index_at(candidates.indices, place, order.index_size));
    }
    return duo_gather_outputs(plan, job, order);
}

/* ---- A partition is a stable sort by a *label*: twice the number of given ranks below the
 * element's own, plus one if that is given too. ---- */

typedef struct {
    const duo_selection *selection;
    char *labels;
    size_t size;
} labelling;

static size_t ranks_below(const duo_job *job, size_t rank) {
    return rank == 0 ? 0
                     : duo_count_up_to(job->arrays[DUO_RANKS].memory, job->entries,
                                       job->format->index_size, rank - 1);
}

/* Elements that are no candidates follow all the given ranks in their interval. */
static void label_by_interval(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const labelling all = *(const labelling *)context;
    const duo_selection *selection = all.selection;
    const duo_first_part *keys = &selection->keys;
    size_t labels[DUO_MAX_INTERVALS];
    for (size_t i = 0; i < selection->interval_count; i++) {
        const duo_interval *interval = &selection->intervals[i];
        labels[i] = 2 * ranks_below(selection->job, interval->first_rank + interval->count);
    }
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        uint64_t room[DUO_BATCH];
        uint8_t intervals[DUO_BATCH] = {0};
        const size_t count = duo_min(end - first, DUO_BATCH);
        keys->leaves->radix_keys(&keys->element, duo_read_first_part(keys, first, count, room),
                                 count, room);
        for (size_t i = 0; i + 1 < selection->interval_count; i++) {
            const uint64_t highest = selection->intervals[i].highest;
            for (size_t j = 0; labels[i + 1] != labels[i] && j < count; j++) {
                intervals[j] = room[j] > highest ? (uint8_t)(i + 1) : intervals[j];
            }
        }
        for (size_t j = 0; j < count; j++) {
            duo_store(all.labels + (first + j) * all.size, all.size, labels[intervals[j]]);
        }
    }
}

static void label_candidates(const labelling *all, const duo_indexing *candidates) {
    const duo_selection *selection = all->selection;
    const duo_job *job = selection->job;
    size_t below = 0;
    for (size_t i = 0; i < selection->interval_count; i++) {
        const duo_interval *interval = &selection->intervals[i];
        for (size_t done = 0; done < interval->taken; done++) {
            const size_t rank = interval->first_rank + done;
            while (below < job->entries && rank_at(job, below) < rank) {
                below++;
            }
            const size_t index = duo_index_at(candidates->indices, interval->first_place + done,
                                              candidates->index_size);
            duo_store(all->labels + (index - candidates->index_base) * all->size, all->size,
                      2 * below + (below < job->entries && rank_at(job, below) == rank));
        }
    }
}

duosort_status duo_cpu_partition_at_ranks(duo_cpu_plan *plan, const duo_job *job,
                                          unsigned threads) {
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    const unsigned bits = duo_bit_width(2 * job->entries + 1);
    duo_selection selection;
    duo_indexing candidates;
    labelling all = {&selection, NULL, bits <= 8 ? 1 : bits <= 32 ? 4 : 8};
    size_t reserved = duo_order_size(job);
    const size_t labels = duo_reserve(&reserved, job->count * all.size);
    DUO_TRY(sort_candidates(plan, job, reserved, &selection, &candidates));
    all.labels = plan->candidates.memory + labels;
    duo_run_shares(threads, job->count, label_by_interval, &all);
    label_candidates(&all, &candidates);

    const duo_indexing order = duo_order_of(plan, job, plan->candidates.memory);
    duo_format format = duo_unsigned_format(all.size, 0, 0);
    format.index_size = order.index_size;
    format.index_base = job->format->index_base;
    format.keep_keys = true;
    duo_job sort = duo_job_in_place(&format, job->count, all.labels, NULL);
    duo_give_array(&sort, DUO_PERMUTATION, order.indices);
    DUO_TRY(duo_sort_simple(plan, &sort));
    return duo_gather_outputs(plan, job, order);
}
