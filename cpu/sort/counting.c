/* Keys that carry nothing and take few values need not move: they are counted, and written anew. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

enum { ENTRY_BITS = 12, ENTRIES = 1 << ENTRY_BITS, MOST_VALUES = 512, MOST_PROBES = 16 };

typedef struct {
    uint64_t key;
    size_t count; /* 0 in an empty entry */
} entry;

typedef struct {
    entry entries[ENTRIES];
    size_t values;
    bool gave_up;
    struct {
        uint64_t radix_key;
        entry run;
    } sorted[MOST_VALUES];
} hash_table;

size_t duo_counting_scratch_size(void) { return sizeof(hash_table); }

static void clear(hash_table *table) {
    memset(table->entries, 0, sizeof table->entries);
    table->entries[0].key = 1; /* so that no empty entry holds a key whose home it is */
    table->values = 0;
    table->gave_up = false;
}

INLINE size_t home_of(uint64_t key) {
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ENTRY_BITS);
}

static void add(hash_table *table, uint64_t key, size_t count) {
    for (size_t probe = 0; probe < MOST_PROBES; probe++) {
        entry *found = &table->entries[(home_of(key) + probe) % ENTRIES];
        if (found->count == 0 || found->key == key) {
            table->values += found->count == 0;
            table->gave_up |= table->values > MOST_VALUES;
            *found = (entry){key, found->count + count};
            return;
        }
    }
    table->gave_up = true;
}

INLINE void count_as(hash_table *table, const char *keys, size_t count, size_t size) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = duo_load(keys + i * size, size);
        entry *home = &table->entries[home_of(key)];
        if (__builtin_expect(home->key == key, 1)) {
            home->count++;
        } else {
            add(table, key, 1);
        }
    }
}

static void count_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const size_t size = part->sort->table.element.size;
    hash_table *table = duo_scratch_of(part, thread);
    clear(table);
    duo_reader reader;
    duo_open_reader(&reader, &part->sort->table, duo_share_of(part, thread));
    while (!table->gave_up && duo_read_batch(&reader)) {
        if (size == 4) {
            count_as(table, reader.elements, reader.count, 4);
        } else {
            count_as(table, reader.elements, reader.count, size);
        }
    }
}

/* Fails if different keys tie, as the two zeros may: only moving them keeps their order. */
static bool sort_values(const duo_sort *sort, hash_table *table) {
    size_t placed = 0;
    for (const entry *run = table->entries; run < table->entries + ENTRIES; run++) {
        if (run->count == 0) {
            continue;
        }
        char key[sizeof run->key];
        uint64_t radix_key;
        duo_store(key, sort->table.element.size, run->key);
        sort->leaves->radix_keys(&sort->table.element, key, 1, &radix_key);
        size_t place = placed++;
        for (; place > 0 && table->sorted[place - 1].radix_key >= radix_key; place--) {
            if (table->sorted[place - 1].radix_key == radix_key) {
                return false;
            }
            table->sorted[place] = table->sorted[place - 1];
        }
        table->sorted[place].radix_key = radix_key;
        table->sorted[place].run = *run;
    }
    return true;
}

static void write_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const duo_part *part = context;
    const size_t size = part->sort->table.element.size;
    const hash_table *table = duo_scratch_of(part, 0);
    const duo_span share = duo_share_of(part, thread);
    size_t position = share.begin;
    size_t run_end = part->span.begin;
    for (size_t value = 0; position < share.begin + share.count; value++) {
        run_end += table->sorted[value].run.count;
        const size_t stop = duo_min(run_end, share.begin + share.count);
        _Alignas(64) char batch[DUO_BATCH * sizeof(uint64_t)];
        for (size_t i = 0; i < DUO_BATCH && position + i < stop; i++) {
            duo_store(batch + i * size, size, table->sorted[value].run.key);
        }
        for (size_t count; position < stop; position += count) {
            count = duo_min(DUO_BATCH - position % DUO_BATCH, stop - position);
            duo_unpack(&part->sort->table, batch, position, count);
        }
    }
    duo_end_streams();
}

bool duo_sort_by_counting(const duo_part *part, const uint64_t *sample, size_t sample_size) {
    const duo_sort *sort = part->sort;
    if (!duo_is_bare(&sort->table.element)) {
        return false;
    }
    hash_table *total = duo_scratch_of(part, 0);
    const size_t few = duo_min(sample_size / 4, MOST_VALUES / 2);
    clear(total);
    for (size_t i = 0; i < sample_size && total->values <= few; i++) {
        add(total, sample[i], 1);
    }
    if (total->values > few) {
        return false;
    }

    duo_part shared = *part;
    duo_run_tasks(part->threads, part->threads, count_share, &shared);
    for (size_t thread = 1; thread < part->threads; thread++) {
        const hash_table *theirs = duo_scratch_of(part, thread);
        total->gave_up |= theirs->gave_up;
        for (size_t i = 0; i < ENTRIES && !total->gave_up; i++) {
            if (theirs->entries[i].count > 0) {
                add(total, theirs->entries[i].key, theirs->entries[i].count);
            }
        }
    }
    if (total->gave_up || !sort_values(sort, total)) {
        return false;
    }
    duo_run_tasks(part->threads, part->threads, write_share, &shared);
    return true;
}
