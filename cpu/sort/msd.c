/* A partition scatters the keys into buckets that fit the cache, where a leaf orders each. A bucket
 * that turns out too large becomes a part of its own, and is partitioned again: by all threads if
 * it would hold one of them up, and otherwise by whichever comes free. Nothing here recurses. */
#include "cpu/sort/msd.h"

#include "lib/core/base.h"

enum {
    /* A sample can mislead. From this depth on, each partition takes an exact range and settles
     * four bits of it or more. */
    TRUSTED_DEPTH = 3,
    LEAST_SAMPLE = 256,
    MOST_SAMPLE = 32768,
    SAMPLE_RUN = 4 /* neighbours, which cost one cache miss */
};

unsigned duo_threads_for(size_t count, unsigned most) {
    return count <= 2 * (size_t)DUO_LEAST_SHARE ? 1
                                                : (unsigned)duo_min(most, count / DUO_LEAST_SHARE);
}

static size_t sample_size_for(size_t count) {
    return duo_min(duo_max(count / 512, LEAST_SAMPLE), MOST_SAMPLE) / SAMPLE_RUN * SAMPLE_RUN;
}

/* The end of a thread area, which a part's first thread keeps while it is partitioned. */
typedef struct {
    duo_curve_interval curve[DUO_MOST_INTERVALS];
    uint64_t sample[];
} sample_buffer;

static size_t sample_buffer_size(const duo_sort *sort) {
    return duo_round_up(sizeof(sample_buffer) + sample_size_for(sort->count) * sizeof(uint64_t),
                        4096);
}

size_t duo_msd_arrange(duo_sort *sort, char *memory) {
    if (sort->count <= DUO_LEAST_PART) {
        sort->thread_areas = memory;
        return duo_cached_scratch_size(sort, sort->count);
    }
    const duo_partition_needs needs = duo_needs_of_partition(sort);
    const size_t scratch =
        duo_max(duo_cached_scratch_size(sort, duo_min(sort->count, DUO_BUCKET_CAPACITY)),
                duo_max(needs.scratch, duo_counting_scratch_size()));
    sort->thread_area_size =
        DUO_SCRATCH_OFFSET + duo_round_up(scratch, 4096) + sample_buffer_size(sort);
    size_t end = sort->threads * sort->thread_area_size;
    const size_t pool = duo_reserve(&end, needs.pool);
    const size_t owners = duo_reserve(&end, needs.owners * sizeof *sort->owners);
    const size_t blocks = duo_reserve(&end, needs.blocks * sizeof *sort->blocks);
    const size_t pending =
        duo_reserve(&end, 2 * (sort->count / DUO_LEAST_PART) * sizeof *sort->pending);
    if (memory) {
        sort->thread_areas = memory;
        sort->pool = memory + pool;
        sort->owners = (void *)(memory + owners);
        sort->blocks = (void *)(memory + blocks);
        sort->pending = (void *)(memory + pending);
    }
    return end;
}

/* ---- One part ---- */

/* Takes a run from somewhere in each of many equal strips, so that no period in the keys fools it.
 */
static duo_key_range take_sample(const duo_part *part, uint64_t *radix_keys, size_t size) {
    const duo_table *table = &part->sort->table;
    const bool from_inputs = part->span.depth == 0;
    const size_t runs = size / SAMPLE_RUN;
    const size_t strip = part->span.count / runs;
    for (size_t run = 0; run < runs; run++) {
        const uint64_t dice = (run + 1) * (run + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
        radix_keys[run * SAMPLE_RUN] =
            part->span.begin + run * strip + (dice * (strip - SAMPLE_RUN) >> 24);
    }
    for (size_t at = 0; at < size; at += SAMPLE_RUN) {
        enum { AHEAD = 8 * SAMPLE_RUN };
        char room[SAMPLE_RUN * DUO_MOST_ELEMENT];
        duo_prefetch_columns(table, from_inputs, radix_keys[at + AHEAD < size ? at + AHEAD : at],
                             1);
        part->sort->leaves->radix_keys(
            &table->element, duo_pack(table, from_inputs, radix_keys[at], SAMPLE_RUN, room),
            SAMPLE_RUN, radix_keys + at);
    }
    duo_key_range range = {UINT64_MAX, 0, true};
    for (size_t i = 0; i < size; i++) {
        range = duo_join_ranges(range, (duo_key_range){radix_keys[i], radix_keys[i], true});
    }
    return range;
}

typedef struct {
    const duo_part *part;
    bool whole; /* go on after the keys have proved to be out of order */
} range_scan;

static void scan_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const range_scan *task = context;
    const duo_sort *sort = task->part->sort;
    duo_key_range range = {UINT64_MAX, 0, true};
    duo_reader reader;
    duo_open_reader(&reader, &sort->table, duo_share_of(task->part, thread));
    while ((range.ascending || task->whole) && duo_read_batch(&reader)) {
        range = duo_join_ranges(
            range, sort->leaves->scan_range(&sort->table.element, reader.elements, reader.count));
    }
    duo_report_of(task->part, thread)->range = range;
}

static duo_key_range run_range_scan(range_scan task) {
    duo_run_tasks(task.part->threads, task.part->threads, scan_share, &task);
    duo_key_range range = {UINT64_MAX, 0, true};
    for (size_t thread = 0; thread < task.part->threads; thread++) {
        range = duo_join_ranges(range, duo_report_of(task.part, thread)->range);
    }
    return range;
}

static void copy_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    duo_reader reader;
    duo_open_reader(&reader, &part->sort->table, duo_share_of(part, thread));
    while (duo_read_batch(&reader)) {
        duo_unpack(reader.table, reader.elements, reader.first, reader.count);
    }
    duo_end_streams();
}

static bool is_in_place(const duo_table *table) {
    bool in_place = true;
    for (size_t c = 0; c < table->column_count; c++) {
        in_place &= table->columns[c].input == table->columns[c].output;
    }
    return in_place;
}

static void keep_order(duo_part part) {
    if (part.span.depth == 0 && !is_in_place(&part.sort->table)) {
        duo_run_tasks(part.threads, part.threads, copy_share, &part);
    }
}

static void sort_part(duo_part part) {
    sample_buffer *found =
        (void *)((char *)duo_report_of(&part, 1) - sample_buffer_size(part.sort));
    const size_t size = sample_size_for(part.span.count);
    duo_key_range range = take_sample(&part, found->sample, size);
    const bool exact = part.span.depth >= TRUSTED_DEPTH || range.lowest == range.highest;
    if (exact || range.ascending) {
        const duo_key_range scanned = run_range_scan((range_scan){&part, exact});
        if (scanned.ascending) {
            keep_order(part);
            return;
        }
        range = exact ? scanned : range;
    }
    if (duo_sort_by_counting(&part, found->sample, size)) {
        return;
    }
    const size_t buckets = duo_buckets_for(part.span.count);
    const duo_bucket_map map =
        exact ? duo_straight_map(range, buckets)
              : duo_fitted_map(range, buckets, found->sample, size, found->curve);
    duo_partition(&part, &map);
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
            sort_part(part);
        }
    }
}

typedef struct {
    const duo_sort *sort;
    const duo_span *spans;
} leftovers;

static void sort_leftover(void *context, size_t index, unsigned worker) {
    const leftovers *list = context;
    sort_pending((duo_part){list->sort, list->spans[index], worker, 1}, 0);
}

/* Sorts the short segments that start within `share`, and makes the long ones pending. */
static void take_segments(const duo_sort *shared, duo_span share, char *scratch) {
    duo_sort sort = *shared;
    sort.table.streams = false; /* each has just been read */
    const size_t size = sort.table.element.format->index_size;
    const size_t least = is_in_place(&sort.table) ? 2 : 1;
    size_t segment = share.begin == 0
                         ? 0
                         : duo_count_up_to(sort.offsets, sort.segment_count, size, share.begin - 1);
    for (size_t begin;
         (begin = duo_index_at(sort.offsets, segment, size)) < share.begin + share.count;) {
        const size_t count = duo_index_at(sort.offsets, ++segment, size) - begin;
        if (count > DUO_LEAST_PART) {
            sort.pending[begin / DUO_LEAST_PART] = (duo_span){begin, count, 0};
        } else if (count >= least) {
            duo_prefetch_columns(&sort.table, true, begin + 2 * (size_t)DUO_BATCH,
                                 duo_min(count, DUO_BATCH));
            duo_sort_cached(&sort, begin, count, scratch);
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
        } else {
            duo_sort_cached(sort, 0, sort->count, sort->thread_areas);
        }
        return;
    }
    const size_t entries = sort->count / DUO_LEAST_PART;
    memset(sort->pending, 0, entries * sizeof *sort->pending);
    if (sort->segment_count > 0) {
        duo_run_tasks(sort->threads, duo_divide_up(sort->count, DUO_LEAST_SHARE),
                      take_share_of_segments, &whole);
    } else {
        sort->pending[0] = whole.span;
    }
    sort_pending(whole, sort->count / (4 * (size_t)sort->threads));

    duo_span *rest = sort->pending + entries;
    size_t count = 0;
    for (size_t index = 0; index < entries; index++) {
        if (sort->pending[index].count > 0) {
            rest[count++] = sort->pending[index];
        }
    }
    duo_run_tasks((unsigned)duo_min(sort->threads, count), count, sort_leftover,
                  &(leftovers){sort, rest});
}
