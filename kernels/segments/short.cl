/* Segments that are nearly all short. A work-item ranks one in its registers, by comparing all
 * pairs of keys, and a sub-group so ranks each of the few longer ones. The first launch reads the
 * offsets, and decides between this and sort_batches. */

enum {
    /* The comparisons in longer segments, over the number of all keys, at which sort_batches is as
     * fast on an H200. */
    MAX_COMPARISONS = 5,
    /* One sub-group ranks a segment of this length in about the time of a batch. */
    MAX_LENGTH = 128
};

typedef struct {
    union {
        key_bits keys[BATCH];
        value_word payload[BATCH];
    } exchange;
    ushort origins[BATCH]; /* the index of the key that has each rank */
    uint segments[GROUP];  /* from long to short: where each begins, above 16 bits for its length */
    uint class_sizes[LENGTH_CLASSES];
    uint size; /* of the batch, if it ends before the work-items' segments do */
} short_memory;

/* Offsets that do not ascend from 0 are unsuited too, so sort_short_segments can trust them. The
 * host cannot check the mean length if the count of groups is on the device. */
KERNEL void measure_segments(SEGMENT_PARAMETERS) {
    local group_memory memory;
    ASSERT_LOCAL_MEMORY(measure_segments, sizeof memory);
    const arrays all = ARRAYS;
    const segment_list list = segments_to_sort(offsets, groups, args);
    bool unsuited = offset_of(&list, 0) != 0 || !has_short_mean(args.count, list.last_offset);
    int excess = 0; /* comparisons beyond MAX_COMPARISONS for each key */
    UNROLLED for (uint row = 0; row < MEASURED_ROWS; row++) {
        const ulong number = (group_id() * MEASURED_ROWS + row) * GROUP + item_id();
        const ulong length = offset_of(&list, number + 1) - offset_of(&list, number);
        unsuited |= length > min((uint)MAX_LENGTH, (uint)BATCH);
        const int keys = unsuited ? 0 : (int)length;
        excess += keys * ((keys > MAX_OWN_LENGTH ? keys : 0) - MAX_COMPARISONS);
    }
    lanes_init(&memory.lanes);
    /* The margin allows one segment of any length among empty ones. */
    unsuited |= (int)group_scan(&memory, (uint)excess).total > MAX_LENGTH * MAX_LENGTH;
    global uint *verdict = &all.control->summary.long_segments;
    if (unsuited && !relaxed_load(verdict)) {
        relaxed_store(verdict, 1);
    }
}

/* A sub-group takes as long as its longest segment, so the work-items exchange theirs for ones of
 * like length. Class 0 is the longer segments. */
INLINE void list_by_length(local short_memory *memory, uint begin, uint length) {
    const uint own_class = LENGTH_CLASSES - 1 - min((length + 1) / 2, LENGTH_CLASSES - 1U);
    uint place = atomic_inc(&memory->class_sizes[own_class]);
    group_sync();
    UNROLLED for (uint other = 0; other < LENGTH_CLASSES - 1; other++) {
        place += other < own_class ? memory->class_sizes[other] : 0;
    }
    memory->segments[place] = begin << 16 | length;
}

INLINE void clear_classes(local short_memory *memory) {
    for (uint i = item_id(); i < LENGTH_CLASSES; i += GROUP) {
        memory->class_sizes[i] = 0;
    }
}

/* The first loop ends only after an even number of keys, padded with one that sorts last, and the
 * second after a multiple of four. With an exit after each key, an H200 takes several times as
 * long. */
INLINE void rank_own_segment(local short_memory *memory, uint begin, uint length, key_order order) {
    word radix_keys[MAX_OWN_LENGTH];
    uint ranks[MAX_OWN_LENGTH / 4] = {0}; /* four to a word, to leave room for more work-groups */
    UNROLLED for (uint later = 0; later < MAX_OWN_LENGTH; later++) {
        if (later % 2 == 0 && later >= length) {
            break;
        }
        radix_keys[later] = later % 2 == 0 || later < length
                                ? radix_key_of(memory->exchange.keys[begin + later], order)
                                : ~(word)0;
        uint overtaken = 0;
        UNROLLED for (uint earlier = 0; earlier < MAX_OWN_LENGTH; earlier++) {
            if (earlier < later && radix_keys[later] < radix_keys[earlier]) {
                ranks[earlier / 4] += 1U << earlier % 4 * 8;
                overtaken++;
            }
        }
        ranks[later / 4] += (later - overtaken) << later % 4 * 8;
    }
    UNROLLED for (uint i = 0; i < MAX_OWN_LENGTH; i++) {
        if (i % 4 == 0 && i >= length) {
            break;
        }
        if (i < length) {
            memory->origins[begin + (uchar)(ranks[i / 4] >> i % 4 * 8)] = (ushort)(begin + i);
        }
    }
}

INLINE void rank_longer_segments(local short_memory *memory, key_order order) {
    for (uint i = sub_group_id(); i < memory->class_sizes[0]; i += SUB_GROUPS) {
        const uint begin = memory->segments[i] >> 16;
        const uint end = begin + (ushort)memory->segments[i];
        for (uint mine = begin + lane_id(); mine < end; mine += LANES) {
            const word own = radix_key_of(memory->exchange.keys[mine], order);
            uint rank = begin;
            UNROLLED_BY_4 for (uint other = begin; other < end; other++) {
                const word theirs = radix_key_of(memory->exchange.keys[other], order);
                rank += other < mine ? theirs <= own : theirs < own;
            }
            memory->origins[rank] = (ushort)mine;
        }
    }
}

/* Each word of the payload is read in full before it is written, as the sort may be in place. */
INLINE void write_short_batch(local short_memory *memory, const arrays *all, position first,
                              uint size) {
    UNROLLED_BY_4 for (uint i = item_id(); i < size; i += GROUP) {
        all->output.keys[first + i] = memory->exchange.keys[memory->origins[i]];
    }
    group_sync();
    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        value_word words[BATCH_ROWS];
        load_payload(words, BATCH_ROWS, all->input, first, rows_within(size, BATCH_ROWS), part);
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->exchange.payload[striped_index(row, BATCH_ROWS)] = words[row];
        }
        group_sync_all();
        UNROLLED_BY_4 for (uint i = item_id(); i < size; i += GROUP) {
            all->output.payload[word_index(first + i, part)] =
                memory->exchange.payload[memory->origins[i]];
        }
        group_sync();
    }
}

/* Sorts as many of the work-items' segments from `first` on as fit a batch, and returns their size.
 * `end` is that of the last work-item's. */
INLINE uint sort_short_batch(local short_memory *memory, const arrays *all, segment own,
                             position first, position end, key_order order) {
    const uint loaded = (uint)min(end - first, (position)BATCH);
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, all->input.keys + first, rows_within(loaded, BATCH_ROWS));
    prefetch_payload(all->input, first, loaded);
    const bool begins_within = own.begin >= first && own.begin <= first + loaded;
    const uint begin = (uint)(own.begin - first);
    const uint length =
        begins_within && own.end <= first + loaded ? (uint)(own.end - own.begin) : 0;
    if (begins_within && own.end > first + loaded) {
        memory->size = begin;
    }
    list_by_length(memory, length > 0 ? begin : 0, length);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->exchange.keys[striped_index(row, BATCH_ROWS)] = keys[row];
    }
    group_sync_all();

    const uint size = first + loaded < end ? memory->size : loaded;
    /* The sub-group with the longest changes, lest it always be on one of a unit's schedulers. */
    const uint taken = memory->segments[(item_id() + size * LANES) % GROUP];
    rank_own_segment(memory, taken >> 16, (ushort)taken <= MAX_OWN_LENGTH ? (ushort)taken : 0,
                     order);
    rank_longer_segments(memory, order);
    group_sync();
    clear_classes(memory);
    write_short_batch(memory, all, first, size);
    return size;
}

KERNEL void sort_short_segments(SEGMENT_PARAMETERS) {
    local short_memory memory;
    ASSERT_LOCAL_MEMORY(sort_short_segments, sizeof memory);
    const arrays all = ARRAYS;
    const segment_list list = segments_to_sort(offsets, groups, args);
    const bool are_short = !all.control->summary.long_segments;
    const ulong segments = are_short ? list.length : 0;
    if (global_id() == 0) {
        all.control->had_short_segments = are_short;
    }
    clear_classes(&memory);
    group_sync();
    for (ulong number = group_id() * GROUP; number < segments; number += global_size()) {
        const segment own = segment_of(&list, number + item_id());
        const position end = (position)offset_of(&list, number + GROUP);
        for (position first = (position)offset_of(&list, number); first < end;) {
            first += sort_short_batch(&memory, &all, own, first, end, args.order);
            group_sync();
        }
        group_sync();
    }
}
