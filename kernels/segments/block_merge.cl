/* A block merge sort of a batch, which never mixes its segments. It is slower than the
 * interpolation sort of batch.cl, but its speed does not depend on the distribution of the keys.
 * merge_batches uses one round of it to merge runs from global memory. */

typedef struct {
    key_bits keys[BATCH + 1];
    ushort origins[VALUE_WORDS > 0 ? BATCH : 1]; /* the index at which each key was loaded */
    ushort begins[GROUP]; /* of the segment that holds each work-item's first key */
    ushort ends[GROUP];
} merge_memory;

/* Two neighbouring runs. Only the segment from `low` to `high` lies in both, and needs merging. */
typedef struct {
    uint first;
    uint middle;
    uint end;
    uint low;
    uint high;
} run_pair;

/* Sorts this work-item's keys by comparing all pairs. `heads` has a bit for each that starts a
 * segment. */
INLINE void sort_own_keys(local merge_memory *memory, uint heads, key_order order) {
    word radix_keys[BATCH_ROWS];
    uint ranks[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        radix_keys[row] = radix_key_of(memory->keys[blocked_index() + row], order);
        ranks[row] = blocked_index() + row;
    }
    UNROLLED for (uint later = 1; later < BATCH_ROWS; later++) {
        UNROLLED for (uint earlier = 0; earlier < BATCH_ROWS; earlier++) {
            const uint between = (2U << later) - (2U << earlier);
            if ((earlier < later) & ((heads & between) == 0) &
                (radix_keys[later] < radix_keys[earlier])) {
                ranks[earlier]++;
                ranks[later]--;
            }
        }
    }
    lanes_sync(); /* so that the keys are read again, and not kept in registers */
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        keys[row] = memory->keys[blocked_index() + row];
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->keys[ranks[row]] = keys[row];
        if (VALUE_WORDS > 0) {
            memory->origins[ranks[row]] = (ushort)(blocked_index() + row);
        }
    }
}

INLINE bool right_comes_first(run_pair runs, uint right, word right_radix_key, uint left,
                              word left_radix_key) {
    return (left >= runs.low) & (right < runs.high) & (right_radix_key < left_radix_key);
}

/* Merge path search: the index of the left run's next key, after the outputs that precede this
 * work-item's. */
INLINE uint merge_path(local const key_bits *keys, run_pair runs, key_order order) {
    const uint mine = blocked_index();
    const uint behind = min(runs.end - runs.middle, mine - runs.first);
    uint low = max(mine - behind, min(runs.low, mine));
    uint high = min(mine, runs.middle);
    while (low < high) {
        const uint left = (low + high) / 2;
        const uint right = runs.middle + mine - 1 - left;
        if (right_comes_first(runs, right, radix_key_of(keys[right], order), left,
                              radix_key_of(keys[left], order))) {
            high = left;
        } else {
            low = left + 1;
        }
    }
    return low;
}

INLINE void merge_own_keys(local const merge_memory *memory, run_pair runs, key_order order,
                           key_bits *keys, uint *origins) {
    uint left = merge_path(memory->keys, runs, order);
    uint right = runs.middle + blocked_index() - left;
    key_bits left_key = memory->keys[left];
    key_bits right_key = memory->keys[right];
    word left_radix_key = radix_key_of(left_key, order);
    word right_radix_key = radix_key_of(right_key, order);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const bool from_right =
            (left >= runs.middle) |
            right_comes_first(runs, right, right_radix_key, left, left_radix_key);
        const uint taken = from_right ? right : left;
        keys[row] = from_right ? right_key : left_key;
        origins[row] = VALUE_WORDS > 0 ? memory->origins[taken] : 0;
        const key_bits next = memory->keys[taken + 1];
        const word next_radix_key = radix_key_of(next, order);
        right += from_right;
        left += !from_right;
        right_key = from_right ? next : right_key;
        right_radix_key = from_right ? next_radix_key : right_radix_key;
        left_key = from_right ? left_key : next;
        left_radix_key = from_right ? left_radix_key : next_radix_key;
    }
}

/* One round of merges. Each work-item passes the pair of runs that its outputs belong to. */
INLINE void merge_round(local merge_memory *memory, run_pair runs, key_order order) {
    const bool active = runs.low < runs.middle && runs.middle < runs.high &&
                        blocked_index() < runs.high && blocked_index() + BATCH_ROWS > runs.low;
    key_bits keys[BATCH_ROWS];
    uint origins[BATCH_ROWS];
    if (active) {
        merge_own_keys(memory, runs, order, keys, origins);
    }
    group_sync();
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->keys[blocked_index() + row] = keys[row];
            if (VALUE_WORDS > 0) {
                memory->origins[blocked_index() + row] = (ushort)origins[row];
            }
        }
    }
    group_sync();
}

/* The caller has set memory->begins and memory->ends. */
INLINE void block_merge_sort(local merge_memory *memory, uint heads, key_order order) {
    sort_own_keys(memory, heads, order);
    group_sync();
    ROLLED for (uint width = 1; width < GROUP; width *= 2) {
        const uint middle = (item_id() | width) & ~(width - 1);
        const uint first = (middle - width) * BATCH_ROWS;
        const uint end = (middle + width) * BATCH_ROWS;
        const run_pair runs = {first, middle * BATCH_ROWS, end,
                               max(first, (uint)memory->begins[middle]),
                               min(end, (uint)memory->ends[middle])};
        merge_round(memory, runs, order);
    }
}

/* A batch is loaded from two ranges of a buffer, one after the other. */
typedef struct {
    sort_buffer from;
    position first;
    position second;
    uint first_size;
    uint size;
} batch_source;

INLINE position source_of(const batch_source *source, uint index) {
    return index < source->first_size ? source->first + index
                                      : source->second + (index - source->first_size);
}

INLINE void load_batch(local merge_memory *memory, const batch_source *source) {
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint index = row * GROUP + item_id();
        keys[row] = index < source->size ? source->from.keys[source_of(source, index)] : 0;
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->keys[row * GROUP + item_id()] = keys[row];
        if (VALUE_WORDS > 0) {
            memory->origins[row * GROUP + item_id()] = (ushort)(row * GROUP + item_id());
        }
    }
    group_sync();
}

/* The keys, and then each word of the payload, are read in full before they are written, so the
 * source and `to` may be the same buffer. */
INLINE void store_batch(local const merge_memory *memory, const batch_source *source,
                        sort_buffer to, position first) {
    group_sync_all();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row * GROUP + item_id() < source->size) {
            (to.keys + first + item_id())[row * GROUP] = memory->keys[row * GROUP + item_id()];
        }
    }
    group_sync();
    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        value_word words[BATCH_ROWS];
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            const uint origin = memory->origins[row * GROUP + item_id()];
            words[row] =
                payload_of(source->from, source_of(source, min(origin, source->size - 1)), part);
        }
        group_sync_all();
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            if (row * GROUP + item_id() < source->size) {
                to.payload[word_index((size_t)first + item_id() + row * GROUP, part)] = words[row];
            }
        }
        group_sync();
    }
}

/* How many of the first `taken` merged keys come from the left run. Runs of like keys interleave
 * evenly, give or take a quarter of the square root of their length. So the first two probes
 * bracket that place, which saves half of the cache misses. */
INLINE position global_merge_path(global const key_bits *left, position left_size,
                                  position right_size, position taken, key_order order) {
    position low = taken - min(taken, right_size);
    position high = min(taken, left_size);
    const float length = (float)(left_size + right_size + 1);
    const position even = (position)((float)taken / length * (float)left_size);
    const position margin = (position)native_sqrt(length);
    for (uint round = 0; low < high; round++) {
        const position bracket = round == 0 ? even - min(even, margin) : even + margin;
        const position i = round < 2 ? clamp(bracket, low, high - 1) : (low + high) / 2;
        if (radix_key_of(left[left_size + taken - 1 - i], order) < radix_key_of(left[i], order)) {
            high = i;
        } else {
            low = i + 1;
        }
    }
    return low;
}
