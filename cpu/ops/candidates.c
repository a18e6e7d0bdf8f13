#include "cpu/ops/candidates.h"

#include "cpu/ops/slices.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/sort.h"

enum {
    MOST_SAMPLE = 16384,  /* leaves 2% of the keys on either side of the median's limit */
    KEYS_PER_SAMPLE = 64, /* keeps the sample's cache misses near a tenth of the time */
    LEAST_SAMPLE = 32,    /* with fewer keys than that allows, all are candidates */
    DEVIATIONS = 5        /* of a rank in the sample, by which a limit keeps away from it */
};

/* ---- The limits ---- */

typedef struct {
    uint64_t *keys;
    size_t count;
} sample;

/* A key from somewhere in each of many equal strips, so that no period in the keys fools it. */
static void take_sample(const duo_cpu_plan *plan, const duo_selection *selection, sample taken,
                        char *workspace) {
    const duo_first_part *reader = &selection->keys;
    const size_t strip = selection->job->count / taken.count;
    for (size_t i = 0; i < taken.count; i++) {
        const uint64_t spread = (i + 1) * UINT64_C(0x9e3779b97f4a7c15);
        taken.keys[i] = i * strip + (size_t)((spread ^ spread >> 29) * spread >> 16) % strip;
        duo_prefetch_element(reader->part.elements, taken.keys[i], reader->part.column.stride);
    }
    for (uint64_t *key = taken.keys; key < taken.keys + taken.count; key++) {
        uint64_t room;
        const size_t offset = *key * reader->part.column.stride;
        if (reader->converts) {
            duo_read_part(&reader->part, NULL, *key, 1, &room);
        }
        reader->leaves->radix_keys(
            &reader->element, reader->converts ? (char *)&room : reader->part.elements + offset, 1,
            key);
    }
    const duo_format words = duo_unsigned_format(sizeof *taken.keys, 0, 0);
    duo_leaves_for(plan->isa, sizeof *taken.keys)
        ->sort_bare(&(duo_bucket){&(duo_element){&words, sizeof *taken.keys, 0}, (char *)taken.keys,
                                  taken.count, workspace, &(duo_leaf_hints){.spread = DUO_UNEVEN}},
                    (char *)taken.keys);
}

typedef struct {
    size_t first;
    size_t last; /* may be past the sample */
} window;

/* The part of the sample within which the key of a rank lies, almost surely. */
static window window_of(size_t rank, size_t count, size_t sample_count) {
    const size_t middle = (size_t)((double)rank / (double)count * (double)sample_count);
    const size_t variance = middle * (sample_count - middle) / sample_count + 1;
    size_t deviation = 1;
    while (deviation * deviation < variance) {
        deviation++;
    }
    const size_t margin = DEVIATIONS * deviation + 1;
    return (window){middle > margin ? middle - margin : 0, middle + margin};
}

/* Passes over one that adds nothing, as 0 - 1 does. Returns false if no more would fit. */
static bool add_limit(duo_selection *selection, uint64_t highest) {
    const size_t count = selection->interval_count;
    if (highest == UINT64_MAX ||
        (count > 0 && highest <= selection->intervals[count - 1].highest)) {
        return true;
    }
    selection->intervals[count].highest = highest;
    return ++selection->interval_count < DUO_MAX_INTERVALS;
}

/* The last key of a window gets an interval of its own, as it may have any number of ties. */
static bool add_window(duo_selection *selection, sample taken, window around) {
    const uint64_t first = around.first > 0 ? taken.keys[around.first] : 0;
    const uint64_t last = taken.keys[duo_min(around.last, taken.count - 1)];
    return add_limit(selection, first - 1) &&
           (around.last >= taken.count ||
            (add_limit(selection, last - 1) && add_limit(selection, last)));
}

static bool add_limits(duo_selection *selection, sample taken) {
    const duo_job *job = selection->job;
    if (job->operation == DUO_OP_TOP) {
        return add_window(selection, taken,
                          (window){0, window_of(job->kept, job->count, taken.count).last});
    }
    for (size_t i = 0; i < job->entries;) {
        window joined = window_of(duo_rank_at(job, i), job->count, taken.count);
        for (window next; ++i < job->entries && joined.last < taken.count &&
                          (next = window_of(duo_rank_at(job, i), job->count, taken.count)).first <=
                              joined.last;) {
            joined.last = duo_max(joined.last, next.last);
        }
        if (!add_window(selection, taken, joined)) {
            return false;
        }
        i = joined.last < taken.count ? i : job->entries;
    }
    return true;
}

/* ---- The counts ---- */

static size_t batch_count(const duo_job *job) { return duo_divide_up(job->count, DUO_BATCH); }

static void count_share(const void *context, size_t begin, size_t end, size_t share) {
    const duo_selection *selection = context;
    const duo_first_part *keys = &selection->keys;
    const size_t limit_count = selection->interval_count - 1;
    uint64_t limits[DUO_MAX_INTERVALS];
    size_t totals[DUO_MAX_INTERVALS] = {0};
    for (size_t l = 0; l < limit_count; l++) {
        limits[l] = selection->intervals[l].highest;
    }
    for (size_t batch = begin; batch < end; batch++) {
        uint64_t room[DUO_BATCH];
        uint32_t counts[DUO_MAX_INTERVALS];
        const size_t count = duo_min(selection->job->count - batch * DUO_BATCH, DUO_BATCH);
        if (limit_count > 0) {
            keys->leaves->count_up_to(&keys->element,
                                      duo_read_first_part(keys, batch * DUO_BATCH, count, room),
                                      count, limits, limit_count, counts);
        }
        size_t empty = 0;
        for (size_t l = 0; l < limit_count; l++) {
            totals[l] += counts[l];
            empty += counts[l] == 0;
        }
        totals[limit_count] += count;
        selection->lowest_intervals[batch] = (uint8_t)empty;
    }
    for (size_t l = 0; l <= limit_count; l++) {
        selection->counts[share][l] = totals[l] - (l > 0 ? totals[l - 1] : 0);
    }
}

/* How many of the interval's elements, in sorted order, include every wanted one. */
static size_t count_wanted(const duo_job *job, const duo_interval *interval) {
    const size_t end = interval->first_rank + interval->count;
    if (job->operation == DUO_OP_TOP) {
        return job->kept > interval->first_rank ? duo_min(job->kept, end) - interval->first_rank
                                                : 0;
    }
    const size_t before_end = end > 0 ? duo_count_up_to(job->arrays[DUO_RANKS].memory, job->entries,
                                                        job->format->index_size, end - 1)
                                      : 0;
    const size_t wanted_end = before_end > 0 ? duo_rank_at(job, before_end - 1) + 1 : 0;
    return wanted_end > interval->first_rank ? wanted_end - interval->first_rank : 0;
}

static void choose_intervals(duo_selection *selection) {
    size_t rank = 0;
    uint64_t lowest = 0;
    selection->candidate_count = 0;
    for (size_t i = 0; i < selection->interval_count; i++) {
        duo_interval *interval = &selection->intervals[i];
        interval->first_rank = rank;
        interval->count = 0;
        for (size_t share = 0; share < selection->threads; share++) {
            interval->count += selection->counts[share][i];
        }
        const size_t wanted = count_wanted(selection->job, interval);
        /* Elements that all tie are in sorted order already. */
        const bool all_tie = lowest == interval->highest && selection->job->format->is_simple;
        interval->taken = wanted == 0 || all_tie ? wanted : interval->count;
        interval->first_place = selection->candidate_count;
        selection->candidate_count += interval->taken;
        rank += interval->count;
        lowest = interval->highest + 1;
    }
}

duosort_status duo_find_candidates(duo_cpu_plan *plan, const duo_job *job,
                                   duo_selection *selection) {
    selection->job = job;
    selection->threads = duo_threads_for(job->count, plan->threads);
    duo_open_first_part(&selection->keys, plan->isa, job);
    sample taken = {NULL, duo_min(job->count / KEYS_PER_SAMPLE, MOST_SAMPLE)};
    size_t end = selection->threads * sizeof *selection->counts;
    const size_t batches = duo_reserve(&end, batch_count(job));
    const size_t keys = duo_reserve(&end, taken.count * sizeof *taken.keys);
    const size_t workspace = duo_reserve(
        &end, duo_leaves_for(plan->isa, sizeof *taken.keys)->workspace_size(taken.count));
    DUO_TRY(duo_grow_scratch(&plan->scratch, end));
    selection->counts = (void *)plan->scratch.memory;
    selection->lowest_intervals = (uint8_t *)plan->scratch.memory + batches;
    taken.keys = (void *)(plan->scratch.memory + keys);

    selection->interval_count = 0;
    if (taken.count >= LEAST_SAMPLE) {
        take_sample(plan, selection, taken, plan->scratch.memory + workspace);
        selection->interval_count = add_limits(selection, taken) ? selection->interval_count : 0;
    }
    selection->intervals[selection->interval_count++].highest = UINT64_MAX;
    duo_run_shares(selection->threads, batch_count(job), count_share, selection);
    choose_intervals(selection);
    return DUOSORT_OK;
}

/* ---- Collecting ---- */

typedef struct {
    const duo_selection *selection;
    char *records;
    const duo_indexing *order;
} collecting;

static void write_candidates(const collecting *all, size_t place, size_t first,
                             const uint32_t *positions, size_t count) {
    const duo_job *job = all->selection->job;
    const size_t size = job->format->record_size;
    if (all->records) {
        duo_gather(all->records + place * size, (char *)job->arrays[DUO_KEYS].memory + first * size,
                   size, positions, UINT32_MAX, count);
    }
    if (all->order) {
        const duo_indexing order = *all->order;
        for (size_t i = 0; i < count; i++) {
            duo_set_index(order.indices, place + i, order.index_size,
                          first + positions[i] + order.index_base);
        }
    }
}

static void collect_share(const void *context, size_t begin, size_t end, size_t share) {
    const collecting *all = context;
    const duo_selection *selection = all->selection;
    const duo_first_part *keys = &selection->keys;
    size_t done[DUO_MAX_INTERVALS] = {0}; /* by earlier shares, and then this one */
    size_t ends[DUO_MAX_INTERVALS] = {0};
    for (size_t i = 0; i < selection->interval_count; i++) {
        for (size_t earlier = 0; earlier < share; earlier++) {
            done[i] += selection->counts[earlier][i];
        }
        ends[i] = duo_min(done[i] + selection->counts[share][i], selection->intervals[i].taken);
    }
    for (size_t batch = begin; batch < end; batch++) {
        uint64_t room[DUO_BATCH];
        const char *elements = NULL;
        const size_t first = batch * DUO_BATCH;
        const size_t count = duo_min(selection->job->count - first, DUO_BATCH);
        for (size_t i = selection->lowest_intervals[batch]; i < selection->interval_count; i++) {
            if (done[i] >= ends[i]) {
                continue;
            }
            const duo_interval *interval = &selection->intervals[i];
            uint32_t positions[DUO_BATCH];
            elements = elements ? elements : duo_read_first_part(keys, first, count, room);
            const size_t found =
                duo_min(keys->leaves->find_within(&keys->element, elements, count,
                                                  i > 0 ? interval[-1].highest + 1 : 0,
                                                  interval->highest, positions),
                        ends[i] - done[i]);
            write_candidates(all, interval->first_place + done[i], first, positions, found);
            done[i] += found;
        }
    }
}

void duo_collect_candidates(const duo_selection *selection, char *records,
                            const duo_indexing *order) {
    duo_run_shares(selection->threads, batch_count(selection->job), collect_share,
                   &(collecting){selection, records, order});
}

duosort_status duo_order_candidates(duo_cpu_plan *plan, const duo_selection *selection,
                                    duo_indexing order) {
    const duo_format *format = selection->job->format;
    if (!format->is_simple || format->record_size > format->key_size) {
        duo_collect_candidates(selection, NULL, &order);
        return duo_order_by_slices(plan, selection->job,
                                   (duo_ordering){.order = order, .is_given = true});
    }
    DUO_TRY(duo_grow_scratch(&plan->slices, order.count * format->key_size));
    duo_collect_candidates(selection, plan->slices.memory, &order);
    duo_format pairs = duo_bare_format(format, order.index_size);
    pairs.keep_keys = true;
    const duo_job sort = duo_job_in_place(&pairs, order.count, plan->slices.memory, order.indices);
    return duo_sort_simple(plan, &sort);
}
