/* Decoupled look-back (Merrill and Garland; Adinets and Merrill's Onesweep). Each tile publishes
 * its count of every digit value, then adds up its predecessors' counts until it meets one that has
 * published an inclusive prefix sum.
 *
 * Neither OpenCL nor PTX promises that a predecessor is running. So a work-item polls a limited
 * number of times, and then counts that tile's keys itself. */

/* A recount reads a whole tile with one work-item, so it is the last resort. Tests reach it
 * sooner. */
#define MAX_POLLS (STRESS ? 64 : 1 << 14)

/* Under stress, a few tiles always seem late, so that their successors must recount them, and only
 * a few publish their prefix sum, so that look-backs are long. */
enum { LATE_TILE_PERIOD = 5, FIRST_LATE_TILE = 2, PREFIX_TILE_PERIOD = 7 };

/* A *tile status* is a count, with two flags in the low bits. Each pass rewrites every status, so
 * the parity of the pass tells a new status from an old one, and they are cleared only once for
 * each sort. */
enum { STATUS_INCLUSIVE = 1, STATUS_PARITY = 2, STATUS_FLAG_BITS = 2 };

typedef struct {
    global uint *table; /* RADIX for each tile */
    uint tile;
    uint parity;
} look_back_state;

/* The parameters of one radix pass, over the whole array or over a deferred range. */
typedef struct {
    sort_buffer from;
    sort_buffer to;
    key_order order;
    global const float_map *map; /* NULL unless the digit is one of its buckets' */
    uint digit;
    word sorted_bits;
    bool ties_are_identical;
    global rare_paths *rare;
} radix_pass;

INLINE void clear_statuses(global uint *statuses, uint64_t count) {
    const size_t size = (size_t)(((uint)count + TILE - 1) / TILE) * RADIX;
    for (size_t i = global_id(); i < size; i += global_size()) {
        statuses[i] = 0;
    }
}

INLINE global uint *status_of(const look_back_state *tile_statuses, uint tile, uint value) {
    return tile_statuses->table + value + (size_t)tile * RADIX;
}

INLINE void publish_count(const look_back_state *tile_statuses, uint value, uint count,
                          uint flags) {
    relaxed_store(status_of(tile_statuses, tile_statuses->tile, value),
                  count << STATUS_FLAG_BITS | tile_statuses->parity | flags);
}

/* Only readers pretend that a tile is late. Its status must still be written in every pass, or the
 * next pass would take the old one for new. */
INLINE bool seems_late(uint tile) { return STRESS && tile % LATE_TILE_PERIOD == FIRST_LATE_TILE; }

INLINE uint recount(global const key_bits *keys, global const float_map *map, key_order order,
                    uint digit, uint value) {
    uint count = 0;
    ROLLED for (uint i = 0; i < TILE; i++) {
        count += pass_digit(map, radix_key_of(keys[i], order), order, digit) == value;
    }
    return count;
}

/* How many keys of earlier tiles have the digit `value`, of which this tile has `count`. It takes
 * the fields of the pass one by one, because Oclgrind cannot load the kernel if it takes the
 * struct. Only the STRESS branches, which are for tests, take it past the complexity limit. */
/* NOLINTNEXTLINE(readability-function-cognitive-complexity) */
INLINE_ON_GPU uint look_back(const look_back_state *tile_statuses, global const key_bits *keys,
                             global const float_map *map, const key_order *order, uint digit,
                             global rare_paths *rare, uint value, uint count) {
    uint before = 0;
    uint polls = 0;
    uint unread = tile_statuses->tile;
    while (unread > 0) {
        uint statuses[LOOKBACK + 1];
        UNROLLED for (uint i = 0; i != LOOKBACK; i++) {
            statuses[i] =
                i < unread ? relaxed_load(status_of(tile_statuses, unread - 1, value) - i * RADIX)
                           : 0;
            if (seems_late(unread - 1 - i)) {
                statuses[i] = tile_statuses->parity ^ STATUS_PARITY;
            }
        }
        bool usable = true;
        UNROLLED for (uint i = 0; i != LOOKBACK; i++) {
            usable = usable && unread > 0 && (statuses[i] & STATUS_PARITY) == tile_statuses->parity;
            if (usable) {
                before += statuses[i] >> STATUS_FLAG_BITS;
                unread = statuses[i] & STATUS_INCLUSIVE ? 0 : unread - 1;
            }
        }
        if ((statuses[0] & STATUS_PARITY) != tile_statuses->parity && ++polls > MAX_POLLS) {
            atomic_inc(&rare->recounts);
            before += recount(keys + --unread * TILE, map, *order, digit, value);
        }
    }
    if (STRESS && polls > 0) {
        atomic_inc(&rare->waits);
    }
    if (!STRESS || tile_statuses->tile % PREFIX_TILE_PERIOD == 0) {
        publish_count(tile_statuses, value, before + count, STATUS_INCLUSIVE);
    }
    return before;
}
