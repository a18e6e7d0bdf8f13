/* Bare keys with many copies of each need not move. Each thread counts its share in a hash table,
 * the distinct keys are sorted, and their runs are written anew. A thread gives up as soon as the
 * keys look too varied or collide too often, so the attempt costs one pass at most. */
#include "cpu/sort/part.h"

enum {
    /* Hashing wins once a thread's share has about so many copies of each key that the sample
     * suggests. Keys of up to 4 bytes need four times as many: they sort faster, and hash no
     * faster. */
    LEAST_COPIES = 192,
    TOLERANCE = 12, /* the estimate errs on the low side, and so many times more keys may turn up */
    RARE_SHARE = 128, /* of the sample; a quicksort is soon done with keys that are more frequent */
    MOST_DISTINCT = 1 << 18, /* what a leaf can order */
    LEAST_TABLE_BITS = 12,   /* which leaves room for a batch of new keys when it is half full */
    PROBES_PER_KEY = 2,      /* on average, past the first; a half-full table needs fewer */
    /* A share is counted in so many rounds. Each takes chunks from all over it, so that the first
     * rounds foretell the rest. */
    ROUNDS = 32,
    CHUNK = 4 * DUO_BATCH /* a page or two */
};

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t key;
    uint32_t count; /* 0 in an empty entry */
} entry;

/* It starts a thread's scratch, and doubles when it is half full, to stay as small as it can. */
typedef struct {
    unsigned bits;
    bool gave_up;
    size_t distinct;
    size_t most_distinct;
    size_t probes_left;
    _Alignas(64) entry entries[];
} hash_table;

typedef struct {
    duo_part part;
    size_t most_distinct;
    size_t stride; /* between the threads whose tables are being merged */
} hashing;

INLINE size_t home_of(uint64_t key, unsigned bits) {
    return (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static void clear(hash_table *table, unsigned bits) {
    memset(table->entries, 0, sizeof(entry) << bits);
    table->entries[0].key = 1; /* so that no empty entry holds a key whose home it is */
    table->bits = bits;
    table->distinct = 0;
}

/* A key that has become far more frequent than the one in its home entry takes that entry. */
INLINE void add(hash_table *table, entry more) {
    const size_t mask = ((size_t)1 << table->bits) - 1;
    const size_t home = home_of(more.key, table->bits);
    for (size_t at = home; table->probes_left > 0; table->probes_left--, at = (at + 1) & mask) {
        const entry found = table->entries[at];
        if (found.count == 0 || found.key == more.key) {
            table->distinct += found.count == 0;
            more.count += found.count;
            const size_t place = more.count / 2 > table->entries[home].count ? home : at;
            table->entries[at] = table->entries[place];
            table->entries[place] = more;
            return;
        }
    }
    table->gave_up = true;
}

/* Moves the entries that are not empty to `list`, which may be the table's own start. */
static void list_entries(const hash_table *table, entry *list) {
    for (size_t at = 0; at < (size_t)1 << table->bits; at++) {
        const entry found = table->entries[at];
        *list = found;
        list += found.count > 0;
    }
}

static unsigned bits_for(size_t distinct) { return duo_bit_width(2 * distinct - 1); }

/* Makes room for so many keys in all, or for the most that the table takes. */
static void grow(hash_table *table, size_t wanted) {
    const unsigned bits = bits_for(duo_min(wanted, table->most_distinct));
    const size_t count = table->distinct;
    if (bits > table->bits) {
        entry *const list = table->entries + ((size_t)1 << bits);
        list_entries(table, list);
        clear(table, bits);
        for (size_t i = 0; i < count; i++) {
            add(table, list[i]);
        }
    }
}

static bool goes_on(hash_table *table) {
    table->gave_up |= table->distinct > table->most_distinct;
    return !table->gave_up;
}

/* No loop branches or chooses an address by what the table holds, so that its cache misses overlap.
 * The few keys that are not in their home entries come last. */
INLINE bool count_batch(hash_table *table, const char *keys, size_t count, size_t size) {
    entry *const entries = table->entries;
    const unsigned bits = table->bits;
    entry *homes[DUO_BATCH];
    bool at_home[DUO_BATCH];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        homes[i] = &entries[home_of(duo_load(keys + i * size, size), bits)];
        at_home[i] = homes[i]->key == duo_load(keys + i * size, size);
    }
    uint8_t others[DUO_BATCH];
    size_t other_count = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        homes[i]->count += at_home[i];
        others[other_count] = (uint8_t)i;
        other_count += !at_home[i];
    }
    for (size_t i = 0; i < other_count; i++) {
        add(table, (entry){duo_load(keys + others[i] * size, size), 1});
    }
    grow(table, table->distinct + 1);
    return goes_on(table);
}

static bool count_round(const duo_part *part, duo_span share, size_t round, hash_table *table) {
    const duo_table *columns = &part->sort->table;
    const size_t size = columns->element.size;
    const char *const keys = duo_pack(columns, share.depth == 0, share.begin, share.count, NULL);
    for (size_t chunk = round * CHUNK; chunk < share.count; chunk += (size_t)ROUNDS * CHUNK) {
        for (size_t first = chunk; first < duo_min(chunk + CHUNK, share.count);
             first += DUO_BATCH) {
            const size_t count = duo_min(share.count - first, DUO_BATCH);
            const char *const batch = keys + first * size;
            duo_prefetch(batch, (size_t)ROUNDS * CHUNK * size, DUO_BATCH * size);
            if (!(size == 4   ? count_batch(table, batch, count, 4)
                  : size == 8 ? count_batch(table, batch, count, 8)
                              : count_batch(table, batch, count, size))) {
                return false;
            }
        }
    }
    return true;
}

static void count_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const hashing *all = context;
    const duo_span share = duo_share_of(&all->part, thread);
    hash_table *table = duo_scratch_of(&all->part, thread);
    *table = (hash_table){.most_distinct = all->most_distinct,
                          .probes_left = PROBES_PER_KEY * share.count};
    clear(table, LEAST_TABLE_BITS);
    for (size_t round = 0, before = 0;
         round < ROUNDS && count_round(&all->part, share, round, table); round++) {
        /* Supposes that the later rounds find half as many new keys as this one. */
        const size_t expected = (table->distinct - before) * (ROUNDS - 1 - round) / 2;
        before = table->distinct;
        if (round > 0 && table->distinct + expected > table->most_distinct) {
            table->gave_up = true;
            return;
        }
    }
}

static void merge_pair(void *context, size_t pair, unsigned worker) {
    (void)worker;
    const hashing *all = context;
    hash_table *table = duo_scratch_of(&all->part, 2 * pair * all->stride);
    const hash_table *other = duo_scratch_of(&all->part, (2 * pair + 1) * all->stride);
    table->gave_up |= other->gave_up;
    if (!table->gave_up) {
        grow(table, table->distinct + other->distinct);
    }
    for (size_t at = 0; at < (size_t)1 << other->bits && goes_on(table); at++) {
        if (other->entries[at].count > 0) {
            add(table, other->entries[at]);
        }
    }
}

/* The room for a list of entries and their runs, before a leaf's workspace. */
static size_t room_for_runs(size_t distinct) {
    return duo_round_up((distinct + 1) * (sizeof(entry) + sizeof(uint64_t) + sizeof(uint32_t)), 64);
}

/* Fails if different keys tie, as the two zeros may: only moving them keeps their order. */
static bool sort_entries(const duo_part *part, hash_table *table, duo_runs *runs) {
    const duo_leaves *leaves = part->sort->leaves;
    const duo_format *format = part->sort->table.element.format;
    const size_t key_offset = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - format->key_size : 0;
    const duo_element element = {format, sizeof(entry), key_offset};
    const size_t count = table->distinct;
    char *const workspace = (char *)table->entries + room_for_runs(count);
    uint64_t *const keys = (uint64_t *)workspace - count;
    uint32_t *const ends = (uint32_t *)keys - count;
    list_entries(table, table->entries);
    const duo_order order =
        leaves->order(&(duo_bucket){&element, (char *)table->entries, count, workspace,
                                    &(duo_leaf_hints){.spread = DUO_UNKNOWN}});
    duo_key_range range = duo_no_keys;
    for (size_t first = 0, end = 0; first < count; first += DUO_BATCH) {
        entry batch[DUO_BATCH];
        const size_t size = duo_min(count - first, DUO_BATCH);
        duo_gather((char *)batch, (char *)table->entries, sizeof(entry), order.packed_keys + first,
                   order.index_mask, size);
        range = duo_join_ranges(range, leaves->scan_range(&element, (char *)batch, size));
        for (size_t i = 0; i < size; i++) {
            keys[first + i] = batch[i].key;
            ends[first + i] = (uint32_t)(end += batch[i].count);
        }
    }
    *runs = (duo_runs){ends, count, keys, 0};
    return !range.has_ties;
}

/* How many distinct keys a thread may find, or 0 if the sample suggests more. The room must hold a
 * table while it grows, and later the sort of its entries. */
static size_t most_distinct_for(const duo_part *part, duo_sample sample) {
    size_t seen[4] = {0}; /* distinct keys, by the number of their copies */
    uint64_t rare = 0;
    for (size_t begin = 0, end; begin < sample.count; begin = end) {
        end = duo_end_of_run(sample, begin);
        seen[duo_min(end - begin, 3)]++;
        rare += end - begin <= sample.count / RARE_SHARE ? end - begin : 0;
    }
    /* Chao's estimate */
    const size_t estimate = seen[1] + seen[2] + seen[3] + seen[1] * seen[1] / (2 * seen[2] + 1);
    const size_t copies = (size_t)LEAST_COPIES * (part->sort->table.element.size > 4 ? 1 : 4);
    const size_t worthwhile =
        duo_max(part->span.count / part->threads * rare / (sample.count + 1) / copies, RARE_SHARE);
    const size_t room = duo_room_of(part) - sizeof(hash_table);
    size_t most = duo_min(TOLERANCE * worthwhile, MOST_DISTINCT);
    while (room_for_runs(most) + part->sort->leaves->workspace_size(most) > room ||
           2 * (sizeof(entry) << bits_for(most)) > room) {
        most -= most / 8;
    }
    return estimate <= duo_min(worthwhile, most / 2) ? most : 0;
}

bool duo_sort_by_hashing(const duo_part *part, duo_sample sample) {
    if (!duo_is_bare(&part->sort->table.element) || part->span.count > UINT32_MAX) {
        return false;
    }
    hashing all = {*part, most_distinct_for(part, sample), 1};
    if (all.most_distinct == 0) {
        return false;
    }
    duo_for_each_thread(part, count_share, &all);
    for (; all.stride < part->threads; all.stride *= 2) {
        const size_t pairs = (part->threads + all.stride - 1) / (2 * all.stride);
        duo_run_tasks(part->threads, pairs, merge_pair, &all);
    }
    hash_table *total = duo_scratch_of(part, 0);
    duo_runs runs;
    if (!goes_on(total) || !sort_entries(part, total, &runs)) {
        return false;
    }
    duo_write_runs(part, &runs);
    return true;
}
