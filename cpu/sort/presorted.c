/* Uses order that is already there: keys that ascend, that descend, or that ascend up to a short
 * tail. All of it moves whole columns within the outputs, and packs no elements. */
#include "cpu/sort/part.h"

/* ---- Ascending ---- */

static void scan_while_ascending(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    duo_report *report = duo_report_of(part, thread);
    report->range = duo_no_keys;
    report->count = 0;
    duo_reader reader;
    duo_open_key_reader(&reader, part->sort, duo_share_of(part, thread));
    while (duo_read_batch(&reader)) {
        const duo_key_range joined = duo_join_ranges(
            report->range,
            part->sort->leaves->scan_range(&reader.table.element, reader.elements, reader.count));
        if (!joined.ascending) {
            return;
        }
        report->range = joined;
        report->count += reader.count;
    }
}

size_t duo_count_ascending(const duo_part *part) {
    duo_part shared = *part;
    duo_for_each_thread(part, scan_while_ascending, &shared);
    duo_key_range range = duo_no_keys;
    size_t count = 0;
    for (size_t thread = 0; thread < part->threads; thread++) {
        const duo_report *report = duo_report_of(part, thread);
        range = duo_join_ranges(range, report->range);
        if (!range.ascending || part->span.begin + count < duo_share_of(part, thread).begin) {
            break;
        }
        count += report->count;
    }
    return count;
}

static void copy_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const duo_span share = duo_share_of(part, thread);
    duo_copy_columns(&part->sort->table, share.begin, share.count);
}

void duo_keep_order(const duo_part *part) {
    duo_part shared = *part;
    if (part->span.depth == 0) {
        duo_for_each_thread(part, copy_share, &shared);
    }
}

/* ---- Descending ---- */

INLINE void exchange_as(char *restrict front, char *restrict back, size_t count, size_t size,
                        size_t unit) {
    for (size_t i = 0; i < count; i++) {
        char held[DUO_MOST_ELEMENT];
        char *const mirrored = back + (count - 1 - i) * size;
        duo_move(held, front + i * size, size, unit);
        duo_move(front + i * size, mirrored, size, unit);
        duo_move(mirrored, held, size, unit);
    }
}

/* Exchanges the `count` elements from `begin` on with those that end at `end`, mirrored. */
static void exchange(const duo_table *table, size_t begin, size_t end, size_t count) {
    for (size_t c = 0; c < table->column_count; c++) {
        char *const output = table->columns[c].output;
        const size_t width = table->columns[c].width;
        if (output) {
            DUO_FOR_SIZE(width, exchange_as, output + begin * width, output + (end - count) * width,
                         count);
        }
    }
}

static void reverse_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const duo_part *part = context;
    const duo_span span = part->span;
    exchange(&part->sort->table, span.begin + begin, span.begin + span.count - begin, end - begin);
}

/* The first position from `low` on whose key is below the one before `low`. */
static size_t end_of_ties(const duo_part *part, size_t low) {
    const uint64_t key = duo_radix_key_in(part, low - 1);
    for (size_t high = part->span.begin + part->span.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (duo_radix_key_in(part, middle) == key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Reverses each run of equal keys, so that reversing all restores its order. The thread's report
 * says where the runs that start in its share end. */
static void reverse_ties(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const duo_sort *sort = part->sort;
    const size_t end = duo_report_of(part, thread)->count;
    size_t run = thread == 0 ? part->span.begin : duo_report_of(part, thread - 1)->count;
    uint64_t keys[1 + DUO_BATCH] = {0}; /* the last of the batch before, and then the batch */
    duo_reader reader;
    duo_open_key_reader(&reader, sort, (duo_span){run, end - run, part->span.depth});
    while (duo_read_batch(&reader)) {
        sort->leaves->radix_keys(&reader.table.element, reader.elements, reader.count, keys + 1);
        for (size_t i = 0, position = reader.first; i < reader.count; i++, position++) {
            if (keys[i + 1] != keys[i] && position - run > 1) {
                exchange(&sort->table, run, position, (position - run) / 2);
            }
            run = keys[i + 1] != keys[i] ? position : run;
        }
        keys[0] = keys[reader.count];
    }
    exchange(&sort->table, run, end, (end - run) / 2);
}

/* Whether reversing keys that never rise would change the bytes of a stable sort. */
static bool has_distinct_ties(const duo_part *part, duo_key_range range) {
    return range.has_ties && !(range.reversible && duo_is_bare(&part->sort->table.element));
}

bool duo_sort_by_reversing(const duo_part *part) {
    const duo_key_range range = duo_scan_range(part);
    if (!range.descending) {
        return false;
    }
    duo_keep_order(part);
    if (has_distinct_ties(part, range)) {
        for (size_t thread = 0; thread < part->threads; thread++) {
            const duo_span share = duo_share_of(part, thread);
            duo_report_of(part, thread)->count = end_of_ties(part, share.begin + share.count);
        }
        duo_part shared = *part;
        duo_for_each_thread(part, reverse_ties, &shared);
    }
    duo_run_shares(part->threads, part->span.count / 2, reverse_share, part);
    return true;
}

/* ---- Too few keys for a sample ---- */

bool duo_sort_if_monotone(const duo_part *part) {
    /* A look at the first few rules out all but one in 60 random inputs, for 1% of the time of a
     * sort of the fewest. */
    enum { FIRST_KEYS = 5, LEAST_COUNT = 1024 };
    const duo_sort *sort = part->sort;
    if (part->span.count < LEAST_COUNT) {
        return false;
    }
    duo_reader reader;
    duo_open_key_reader(&reader, sort, (duo_span){part->span.begin, FIRST_KEYS, 0});
    duo_key_range range = duo_no_keys;
    while (duo_read_batch(&reader)) {
        range = duo_join_ranges(
            range, sort->leaves->scan_range(&reader.table.element, reader.elements, reader.count));
        if (!range.ascending && (!range.descending || has_distinct_ties(part, range))) {
            return false;
        }
        reader.left.count = part->span.begin + part->span.count - reader.left.begin;
    }
    duo_keep_order(part);
    if (!range.ascending) {
        reverse_share(part, 0, part->span.count / 2, 0);
    }
    return true;
}

/* ---- A tail ---- */

/* A thread merges its share of the head with the keys of the tail that go before the next share.
 * Its report says where those end in the tail. */
typedef struct {
    duo_part head;
    size_t tail_count;
    uint64_t
        *places; /* the tail's radix keys; then the position in the head that each goes before */
    char *tail;  /* a copy of its part of the column */
    const duo_column *column;
} merge;

/* The first thread's room holds the places and the tail. The others save no more than that. */
size_t duo_longest_tail(const duo_part *part) {
    return duo_room_of(part) / (sizeof(uint64_t) + part->sort->table.element.size);
}

static size_t tail_before(const merge *all, size_t thread) {
    return thread == 0 ? 0 : duo_report_of(&all->head, thread - 1)->count;
}

static void find_places(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const merge *all = context;
    const duo_sort *sort = all->head.sort;
    const duo_span share = duo_share_of(&all->head, thread);
    uint64_t *next = all->places + tail_before(all, thread);
    uint64_t *const end = all->places + tail_before(all, thread + 1);
    duo_reader reader;
    duo_open_key_reader(&reader, sort, share);
    while (next < end && duo_read_batch(&reader)) {
        uint64_t keys[DUO_BATCH];
        const uint64_t last = duo_radix_key_in(&all->head, reader.first + reader.count - 1);
        if (*next < last) {
            sort->leaves->radix_keys(&reader.table.element, reader.elements, reader.count, keys);
        }
        for (; next < end && *next < last; next++) {
            *next = reader.first + duo_count_up_to(keys, reader.count, sizeof *keys, *next);
        }
    }
    while (next < end) {
        *next++ = share.begin + share.count;
    }
}

/* The start of a share, which the threads before will overwrite. */
static size_t exposed_count(const merge *all, size_t thread) {
    return duo_min(tail_before(all, thread), duo_share_of(&all->head, thread).count);
}

static void save_exposed(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const merge *all = context;
    const size_t width = all->column->width;
    memcpy(duo_scratch_of(&all->head, thread),
           all->column->output + duo_share_of(&all->head, thread).begin * width,
           exposed_count(all, thread) * width);
}

/* Moves the elements of a thread's share from `begin` to `end` up by `shift`. */
static void shift_up(const merge *all, size_t thread, size_t begin, size_t end, size_t shift) {
    char *const output = all->column->output;
    const size_t width = all->column->width;
    const size_t first = duo_share_of(&all->head, thread).begin;
    const size_t in_place = duo_min(duo_max(begin, first + exposed_count(all, thread)), end);
    memmove(output + (in_place + shift) * width, output + in_place * width,
            (end - in_place) * width);
    if (in_place > begin) {
        memcpy(output + (begin + shift) * width,
               (char *)duo_scratch_of(&all->head, thread) + (begin - first) * width,
               (in_place - begin) * width);
    }
}

static void merge_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const merge *all = context;
    const size_t width = all->column->width;
    const duo_span share = duo_share_of(&all->head, thread);
    size_t end = share.begin + share.count;
    size_t left = tail_before(all, thread + 1);
    for (; left > tail_before(all, thread); left--) {
        const size_t place = (size_t)all->places[left - 1];
        shift_up(all, thread, place, end, left);
        duo_copy_element(all->column->output + (place + left - 1) * width,
                         all->tail + (left - 1) * width, width);
        end = place;
    }
    shift_up(all, thread, share.begin, end, left);
}

static void divide_tail(const merge *all) {
    const duo_part *head = &all->head;
    duo_reader reader;
    duo_open_key_reader(&reader, head->sort,
                        (duo_span){head->span.begin + head->span.count, all->tail_count, 1});
    for (uint64_t *keys = all->places; duo_read_batch(&reader); keys += reader.count) {
        head->sort->leaves->radix_keys(&reader.table.element, reader.elements, reader.count, keys);
    }
    for (size_t thread = 1; thread < head->threads; thread++) {
        const uint64_t first = duo_radix_key_in(head, duo_share_of(head, thread).begin);
        duo_report_of(head, thread - 1)->count =
            first == 0 ? 0 : duo_count_up_to(all->places, all->tail_count, sizeof first, first - 1);
    }
    duo_report_of(head, head->threads - 1)->count = all->tail_count;
}

void duo_merge_tail(const duo_part *part, size_t head) {
    const duo_table *table = &part->sort->table;
    merge all = {
        .head = *part, .tail_count = part->span.count - head, .places = duo_scratch_of(part, 0)};
    all.head.span.count = head;
    all.tail = (char *)(all.places + all.tail_count);
    divide_tail(&all);
    duo_for_each_thread(part, find_places, &all);
    duo_keep_order(&all.head);
    for (size_t c = 0; c < table->column_count; c++) {
        all.column = &table->columns[c];
        const size_t width = all.column->width;
        if (all.column->output) {
            memcpy(all.tail, all.column->output + (part->span.begin + head) * width,
                   all.tail_count * width);
            duo_for_each_thread(part, save_exposed, &all);
            duo_for_each_thread(part, merge_share, &all);
        }
    }
}
