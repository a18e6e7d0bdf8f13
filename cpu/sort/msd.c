/* Chooses how to sort each part, from a sample of it. Most are partitioned into buckets that fit
 * the cache, where a leaf sorts each. A bucket that turns out too large becomes a part of its own:
 * for all threads if it would hold one of them up, and otherwise for whichever comes free. */
#include "cpu/sort/msd.h"

#include "cpu/sort/partition.h"

enum {
    /* A sample can mislead. From this depth on, each partition takes an exact range and settles
     * four bits of it or more. */
    TRUSTED_DEPTH = 3,
    SAMPLE_TIES = 16, /* sampled keys that stand for more than a bucket */
    TAIL_SHARE = 4,   /* of the keys at most; the sample rules out most longer tails anyway */
    SMALL_PARTS_PER_THREAD = 4 /* a part of at most this share of a thread's work holds no one up */
};

unsigned duo_threads_for(size_t count, unsigned most) {
    return count <= 2 * (size_t)DUO_LEAST_SHARE ? 1
                                                : (unsigned)duo_min(most, count / DUO_LEAST_SHARE);
}

size_t duo_msd_arrange(duo_sort *sort, char *memory) {
    const size_t for_leaves =
        duo_local_scratch_size(sort, duo_min(sort->count, DUO_BUCKET_CAPACITY));
    if (sort->count <= DUO_LEAST_PART) {
        sort->thread_areas = memory;
        return for_leaves;
    }
    const duo_partition_needs needs = duo_needs_of_partition(sort);
    sort->scratch_size = duo_round_up(duo_max(for_leaves, needs.scratch_size), 4096);
    sort->pool_size = duo_round_up(needs.pool_size, 4096);
    sort->thread_area_size = DUO_SCRATCH_OFFSET + sort->scratch_size + sort->pool_size;
    size_t end = sort->threads * sort->thread_area_size;
    const size_t flushes = duo_reserve(&end, needs.flushes * sizeof *sort->flushes);
    const size_t blocks = duo_reserve(&end, needs.blocks * sizeof *sort->blocks);
    const size_t residents = duo_reserve(&end, needs.residents * sizeof *sort->residents);
    const size_t pending =
        duo_reserve(&end, 2 * (sort->count / DUO_LEAST_PART) * sizeof *sort->pending);
    if (memory) {
        sort->thread_areas = memory;
        sort->flushes = (void *)(memory + flushes);
        sort->blocks = (void *)(memory + blocks);
        sort->residents = (void *)(memory + residents);
        sort->pending = (void *)(memory + pending);
    }
    return end;
}

/* ---- One part ---- */

/* A quicksort takes a pass for each doubling of the distinct keys, and wider vectors make a pass
 * cheaper. On a Xeon it kept up with hashing to about 128, 32 and 8 of them with 16, 8 and 4 lanes.
 */
static bool has_few_distinct(const duo_part *part, duo_sample sample) {
    const size_t lanes = part->sort->leaves->vector_size / part->sort->table.element.size;
    size_t begin = 0;
    for (size_t distinct = 0; distinct < lanes * lanes / 2 && begin < sample.count; distinct++) {
        begin = duo_end_of_run(sample, begin);
    }
    return begin == sample.count;
}

static void sort_unordered(const duo_part *part, const duo_part_sample *sampled) {
    const size_t buckets = duo_buckets_for(part->span.count);
    duo_bucket_map map =
        duo_fit_map(sampled->sample, buckets, part->sort->table.element.format->key_size,
                    &duo_report_of(part, 0)->map_tables);
    if ((has_few_distinct(part, sampled->sample) &&
         duo_sort_by_quicksort(part, sampled->sample, true)) ||
        duo_sort_by_counting(part, sampled) || duo_sort_by_hashing(part, sampled->sample) ||
        duo_sort_by_quicksort(part, sampled->sample, map.shape == DUO_TREE)) {
        return;
    }
    if (part->span.depth >= TRUSTED_DEPTH) {
        const duo_key_range range = duo_scan_range(part);
        map = duo_line_map(range.lowest, range.highest, buckets);
    }
    duo_sort_by_partition(part, &map);
}

/* With `may_merge`, a part whose head is in order is left alone, and the length of its tail is
 * returned. Otherwise that is 0. */
static size_t sort_part(const duo_part *part, bool may_merge) {
    const duo_part_sample sampled = duo_take_sample(part);
    const size_t count = part->span.count;
    const size_t tail = sampled.starts_ascending ? count - duo_count_ascending(part) : count;
    if (tail == 0) {
        duo_keep_order(part);
    } else if (may_merge && tail <= duo_min(count / TAIL_SHARE, duo_longest_tail(part))) {
        return tail;
    } else if (!sampled.descending || !duo_sort_by_reversing(part)) {
        sort_unordered(part, &sampled);
    }
    return 0;
}

/* ---- The pending parts ---- */

/* Sorts those within `range` that have more than `least` keys. A partition leaves its own in the
 * same entry or later ones. */
static void sort_pending(duo_part range, size_t least) {
    const size_t end = (range.span.begin + range.span.count) / DUO_LEAST_PART;
    for (size_t index = range.span.begin / DUO_LEAST_PART; index < end; index++) {
        duo_span *entry = &range.sort->pending[index];
        while (entry->count > least) {
            const duo_part part = {range.sort, *entry, range.first_worker,
                                   duo_threads_for(entry->count, range.threads)};
            entry->count = 0;
            sort_part(&part, false);
        }
    }
}

typedef struct {
    const duo_sort *sort;
    const duo_span *spans;
} small_parts;

static void sort_small_part(void *context, size_t index, unsigned worker) {
    const small_parts *list = context;
    sort_pending((duo_part){list->sort, list->spans[index], worker, 1}, 0);
}

static void sort_all_pending(const duo_part *whole) {
    const duo_sort *sort = whole->sort;
    sort_pending(*whole, sort->count / (SMALL_PARTS_PER_THREAD * (size_t)sort->threads));
    const size_t entries = sort->count / DUO_LEAST_PART;
    duo_span *rest = sort->pending + entries;
    size_t count = 0;
    for (size_t index = 0; index < entries; index++) {
        if (sort->pending[index].count > 0) {
            rest[count++] = sort->pending[index];
        }
    }
    duo_run_tasks((unsigned)duo_min(sort->threads, count), count, sort_small_part,
                  &(small_parts){sort, rest});
}

/* ---- Segments ---- */

static bool is_in_place(const duo_table *table) {
    bool in_place = true;
    for (size_t c = 0; c < table->column_count; c++) {
        in_place &= table->columns[c].input == table->columns[c].output;
    }
    return in_place;
}

/* Sorts a span of the inputs at once if it is short, and makes it pending if it is long. */
static void take_span(const duo_sort *sort, size_t begin, size_t count, char *scratch) {
    if (count > DUO_LEAST_PART) {
        sort->pending[begin / DUO_LEAST_PART] = (duo_span){begin, count, 0};
    } else {
        duo_sort_locally(sort, begin, count, scratch);
    }
}

/* Takes the segments that start within `share`. */
static void take_segments(const duo_sort *sort, duo_span share, char *scratch) {
    const size_t size = sort->table.element.format->index_size;
    const size_t least = is_in_place(&sort->table) ? 2 : 1;
    size_t segment = share.begin == 0 ? 0
                                      : duo_count_up_to(sort->offsets, sort->segment_count, size,
                                                        share.begin - 1);
    for (size_t begin;
         (begin = duo_index_at(sort->offsets, segment, size)) < share.begin + share.count;) {
        const bool skipped = sort->skips_even_segments && segment % 2 == 0;
        const size_t count = duo_index_at(sort->offsets, ++segment, size) - begin;
        if (count >= least && !skipped) {
            duo_prefetch_columns(&sort->table, true, begin + 2 * (size_t)DUO_BATCH,
                                 duo_min(count, DUO_BATCH));
            take_span(sort, begin, count, scratch);
        }
    }
}

static void take_share_of_segments(void *context, size_t share, unsigned worker) {
    const duo_part *whole = context;
    const size_t begin = share * DUO_LEAST_SHARE;
    take_segments(whole->sort,
                  (duo_span){begin, duo_min(whole->span.count - begin, DUO_LEAST_SHARE), 0},
                  duo_scratch_of(whole, worker));
}

void duo_msd_sort(const duo_sort *sort) {
    duo_part whole = {sort, {0, sort->count, 0}, 0, sort->threads};
    if (sort->count <= DUO_LEAST_PART) {
        if (sort->segment_count > 0) {
            take_segments(sort, whole.span, sort->thread_areas);
        } else if (!duo_sort_if_monotone(&whole)) {
            duo_sort_locally(sort, 0, sort->count, sort->thread_areas);
        }
        return;
    }
    memset(sort->pending, 0, sort->count / DUO_LEAST_PART * sizeof *sort->pending);
    size_t tail = 0;
    if (sort->segment_count > 0) {
        duo_run_tasks(sort->threads, duo_divide_up(sort->count, DUO_LEAST_SHARE),
                      take_share_of_segments, &whole);
    } else if ((tail = sort_part(&whole, true)) > 0) {
        take_span(sort, sort->count - tail, tail, duo_scratch_of(&whole, 0));
    }
    sort_all_pending(&whole);
    if (tail > 0) {
        duo_merge_tail(&whole, sort->count - tail);
    }
}

bool duo_msd_sort_first(const duo_sort *sort) {
    const duo_part whole = {sort, {0, sort->count, 0}, 0, sort->threads};
    const duo_part_sample sampled = duo_take_sample(&whole);
    const duo_sample sample = sampled.sample;
    const size_t last = duo_min(sort->kept / (sort->count / sample.count), sample.count - 1);
    /* A selection does better on keys that are in order, or that tie where the outputs end. */
    if (sampled.starts_ascending || sampled.descending ||
        sample.keys[last] == sample.keys[last - SAMPLE_TIES]) {
        return false;
    }
    const duo_bucket_map map =
        duo_fit_map(sample, duo_buckets_for(sort->count), sort->table.element.format->key_size,
                    &duo_report_of(&whole, 0)->map_tables);
    memset(sort->pending, 0, sort->count / DUO_LEAST_PART * sizeof *sort->pending);
    if (!duo_sort_by_partition(&whole, &map)) {
        return false;
    }
    sort_all_pending(&whole);
    return true;
}
