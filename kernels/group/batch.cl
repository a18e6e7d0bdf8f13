/* Sorts a batch: as many whole *runs* as fit local memory, each on its own. A run is a segment, or
 * in the finish a stretch of keys that tie on their high bits.
 *
 * Take the bits that vary as a fraction, times the length of its run, and add its offset in the run
 * as the last bits. The whole part of that picks one of the run's bins; the rest is the key's
 * *card*. Few keys share a bin, and they settle their order by comparing cards. Cards never tie, so
 * the order in which atomics win has no effect.
 *
 * Memory is read and written in the rows of spot_of. In between, each work-item holds BATCH_ROWS
 * consecutive keys, which meet no bank conflicts if that number is odd. */

enum {
    USUAL_DEPTH = 5, /* fewer than one key in 200 is in a deeper bin */
    DEEPEST_BIN = 64 /* beyond this, comparing all pairs costs more than other ways */
};

typedef struct {
    union {
        key_bits keys[BATCH];
        struct {
            uint bins[BATCH]; /* a count, and then an extent */
            uint run_starts[BATCH + 1];
        } binning;
        word cards[BATCH];
        uint places[BATCH];
        value_word payload[BATCH];
    } stage;
    uint crowded;
    group_memory group;
} batch_memory;

/* What a work-item knows about its keys. */
typedef struct {
    word cards[BATCH_ROWS];  /* at first the fractions */
    uint places[BATCH_ROWS]; /* a bin and a seat in it; then an extent; at last the sorted spot */
    uint heads;              /* a bit for each key that starts a run */
    uint runs_before;
} batch_rows;

/* An extent is a bin's start above its depth above a key's seat. */
INLINE uint start_of(uint extent) { return extent >> 16; }

INLINE uint depth_of(uint extent) { return extent >> 8 & 0xff; }

INLINE uint seat_of(uint extent) { return extent & 0xff; }

INLINE uint first_held(void) { return item_id() * BATCH_ROWS; }

/* Each spot past the keys is a run of its own. */
INLINE uint heads_past(uint size) {
    const uint real_rows = min(size - min(first_held(), size), (uint)BATCH_ROWS);
    return (uint)((1UL << BATCH_ROWS) - (1UL << real_rows));
}

INLINE void stage_keys(local batch_memory *memory, const key_bits *keys) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->stage.keys[spot_of(row, BATCH_ROWS)] = keys[row];
    }
    group_sync();
}

/* Lists the runs, once `rows` has its heads and fractions. Returns where the last one starts. */
INLINE uint list_runs(local batch_memory *memory, batch_rows *rows) {
    const group_sums runs = group_scan(&memory->group, popcount(rows->heads));
    local uint *run_starts = memory->stage.binning.run_starts;
    rows->runs_before = runs.before_item;
    for (uint heads = rows->heads, run = runs.before_item; heads != 0; heads &= heads - 1) {
        run_starts[run++] = first_held() + popcount((heads - 1) & ~heads);
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->stage.binning.bins[first_held() + row] = rows->places[row] = 0;
    }
    if (item_id() == 0) {
        run_starts[runs.total] = BATCH;
        memory->crowded = 0;
    }
    group_sync();
    return run_starts[runs.total - 1];
}

INLINE void choose_bins(local batch_memory *memory, batch_rows *rows) {
    local const uint *next_start = memory->stage.binning.run_starts + rows->runs_before;
    uint start = rows->runs_before > 0 ? next_start[-1] : 0;
    uint end = *next_start;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (rows->heads >> row & 1) {
            start = end;
            end = *++next_start;
        }
        const word length = end - start;
        const word product = rows->cards[row] * length;
        const word card = product + (first_held() - start + row);
        const uint bin = start + (uint)mul_hi(rows->cards[row], length) + (card < product);
        rows->cards[row] = card;
        rows->places[row] = bin << 16 | atomic_inc(&memory->stage.binning.bins[bin]);
    }
}

/* Gives every bin its extent, and returns whether all are shallow enough to go on. */
INLINE bool place_bins(local batch_memory *memory) {
    local uint *bins = memory->stage.binning.bins + first_held();
    uint keys = 0;
    uint deepest = 0;
    UNROLLED for (uint i = 0; i < BATCH_ROWS; i++) {
        keys += bins[i];
        deepest = max(deepest, bins[i]);
    }
    if (deepest > DEEPEST_BIN) {
        atomic_or(&memory->crowded, 1);
    }
    uint start = group_scan(&memory->group, keys).before_item;
    UNROLLED for (uint i = 0; i < BATCH_ROWS; i++) {
        const uint depth = bins[i];
        bins[i] = (start << 16) + (depth << 8);
        start += depth;
    }
    group_sync();
    return !memory->crowded;
}

INLINE void deal_cards(local batch_memory *memory, batch_rows *rows, bool active) {
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            rows->places[row] = memory->stage.binning.bins[start_of(rows->places[row])] |
                                seat_of(rows->places[row]);
        }
    }
    group_sync();
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->stage.cards[start_of(rows->places[row]) + seat_of(rows->places[row])] =
                rows->cards[row];
        }
    }
    group_sync();
}

INLINE void compare_cards(local const batch_memory *memory, batch_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint depth = depth_of(rows->places[row]);
        const word mine = rows->cards[row];
        uint place = start_of(rows->places[row]);
        local const word *bin = memory->stage.cards + place;
        UNROLLED for (uint i = 0; i < USUAL_DEPTH; i++) {
            place += (i < depth ? bin[i] : mine) < mine;
        }
        ROLLED for (uint i = USUAL_DEPTH; i < depth; i++) { place += bin[i] < mine; }
        rows->places[row] = place;
    }
}

/* Hands the places over to the work-items that will load those keys, which are of the same team. */
INLINE void transpose_places(local batch_memory *memory, batch_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->stage.places[first_held() + row] = rows->places[row];
    }
    lanes_sync();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        rows->places[row] = memory->stage.places[spot_of(row, BATCH_ROWS)];
    }
    group_sync();
}

/* Each column is read whole before any of it is written, so the two sides may be the same. */
INLINE void move_keys(local batch_memory *memory, batch_rows *rows, side from, side to,
                      position first, uint size) {
    const uint filled = rows_within(size, BATCH_ROWS);
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, from.keys + first, filled);
    group_sync();
    transpose_places(memory, rows);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            memory->stage.keys[rows->places[row]] = keys[row];
        }
    }
    group_sync_all();
    global key_bits *mine = to.keys + first + spot_of(0, BATCH_ROWS);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            mine[row * LANES] = memory->stage.keys[spot_of(row, BATCH_ROWS)];
        }
    }
    group_sync();
}

INLINE void move_payload(local batch_memory *memory, const batch_rows *rows, side from, side to,
                         position first, uint size, uint part) {
    const uint filled = rows_within(size, BATCH_ROWS);
    value_word words[BATCH_ROWS];
    load_payload(words, BATCH_ROWS, from, first, filled, part);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            memory->stage.payload[rows->places[row]] = words[row];
        }
    }
    group_sync_all();
    global value_word *mine = to.payload + word_index(first + spot_of(0, BATCH_ROWS), part);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            mine[word_index(row * LANES, 0)] = memory->stage.payload[spot_of(row, BATCH_ROWS)];
        }
    }
    group_sync();
}

/* Sorts the first `size` keys. If their bins are too crowded it returns false, and writes nothing.
 */
INLINE bool sort_runs(local batch_memory *memory, batch_rows *rows, side from, side to,
                      position first, uint size, position end) {
    const position next = first + size;
    prefetch_payload(from, first, size);
    group_prefetch(from.keys + next, (uint)min(end - next, (position)BATCH) * sizeof(key_bits));

    /* A work-item on the edge handles some keys past the batch too, which does no harm. */
    if (first_held() < size) {
        choose_bins(memory, rows);
    }
    group_sync();
    const uint taken = place_bins(memory) ? size : 0;
    deal_cards(memory, rows, first_held() < taken);
    if (first_held() < taken) {
        compare_cards(memory, rows);
    }

    move_keys(memory, rows, from, to, first, taken);
    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        move_payload(memory, rows, from, to, first, taken, part);
    }
    return taken > 0;
}
