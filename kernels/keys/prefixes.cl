/* Keys of any format are sorted by their prefixes, on the routes for plain keys. */

/* Fewer shared bits cost a prefix little, so the search for them ends as soon as it can. */
enum { MIN_SKIPPED_BITS = 8 };

/* The first bit before `limit` in which a key of these rows differs from the first element's. */
INLINE uint first_difference(local const key_list *list, ulong first, uint rows, uint limit) {
    ulong elements[PART_ROWS];
    stripe_rows(elements, first);
    for (uint from = 0; from < limit; from += 64) {
        ulong words[PART_ROWS];
        load_compound_rows(words, list, elements, rows, from, 64);
        const ulong model = load_compound_word(list, 0, from);
        ulong differing = 0;
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            differing |= rows >> row & 1 ? words[row] ^ model : 0;
        }
        limit = differing != 0 ? min(limit, from + (uint)clz(differing)) : limit;
    }
    return limit;
}

/* Keys rarely fill their type, and strings often start alike. The header has been cleared. */
KERNEL void find_shared_bits(KEY_PARAMETERS, ARRAY(ties), const prefix_args args) {
    local key_list list;
    local uint shared;
    ASSERT_LOCAL_MEMORY(find_shared_bits, sizeof list + sizeof shared);
    uint own = layout.key_bits - 64;
    FILL_KEY_LIST(list)
    if (item_id() == 0) {
        shared = own;
    }
    group_sync();
    for (ulong first = group_id() * PART_TILE; first < args.count && own >= MIN_SKIPPED_BITS;
         first += group_count() * PART_TILE) {
        own = first_difference(&list, first, rows_below(first, args.count), own);
    }
    atomic_min(&shared, own >= MIN_SKIPPED_BITS ? own : 0);
    group_sync();
    if (item_id() == 0) {
        atomic_max(&((global ties_header *)AT(ties))->unshared, layout.key_bits - shared);
    }
}

/* The bit of the compound key at which prefixes start. */
INLINE uint prefix_start(global const uchar *ties, uint key_bits, prefix_args args) {
    return args.skips_shared ? key_bits - ((global const ties_header *)ties)->unshared : 0;
}

/* With `indices`, takes only the first `listed` of those elements, and pads them with the highest
 * prefix. `ties` is there if the prefixes may leave ties to break. */
KERNEL void pack_prefixes(KEY_PARAMETERS, ARRAY(prefixes), ARRAY(indices), ARRAY(listed),
                          ARRAY(ties), const prefix_args args) {
    local key_list list;
    ASSERT_LOCAL_MEMORY(pack_prefixes, sizeof list);
    FILL_KEY_LIST(list)
    group_sync();
    const ulong count = listed_buffer ? *(global const uint *)AT(listed) : args.count;
    const uint from = prefix_start(AT(ties), layout.key_bits, args);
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
        load_compound_rows(words, &list, elements, rows, from, args.bits);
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
