/* One tile of a radix pass: count the digits, deal the keys into digit order in local memory, and
 * write each digit's run to its place.
 *
 * The fastest way to deal is one atomic per key, which is stable only if the lanes of a team win in
 * lane order. NVIDIA's do, but no specification says so. So the dealt tile is checked, and dealt
 * again by matching lanes if the check fails. */

/* Work-item i looks after the digit values from i * OWNED on. */
#define OWNED (RADIX / GROUP)

/* The rare paths have short tiles, because unrolled rows are what makes a program slow to build. */
#define MATCHED_ROWS (TILE_ROWS < 8 ? TILE_ROWS : 8)

typedef enum {
    /* Atomics deal the keys themselves, and the check is that all digits so far are in order.
     * Enough when there is no payload and tied keys are identical. */
    DEAL_CODES,
    /* Atomics deal tags, each a digit above the spot that its key came from. Tags must ascend. */
    DEAL_TAGS,
    /* Tags again, but dealt in an order that needs no check. */
    DEAL_MATCHED
} deal_method;

enum { TAG_SPOT_BITS = 16, TAG_SPOT_MASK = (1 << TAG_SPOT_BITS) - 1 };

typedef struct {
    union {
        word keys[TILE]; /* or their codes or tags */
        value_word payload[TILE];
    } stage;
    position targets[RADIX];  /* a digit's place in the array, less its place on the stage */
    uint seats[TEAMS][RADIX]; /* each team's counts, and then its next free spots on the stage */
    uint popular;             /* count and value of a digit that many keys share, or 0 */
    uint misordered;
    uint zero; /* see held_digit */
    group_memory group;
} tile_memory;

typedef struct {
    uint rows; /* a constant, so that loops over rows unroll */
    position first;
    uint size;
    position starts[OWNED]; /* where the tile's keys with each digit go */
    uint counts[OWNED];
} tile_state;

INLINE uint owned_value(uint i) { return item_id() * OWNED + i; }

INLINE bool is_full(const tile_state *tile) { return tile->size == GROUP * tile->rows; }

/* Digits are needed twice, and a compiler would rather spill them than work them out again. A zero
 * that it cannot see through prevents that. */
INLINE uint held_digit(word held, const radix_pass *pass, deal_method method, uint zero) {
    return digit_of(method == DEAL_CODES ? held : rank_of(held ^ zero, pass->order), pass->digit + zero);
}

/* A short tile is filled up with keys that sort last, and are never written. */
INLINE void load_keys(word *held, const radix_pass *pass, const tile_state *tile,
                      deal_method method) {
    global const key_bits *keys = pass->from.keys + tile->first + spot_of(0, tile->rows);
    if (is_full(tile)) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) { held[row] = keys[row * LANES]; }
    } else {
        const word filler = method == DEAL_CODES ? key_from_code(~(word)0, pass->order, IS_FLOAT)
                                                 : (word)pass->order.last_key;
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = row < rows_within(tile->size, tile->rows) ? keys[row * LANES] : filler;
        }
    }
    if (method == DEAL_CODES) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = key_code(held[row], pass->order, IS_FLOAT);
        }
    }
}

INLINE void count_digits(local tile_memory *memory, const word *held, const radix_pass *pass,
                         const tile_state *tile, deal_method method) {
    local uint *seats = memory->seats[team_id()];
    UNROLLED for (uint i = 0; i < RADIX / LANES; i++) { seats[i * LANES + lane_id()] = 0; }
    if (item_id() == 0) {
        memory->popular = memory->zero = 0;
    }
    lanes_sync();
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        atomic_inc(&seats[held_digit(held[row], pass, method, 0)]);
    }
    group_sync();
}

/* Turns the teams' counts into spots on the stage, and notes in `staged` where each run starts. */
INLINE void assign_seats(local tile_memory *memory, tile_state *tile, const tile_chain *chain,
                         uint *staged) {
    uint owned_keys = 0;
    for (uint i = 0; i < OWNED; i++) {
        uint count = 0;
        UNROLLED for (uint team = 0; team < TEAMS; team++) {
            count += memory->seats[team][owned_value(i)];
        }
        if (chain) {
            publish_count(chain, owned_value(i), count, 0);
        }
        if (count > GROUP * tile->rows / 8) {
            atomic_max(&memory->popular, count * RADIX + owned_value(i));
        }
        tile->counts[i] = count;
        owned_keys += count;
    }
    if (item_id() == 0) {
        memory->misordered = 0;
    }

    uint spot = group_scan(&memory->group, owned_keys).before_item;
    for (uint i = 0; i < OWNED; i++) {
        staged[i] = spot;
        UNROLLED for (uint team = 0; team < TEAMS; team++) {
            const uint count = memory->seats[team][owned_value(i)];
            memory->seats[team][owned_value(i)] = spot;
            spot += count;
        }
    }
    group_sync();
}

INLINE uint claim_by_matching(local tile_memory *memory, uint digit) {
    local uint *seat = &memory->seats[team_id()][digit];
    const lane_mask peers = lanes_match(&memory->group.lanes, digit);
    const uint spot = *seat + lanes_below(peers);
    lanes_sync();
    if (peers >> lane_id() == 1) {
        *seat = spot + 1;
    }
    return spot;
}

/* Atomics on one counter take turns, so with `skewed` the popular digit is counted by ballot. */
INLINE void deal_rows(local tile_memory *memory, const word *held, const radix_pass *pass,
                      const tile_state *tile, deal_method method, bool skewed) {
    local uint *seats = memory->seats[team_id()];
    const uint popular = memory->popular % RADIX;
    const uint zero = memory->zero;
    uint popular_seat = skewed ? seats[popular] : 0;

    UNROLLED for (uint turn = 0; turn < tile->rows; turn++) {
        const uint row = STRESS && method != DEAL_MATCHED ? tile->rows - 1 - turn : turn;
        const uint digit = held_digit(held[row], pass, method, zero);
        uint spot;
        if (method == DEAL_MATCHED) {
            spot = claim_by_matching(memory, digit);
        } else if (skewed || !ON_GPU) {
            const bool is_popular = skewed && digit == popular;
            const lane_mask peers = lanes_ballot(&memory->group.lanes, is_popular);
            spot = is_popular ? popular_seat + lanes_below(peers) : atomic_inc(&seats[digit]);
            popular_seat += (uint)popcount(peers);
        } else {
            spot = atomic_inc(&seats[digit]);
        }
        if (method == DEAL_CODES) {
            memory->stage.keys[spot] = held[row];
        } else {
            memory->stage.keys[spot] = (digit << TAG_SPOT_BITS) + (spot_of(0, tile->rows) + zero) + row * LANES;
        }
        lanes_sync();
    }
}

/* A run's last sector is shared with the next tile, and NVIDIA's L2 is slow to take a partial write
 * to a sector that it doesn't hold. An atomic that changes nothing fetches just that sector. */
INLINE void fetch_sector(global void *element, uint size) {
    if (size >= sizeof(uint) && ((uintptr_t)element + size) % 32 != 0) {
        atomic_or((global uint *)element, 0);
    }
}

INLINE void find_targets(local tile_memory *memory, const radix_pass *pass, tile_state *tile,
                         const tile_chain *chain, const uint *staged) {
    for (uint i = 0; i < OWNED; i++) {
        if (chain) {
            tile->starts[i] += look_back(chain, pass, owned_value(i), tile->counts[i]);
        }
        memory->targets[owned_value(i)] = tile->starts[i] - staged[i];
        if (chain && VALUE_WORDS == 1 && is_full(tile) && tile->counts[i] > 0) {
            const position last = tile->starts[i] + tile->counts[i] - 1;
            fetch_sector(pass->to.keys + last, sizeof(key_bits));
            fetch_sector(pass->to.payload + last, sizeof(value_word));
        }
    }
    group_sync_all();
}

INLINE word staged_before(local const tile_memory *memory, uint row, uint spot) {
    return memory->stage.keys[row == 0 && spot == 0 ? 0 : spot - 1];
}

/* The write_ functions return whether this work-item's share of the stage was in order. They write
 * its first `filled` rows: for a whole tile that is a constant, and the bounds checks fold away. */
INLINE bool write_codes(local tile_memory *memory, const radix_pass *pass, const tile_state *tile, uint filled) {
    bool ordered = true;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const uint spot = spot_of(row, tile->rows);
        const word code = memory->stage.keys[spot];
        const word previous = staged_before(memory, row, spot);
        ordered &= (previous & pass->sorted_bits) <= (code & pass->sorted_bits);
        if (row < filled) {
            pass->to.keys[memory->targets[digit_of(code, pass->digit)] + spot] =
                (key_bits)key_from_code(code, pass->order, IS_FLOAT);
        } else {
            ordered &= code == ~(word)0;
        }
    }
    return ordered;
}

/* Where the key at a spot of the stage goes. */
INLINE position target_of(local const tile_memory *memory, uint tag, uint spot) {
    return memory->targets[tag >> TAG_SPOT_BITS] + spot;
}

INLINE void write_payload(local tile_memory *memory, const uint *tags, const radix_pass *pass,
                          const tile_state *tile, uint part, uint filled) {
    const uint zero = memory->zero;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        if (row < filled) {
            const uint tag = tags[row] ^ zero;
            pass->to.payload[word_index(target_of(memory, tag, spot_of(row, tile->rows)), part)] =
                memory->stage.payload[tag & TAG_SPOT_MASK];
        }
    }
}

/* The tags trade places with the keys, which then lie on the stage in input order for the tags to pick
 * up. Each word of the payload follows in the same way. */
INLINE bool write_tagged(local tile_memory *memory, const word *held, const radix_pass *pass,
                         const tile_state *tile, uint filled) {
    bool ordered = true;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const uint spot = spot_of(row, tile->rows);
        ordered &= (uint)staged_before(memory, row, spot) <= (uint)memory->stage.keys[spot];
    }
    group_sync();
    uint tags[TILE_ROWS];
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        tags[row] = (uint)memory->stage.keys[spot_of(row, tile->rows)];
        memory->stage.keys[spot_of(row, tile->rows)] = held[row];
    }
    value_word words[TILE_ROWS];
    if (VALUE_WORDS > 0) {
        load_payload(words, tile->rows, pass->from, tile->first, filled, 0);
    }
    group_sync();
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        if (row < filled) {
            pass->to.keys[target_of(memory, tags[row], spot_of(row, tile->rows))] =
                (key_bits)memory->stage.keys[tags[row] & TAG_SPOT_MASK];
        }
    }
    group_sync();

    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            memory->stage.payload[spot_of(row, tile->rows)] = words[row];
        }
        if (part + 1 != VALUE_WORDS) {
            load_payload(words, tile->rows, pass->from, tile->first, filled, part + 1);
        }
        group_sync();
        write_payload(memory, tags, pass, tile, part, filled);
        group_sync();
    }
    return ordered;
}

INLINE bool write_tile(local tile_memory *memory, const word *held, const radix_pass *pass,
                       const tile_state *tile, deal_method method, uint filled) {
    return method == DEAL_CODES ? write_codes(memory, pass, tile, filled)
                                : write_tagged(memory, held, pass, tile, filled);
}

/* Returns whether the result is stable. With a chain, adds the earlier tiles to tile->starts. */
INLINE bool scatter_by(deal_method method, local tile_memory *memory, const radix_pass *pass,
                       tile_state *tile, const tile_chain *chain) {
    word held[TILE_ROWS];
    uint staged[OWNED];
    load_keys(held, pass, tile, method);
    count_digits(memory, held, pass, tile, method);
    assign_seats(memory, tile, chain, staged);
    prefetch_payload(pass->from, tile->first, tile->size);
    const bool skewed = method != DEAL_MATCHED && memory->popular != 0;
    if (ON_GPU && skewed) {
        deal_rows(memory, held, pass, tile, method, true);
    } else {
        deal_rows(memory, held, pass, tile, method, skewed);
    }
    find_targets(memory, pass, tile, chain, staged);

    const bool ordered = ON_GPU && is_full(tile) ? write_tile(memory, held, pass, tile, method, tile->rows)
 : write_tile(memory, held, pass, tile, method, rows_within(tile->size, tile->rows));
    if (method != DEAL_MATCHED && !ordered && atomic_or(&memory->misordered, 1) == 0) {
        atomic_inc(&pass->rare->repairs);
    }
    group_sync_all();
    return !memory->misordered;
}

/* One work-group takes a range tile by tile, by matching. `starts` holds where its first keys go. */
INLINE void scatter_matched(local tile_memory *memory, const radix_pass *pass, const position *starts,
                            position begin, position end) {
    tile_state tile = {MATCHED_ROWS};
    for (uint i = 0; i < OWNED; i++) {
        tile.starts[i] = starts[i];
    }
    for (tile.first = begin; tile.first < end; tile.first += GROUP * MATCHED_ROWS) {
        tile.size = (uint)min(end - tile.first, (position)(GROUP * MATCHED_ROWS));
        scatter_by(DEAL_MATCHED, memory, pass, &tile, 0);
        for (uint i = 0; i < OWNED; i++) {
            tile.starts[i] += tile.counts[i];
        }
    }
}

/* A failed attempt has written only the tile's own places, and a pass never changes its input. */
INLINE void scatter_tile(local tile_memory *memory, const radix_pass *pass, tile_state *tile,
                         const tile_chain *chain) {
    if (!ATOMIC_RANK) {
        scatter_by(DEAL_MATCHED, memory, pass, tile, chain);
        return;
    }
    const bool stable = VALUE_WORDS == 0 && pass->bare
                            ? scatter_by(DEAL_CODES, memory, pass, tile, chain)
                            : scatter_by(DEAL_TAGS, memory, pass, tile, chain);
    scatter_matched(memory, pass, tile->starts, tile->first, tile->first + (stable ? 0 : tile->size));
}
