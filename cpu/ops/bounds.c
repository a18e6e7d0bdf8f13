/* Positions among sorted keys: of consecutive bins, and of queries in any order. */
#include "cpu/ops/column.h"
#include "cpu/ops/operations.h"
#include "lib/core/threads.h"

enum { MIN_SEARCHES = 2048 }; /* for each thread: tens of microseconds, which repays waking it */

static void set_entry(const duo_job *job, duo_role table, size_t entry, uint64_t value) {
    if (job->arrays[table].memory) {
        duo_set_index(job->arrays[table].memory, entry, job->format->index_size, value);
    }
}

/* ---- Bounds ---- */

typedef struct {
    key_column column;
    const char *keys;
    size_t count;
    bool reversed;
} ascending_keys;

INLINE bool is_below(const ascending_keys *sorted, size_t i, uint64_t radix_key) {
    return i < sorted->count &&
           duo_radix_key_at(&sorted->column, sorted->keys,
                            sorted->reversed ? sorted->count - 1 - i : i) < radix_key;
}

/* How many keys are below `radix_key`, given that `known` are. It costs the logarithm of the rest.
 */
INLINE size_t count_below(const ascending_keys *sorted, size_t known, uint64_t radix_key) {
    size_t stride = 1;
    for (; is_below(sorted, known + stride - 1, radix_key); stride *= 2) {
        known += stride;
    }
    while ((stride /= 2) > 0) {
        known += is_below(sorted, known + stride - 1, radix_key) ? stride : 0;
    }
    return known;
}

static void bound_bins(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const duo_job job = *(const duo_job *)context;
    const ascending_keys sorted = {duo_ascending_column(job.format), job.arrays[DUO_KEYS].memory,
                                   job.count, job.format->descending};
    const uint64_t zero = to_radix_key(0, sorted.column.order, false);
    size_t edge = count_below(&sorted, 0, zero + begin);
    for (size_t bin = begin; bin < end; bin++) {
        const size_t keys = count_below(&sorted, edge, zero + bin + 1) - edge;
        const size_t lower = sorted.reversed ? job.count - edge - keys : edge;
        const bool filled = keys == 0 && job.absent == DUOSORT_ABSENT_FILL;
        if (keys > 0 || job.absent != DUOSORT_ABSENT_UNTOUCHED) {
            set_entry(&job, DUO_LOWER, bin, filled ? job.fill : lower);
            set_entry(&job, DUO_UPPER, bin, filled ? job.fill : lower + keys);
            set_entry(&job, DUO_COUNTS, bin, keys);
        }
        edge += keys;
    }
}

duosort_status duo_cpu_bounds(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    threads = duo_threads_within(plan->threads, job->entries, MIN_SEARCHES);
    duo_run_shares(threads, job->entries, bound_bins, job);
    return DUOSORT_OK;
}

/* ---- Search ---- */

enum { INTERLEAVED = 16 }; /* searches that advance in step, so that their cache misses overlap */

/* Every answer lies from `low` to `low` + `length`. */
INLINE void search_interleaved(key_column column, const char *keys, size_t low, size_t length,
                               const uint64_t *radix_keys, bool past, size_t *positions) {
    for (size_t i = 0; i < INTERLEAVED; i++) {
        positions[i] = low;
    }
    for (size_t left = length; left > 0; left /= 2) {
        for (size_t i = 0; i < INTERLEAVED; i++) {
            const uint64_t found = duo_radix_key_at(&column, keys, positions[i] + (left - 1) / 2);
            const bool before = past ? found <= radix_keys[i] : found < radix_keys[i];
            positions[i] += (left + 1) / 2 & (0 - (size_t)before);
            duo_prefetch_element(keys, positions[i] + left / 4, column.stride);
        }
    }
}

/* A batch of queries is searched between its extremes, which are close if the queries are in order.
 */
INLINE void search_batch(const duo_job *job, key_column column, const uint64_t *radix_keys,
                         size_t first, size_t count) {
    const char *keys = job->arrays[DUO_KEYS].memory;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = radix_keys[i] < lowest ? radix_keys[i] : lowest;
        highest = radix_keys[i] > highest ? radix_keys[i] : highest;
    }
    const size_t low = duo_bound(&column, keys, 0, job->count, lowest, false);
    const size_t length = duo_bound(&column, keys, low, job->count, highest, true) - low;
    for (duo_role table = DUO_LOWER; table <= DUO_UPPER; table++) {
        for (size_t done = 0; job->arrays[table].memory && done < count; done += INTERLEAVED) {
            size_t positions[INTERLEAVED];
            search_interleaved(column, keys, low, length, radix_keys + done, table == DUO_UPPER,
                               positions);
            for (size_t i = 0; i < duo_min(count - done, INTERLEAVED); i++) {
                set_entry(job, table, first + done + i, positions[i]);
            }
        }
    }
}

INLINE key_column of_type(key_column column, uint32_t size, bool is_float) {
    column.size = size;
    column.is_float = is_float;
    column.is_string = false;
    return column;
}

static void search_queries(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const duo_job *job = context;
    const key_column column = duo_key_column(job->format);
    duo_key_part queries = {column, job->arrays[DUO_QUERIES].memory};
    queries.column.stride = column.size;
    queries.column.offset = 0;
    uint64_t radix_keys[DUO_BATCH] = {0};
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        const size_t count = duo_min(end - first, DUO_BATCH);
        duo_read_part(&queries, NULL, first, count, radix_keys);
        if (column.is_string || column.size < 4) {
            search_batch(job, column, radix_keys, first, count);
        } else if (column.size == 4) {
            column.is_float
                ? search_batch(job, of_type(column, 4, true), radix_keys, first, count)
                : search_batch(job, of_type(column, 4, false), radix_keys, first, count);
        } else {
            column.is_float
                ? search_batch(job, of_type(column, 8, true), radix_keys, first, count)
                : search_batch(job, of_type(column, 8, false), radix_keys, first, count);
        }
    }
}

/* Narrows the keys that tie with a query, part by part. */
static void search_by_parts(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const duo_job *job = context;
    const key_field *key = &job->format->keys[0];
    const char *keys = job->arrays[DUO_KEYS].memory;
    for (size_t query = begin; query < end; query++) {
        size_t lower = 0;
        size_t upper = job->count;
        for (size_t part = 0; part < key_part_count(key) && lower < upper; part++) {
            const key_column column = key_part(key, part);
            key_column bare = column;
            bare.stride = key->type.size;
            bare.offset -= key->offset;
            const uint64_t sought = duo_radix_key_at(&bare, job->arrays[DUO_QUERIES].memory, query);
            lower = duo_bound(&column, keys, lower, upper, sought, false);
            upper = duo_bound(&column, keys, lower, upper, sought, true);
        }
        set_entry(job, DUO_LOWER, query, lower);
        set_entry(job, DUO_UPPER, query, upper);
    }
}

duosort_status duo_cpu_search(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    threads = duo_threads_within(plan->threads, job->entries, MIN_SEARCHES);
    duo_run_shares(threads, job->entries,
                   job->format->key_size > sizeof(uint64_t) ? search_by_parts : search_queries,
                   job);
    return DUOSORT_OK;
}
