/* Decoupled look-back (Merrill and Garland; Adinets and Merrill's Onesweep). Each tile publishes
 * its count of every digit value, then adds up its predecessors' until it meets one that has
 * published a running total.
 *
 * Neither OpenCL nor PTX promises that a predecessor is running. So a work-item waits only so long,
 * and then counts that tile itself. */

#define PATIENCE (STRESS ? 64 : 1 << 14)

/* Under stress, one tile in so many publishes nothing, so that its successors must recount it. */
enum { SILENT_TILE_PERIOD = 5 };

/* A link is a count above two flags. Each pass rewrites every link, so the parity of the pass tells
 * fresh from stale, and the chain is cleared only once a sort. */
enum { LINK_RUNNING_TOTAL = 1, LINK_PARITY = 2, LINK_FLAG_BITS = 2 };

typedef struct {
    global uint *links; /* RADIX for each tile */
    uint tile;
    uint parity;
} tile_chain;

/* What one pass does, whoever drives it. */
typedef struct {
    side from;
    side to;
    key_order order;
    uint digit;
    word sorted_bits;
    bool bare;
    global rare_paths *rare;
} radix_pass;

INLINE void clear_chain(global uint *links, uint64_t count) {
    const size_t size = (size_t)(((uint)count + TILE - 1) / TILE) * RADIX;
    for (size_t i = global_id(); i < size; i += global_size()) {
        links[i] = 0;
    }
}

INLINE global uint *link_of(const tile_chain *chain, uint tile, uint value) {
    return chain->links + value + (size_t)tile * RADIX;
}

INLINE void publish_count(const tile_chain *chain, uint value, uint count, uint flags) {
    const bool is_silent = STRESS && chain->tile % SILENT_TILE_PERIOD == 2;
    shared_store(link_of(chain, chain->tile, value),
                 is_silent ? chain->parity ^ LINK_PARITY
                           : count << LINK_FLAG_BITS | chain->parity | flags);
}

INLINE uint recount(global const key_bits *keys, key_order order, uint digit, uint value) {
    uint count = 0;
    ROLLED for (uint i = 0; i < TILE; i++) {
        count += digit_of(rank_of(keys[i], order), digit) == value;
    }
    return count;
}

/* How many keys of earlier tiles have the digit `value`, of which this tile has `count`. It takes
 * the parts of the pass one by one: handed the whole, Oclgrind cannot load the kernel. */
APART uint look_back(const tile_chain *chain, global const key_bits *keys, const key_order *order,
                     uint digit, global rare_paths *rare, uint value, uint count) {
    uint before = 0;
    uint waited = 0;
    uint unread = chain->tile;
    while (unread > 0) {
        uint links[LOOKBACK + 1];
        UNROLLED for (uint i = 0; i != LOOKBACK; i++) {
            links[i] = i < unread ? shared_load(link_of(chain, unread - 1, value) - i * RADIX) : 0;
        }
        bool usable = true;
        UNROLLED for (uint i = 0; i != LOOKBACK; i++) {
            usable = usable && unread > 0 && (links[i] & LINK_PARITY) == chain->parity;
            if (usable) {
                before += links[i] >> LINK_FLAG_BITS;
                unread = links[i] & LINK_RUNNING_TOTAL ? 0 : unread - 1;
            }
        }
        if ((links[0] & LINK_PARITY) != chain->parity && ++waited > PATIENCE) {
            atomic_inc(&rare->recounts);
            before += recount(keys + --unread * TILE, *order, digit, value);
        }
    }
    if (STRESS && waited > 0) {
        atomic_inc(&rare->waits);
    }
    /* Under stress most tiles withhold their total, so that successors walk far. */
    if (!STRESS || chain->tile % 7 == 0) {
        publish_count(chain, value, before + count, LINK_RUNNING_TOTAL);
    }
    return before;
}
