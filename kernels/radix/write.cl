/* The second half of a tile's work: write each digit's run from the stage to its place in the
 * array, and check the deal on the way. */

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
            const key_order order = pass->order;
            tile->starts[i] += look_back(chain, pass->from.keys, &order, pass->digit, pass->rare,
                                         owned_value(i), tile->counts[i]);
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
    return (word)memory->stage.keys[row == 0 && spot == 0 ? 0 : spot - 1];
}

/* The write_ functions return whether this work-item's share of the stage was in order. They write
 * its first `filled` rows: for a whole tile that is a constant, and the bounds checks fold away. */
INLINE bool write_codes(local tile_memory *memory, const radix_pass *pass, const tile_state *tile,
                        uint filled) {
    bool ordered = true;
    UNROLLED for (uint row = 0; row < tile->rows; row++) {
        const uint spot = spot_of(row, tile->rows);
        const word code = (word)memory->stage.keys[spot];
        const word previous = staged_before(memory, row, spot);
        ordered &= (previous & pass->sorted_bits) <= (code & pass->sorted_bits);
        if (row < filled) {
            pass->to.keys[memory->targets[digit_of(code, pass->digit)] + spot] =
                (key_bits)from_ordered_key(code, pass->order, IS_FLOAT);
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

/* The tags trade places with the keys, which then lie on the stage in input order for the tags to
 * pick up. Each word of the payload follows in the same way. */
INLINE bool write_tagged(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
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

INLINE bool write_tile(local tile_memory *memory, const held_bits *held, const radix_pass *pass,
                       const tile_state *tile, deal_method method, uint filled) {
    return method == DEAL_CODES ? write_codes(memory, pass, tile, filled)
                                : write_tagged(memory, held, pass, tile, filled);
}
