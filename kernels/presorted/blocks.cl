/* Sorts the buckets of outliers.cl, unless that gave up. A bucket is a batch: its own block without
 * the outliers, between the arrivals from earlier blocks and those from later ones. */

typedef struct {
    slot_memory slots;
    uint arrivals[MAX_OUTLIERS + 1]; /* their positions, in ascending order */
    uint is_unsorted;
} block_memory;

/* How many keys the buckets from `begin` to `end` gain in all, modulo 2^32. */
INLINE uint growth_of(local group_memory *memory, const block_table *table, uint begin, uint end) {
    uint growth = 0;
    for (uint block = begin + item_id(); block < end; block += GROUP) {
        growth += table->arrivals[block] - table->departures[block];
    }
    growth = group_scan(memory, growth).total;
    group_sync();
    return growth;
}

/* Puts the arrivals in the order of the input, by comparing all pairs. Returns how many lie before
 * position `first`. */
INLINE uint order_arrivals(local block_memory *memory, global const uint *list, uint count,
                           uint first) {
    local uint *unordered = memory->slots.entries;
    uint earlier = 0;
    for (uint i = item_id(); i < count; i += GROUP) {
        unordered[i] = list[i];
        earlier += unordered[i] < first;
    }
    earlier = group_scan(&memory->slots.group, earlier).total;
    for (uint i = item_id(); i < count; i += GROUP) {
        const uint mine = unordered[i];
        uint rank = 0;
        UNROLLED_BY_8 for (uint other = 0; other < count; other++) {
            rank += unordered[other] < mine;
        }
        memory->arrivals[rank] = mine;
    }
    group_sync();
    return earlier;
}

/* Whether the first `length` keys ascend. */
INLINE bool is_sorted(local uint *is_unsorted, global const key_bits *keys, uint length,
                      key_order order) {
    bool descends = false;
    UNROLLED_BY_8 for (uint i = item_id() + 1; i < length; i += GROUP) {
        descends |= radix_key_of(keys[i - 1], order) > radix_key_of(keys[i], order);
    }
    if (descends) {
        atomic_or(is_unsorted, 1);
    }
    group_sync();
    return !*is_unsorted;
}

KERNEL void sort_blocks(SORT_PARAMETERS) {
    local block_memory memory;
    ASSERT_LOCAL_MEMORY(sort_blocks, sizeof memory);
    const arrays all = ARRAYS;
    if (all.control->summary.disordered) {
        return;
    }
    const block_table table = block_table_of(&all, args);
    const sort_buffer to = buffer_of(&all, presorted_buffer(args));
    lanes_init(&memory.slots.group.lanes);

    uint growth = 0;
    uint summed = 0;
    for (uint number = (uint)group_id(); number < args.blocks; number += (uint)group_count()) {
        const key_block block = block_of(&table, args, number);
        const uint arrivals = table.arrivals[number];
        const uint departures = table.departures[number];
        global const key_bits *keys = all.input.keys + block.first;
        group_prefetch(keys, block.length * sizeof(key_bits));
        if (item_id() == 0) {
            memory.is_unsorted = 0;
        }
        growth += growth_of(&memory.slots.group, &table, summed, number);
        summed = number;

        const uint earlier =
            order_arrivals(&memory, table.lists + number * args.list_length, arrivals, block.first);
        const bucket_slots slots = {all.input,       args.order, block,
                                    memory.arrivals, earlier,    arrivals - earlier};
        const bool has_outliers = arrivals + departures > 0;
        const bool ascends =
            is_sorted(&memory.is_unsorted, keys, has_outliers ? 0 : block.length, args.order);
        prefetch_payload(all.input, block.first, block.length);
        sort_slots(&memory.slots, &slots, ascends && !has_outliers ? 0 : digits_to_sort(block), to,
                   block.first + growth, block.length + arrivals - departures, &all.control->rare);
    }
}
