/* The first half of a tile's work in a radix pass: count the digits, and deal the keys into digit
 * order on a stage in local memory.
 *
 * The fastest way to deal is one atomic per key, which is stable only if the lanes of a team win in
 * lane order. NVIDIA's do, but no specification says so. So the dealt tile is checked, and dealt
 * again by matching lanes if the check fails. */

/* Work-item i looks after the digit values from i * OWNED on. */
#define OWNED (RADIX / GROUP)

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
        held_bits keys[TILE]; /* or their codes or tags */
        value_word payload[TILE];
    } stage;
    position targets[RADIX]; /* a digit's place in the array, less its place on the stage */
    uint seats[SUB_GROUPS]
              [RADIX]; /* each team's counts, and then its next free spots on the stage */
    uint popular;      /* count and value of a digit that many keys share, or 0 */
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
INLINE uint held_digit(held_bits held, const radix_pass *pass, deal_method method, uint zero) {
    return digit_of(method == DEAL_CODES ? (word)held : rank_of(held ^ zero, pass->order),
                    pass->digit + zero);
}

/* A short tile is filled up with keys that sort last, and are never written. */
INLINE void load_keys(held_bits *held, const radix_pass *pass, const tile_state *tile,
                      deal_method method) {
    global const key_bits *keys = pass->from.keys + tile->first + spot_of(0, tile->rows);
    if (is_full(tile)) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) { held[row] = keys[row * LANES]; }
    } else {
        const held_bits filler = method == DEAL_CODES
                                     ? from_ordered_key(~(word)0, pass->order, IS_FLOAT)
                                     : (held_bits)pass->order.last_key << KEY_SHIFT;
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = row < rows_within(tile->size, tile->rows) ? keys[row * LANES] : filler;
        }
    }
    if (method == DEAL_CODES) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = code_of(held[row], pass->order);
        }
    }
}

INLINE void count_digits(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
                         const tile_state *tile, deal_method method) {
    local uint *seats = memory->seats[sub_group_id()];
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
        UNROLLED for (uint team = 0; team < SUB_GROUPS; team++) {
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
        UNROLLED for (uint team = 0; team < SUB_GROUPS; team++) {
            const uint count = memory->seats[team][owned_value(i)];
            memory->seats[team][owned_value(i)] = spot;
            spot += count;
        }
    }
    group_sync();
}

INLINE uint claim_by_matching(local tile_memory *memory, uint digit) {
    local uint *seat = &memory->seats[sub_group_id()][digit];
    const lane_mask peers = lanes_match(&memory->group.lanes, digit);
    const uint spot = *seat + lanes_below(peers);
    lanes_sync();
    if (peers >> lane_id() == 1) {
        *seat = spot + 1;
    }
    return spot;
}

/* Atomics on one counter take turns, so with `skewed` the popular digit is counted by ballot. */
INLINE void deal_rows(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
                      const tile_state *tile, deal_method method, bool skewed) {
    local uint *seats = memory->seats[sub_group_id()];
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
            memory->stage.keys[spot] =
                (digit << TAG_SPOT_BITS) + (spot_of(0, tile->rows) + zero) + row * LANES;
        }
        lanes_sync();
    }
}
