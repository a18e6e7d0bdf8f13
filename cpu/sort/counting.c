/* A counting sort of integers whose range is narrow. Each thread has a counter for every value in
 * the range of its own share. Keys are not moved but written anew, and indices go straight to their
 * places. */
#include "cpu/sort/part.h"

enum {
    KEYS_PER_COUNTER = 3, /* at least, or going through the counters costs more than it saves */
    MOST_COUNTERS_PER_KEY = 2, /* of all threads together, which add them up side by side */
    /* Indices of shuffled keys are stored all over their array. That beats a partition while the
     * array stays in the cache, and no two threads write to one line of it. */
    MOST_SHUFFLED_INDICES = 1 << 21
};

typedef struct {
    duo_part part;
    uint64_t lowest;
    uint32_t *ends; /* of each value's run; totals and then starts on the way */
} counting;

/* The counters of one thread, for the values from `first` to `end`, counted from the lowest. */
typedef struct {
    uint32_t *counters;
    size_t first;
    size_t end;
} window;

static window window_of(const counting *all, size_t thread) {
    const duo_key_range range = duo_report_of(&all->part, thread)->range;
    return (window){duo_scratch_of(&all->part, thread), (size_t)(range.lowest - all->lowest),
                    (size_t)(range.highest - all->lowest) + 1};
}

static void count_or_place(const counting *all, size_t thread, char *indices) {
    const duo_sort *sort = all->part.sort;
    const window own = window_of(all, thread);
    duo_reader reader;
    duo_open_key_reader(&reader, sort, duo_share_of(&all->part, thread));
    while (duo_read_batch(&reader)) {
        _Alignas(64) uint32_t offsets[DUO_BATCH];
        sort->leaves->key_offsets(&reader.table.element, reader.elements, reader.count,
                                  all->lowest + own.first, offsets);
        if (indices) {
            const size_t number = reader.first + sort->table.element.format->index_base;
            sort->leaves->place_numbers(offsets, reader.count, (uint32_t)number, own.counters,
                                        indices);
        } else {
            sort->leaves->count_offsets(offsets, reader.count, own.counters);
        }
    }
}

static void count_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const window own = window_of(context, thread);
    memset(own.counters, 0, (own.end - own.first) * sizeof *own.counters);
    count_or_place(context, thread, NULL);
}

static void place_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const counting *all = context;
    count_or_place(all, thread,
                   all->part.sort->table.columns[1].output +
                       all->part.span.begin * sizeof(uint32_t));
}

/* For the values from `begin` to `end`, adds each thread's counters to `ends` in turn. With
 * `to_starts`, a counter takes the sum before it. */
INLINE void add_counters(const counting *all, size_t begin, size_t end, bool to_starts) {
    uint32_t *restrict const sums = all->ends;
    for (size_t thread = 0; thread < all->part.threads; thread++) {
        const window own = window_of(all, thread);
        uint32_t *restrict const counters = own.counters;
        const size_t stop = duo_min(end, own.end);
        for (size_t value = duo_max(begin, own.first); value < stop; value++) {
            const uint32_t before = sums[value];
            sums[value] += counters[value - own.first];
            if (to_starts) {
                counters[value - own.first] = before;
            }
        }
    }
}

static void total_values(const void *context, size_t begin, size_t end, size_t share) {
    const counting *all = context;
    memset(all->ends + begin, 0, (end - begin) * sizeof *all->ends);
    add_counters(all, begin, end, false);
    uint32_t total = 0;
    for (size_t value = begin; value < end; value++) {
        total += all->ends[value];
    }
    duo_report_of(&all->part, share)->count = total;
}

static void start_values(const void *context, size_t begin, size_t end, size_t share) {
    const counting *all = context;
    uint32_t start = 0;
    for (size_t earlier = 0; earlier < share; earlier++) {
        start += (uint32_t)duo_report_of(&all->part, earlier)->count;
    }
    for (uint32_t *total = all->ends + begin; total < all->ends + end; total++) {
        start += *total;
        *total = start - *total;
    }
    add_counters(all, begin, end, true);
}

/* ---- Writing the keys ---- */

typedef struct {
    const duo_part *part;
    const duo_runs *runs;
} writing;

/* Stores whole chunks, past the end of a run unless that would pass the end of the share. */
INLINE void write_runs_as(const writing *task, duo_span share, size_t size) {
    enum { CHUNK = 64 };
    typedef uint64_t two_words __attribute__((vector_size(16))); /* or clang stores single keys */
    const uint64_t ones = UINT64_MAX >> (64 - 8 * size);
    const duo_runs runs = *task->runs;
    const duo_table *table = &task->part->sort->table;
    const uint64_t flip = table->element.format->order.flip;
    char *const keys = table->columns[0].output + task->part->span.begin * size;
    size_t position = share.begin - task->part->span.begin;
    const size_t end = position + share.count;
    for (size_t run = duo_count_up_to(runs.ends, runs.count, sizeof *runs.ends, position);
         position < end; run++) {
        const uint64_t key = runs.keys ? runs.keys[run] : (runs.lowest + run) ^ flip;
        const two_words copies = (two_words){0} + (key & ones) * (UINT64_MAX / ones);
        const size_t stop = duo_min(runs.ends[run], end);
        for (; position < stop && position + CHUNK / size <= end; position += CHUNK / size) {
            UNROLLED for (size_t at = 0; at < CHUNK; at += sizeof copies) {
                memcpy(keys + position * size + at, &copies, sizeof copies);
            }
        }
        for (; position < stop; position++) {
            duo_store(keys + position * size, size, key);
        }
        position = stop;
    }
}

static void write_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const writing *task = context;
    const duo_span share = duo_share_of(task->part, thread);
    switch (task->part->sort->table.columns[0].width) {
    case 1:
        write_runs_as(task, share, 1);
        break;
    case 2:
        write_runs_as(task, share, 2);
        break;
    case 4:
        write_runs_as(task, share, 4);
        break;
    default:
        write_runs_as(task, share, 8);
    }
}

void duo_write_runs(const duo_part *part, const duo_runs *runs) {
    duo_for_each_thread(part, write_share, &(writing){part, runs});
}

/* ---- The choice ---- */

static bool has_only_indices(const duo_part *part) {
    const duo_table *table = &part->sort->table;
    return part->span.depth == 0 && table->column_count == 2 && !table->columns[1].input &&
           table->columns[1].width == sizeof(uint32_t) &&
           (!table->columns[0].output ||
            table->columns[0].width == table->element.format->key_size);
}

/* The first thread's room holds its counters and the ends. */
static bool is_narrow(const duo_part *part, uint64_t lowest, uint64_t highest) {
    return highest - lowest <
           duo_min(part->span.count / KEYS_PER_COUNTER, duo_room_of(part) / (2 * sizeof(uint32_t)));
}

static bool may_suit(const duo_part *part, const duo_part_sample *sampled) {
    const duo_element *element = &part->sort->table.element;
    const duo_sample sample = sampled->sample;
    const bool few_indices = part->threads == 1 && part->span.count <= MOST_SHUFFLED_INDICES;
    return !element->format->is_float && part->span.count <= UINT32_MAX &&
           is_narrow(part, sample.keys[0], sample.keys[sample.count - 1]) &&
           (duo_is_bare(element) ||
            (has_only_indices(part) && (sampled->roughly_ascending || few_indices)));
}

bool duo_sort_by_counting(const duo_part *part, const duo_part_sample *sampled) {
    if (!may_suit(part, sampled)) {
        return false;
    }
    const duo_table *table = &part->sort->table;
    const duo_key_range range = duo_scan_range(part);
    if (!is_narrow(part, range.lowest, range.highest) ||
        (table->columns[0].output && !range.reversible)) {
        return false;
    }
    const size_t values = (size_t)(range.highest - range.lowest) + 1;
    counting all = {*part, range.lowest, (uint32_t *)duo_scratch_of(part, 0) + values};
    size_t counters = 0;
    for (size_t thread = 0; thread < part->threads; thread++) {
        counters += window_of(&all, thread).end - window_of(&all, thread).first;
    }
    if (counters > MOST_COUNTERS_PER_KEY * part->span.count) {
        return false;
    }
    duo_for_each_thread(part, count_share, &all);
    duo_run_shares(part->threads, values, total_values, &all);
    duo_run_shares(part->threads, values, start_values, &all);
    if (table->column_count > 1) {
        duo_for_each_thread(part, place_share, &all);
    }
    if (table->columns[0].output) {
        duo_write_runs(part, &(duo_runs){all.ends, values, NULL, range.lowest});
    }
    return true;
}
