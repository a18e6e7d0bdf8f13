/* One batch of the finish. The keys are already in order on their high bits, and a *run* is a
 * stretch that ties on those. A batch is as many whole runs as fit local memory.
 *
 * A run of n keys gets n bins, and each key's low bits pick one. Few keys share a bin, and they
 * settle their order by comparing cards: further bits of the rank above the spot that the key came
 * from. The order in which atomics win has no effect on the result. */

#define BATCH (GROUP * BATCH_ROWS)

#if BATCH_ROWS

enum {
    CARD_SPOT_MASK = (1 << BATCH_SPOT_BITS) - 1,
    DEEPEST_BIN = 64 /* comparing all pairs costs more than radix passes beyond this */
};

typedef struct {
    union {
        struct {
            uint bins[BATCH];  /* a count, and then its start above it */
            uint cards[BATCH]; /* the starts of the runs, and then the cards in bin order */
        } sorting;
        key_bits keys[BATCH];
        value_word payload[BATCH];
    } stage;
    uint crowded;
    group_memory group;
} batch_memory;

typedef struct {
    side from;
    side to;
    key_order order;
    uint low_bits;
} finish_job;

/* What a work-item knows about its keys. Each step replaces what the one before left. */
typedef struct {
    uint cards[BATCH_ROWS];  /* the low bits as a fraction of the run; then the card */
    uint places[BATCH_ROWS]; /* the run; then bin and seat; then the bin's extent; then the result */
} batch_rows;

INLINE uint halves(uint high, uint low) { return high << 16 | low; }

INLINE uint high_half(uint packed) { return packed >> 16; }

INLINE uint low_half(uint packed) { return packed & 0xffff; }

/* Numbers the runs among `available` keys, and returns how many keys are in runs that end there. */
INLINE uint find_runs(local batch_memory *memory, batch_rows *rows, const finish_job *job,
                      position first, uint available) {
    global const key_bits *mine = job->from.keys + first + spot_of(0, BATCH_ROWS);
    uint heads = 0;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint spot = spot_of(row, BATCH_ROWS);
        const bool opens = row == 0 && spot == 0;
        const word rank = rank_of(spot < available ? mine[row * LANES] : 0, job->order);
        const word previous =
            rank_of(spot < available && !opens ? (mine - 1)[row * LANES] : 0, job->order);
        const bool differs = (rank ^ previous) >> job->low_bits != 0;
        heads |= (uint)(opens | differs | (spot == available)) << row;
        rows->cards[row] = (uint)(rank << (WORD_BITS - job->low_bits) >> (WORD_BITS - 32));
        memory->stage.sorting.bins[spot] = 0;
    }

    const group_sums runs = group_scan(&memory->group, popcount(heads));
    if (item_id() == 0) {
        memory->crowded = 0;
    }
    uint run = runs.before_team;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const bool head = heads >> row & 1;
        const lane_mask peers = lanes_ballot(&memory->group.lanes, head);
        rows->places[row] = run + lanes_below(peers) + head - 1;
        if (head) {
            memory->stage.sorting.cards[rows->places[row]] = spot_of(row, BATCH_ROWS);
        }
        run += (uint)popcount(peers);
    }
    group_sync();
    return memory->stage.sorting.cards[runs.total - 1];
}

INLINE void choose_bins(local batch_memory *memory, batch_rows *rows, uint size) {
    local const uint *run_starts = memory->stage.sorting.cards;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint spot = spot_of(row, BATCH_ROWS);
        if (spot < size) {
            const uint start = run_starts[rows->places[row]];
            const uint length = run_starts[rows->places[row] + 1] - start;
            const uint bin = start + mul_hi(rows->cards[row], length);
            rows->cards[row] = (rows->cards[row] * length & ~CARD_SPOT_MASK) | spot;
            rows->places[row] = halves(bin, atomic_inc(&memory->stage.sorting.bins[bin]));
        }
    }
    group_sync();
}

/* Gives every bin its start, and returns whether all are shallow enough to go on. */
INLINE bool place_bins(local batch_memory *memory) {
    local uint *bins = memory->stage.sorting.bins + item_id() * BATCH_ROWS;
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
        bins[i] = halves(start, depth);
        start += depth;
    }
    group_sync();
    return !memory->crowded;
}

INLINE void deal_cards(local batch_memory *memory, batch_rows *rows, uint size) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (spot_of(row, BATCH_ROWS) < size) {
            const uint seat = low_half(rows->places[row]);
            rows->places[row] = memory->stage.sorting.bins[high_half(rows->places[row])];
            memory->stage.sorting.cards[high_half(rows->places[row]) + seat] = rows->cards[row];
        }
    }
    group_sync();
}

/* For cards too short to tell two keys apart: how many of the bin's keys precede the one at `spot`. */
INLINE uint preceding_keys(local const uint *cards, uint depth, uint spot,
                           global const key_bits *keys, key_order order) {
    const word mine = rank_of(keys[spot], order);
    uint preceding = 0;
    ROLLED for (uint i = 0; i < depth; i++) {
        const uint other_spot = cards[i] & CARD_SPOT_MASK;
        const word other = rank_of(keys[other_spot], order);
        preceding += other < mine || (other == mine && other_spot < spot);
    }
    return preceding;
}

INLINE void compare_cards(local batch_memory *memory, batch_rows *rows, const finish_job *job,
                          position first, uint size) {
    const bool cards_are_exact = job->low_bits <= 32 - BATCH_SPOT_BITS;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint spot = spot_of(row, BATCH_ROWS);
        const uint start = spot < size ? high_half(rows->places[row]) : 0;
        const uint depth = spot < size ? low_half(rows->places[row]) : 0;
        local const uint *cards = memory->stage.sorting.cards + start;
        uint preceding = 0;
        uint nearest = UINT_MAX; /* the key's own card wraps around, and so never counts */
        UNROLLED for (uint i = 0; i < 4; i++) {
            const uint card = i < depth ? cards[i] : rows->cards[row];
            preceding += card < rows->cards[row];
            nearest = min(nearest, (card ^ rows->cards[row]) - 1);
        }
        ROLLED for (uint i = 4; i < depth; i++) {
            preceding += cards[i] < rows->cards[row];
            nearest = min(nearest, (cards[i] ^ rows->cards[row]) - 1);
        }
        if (nearest < CARD_SPOT_MASK && !cards_are_exact) {
            preceding = preceding_keys(cards, depth, spot, job->from.keys + first, job->order);
        }
        rows->places[row] = start + preceding;
    }
}

/* Each column is read whole before any of it is written, so the two sides may be the same. */
INLINE void move_batch(local batch_memory *memory, const batch_rows *rows, const finish_job *job,
                       position first, uint size) {
    const size_t mine = (size_t)first + spot_of(0, BATCH_ROWS);
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        keys[row] = spot_of(row, BATCH_ROWS) < size ? job->from.keys[mine + row * LANES] : 0;
    }
    group_sync();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (spot_of(row, BATCH_ROWS) < size) {
            memory->stage.keys[rows->places[row]] = keys[row];
        }
    }
    group_sync_all();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (spot_of(row, BATCH_ROWS) < size) {
            job->to.keys[mine + row * LANES] = memory->stage.keys[spot_of(row, BATCH_ROWS)];
        }
    }

    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        value_word words[BATCH_ROWS];
        load_payload(words, BATCH_ROWS, job->from, first, size, part);
        group_sync();
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            if (spot_of(row, BATCH_ROWS) < size) {
                memory->stage.payload[rows->places[row]] = words[row];
            }
        }
        group_sync_all();
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            if (spot_of(row, BATCH_ROWS) < size) {
                job->to.payload[word_index(mine + row * LANES, part)] =
                    memory->stage.payload[spot_of(row, BATCH_ROWS)];
            }
        }
    }
}

/* Takes the runs from `first` on that fit, and sets `size` to their keys: 0 if the first run is too
 * long. Returns whether it sorted them. If not, it has written nothing. */
INLINE bool sort_batch(local batch_memory *memory, const finish_job *job, position first,
                       position end, uint *size) {
    batch_rows rows;
    *size = find_runs(memory, &rows, job, first, (uint)min(end - first, (position)BATCH));
    const position next = first + *size;
    prefetch_payload(job->from, first, *size);
    group_prefetch(job->from.keys + next, (uint)min(end - next, (position)BATCH) * sizeof(key_bits));

    choose_bins(memory, &rows, *size);
    const bool sortable = place_bins(memory) && *size > 0;
    const uint taken = sortable ? *size : 0;
    deal_cards(memory, &rows, taken);
    compare_cards(memory, &rows, job, first, taken);
    move_batch(memory, &rows, job, first, taken);
    group_sync();
    return sortable;
}

#endif
