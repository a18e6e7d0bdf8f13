/* A split deals the keys into buckets that fit the cache, where a leaf orders each. A bucket that
 * turns out too large becomes a part of its own, and is split again: by all threads if it would
 * hold one of them up, and otherwise by whichever comes free. Nothing here recurses. */
#include "cpu/sort/msd.h"

#include "lib/core/base.h"

enum {
    /* A sample can mislead. From this depth on, each split takes an exact range and settles four
     * bits of it or more. */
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

/* The end of a workspace, which a part's first thread keeps while it is split. */
typedef struct {
    duo_curve_cell curve[DUO_MOST_CELLS];
    uint64_t sample[];
} study;

static size_t study_size(const duo_sort *sort) {
    return duo_round_up(sizeof(study) + sample_size_for(sort->count) * sizeof(uint64_t), 4096);
}

size_t duo_msd_arrange(duo_sort *sort, char *memory) {
    if (sort->count <= DUO_LEAST_SPLIT) {
        sort->workspaces = memory;
        return duo_cached_desk_size(sort, sort->count);
    }
    const duo_split_needs needs = duo_needs_of_split(sort);
    const size_t desk =
        duo_max(duo_cached_desk_size(sort, duo_min(sort->count, DUO_BUCKET_CAPACITY)),
                duo_max(needs.desk, duo_tally_desk_size()));
    sort->workspace_size = DUO_DESK_OFFSET + duo_round_up(desk, 4096) + study_size(sort);
    size_t end = sort->threads * sort->workspace_size;
    const size_t pool = duo_reserve(&end, needs.pool);
    const size_t owners = duo_reserve(&end, needs.owners * sizeof *sort->owners);
    const size_t pieces = duo_reserve(&end, needs.pieces * sizeof *sort->pieces);
    const size_t pending =
        duo_reserve(&end, 2 * (sort->count / DUO_LEAST_SPLIT) * sizeof *sort->pending);
    if (memory) {
        sort->workspaces = memory;
        sort->pool = memory + pool;
        sort->owners = (void *)(memory + owners);
        sort->pieces = (void *)(memory + pieces);
        sort->pending = (void *)(memory + pending);
    }
    return end;
}

/* ---- One part ---- */

/* Takes a run from somewhere in each of many equal strips, so that no period in the keys fools it.
 */
static duo_rank_range take_sample(const duo_part *part, uint64_t *ranks, size_t size) {
    const duo_table *table = &part->sort->table;
    const bool from_inputs = part->stretch.depth == 0;
    const size_t runs = size / SAMPLE_RUN;
    const size_t strip = part->stretch.count / runs;
    for (size_t run = 0; run < runs; run++) {
        const uint64_t dice = (run + 1) * (run + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 40;
        ranks[run * SAMPLE_RUN] =
            part->stretch.begin + run * strip + (dice * (strip - SAMPLE_RUN) >> 24);
    }
    for (size_t at = 0; at < size; at += SAMPLE_RUN) {
        enum { AHEAD = 8 * SAMPLE_RUN };
        char room[SAMPLE_RUN * DUO_MOST_ELEMENT];
        duo_fetch_columns(table, from_inputs, ranks[at + AHEAD < size ? at + AHEAD : at], 1);
        part->sort->leaves->rank(&table->element,
                                 duo_pack(table, from_inputs, ranks[at], SAMPLE_RUN, room),
                                 SAMPLE_RUN, ranks + at);
    }
    duo_rank_range range = {UINT64_MAX, 0, true};
    for (size_t i = 0; i < size; i++) {
        range = duo_join_ranges(range, (duo_rank_range){ranks[i], ranks[i], true});
    }
    return range;
}

typedef struct {
    const duo_part *part;
    bool whole; /* go on after the keys have proved to be out of order */
} survey;

static void survey_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const survey *task = context;
    const duo_sort *sort = task->part->sort;
    duo_rank_range range = {UINT64_MAX, 0, true};
    duo_reader reader;
    duo_open_reader(&reader, &sort->table, duo_share_of(task->part, thread));
    while ((range.ascending || task->whole) && duo_read_block(&reader)) {
        range = duo_join_ranges(
            range, sort->leaves->survey(&sort->table.element, reader.elements, reader.count));
    }
    duo_report_of(task->part, thread)->range = range;
}

static duo_rank_range run_survey(survey task) {
    duo_run_tasks(task.part->threads, task.part->threads, survey_share, &task);
    duo_rank_range range = {UINT64_MAX, 0, true};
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
    while (duo_read_block(&reader)) {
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
    if (part.stretch.depth == 0 && !is_in_place(&part.sort->table)) {
        duo_run_tasks(part.threads, part.threads, copy_share, &part);
    }
}

static void sort_part(duo_part part) {
    study *found = (void *)((char *)duo_report_of(&part, 1) - study_size(part.sort));
    const size_t size = sample_size_for(part.stretch.count);
    duo_rank_range range = take_sample(&part, found->sample, size);
    const bool exact = part.stretch.depth >= TRUSTED_DEPTH || range.lowest == range.highest;
    if (exact || range.ascending) {
        const duo_rank_range surveyed = run_survey((survey){&part, exact});
        if (surveyed.ascending) {
            keep_order(part);
            return;
        }
        range = exact ? surveyed : range;
    }
    if (duo_sort_by_tally(&part, found->sample, size)) {
        return;
    }
    const size_t buckets = duo_buckets_for(part.stretch.count);
    const duo_bucket_map map =
        exact ? duo_straight_map(range, buckets)
              : duo_fitted_map(range, buckets, found->sample, size, found->curve);
    duo_split(&part, &map);
}

/* ---- The pending parts ---- */

/* Sorts those within `range` that have more than `least` keys. A split leaves its own in the same
 * entry or later ones. */
static void sort_pending(duo_part range, size_t least) {
    const size_t end = (range.stretch.begin + range.stretch.count) / DUO_LEAST_SPLIT;
    for (size_t index = range.stretch.begin / DUO_LEAST_SPLIT; index < end; index++) {
        duo_stretch *entry = &range.sort->pending[index];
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
    const duo_stretch *stretches;
} leftovers;

static void sort_leftover(void *context, size_t index, unsigned worker) {
    const leftovers *list = context;
    sort_pending((duo_part){list->sort, list->stretches[index], worker, 1}, 0);
}

/* Sorts the short segments that start within `share`, and makes the long ones pending. */
static void take_segments(const duo_sort *shared, duo_stretch share, char *desk) {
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
        if (count > DUO_LEAST_SPLIT) {
            sort.pending[begin / DUO_LEAST_SPLIT] = (duo_stretch){begin, count, 0};
        } else if (count >= least) {
            duo_fetch_columns(&sort.table, true, begin + 2 * (size_t)DUO_BLOCK,
                              duo_min(count, DUO_BLOCK));
            duo_sort_cached(&sort, begin, count, desk);
        }
    }
}

static void take_share_of_segments(void *context, size_t share, unsigned worker) {
    const duo_part *whole = context;
    const size_t begin = share * DUO_LEAST_SHARE;
    take_segments(whole->sort,
                  (duo_stretch){begin, duo_min(whole->stretch.count - begin, DUO_LEAST_SHARE), 0},
                  duo_desk_of(whole, worker));
}

void duo_msd_sort(const duo_sort *sort) {
    duo_part whole = {sort, {0, sort->count, 0}, 0, sort->threads};
    if (sort->count <= DUO_LEAST_SPLIT) {
        if (sort->segment_count > 0) {
            take_segments(sort, whole.stretch, sort->workspaces);
        } else {
            duo_sort_cached(sort, 0, sort->count, sort->workspaces);
        }
        return;
    }
    const size_t entries = sort->count / DUO_LEAST_SPLIT;
    memset(sort->pending, 0, entries * sizeof *sort->pending);
    if (sort->segment_count > 0) {
        duo_run_tasks(sort->threads, duo_divide_up(sort->count, DUO_LEAST_SHARE),
                      take_share_of_segments, &whole);
    } else {
        sort->pending[0] = whole.stretch;
    }
    sort_pending(whole, sort->count / (4 * (size_t)sort->threads));

    duo_stretch *rest = sort->pending + entries;
    size_t count = 0;
    for (size_t index = 0; index < entries; index++) {
        if (sort->pending[index].count > 0) {
            rest[count++] = sort->pending[index];
        }
    }
    duo_run_tasks((unsigned)duo_min(sort->threads, count), count, sort_leftover,
                  &(leftovers){sort, rest});
}
