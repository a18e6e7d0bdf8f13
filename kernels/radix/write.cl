/* The second half of a tile's work: write the ranked keys from the exchange buffer to their
 * positions in the array, and check the ranking on the way. */

enum { SECTOR_SIZE = 32 }; /* the bytes that NVIDIA's L2 cache reads from memory at a time */

/* The last sector that a tile writes for a digit value is shared with the next tile, and NVIDIA's
 * L2 cache is slow to take a partial write to a sector that it does not hold. An atomic that
 * changes nothing prefetches just that sector. */
INLINE void prefetch_sector(global void *element, uint size) {
    if (size >= sizeof(uint) && ((uintptr_t)element + size) % SECTOR_SIZE != 0) {
        atomic_or((global uint *)element, 0);
    }
}

/* Sets memory->global_offsets, after the look-back if there is one. */
INLINE void find_global_offsets(local tile_memory *memory, const radix_pass *pass, tile_state *tile,
                                const look_back_state *tile_statuses, const uint *first_ranks) {
    for (uint i = 0; i < OWNED; i++) {
        if (tile_statuses) {
            const key_order order = pass->order;
            tile->starts[i] += look_back(tile_statuses, pass->from.keys, pass->map, &order,
                                         pass->digit, pass->rare, owned_value(i), tile->counts[i]);
        }
        memory->global_offsets[owned_value(i)] = tile->starts[i] - first_ranks[i];
        if (tile_statuses && VALUE_WORDS == 1 && is_full(tile) && tile->counts[i] > 0) {
            const position last = tile->starts[i] + tile->counts[i] - 1;
            prefetch_sector(pass->to.keys + last, sizeof(key_bits));
            prefetch_sector(pass->to.payload + last, sizeof(value_word));
        }
    }
    group_sync_all();
}

INLINE word previous_entry(local const tile_memory *memory, uint row, uint rank) {
    return (word)memory->exchange[row == 0 && rank == 0 ? 0 : rank - 1];
}

/* The write_ functions return whether this work-item's entries of the exchange buffer were in
 * order. They write its first `filled` rows: for a whole tile that is a constant, and the bounds
 * checks fold away. */
INLINE bool write_ordered_keys(local tile_memory *memory, const radix_pass *pass,
                               const tile_state *tile, uint filled) {
    bool in_order = true;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const uint rank = striped_index(row, tile->rows);
        const word ordered_key = (word)memory->exchange[rank];
        const word previous = previous_entry(memory, row, rank);
        in_order &= (previous & pass->sorted_bits) <= (ordered_key & pass->sorted_bits);
        if (row < filled) {
            pass->to.keys[memory->global_offsets[digit_of(ordered_key, pass->digit)] + rank] =
                (key_bits)key_of_ordered(ordered_key, pass->order);
        } else {
            in_order &= ordered_key == ~(word)0;
        }
    }
    return in_order;
}

/* The position in the array of the key with this rank and packed index. */
INLINE position position_of(local const tile_memory *memory, uint packed_index, uint rank) {
    return memory->global_offsets[packed_index >> PACKED_INDEX_BITS] + rank;
}

/* A word of the payload that is wider than the exchange buffer's entries goes through in halves.
 * Otherwise tiles would be half as long, and so would the runs that they write. */
#define IN_HALVES (VALUE_SIZE > HELD_SIZE)

/* Leaves the words in the exchange buffer; or their high halves, and gathers the `lows`. */
INLINE void exchange_words(local tile_memory *memory, const value_word *words, uint *lows,
                           const uint *packed_indices, const tile_state *tile) {
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        memory->exchange[striped_index(row, tile->rows)] = (held_bits)words[row];
    }
    if (IN_HALVES) {
        group_sync();
        const uint zero = memory->zero;
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            lows[row] = (uint)memory->exchange[(packed_indices[row] ^ zero) & PACKED_INDEX_MASK];
        }
        group_sync();
        UNROLLED for (uint row = 0; row < tile->rows; row++) {
            memory->exchange[striped_index(row, tile->rows)] = (uint)((ulong)words[row] >> 32);
        }
    }
}

INLINE void write_payload(local tile_memory *memory, const uint *lows, const uint *packed_indices,
                          const radix_pass *pass, const tile_state *tile, uint part, uint filled) {
    const uint zero = memory->zero;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        if (row < filled) {
            const uint packed_index = packed_indices[row] ^ zero;
            const held_bits entry = memory->exchange[packed_index & PACKED_INDEX_MASK];
            pass->to.payload[word_index(
                position_of(memory, packed_index, striped_index(row, tile->rows)), part)] =
                (value_word)(IN_HALVES ? upsample((uint)entry, lows[row]) : entry);
        }
    }
}

/* Each work-item takes its packed indices out of the exchange buffer, and puts its keys there in
 * input order. It then gathers the keys that its indices name, and writes them. Each word of the
 * payload follows in the same way. */
INLINE bool write_by_index(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
                           const tile_state *tile, uint filled) {
    bool in_order = true;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const uint rank = striped_index(row, tile->rows);
        in_order &= (uint)previous_entry(memory, row, rank) <= (uint)memory->exchange[rank];
    }
    group_sync();
    uint packed_indices[TILE_ROWS];
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        packed_indices[row] = (uint)memory->exchange[striped_index(row, tile->rows)];
        memory->exchange[striped_index(row, tile->rows)] = held[row];
    }
    value_word words[TILE_ROWS];
    if (VALUE_WORDS > 0) {
        load_payload(words, tile->rows, pass->from, tile->first, filled, 0);
    }
    group_sync();
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        if (row < filled) {
            pass->to
                .keys[position_of(memory, packed_indices[row], striped_index(row, tile->rows))] =
                (key_bits)memory->exchange[packed_indices[row] & PACKED_INDEX_MASK];
        }
    }
    group_sync();

    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        uint lows[TILE_ROWS];
        exchange_words(memory, words, lows, packed_indices, tile);
        if (part + 1 != VALUE_WORDS) {
            load_payload(words, tile->rows, pass->from, tile->first, filled, part + 1);
        }
        group_sync();
        write_payload(memory, lows, packed_indices, pass, tile, part, filled);
        group_sync();
    }
    return in_order;
}

INLINE bool write_tile(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
                       const tile_state *tile, rank_method method, uint filled) {
    return method == RANK_ATOMIC_KEYS ? write_ordered_keys(memory, pass, tile, filled)
                                      : write_by_index(memory, held, pass, tile, filled);
}
