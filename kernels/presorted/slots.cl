/* Sorts a bucket by radix passes in local memory. Unlike the interpolation sort of batch.cl, it is
 * not slowed by ties or uneven keys; its time grows with the bucket's range.
 *
 * The elements are numbered by their *slots*, in the order of the input. Only slots move in the
 * passes, and the elements are gathered by them at the end. As in radix/rank.cl, ranks by atomics
 * are checked, and the passes repeated with matching lanes if that fails. */

enum {
    /* An entry holds a slot in its low bits, and above that the key's next digits. So keys are
     * loaded for one pass in DIGITS_PER_LOAD. */
    SLOT_BITS = 16,
    SLOT_MASK = (1 << SLOT_BITS) - 1,
    DIGITS_PER_LOAD = 3,
    /* With so many keys to each value, a row has few digit values, and atomics would contend. */
    MIN_TIES_FOR_MATCH = 4,
    FIRST_OF_COUNTER = 1 << 15
};

typedef struct {
    uint entries[BATCH];
    /* Where each entry was before the pass. These must ascend, except at FIRST_OF_COUNTER. */
    ushort origins[ATOMIC_RANK ? BATCH : 1];
    digit_counters counters;
    uint misordered;
    group_memory group;
} slot_memory;

/* The slots hold `earlier` arrivals, then the block, then `later` more. */
typedef struct {
    sort_buffer from;
    key_order order;
    key_block block;
    local const uint *arrivals;
    uint earlier;
    uint later;
} bucket_slots;

typedef struct {
    uint entries[BATCH_ROWS];
    uint ranks[BATCH_ROWS]; /* the digit, and above it a rank among the sub-group's equal ones */
} slot_rows;

INLINE uint position_of_slot(const bucket_slots *slots, uint slot) {
    const uint index = slot - slots->earlier;
    return index < slots->block.length
               ? slots->block.first + index
               : slots->arrivals[slot < slots->earlier ? slot : slot - slots->block.length];
}

/* Enough for a number above the range, by which the block's outliers and the unused slots sort
 * last. The widest range has no outliers. */
INLINE uint digits_to_sort(key_block block) {
    return (WORD_BITS - (uint)clz(add_sat(block.range, (word)1)) + DIGIT_BITS - 1) / DIGIT_BITS;
}

INLINE void load_digits(slot_rows *rows, const bucket_slots *slots, uint digit) {
    const uint used = slots->earlier + slots->block.length + slots->later;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint slot =
            digit == 0 ? striped_index(row, BATCH_ROWS) : rows->entries[row] & SLOT_MASK;
        const held_bits key = slots->from.keys[position_of_slot(slots, min(slot, used - 1))];
        const word offset = radix_key_of(key, slots->order) - slots->block.lowest;
        const bool belongs = (slot < used) & (offset <= slots->block.range);
        const uint digits = belongs ? (uint)(offset >> digit * DIGIT_BITS) : UINT_MAX;
        rows->ranks[row] = digits % RADIX;
        rows->entries[row] = digits / RADIX << SLOT_BITS | slot;
    }
}

INLINE void take_next_digits(slot_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint digits = rows->entries[row] >> SLOT_BITS;
        rows->ranks[row] = digits % RADIX;
        rows->entries[row] = digits / RADIX << SLOT_BITS | (rows->entries[row] & SLOT_MASK);
    }
}

/* Under stress, atomics take the rows in reverse, so that the check fails. */
INLINE void rank_slots(local slot_memory *memory, slot_rows *rows, bool matches) {
    local uint *counters = clear_counters(&memory->counters);
    if (matches) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            rows->ranks[row] +=
                lanes_rank_few(&memory->group.lanes, counters, rows->ranks[row]) * RADIX;
        }
        group_sync();
    } else {
        UNROLLED for (uint step = 0; step < BATCH_ROWS; step++) {
            const uint row = STRESS ? BATCH_ROWS - 1 - step : step;
            rows->ranks[row] += atomic_inc(&counters[rows->ranks[row]]) * RADIX;
            lanes_sync();
        }
        group_sync();
    }

    uint owned_keys = 0;
    for (uint i = 0; i < OWNED; i++) {
        owned_keys += total_count(&memory->counters, owned_value(i));
    }
    uint rank = group_scan(&memory->group, owned_keys).before_item;
    for (uint i = 0; i < OWNED; i++) {
        rank = count_to_ranks(&memory->counters, owned_value(i), rank);
    }
    group_sync();
}

INLINE void exchange_slots(local slot_memory *memory, slot_rows *rows, bool checks) {
    local const uint *first_ranks = memory->counters.of[sub_group_id()];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint rank = first_ranks[rows->ranks[row] % RADIX] + rows->ranks[row] / RADIX;
        memory->entries[rank] = rows->entries[row];
        if (checks) {
            memory->origins[rank] = (ushort)(striped_index(row, BATCH_ROWS) +
                                             (rows->ranks[row] < RADIX ? FIRST_OF_COUNTER : 0));
        }
    }
    group_sync();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        rows->entries[row] = memory->entries[striped_index(row, BATCH_ROWS)];
    }
    if (checks) {
        bool in_order = true;
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            const uint rank = striped_index(row, BATCH_ROWS);
            in_order &= memory->origins[row == 0 && rank == 0 ? 0 : rank - 1] % FIRST_OF_COUNTER <=
                        memory->origins[rank];
        }
        if (!in_order) {
            atomic_or(&memory->misordered, 1);
        }
    }
    group_sync();
}

INLINE void gather_slots(const slot_rows *rows, const bucket_slots *slots, sort_buffer to,
                         uint first, uint size) {
    const uint filled = rows_within(size, BATCH_ROWS);
    const uint own_first = first + striped_index(0, BATCH_ROWS);
    uint sources[BATCH_ROWS];
    key_bits keys[BATCH_ROWS];
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        sources[row] = position_of_slot(slots, row < filled ? rows->entries[row] & SLOT_MASK : 0);
        keys[row] = slots->from.keys[sources[row]];
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            (to.keys + own_first)[row * LANES] = keys[row];
        }
    }
    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        value_word words[BATCH_ROWS];
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            words[row] = payload_of(slots->from, sources[row], part);
        }
        global value_word *mine = to.payload + word_index(own_first, part);
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            if (row < filled) {
                mine[word_index(row * LANES, 0)] = words[row];
            }
        }
    }
    group_sync();
}

/* Sorts by so many digits, and writes the bucket's `size` elements from position `first` on. */
INLINE void sort_slots(local slot_memory *memory, const bucket_slots *slots, uint digits,
                       sort_buffer to, uint first, uint size, global rare_paths *rare) {
    slot_rows rows;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        rows.entries[row] = striped_index(row, BATCH_ROWS);
    }
    if (item_id() == 0) {
        memory->misordered = 0;
    }
    group_sync();
    bool matches = !ATOMIC_RANK || slots->block.range < slots->block.length / MIN_TIES_FOR_MATCH;
    ROLLED for (uint digit = 0; digit < digits;) {
        if (digit % DIGITS_PER_LOAD == 0) {
            load_digits(&rows, slots, digit);
        } else {
            take_next_digits(&rows);
        }
        rank_slots(memory, &rows, matches);
        exchange_slots(memory, &rows, !matches);
        const bool repairs = !matches && memory->misordered;
        if (repairs && item_id() == 0) {
            atomic_inc(&rare->repairs);
        }
        matches |= repairs;
        digit = repairs ? 0 : digit + 1;
        group_sync();
    }
    gather_slots(&rows, slots, to, first, size);
}
