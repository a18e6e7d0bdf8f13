/* Long keys with many copies of each, such as prices or hashed categories, vary in every digit and
 * yet are told apart by a few. find_branches puts the distinct radix keys into a trie of their
 * digits. Any two first differ at a digit where it *branches*, so only those digits need a pass. It
 * reads every key, so the result is exact; it gives up once that would save too little.
 *
 * Level d of the trie is a hash set of the radix keys without their d lowest digits. It lies in the
 * alternate buffer. */

#if LOOKBACK && KEY_BYTES == 8 /* HAS_TRIE, whose sizeof the preprocessor cannot take */

enum {
    MIN_COPIES_FOR_TRIE = 64, /* it has a slot for one key in 32 at most */
    MAX_TRIE_PROBES = 32,     /* enough until a level is about half full */
    TRIE_ROWS = 4,            /* loads that a work-item issues together, to overlap their latency */
    BLOCKS_PER_POLL = 4,      /* all work-items poll one word, which takes one request at a time */
    SAMPLE_OVER_CHANCE_REPEATS = 256, /* they vary by the keys that the hash table leaves out */
    EVERY_DIGIT = (1 << KEY_BYTES) - 1
};

typedef struct {
    global uint *slots; /* two words each, as 64-bit atomics are optional; 0 stands for empty */
    uint level_slots;
    ulong salt;
    global uint *branching;
    word varying;
} key_trie;

typedef enum { NODE_ADDED, NODE_PRESENT, NODE_WITHOUT_ROOM } node_state;

/* The hash is reversible, so it stands for the prefix. */
INLINE uint2 node_of(const key_trie *trie, word prefix) {
    return as_uint2(hash_of(prefix ^ trie->salt));
}

INLINE bool is_storable(uint2 node) { return min(node.x, node.y) != 0; }

/* Probes start at a pair of slots, which one load brings. Few nodes then need another. */
INLINE global uint *slot_of(const key_trie *trie, uint level, uint2 node, uint probe) {
    return trie->slots +
           2 * (level * trie->level_slots + ((2 * node.y + probe) & (trie->level_slots - 1)));
}

/* A slot's words are set once, and the second only by a node that has the first. */
INLINE node_state add_node(const key_trie *trie, uint level, word radix_key) {
    const uint2 node = node_of(trie, radix_key >> level * DIGIT_BITS);
    ROLLED for (uint probe = 0; probe < MAX_TRIE_PROBES && is_storable(node); probe++) {
        global uint *slot = slot_of(trie, level, node, probe);
        const uint4 pair = cached_load(slot - probe % 2 * 2);
        const uint2 seen = probe % 2 == 0 ? pair.lo : pair.hi;
        const uint first = seen.x != 0 ? seen.x : atomic_cmpxchg(slot, 0, node.x);
        if (first == 0 || first == node.x) {
            const uint second = seen.y != 0 ? seen.y : atomic_cmpxchg(slot + 1, 0, node.y);
            if (second == 0 || second == node.y) {
                return second == 0 ? NODE_ADDED : NODE_PRESENT;
            }
        }
    }
    return NODE_WITHOUT_ROOM;
}

INLINE bool still_pays(const key_trie *trie, uint branching) {
    return needed_bits(trie->varying, branching) != trie->varying;
}

/* Adds nodes from the leaf up, until one has a parent already. Returns whether to go on. */
INLINE bool add_key(const key_trie *trie, word radix_key) {
    node_state state = add_node(trie, 0, radix_key);
    if (state == NODE_PRESENT) {
        return true;
    }
    const uint known = relaxed_load(trie->branching);
    if (!still_pays(trie, known)) {
        return false;
    }
    uint level = 0;
    while (state == NODE_ADDED && ++level < KEY_DIGITS) {
        state = add_node(trie, level, radix_key);
    }
    const uint found = state == NODE_WITHOUT_ROOM ? EVERY_DIGIT : 1U << (level - 1);
    if ((found & ~known) != 0) {
        atomic_or(trie->branching, found);
    }
    return still_pays(trie, known | found);
}

/* A bit for each of this work-item's rows whose key is not in its first pair of slots on the lowest
 * level. */
INLINE uint unknown_rows(const key_trie *trie, global const key_bits *mine, uint left,
                         key_order order) {
    held_bits held[TRIE_ROWS];
    uint2 nodes[TRIE_ROWS];
    uint4 seen[TRIE_ROWS];
    UNROLLED for (uint row = 0; row < TRIE_ROWS; row++) {
        held[row] = mine[row * GROUP < left ? row * GROUP : 0];
    }
    UNROLLED for (uint row = 0; row < TRIE_ROWS; row++) {
        nodes[row] = node_of(trie, radix_key_of(held[row], order));
        seen[row] = cached_load(slot_of(trie, 0, nodes[row], 0));
    }
    uint unknown = 0;
    UNROLLED for (uint row = 0; row < TRIE_ROWS; row++) {
        const ulong node = as_ulong(nodes[row]);
        const bool is_known =
            ((as_ulong(seen[row].lo) == node) | (as_ulong(seen[row].hi) == node)) &
            is_storable(nodes[row]);
        unknown |= (uint)(!is_known & (row * GROUP < left)) << row;
    }
    return unknown;
}

/* The digits without which the sample clearly has more repeats. */
INLINE uint branching_in_sample(global const sort_control *control, sort_args args) {
    const uint chance = sample_size(args) / SAMPLE_OVER_CHANCE_REPEATS;
    uint branching = 0;
    ROLLED for (uint digit = 0; digit + 1 < args.digits; digit++) {
        const bool branches =
            control->ties[digit + 1].repeats > control->ties[digit].repeats + chance;
        branching |= (uint)branches << digit;
    }
    return branching;
}

/* Keys have many copies, which few digits may tell apart, and the local sort is of no use. */
INLINE bool seeks_branches(global const sort_control *control, const key_trie *trie,
                           sort_args args) {
    return tie_length(control->ties[0], args) >= MIN_COPIES_FOR_TRIE &&
           !is_presorted(control, args) && still_pays(trie, branching_in_sample(control, args)) &&
           !control->is_mapped && first_digit(control, args, varying_bits(control)) == 0;
}

/* The second launch is small, and adds a sample. It shows most inputs that will not pay, and adds
 * the frequent keys, on which all work-items of the third would otherwise contend. That takes the
 * blocks from a random one on, so that no input can keep its few unusual keys for last. */
KERNEL void find_branches(SORT_PARAMETERS) {
    const arrays all = ARRAYS;
    const key_trie trie = {(global uint *)all.alternate.keys, args.trie_slots,
                           hash_of(args.seed + 1UL), &all.control->summary.branching,
                           varying_bits(all.control)};
    if (!seeks_branches(all.control, &trie, args)) {
        return;
    }
    if (args.pass == TRIE_CLEAR) {
        for (size_t i = global_id(); i < args.trie_slots * KEY_DIGITS; i += global_size()) {
            ((global ulong *)trie.slots)[i] = 0;
        }
        return;
    }
    if (args.pass == TRIE_ADD_SAMPLE) {
        add_key(&trie,
                radix_key_of(all.input.keys[args.count * global_id() / global_size()], args.order));
        return;
    }
    if (global_id() == 0) { /* giving up later is safe: it leaves every varying bit needed */
        atomic_or(trie.branching, TRIE_WAS_BUILT);
    }
    const uint blocks = ((uint)args.count - 1) / (TRIE_ROWS * GROUP) + 1;
    const uint skipped = (uint)trie.salt % blocks;
    for (uint i = (uint)group_id(), round = 0; i < blocks; i += (uint)group_count(), round++) {
        if (round % BLOCKS_PER_POLL == 0 && !still_pays(&trie, relaxed_load(trie.branching))) {
            return;
        }
        const uint first = (i + skipped) % blocks * TRIE_ROWS * GROUP + item_id();
        global const key_bits *mine = all.input.keys + first;
        uint rows = first < args.count
                        ? unknown_rows(&trie, mine, (uint)args.count - first, args.order)
                        : 0;
        for (; rows != 0; rows &= rows - 1) {
            if (!add_key(&trie,
                         radix_key_of(mine[popcount((rows - 1) & ~rows) * GROUP], args.order))) {
                return;
            }
        }
    }
}

#endif
