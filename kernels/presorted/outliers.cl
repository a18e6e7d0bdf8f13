/* Keys that are nearly in order, such as the cells of particles after a time step, need no pass
 * over the whole array. It is cut into *blocks*, and the keys at each cut give a *splitter*. The
 * keys between two splitters are a bucket. Most lie in the block of the same number, and the few
 * *outliers* are listed for the bucket that they belong to. blocks.cl then sorts each bucket.
 *
 * A key that equals some splitters belongs to the nearest bucket that may hold it, which keeps ties
 * in order. If the splitters do not ascend, or outliers are too many, these two launches say so in
 * the control block, and the radix passes sort the keys. */

#define NO_BUCKET UINT_MAX

/* Buckets with a wider range would take seven passes or more. Such keys differ in their high
 * digits, so radix passes and the local sort are faster. */
#define MAX_USUAL_RANGE (1UL << 48)

typedef struct {
    global word *splitters;  /* one for each block; the first is not used */
    global uint *arrivals;   /* the outliers that belong to each bucket */
    global uint *departures; /* those that lie in each block */
    global uint *lists;      /* the positions of each bucket's arrivals, in any order */
} block_table;

INLINE block_table block_table_of(const arrays *all, sort_args args) {
    global uint *counts = (global uint *)((global word *)all->table + args.blocks);
    const block_table table = {all->table, counts, counts + args.blocks, counts + 2 * args.blocks};
    return table;
}

INLINE uint block_start(sort_args args, uint block) {
    return min(block * args.block_length, (uint)args.count);
}

/* A block, and the radix keys of its bucket: from `lowest` to `lowest + range`. */
typedef struct {
    uint first;
    uint length;
    word lowest;
    word range;
} key_block;

INLINE key_block block_of(const block_table *table, sort_args args, uint number) {
    const uint first = block_start(args, number);
    const word lowest = number == 0 ? 0 : table->splitters[number];
    const word highest = number + 1 == args.blocks ? ~(word)0 : table->splitters[number + 1];
    const key_block block = {first, block_start(args, number + 1) - first, lowest,
                             highest - lowest};
    return block;
}

/* Stores to one word take turns, so those that come late are left out. */
INLINE void give_up(global key_summary *summary) {
    if (cached_load(&summary->disordered).x == 0) {
        relaxed_store(&summary->disordered, 1);
    }
}

/* Each work-group finds SPLITTERS_PER_GROUP splitters, and the next one to compare them with. */
KERNEL void find_splitters(SORT_PARAMETERS) {
    enum { WINDOWS = SPLITTERS_PER_GROUP + 1 };
    local word windows[WINDOWS][SPLITTER_KEYS];
    local word medians[WINDOWS];
    local uint descends;
    local uint is_narrow;
    ASSERT_LOCAL_MEMORY(find_splitters, sizeof windows + sizeof medians + 2 * sizeof(uint));
    const arrays all = ARRAYS;
    const block_table table = block_table_of(&all, args);
    const uint first_block = (uint)group_id() * SPLITTERS_PER_GROUP;

    for (uint i = item_id(); i < WINDOWS * SPLITTER_KEYS; i += GROUP) {
        const uint cut = block_start(args, first_block + i / SPLITTER_KEYS);
        const uint start = clamp(cut, SPLITTER_KEYS / 2U, (uint)args.count - SPLITTER_KEYS / 2) -
                           SPLITTER_KEYS / 2;
        windows[i / SPLITTER_KEYS][i % SPLITTER_KEYS] =
            radix_key_of(all.input.keys[start + i % SPLITTER_KEYS], args.order);
    }
    if (item_id() == 0) {
        descends = is_narrow = 0;
    }
    group_sync();
    for (uint i = item_id(); i < WINDOWS * SPLITTER_KEYS; i += GROUP) {
        local const word *window = windows[i / SPLITTER_KEYS];
        const word mine = window[i % SPLITTER_KEYS];
        uint rank = 0;
        UNROLLED for (uint other = 0; other < SPLITTER_KEYS; other++) {
            rank += other < i % SPLITTER_KEYS ? window[other] <= mine : window[other] < mine;
        }
        if (rank == SPLITTER_KEYS / 2) {
            medians[i / SPLITTER_KEYS] = mine;
        }
    }
    group_sync();
    for (uint i = item_id(); i < SPLITTERS_PER_GROUP && first_block + i < args.blocks; i += GROUP) {
        const uint block = first_block + i;
        table.splitters[block] = medians[i];
        table.arrivals[block] = 0;
        if (block > 0 && block + 1 < args.blocks && medians[i] > medians[i + 1]) {
            atomic_or(&descends, 1);
        }
        if (medians[i + 1] - medians[i] < MAX_USUAL_RANGE) {
            atomic_or(&is_narrow, 1);
        }
    }
    group_sync();
    /* One wide bucket may be a gap in the keys; if all of these are wide, most probably are. */
    if (item_id() == 0 && (descends || !is_narrow)) {
        give_up(&all.control->summary);
    }
}

/* A block's outliers go to few buckets, and many blocks' to the same. So they are counted in a hash
 * table of buckets, and then take their places in each list with one atomic. */
typedef struct {
    uint buckets[OUTLIER_ENTRIES];
    uint counts[OUTLIER_ENTRIES];    /* and then the first of their places in the list */
    uint outliers[MAX_OUTLIERS + 1]; /* a position */
    uint places[MAX_OUTLIERS + 1];   /* from count_arrival */
    uint count;
    uint has_given_up;
} outlier_memory;

INLINE void collect_outliers(local outlier_memory *memory, global const key_bits *input,
                             key_block block, key_order order, uint room) {
    const uint filled = rows_within(block.length, BATCH_ROWS);
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, input + block.first, filled);
    uint rows = 0;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const word offset = radix_key_of(keys[row], order) - block.lowest;
        rows |= (uint)((row < filled) & (offset > block.range)) << row;
    }
    uint next = rows != 0 ? atomic_add(&memory->count, popcount(rows)) : 0;
    for (; rows != 0 && next < room; rows &= rows - 1) {
        memory->outliers[next++] =
            block.first + striped_index(popcount((rows - 1) & ~rows), BATCH_ROWS);
    }
}

/* The last bucket whose splitter is at most `radix_key`. The first has none. */
INLINE uint last_bucket_from(global const word *splitters, uint blocks, word radix_key) {
    uint bucket = 0;
    for (uint left = blocks; left > 1; left -= left / 2) {
        bucket += splitters[bucket + left / 2] <= radix_key ? left / 2 : 0;
    }
    return bucket;
}

/* Returns the outlier's entry in the hash table, above its place in that entry's count. */
INLINE uint count_arrival(local outlier_memory *memory, uint bucket) {
    for (uint entry = bucket % OUTLIER_ENTRIES;; entry = (entry + 1) % OUTLIER_ENTRIES) {
        const uint found = atomic_cmpxchg(&memory->buckets[entry], NO_BUCKET, bucket);
        if (found == NO_BUCKET || found == bucket) {
            return entry << 16 | atomic_inc(&memory->counts[entry]);
        }
    }
}

INLINE void list_block(local outlier_memory *memory, const arrays *all, sort_args args,
                       uint number) {
    const block_table table = block_table_of(all, args);
    const key_block block = block_of(&table, args, number);
    global key_summary *summary = &all->control->summary;
    const bool another_gave_up = item_id() == 0 && relaxed_load(&summary->disordered);
    collect_outliers(memory, all->input.keys, block, args.order, args.list_length);
    if (another_gave_up) { /* so does this work-group, as if the block had too many outliers */
        atomic_add(&memory->count, args.list_length + 1);
    }
    group_sync();

    const uint count = memory->count <= args.list_length ? memory->count : 0;
    bool overflows = count != memory->count && item_id() == 0;
    const uint next = block_start(args, number + (uint)group_count());
    group_prefetch(all->input.keys + next,
                   min((uint)args.count - next, args.block_length) * sizeof(key_bits));
    for (uint i = item_id(); i < count; i += GROUP) {
        const word radix_key = radix_key_of(all->input.keys[memory->outliers[i]], args.order);
        /* The nearest bucket for a key that is too high is the last with a lower splitter. */
        memory->places[i] =
            count_arrival(memory, last_bucket_from(table.splitters, args.blocks,
                                                   radix_key - (radix_key > block.lowest)));
    }
    group_sync();
    UNROLLED_BY_8 for (uint entry = item_id(); entry < OUTLIER_ENTRIES; entry += GROUP) {
        if (memory->counts[entry] > 0) {
            memory->counts[entry] =
                atomic_add(&table.arrivals[memory->buckets[entry]], memory->counts[entry]);
        }
    }
    group_sync();
    for (uint i = item_id(); i < count; i += GROUP) {
        const uint entry = memory->places[i] >> 16;
        const uint place = memory->counts[entry] + (ushort)memory->places[i];
        if (place < args.list_length) {
            table.lists[memory->buckets[entry] * args.list_length + place] = memory->outliers[i];
        }
        overflows |= place >= args.list_length;
    }
    if (item_id() == 0) {
        table.departures[number] = count;
    }
    if (overflows) {
        atomic_or(&memory->has_given_up, 1);
    }
    group_sync();
}

/* Blocks are taken from a random one on, so that no input can keep its disorder for last. */
KERNEL void list_outliers(SORT_PARAMETERS) {
    local outlier_memory memory;
    ASSERT_LOCAL_MEMORY(list_outliers, sizeof memory);
    const arrays all = ARRAYS;
    global key_summary *summary = &all.control->summary;
    const uint skipped = mul_hi(args.seed * 0x9e3779b9U, args.blocks);
    if (item_id() == 0) {
        memory.has_given_up = cached_load(&summary->disordered).x;
    }
    group_sync();
    for (uint i = (uint)group_id(); i < args.blocks && !memory.has_given_up;
         i += (uint)group_count()) {
        for (uint entry = item_id(); entry < OUTLIER_ENTRIES; entry += GROUP) {
            memory.buckets[entry] = NO_BUCKET;
            memory.counts[entry] = 0;
        }
        if (item_id() == 0) {
            memory.count = 0;
        }
        group_sync();
        list_block(&memory, &all, args, (i + skipped) % args.blocks);
    }
    if (item_id() == 0 && memory.has_given_up) {
        give_up(summary);
    }
}
