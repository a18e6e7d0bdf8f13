/* The first half of a tile's work in a radix pass: count the digits, rank the keys by digit, and
 * store them by rank in the *exchange buffer* in local memory.
 *
 * The fastest way to rank is one atomic for each key, which is stable only if a sub-group's atomics
 * take effect in lane order. NVIDIA's do, but no specification says so. So the ranked tile is
 * checked, and ranked again by matching lanes if the check fails. */

typedef enum {
    /* Ranks by atomics, and stores the ordered keys. The check is that the digits sorted so far
     * ascend, which is enough when there is no payload and tied keys are identical. */
    RANK_ATOMIC_KEYS,
    /* Ranks by atomics, and stores a *packed index* for each key: its digit in the high bits, and
     * its index in the tile in the low bits. The check is that these ascend. */
    RANK_ATOMIC_INDICES,
    /* Ranks by matching lanes, which needs no check, and stores packed indices. */
    RANK_MATCHED
} rank_method;

/* A digit value is *frequent* if more than one key in so many has it. Atomics on one counter are
 * serialised, so such keys are ranked by ballot. */
enum { FREQUENT_ONE_IN = 8 };

/* Keys are *in runs* if half of a row's keys follow so many with the same digit, as when they are
 * nearly sorted. Such rows have few digit values, and are ranked by matching lanes. */
enum { MIN_RUN = 4 };

/* Runs are usual among integers with a payload, such as cells. Elsewhere their loop only makes the
 * kernel longer, and slower to start. */
#define RUNS_ARE_USUAL (VALUE_WORDS > 0 && !IS_FLOAT)

INLINE bool seeks_runs(rank_method method) { return RUNS_ARE_USUAL && method != RANK_MATCHED; }

/* How the ranks by atomics avoid contention. */
typedef enum { DIGITS_EVEN, DIGITS_SKEWED, DIGITS_IN_RUNS } digit_spread;

enum { PACKED_INDEX_BITS = 16, PACKED_INDEX_MASK = (1 << PACKED_INDEX_BITS) - 1 };

typedef struct {
    held_bits exchange[TILE];       /* ordered keys; or packed indices, keys and payload in turn */
    position global_offsets[RADIX]; /* what turns a rank in the tile into a position */
    digit_counters counters;
    uint frequent; /* count * RADIX + value of a frequent digit value, or 0 */
    uint in_runs;  /* work-items whose first key is far into a run */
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

INLINE bool is_full(const tile_state *tile) { return tile->size == GROUP * tile->rows; }

/* Each digit is needed twice. Unless the keys are ordered keys, `digits` keeps four to a word.
 * Compilers would give each a register of its own, even if that spills others. `zero` is read from
 * local memory, so the compiler cannot know its value and extracts the digit again. */
INLINE uint held_digit(const held_bits *held, const uint *digits, uint row, const radix_pass *pass,
                       rank_method method, uint zero) {
    return method == RANK_ATOMIC_KEYS
               ? digit_of((word)held[row], pass->digit + zero)
               : (digits[row / 4] ^ zero) >> row % 4 * DIGIT_BITS & (RADIX - 1);
}

/* A partial tile is padded with keys that sort last, and are never written. */
INLINE void load_keys(held_bits *held, const radix_pass *pass, const tile_state *tile,
                      rank_method method) {
    global const key_bits *keys = pass->from.keys + tile->first + striped_index(0, tile->rows);
    if (is_full(tile)) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) { held[row] = keys[row * LANES]; }
    } else {
        const held_bits padding = method == RANK_ATOMIC_KEYS
                                      ? key_of_ordered(~(word)0, pass->order)
                                      : (held_bits)pass->order.last_key << KEY_SHIFT;
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = row < rows_within(tile->size, tile->rows) ? keys[row * LANES] : padding;
        }
    }
    if (method == RANK_ATOMIC_KEYS) {
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            held[row] = ordered_key_of(held[row], pass->order);
        }
    }
}

/* Returns how many of the first row's keys were counted with the same digit before this one.
 * `is_mapped` is a constant. */
INLINE uint count_rows(local uint *counters, const held_bits *held, uint *digits,
                       const radix_pass *pass, const tile_state *tile, rank_method method,
                       bool is_mapped) {
    uint equals = 0;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const word key =
            method == RANK_ATOMIC_KEYS ? (word)held[row] : radix_key_of(held[row], pass->order);
        const uint digit =
            digit_of(is_mapped ? map_key(pass->map, key, pass->order).bucket : key, pass->digit);
        digits[row / 4] |= digit << row % 4 * DIGIT_BITS;
        const uint count = atomic_inc(&counters[digit]);
        if (row == 0 && seeks_runs(method)) {
            equals = count;
            lanes_sync();
        }
    }
    return equals;
}

INLINE void count_digits(local tile_memory *memory, const held_bits *held, uint *digits,
                         const radix_pass *pass, const tile_state *tile, rank_method method) {
    if (item_id() == 0) {
        memory->frequent = memory->in_runs = memory->zero = 0;
    }
    local uint *counters = clear_counters(&memory->counters);
    const uint equals = HAS_MAP && method != RANK_ATOMIC_KEYS && pass->map
                            ? count_rows(counters, held, digits, pass, tile, method, true)
                            : count_rows(counters, held, digits, pass, tile, method, false);
    group_sync();
    if (seeks_runs(method) && equals >= MIN_RUN) {
        atomic_inc(&memory->in_runs);
    }
}

/* Turns the sub-groups' counts into their first ranks, and sets `first_ranks` for the owned digit
 * values. With a look-back, it also publishes the tile's counts. */
INLINE void scan_counters(local tile_memory *memory, tile_state *tile,
                          const look_back_state *tile_statuses, uint *first_ranks) {
    uint owned_keys = 0;
    for (uint i = 0; i < OWNED; i++) {
        const uint count = total_count(&memory->counters, owned_value(i));
        if (tile_statuses) {
            publish_count(tile_statuses, owned_value(i), count, 0);
        }
        if (count > GROUP * tile->rows / FREQUENT_ONE_IN) {
            atomic_max(&memory->frequent, count * RADIX + owned_value(i));
        }
        tile->counts[i] = count;
        owned_keys += count;
    }
    if (item_id() == 0) {
        memory->misordered = 0;
    }

    uint rank = group_scan(&memory->group, owned_keys).before_item;
    for (uint i = 0; i < OWNED; i++) {
        first_ranks[i] = rank;
        rank = count_to_ranks(&memory->counters, owned_value(i), rank);
    }
    group_sync();
}

/* Ranks the keys into the exchange buffer. Under stress, atomics take the rows in reverse, so that
 * the check fails. */
INLINE void rank_keys(local tile_memory *memory, const held_bits *held, const uint *digits,
                      const radix_pass *pass, const tile_state *tile, rank_method method,
                      digit_spread spread) {
    const bool skewed = spread == DIGITS_SKEWED;
    local uint *counters = memory->counters.of[sub_group_id()];
    const uint frequent = memory->frequent % RADIX;
    const uint zero = memory->zero;
    uint frequent_rank = skewed ? counters[frequent] : 0;

    UNROLLED for (uint step = 0; step < tile->rows; step++) {
        const uint row = STRESS && method != RANK_MATCHED ? tile->rows - 1 - step : step;
        const uint digit = held_digit(held, digits, row, pass, method, zero);
        uint rank;
        if (method == RANK_MATCHED) {
            rank = lanes_rank(&memory->group.lanes, counters, digit);
        } else if (spread == DIGITS_IN_RUNS) {
            rank = lanes_rank_few(&memory->group.lanes, counters, digit);
        } else if (skewed || !ON_GPU) {
            const bool is_frequent = skewed && digit == frequent;
            const lane_mask peers = lanes_ballot(&memory->group.lanes, is_frequent);
            /* Those keys add nothing to some counter, which builds faster than a branch. */
            const uint next = atomic_add(&counters[is_frequent ? lane_id() : digit], !is_frequent);
            rank = is_frequent ? frequent_rank + lanes_below(peers) : next;
            frequent_rank += (uint)popcount(peers);
        } else {
            rank = atomic_inc(&counters[digit]);
        }
        if (method == RANK_ATOMIC_KEYS) {
            memory->exchange[rank] = held[row];
        } else {
            memory->exchange[rank] =
                (digit << PACKED_INDEX_BITS) + (striped_index(0, tile->rows) + zero) + row * LANES;
        }
        if (method != RANK_MATCHED && spread != DIGITS_IN_RUNS) {
            lanes_sync();
        }
    }
}
