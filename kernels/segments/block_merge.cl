/* A merge sort of a batch, which keeps its segments apart. It is slower than the bins, but
 * indifferent to how the keys are spread. Its last round also merges runs in global memory. */

typedef struct {
    key_bits keys[BATCH + 1];
    ushort origins[VALUE_WORDS > 0 ? BATCH : 1]; /* the spot at which each key was loaded */
    ushort begins[GROUP]; /* of the segment that holds each work-item's first spot */
    ushort ends[GROUP];
} stage_memory;

/* Two neighbouring runs. Only the segment from `low` to `high` lies in both, and needs merging. */
typedef struct {
    uint first;
    uint middle;
    uint end;
    uint low;
    uint high;
} run_pair;

/* Sorts this work-item's spots by counting. `heads` has a bit for each that starts a segment. */
INLINE void sort_held(local stage_memory *memory, uint heads, key_order order) {
    word ranks[BATCH_ROWS];
    uint places[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        ranks[row] = rank_of(memory->keys[first_held() + row], order);
        places[row] = first_held() + row;
    }
    UNROLLED for (uint later = 1; later < BATCH_ROWS; later++) {
        UNROLLED for (uint earlier = 0; earlier < BATCH_ROWS; earlier++) {
            const uint between = (2U << later) - (2U << earlier);
            if ((earlier < later) & ((heads & between) == 0) & (ranks[later] < ranks[earlier])) {
                places[earlier]++;
                places[later]--;
            }
        }
    }
    lanes_sync(); /* so that the keys are read again, and not kept in registers */
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        keys[row] = memory->keys[first_held() + row];
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->keys[places[row]] = keys[row];
        if (VALUE_WORDS > 0) {
            memory->origins[places[row]] = (ushort)(first_held() + row);
        }
    }
}

INLINE bool overtakes(run_pair runs, uint right, word right_rank, uint left, word left_rank) {
    return (left >= runs.low) & (right < runs.high) & (right_rank < left_rank);
}

/* The next spot of the left run, once the spots before this work-item's are filled. */
INLINE uint merge_path(local const key_bits *keys, run_pair runs, key_order order) {
    const uint mine = first_held();
    const uint behind = min(runs.end - runs.middle, mine - runs.first);
    uint low = max(mine - behind, min(runs.low, mine));
    uint high = min(mine, runs.middle);
    while (low < high) {
        const uint left = (low + high) / 2;
        const uint right = runs.middle + mine - 1 - left;
        if (overtakes(runs, right, rank_of(keys[right], order), left, rank_of(keys[left], order))) {
            high = left;
        } else {
            low = left + 1;
        }
    }
    return low;
}

INLINE void merge_held(local const stage_memory *memory, run_pair runs, key_order order,
                       key_bits *keys, uint *origins) {
    uint left = merge_path(memory->keys, runs, order);
    uint right = runs.middle + first_held() - left;
    key_bits left_key = memory->keys[left];
    key_bits right_key = memory->keys[right];
    word left_rank = rank_of(left_key, order);
    word right_rank = rank_of(right_key, order);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const bool from_right =
            (left >= runs.middle) | overtakes(runs, right, right_rank, left, left_rank);
        const uint taken = from_right ? right : left;
        keys[row] = from_right ? right_key : left_key;
        origins[row] = VALUE_WORDS > 0 ? memory->origins[taken] : 0;
        const key_bits next = memory->keys[taken + 1];
        const word next_rank = rank_of(next, order);
        right += from_right;
        left += !from_right;
        right_key = from_right ? next : right_key;
        right_rank = from_right ? next_rank : right_rank;
        left_key = from_right ? left_key : next;
        left_rank = from_right ? left_rank : next_rank;
    }
}

/* Each work-item names the runs that its spots are in. */
INLINE void merge_on_stage(local stage_memory *memory, run_pair runs, key_order order) {
    const bool active = runs.low < runs.middle && runs.middle < runs.high &&
                        first_held() < runs.high && first_held() + BATCH_ROWS > runs.low;
    key_bits keys[BATCH_ROWS];
    uint origins[BATCH_ROWS];
    if (active) {
        merge_held(memory, runs, order, keys, origins);
    }
    group_sync();
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->keys[first_held() + row] = keys[row];
            if (VALUE_WORDS > 0) {
                memory->origins[first_held() + row] = (ushort)origins[row];
            }
        }
    }
    group_sync();
}

/* Needs `begins` and `ends`. */
INLINE void sort_stage(local stage_memory *memory, uint heads, key_order order) {
    sort_held(memory, heads, order);
    group_sync();
    ROLLED for (uint width = 1; width < GROUP; width *= 2) {
        const uint middle = (item_id() | width) & ~(width - 1);
        const uint first = (middle - width) * BATCH_ROWS;
        const uint end = (middle + width) * BATCH_ROWS;
        const run_pair runs = {first, middle * BATCH_ROWS, end,
                               max(first, (uint)memory->begins[middle]),
                               min(end, (uint)memory->ends[middle])};
        merge_on_stage(memory, runs, order);
    }
}

/* The stage takes two stretches of a side, one after the other. */
typedef struct {
    side from;
    position first;
    position second;
    uint first_size;
    uint size;
} stage_source;

INLINE position source_of(const stage_source *source, uint spot) {
    return spot < source->first_size ? source->first + spot
                                     : source->second + (spot - source->first_size);
}

INLINE void load_stage(local stage_memory *memory, const stage_source *source) {
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint spot = row * GROUP + item_id();
        keys[row] = spot < source->size ? source->from.keys[source_of(source, spot)] : 0;
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->keys[row * GROUP + item_id()] = keys[row];
        if (VALUE_WORDS > 0) {
            memory->origins[row * GROUP + item_id()] = (ushort)(row * GROUP + item_id());
        }
    }
    group_sync();
}

/* Each column is read whole before any of it is written, so the two sides may be the same. */
INLINE void store_stage(local const stage_memory *memory, const stage_source *source, side to,
                        position first) {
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
