/* A partition around given ranks. The elements at those are its *pivots*, and those between two
 * pivots make a *side*. */
#include "cpu/ops/candidates.h"
#include "cpu/ops/operations.h"
#include "cpu/ops/slices.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"
#include "cpu/sort/sort.h"

/* ---- A few pivots of simple keys: each side is picked out of each batch ---- */

enum { MOST_PIVOTS = 16 }; /* each costs a pass through the batch; more cost as much as two sorts */

typedef struct {
    size_t rank;
    size_t index;
    uint64_t radix_key;
} pivot;

typedef struct {
    const duo_job *job;
    duo_first_part keys;
    size_t pivot_count;
    pivot pivots[MOST_PIVOTS];
    size_t (*places)[MOST_PIVOTS + 1]; /* for each thread and side: a count, and then a cursor */
    duo_indexing order;                /* without indices if the records go straight to keys_out */
} siding;

/* Elements that lie on the same side of each pivot's index, so that their keys alone decide. */
typedef struct {
    size_t count;                      /* 0 at a pivot */
    size_t empty_sides;                /* the first so many have no keys at all */
    uint64_t highest[MOST_PIVOTS + 1]; /* of each side */
} stretch;

static stretch stretch_at(const siding *all, size_t first, size_t end) {
    stretch made = {.count = duo_min(end - first, DUO_BATCH)};
    for (size_t p = 0; p < all->pivot_count; p++) {
        const pivot *own = &all->pivots[p];
        const bool ties_go_before = first <= own->index;
        made.count = ties_go_before ? duo_min(made.count, own->index - first) : made.count;
        made.empty_sides += !ties_go_before && own->radix_key == 0;
        made.highest[p] = own->radix_key - !ties_go_before;
    }
    made.highest[all->pivot_count] = UINT64_MAX;
    return made;
}

static void count_sides(const void *context, size_t begin, size_t end, size_t share) {
    const siding *all = context;
    size_t totals[MOST_PIVOTS + 1] = {0};
    for (size_t first = begin; first < end;) {
        const stretch next = stretch_at(all, first, end);
        const size_t sides = all->pivot_count + 1 - next.empty_sides;
        uint32_t counts[MOST_PIVOTS + 1];
        all->keys.leaves->count_up_to(&all->keys.element,
                                      duo_read_first_part(&all->keys, first, next.count, NULL),
                                      next.count, next.highest + next.empty_sides, sides, counts);
        for (size_t side = 0; side < sides; side++) {
            totals[next.empty_sides + side] += counts[side] - (side > 0 ? counts[side - 1] : 0);
        }
        first += duo_max(next.count, 1);
    }
    memcpy(all->places[share], totals, sizeof totals);
}

static void place(const siding *all, size_t to, size_t first, const uint32_t *positions,
                  size_t count) {
    const duo_indexing order = all->order;
    const size_t size = all->job->format->record_size;
    if (!order.indices) {
        duo_gather((char *)all->job->arrays[DUO_KEYS_OUT].memory + to * size,
                   all->keys.part.elements + first * size, size, positions, UINT32_MAX, count);
    }
    for (size_t i = 0; order.indices && i < count; i++) {
        duo_set_index(order.indices, to + i, order.index_size,
                      first + positions[i] + order.index_base);
    }
}

static void place_sides(const void *context, size_t begin, size_t end, size_t share) {
    const siding *all = context;
    size_t places[MOST_PIVOTS + 1];
    memcpy(places, all->places[share], sizeof places);
    for (size_t first = begin; first < end;) {
        const stretch next = stretch_at(all, first, end);
        const char *elements = duo_read_first_part(&all->keys, first, next.count, NULL);
        for (size_t side = next.empty_sides; side <= all->pivot_count; side++) {
            const bool is_first = side == next.empty_sides;
            uint32_t positions[DUO_BATCH];
            if (is_first || next.highest[side - 1] < next.highest[side]) {
                const size_t count = all->keys.leaves->find_within(
                    &all->keys.element, elements, next.count,
                    is_first ? 0 : next.highest[side - 1] + 1, next.highest[side], positions);
                place(all, places[side], first, positions, count);
                places[side] += count;
            }
        }
        first += duo_max(next.count, 1);
    }
}

static void list_pivots(siding *all, const uint64_t *indices) {
    const duo_job *job = all->job;
    for (size_t i = 0; i < job->entries; i++) {
        if (i == 0 || duo_rank_at(job, i) > duo_rank_at(job, i - 1)) {
            pivot *made = &all->pivots[all->pivot_count++];
            *made = (pivot){duo_rank_at(job, i), indices[i] - job->format->index_base, 0};
            all->keys.leaves->radix_keys(&all->keys.element,
                                         duo_read_first_part(&all->keys, made->index, 1, NULL), 1,
                                         &made->radix_key);
        }
    }
}

static duosort_status partition_by_sides(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    const bool moves_records = job->format->value_size == 0 &&
                               !job->arrays[DUO_PERMUTATION].memory &&
                               !job->arrays[DUO_INVERSE].memory &&
                               !duo_same_array(job->arrays[DUO_KEYS], job->arrays[DUO_KEYS_OUT]);
    uint64_t indices[MOST_PIVOTS];
    siding all = {.job = job};
    size_t reserved = moves_records ? 0 : duo_order_size(job);
    const size_t places = duo_reserve(&reserved, threads * sizeof *all.places);
    DUO_TRY(
        duo_find_ranks(plan, job, reserved,
                       &(duo_indexing){.indices = (char *)indices, .index_size = sizeof *indices}));
    all.places = (void *)(plan->candidates.memory + places);
    all.order = duo_order_of(plan, job, moves_records ? NULL : plan->candidates.memory);
    duo_open_first_part(&all.keys, plan->isa, job);
    list_pivots(&all, indices);

    if (threads > 1) {
        duo_run_shares(threads, job->count, count_sides, &all);
    }
    for (size_t side = 0; side <= all.pivot_count; side++) {
        for (size_t share = 0, start = side > 0 ? all.pivots[side - 1].rank + 1 : 0;
             share < threads; share++) {
            const size_t count = threads > 1 ? all.places[share][side] : 0;
            all.places[share][side] = start;
            start += count;
        }
    }
    duo_run_shares(threads, job->count, place_sides, &all);
    for (const pivot *own = all.pivots; own < all.pivots + all.pivot_count; own++) {
        place(&all, own->rank, own->index, (const uint32_t[]){0}, 1);
    }
    if (moves_records) {
        duo_write_outputs(&(duo_outputs){.job = job, .order.threads = threads});
        return DUOSORT_OK;
    }
    return duo_gather_outputs(plan, job, all.order);
}

/* ---- Anything else: the sorted order, with each side's indices sorted again ---- */

static duosort_status partition_by_sorting(duo_cpu_plan *plan, const duo_job *job) {
    const size_t size = duo_carried_index_size(job->format, job->count + 1);
    size_t end = duo_order_size(job);
    const size_t start = duo_reserve(&end, (2 * job->entries + 2) * size);
    DUO_TRY(duo_grow_scratch(&plan->candidates, end));
    const duo_indexing order = duo_order_of(plan, job, plan->candidates.memory);
    DUO_TRY(duo_order_by_slices(plan, job, (duo_ordering){.order = order}));

    duo_format format = duo_unsigned_format(order.index_size, 0, 0);
    format.index_size = size;
    duo_job sides = duo_job_in_place(&format, job->count, order.indices, NULL);
    char *const offsets = sides.arrays[DUO_OFFSETS].memory = plan->candidates.memory + start;
    duo_set_index(offsets, 0, size, 0);
    for (size_t i = 0; i < job->entries; i++) {
        if (i == 0 || duo_rank_at(job, i) > duo_rank_at(job, i - 1)) {
            duo_set_index(offsets, ++sides.segment_count, size, duo_rank_at(job, i));
            duo_set_index(offsets, ++sides.segment_count, size, duo_rank_at(job, i) + 1);
        }
    }
    duo_set_index(offsets, ++sides.segment_count, size, job->count);
    DUO_TRY(duo_sort_simple(plan, &sides));
    return duo_gather_outputs(plan, job, order);
}

duosort_status duo_cpu_partition_at_ranks(duo_cpu_plan *plan, const duo_job *job,
                                          unsigned threads) {
    if (job->count == 0) {
        return DUOSORT_OK;
    }
    return job->format->is_simple && job->entries <= MOST_PIVOTS
               ? partition_by_sides(plan, job, threads)
               : partition_by_sorting(plan, job);
}
