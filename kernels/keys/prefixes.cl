/* Keys of any format are sorted by their prefixes, on the routes for plain keys. */

/* With `indices`, takes only the first `listed` of those elements, and pads them with the highest
 * prefix. `ties` is there if the prefixes may leave ties to break. */
KERNEL void pack_prefixes(KEY_PARAMETERS, ARRAY(prefixes), ARRAY(indices), ARRAY(listed),
                          ARRAY(ties), const prefix_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(pack_prefixes, sizeof list);
    FILL_KEY_LIST(list)
    group_sync();
    const ulong count = listed_buffer ? *(global const uint *)AT(listed) : args.count;
    if (ties_buffer && global_id() == 0) {
        /* Field by field: Mesa 22's compiler crashes on a copy of the whole. */
        global ties_header *header = (global ties_header *)AT(ties);
        header->count = count;
        header->passes = 0;
    }
    for (ulong first = group_id() * PART_TILE; first < args.count;
         first += group_count() * PART_TILE) {
        ulong elements[PART_ROWS];
        ulong words[PART_ROWS];
        const uint rows = rows_below(first, count);
        stripe_rows(elements, first);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            if (indices_buffer && rows >> row & 1) {
                elements[row] =
                    load_word(AT(indices), elements[row], args.index_size) - args.index_base;
            }
        }
        load_compound_rows(words, &list, elements, rows, 0, args.bits);
        const uint padded_rows = rows_below(first, args.count);
        stripe_rows(elements, first);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            if (padded_rows >> row & 1) {
                store_word(AT(prefixes), elements[row], args.size,
                           (rows >> row & 1 ? words[row] : ULONG_MAX) >> (64 - args.bits));
            }
        }
    }
}

/* The opposite of load_part, for a whole integer or string. */
INLINE void store_part(const key_part *part, ulong i, ulong radix_key) {
    const ulong high = radix_key ^ part->flip;
    const ulong bits =
        part->kind == ENTRY_STRING ? swap_bytes(high) : high >> (64 - 8 * part->size);
    global uchar *bytes = part->first + i * part->stride;
    if (part->word_size > 0) {
        store_word(bytes, 0, part->word_size, bits);
        return;
    }
    ROLLED for (uint byte = 0; byte < part->size; byte++) {
        bytes[byte] = (uchar)(bits >> 8 * byte);
    }
}

/* Writes the keys from prefixes that hold all their bits, which saves a gather for each. Keys
 * without a buffer are left out. */
KERNEL void unpack_prefixes(KEY_PARAMETERS, ARRAY(prefixes), const prefix_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(unpack_prefixes, sizeof list);
    FILL_KEY_LIST(list)
    group_sync();
    for (ulong first = group_id() * PART_TILE; first < args.count;
         first += group_count() * PART_TILE) {
        ulong elements[PART_ROWS];
        ulong words[PART_ROWS];
        const uint rows = rows_below(first, args.count);
        stripe_rows(elements, first);
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            words[row] = rows >> row & 1 ? load_word(AT(prefixes), elements[row], args.size) : 0;
        }
        for (uint key = 0; key < layout.key_count; key++) {
            const uint begin = list.layout.entries[key].begin;
            const key_part part = part_of(&list, key, begin);
            const uint written = list.buffers[key] ? rows : 0;
            UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
                if (written >> row & 1) {
                    store_part(&part, elements[row], words[row] << (64 - args.bits + begin));
                }
            }
        }
    }
}
