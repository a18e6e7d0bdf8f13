/* The segmented sort. Each segment is cut into *chunks* of BATCH keys, counted from its own start.
 * The first launch sorts all chunks, as many at a time as fit a batch, which completes the short
 * segments. Each further launch merges the runs of the longer ones in pairs. A segment's chunks go
 * to whichever buffer makes its last merge write the output. */

/* What the work-items find out together about a batch. */
typedef struct {
    uint heads[BATCH / 32 + 2]; /* a bit for each index at which a segment starts */
    uint passed;                /* segments that start in the batch or at its end */
    uint varying[2];            /* low and high word: the bits in which radix keys differ */
} batch_facts;

typedef struct {
    union {
        batch_memory bins;
        merge_memory merges;
    } method;
    batch_facts facts;
    segment span[2]; /* at both ends of this work-group's span */
} segments_memory;

/* Whether sort_short_segments has sorted them all. */
INLINE bool were_short(global const sort_control *control, sort_args args) {
    return args.seeks_short_segments && control->had_short_segments;
}

INLINE position chunk_start(position segment_begin, position at) {
    return at - (at - segment_begin) % BATCH;
}

INLINE uint merges_for(position length) {
    return 8 * (uint)sizeof length - (uint)clz((length - 1) / BATCH);
}

INLINE position even_start(sort_args args, ulong span) {
    return (position)(args.count * span / group_count());
}

/* Finds the segments at both ends of this work-group's span, and fills in its share of the table,
 * which holds the segment at each multiple of BATCH. */
INLINE void map_segments(local segment *span, global key_range *table, const segment_list *list,
                         sort_args args) {
    for (ulong task = item_id();; task += GROUP) {
        const ulong entry = group_id() + (task - 2) * group_count();
        if (task >= 2 && entry * BATCH >= args.count) {
            break;
        }
        const position at =
            task < 2 ? even_start(args, group_id() + task) : (position)entry * BATCH;
        const segment found = find_segment(list, min(at, list->key_count - 1));
        if (task < 2) {
            span[task] = found;
        } else {
            const key_range range = {found.begin, found.end};
            table[entry] = range;
        }
    }
}

INLINE position span_edge(local const segment *span, uint which, sort_args args) {
    const position even = even_start(args, group_id() + which);
    return even < args.count ? chunk_start(span[which].begin, even) : even;
}

INLINE void clear_facts(local batch_facts *facts) {
    for (uint i = item_id(); i < BATCH / 32 + 2; i += GROUP) {
        facts->heads[i] = i == 0;
    }
    if (item_id() == 0) {
        facts->passed = 0;
        facts->varying[0] = facts->varying[1] = 0;
    }
}

/* Loads the keys from `first` to `limit` into local memory, and fills in memory->facts. */
INLINE void inspect_batch(local segments_memory *memory, const segment_list *list, ulong number,
                          global const key_bits *from, position first, position limit,
                          key_order order) {
    local batch_facts *facts = &memory->facts;
    const uint filled = rows_within((uint)(limit - first), BATCH_ROWS);
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, from + first, filled);
    const word first_radix_key = radix_key_of(from[first], order);
    for (uint later = item_id() + 1; later < INT_MAX && starts_by(list, number + later, limit);
         later += GROUP) {
        const uint index = (uint)(max(offset_of(list, number + later), (ulong)first) - first);
        atomic_or(&facts->heads[index / 32], 1U << index % 32);
        atomic_max(&facts->passed, later);
    }
    word varying = 0;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        varying |= row < filled ? radix_key_of(keys[row], order) ^ first_radix_key : 0;
    }
    atomic_or(&facts->varying[0], (uint)varying);
    if (sizeof varying > sizeof(uint)) {
        atomic_or(&facts->varying[1], (uint)((ulong)varying >> 32));
    }
    store_striped_keys(&memory->method.bins, keys);
}

/* Sets the heads and the fractions. A fraction is a radix key without the high bits that the whole
 * batch shares. */
INLINE void read_batch(local const segments_memory *memory, batch_rows *rows, uint size,
                       key_order order) {
    local const batch_facts *facts = &memory->facts;
    local const uint *heads = facts->heads + blocked_index() / 32;
    const uint own = (uint)(upsample(heads[1], heads[0]) >> blocked_index() % 32);
    rows->heads = (own & (uint)((1UL << BATCH_ROWS) - 1)) | heads_past(size);
    const word shared_bits = clz((word)upsample(facts->varying[1], facts->varying[0]) | 1);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        rows->residuals[row] =
            radix_key_of(memory->method.bins.exchange.keys[blocked_index() + row], order)
            << shared_bits;
    }
}

INLINE void sort_batch(local segments_memory *memory, sort_buffer from, sort_buffer to,
                       position first, uint size, position end, key_order order) {
    batch_rows rows;
    read_batch(memory, &rows, size, order);
    list_buckets(&memory->method.bins, &rows);
    local const uint *own_bucket =
        bucket_starts_of(&memory->method.bins) + rows.buckets_before + (rows.heads & 1) - 1;
    const uint own_extent = own_bucket[0] << 16 | own_bucket[1];
    clear_facts(&memory->facts);

    prefetch_batch(from, first, size, end);
    const bool sorted = sort_buckets(&memory->method.bins, &rows, from, to, first, size);
    group_sync();
    if (!sorted) {
        const batch_source source = {from, first, 0, size, size};
        memory->method.merges.begins[item_id()] = (ushort)(own_extent >> 16);
        memory->method.merges.ends[item_id()] = (ushort)own_extent;
        load_batch(&memory->method.merges, &source);
        block_merge_sort(&memory->method.merges, rows.heads, order);
        store_batch(&memory->method.merges, &source, to, first);
        lanes_init(&memory->method.bins.group.lanes);
        group_sync();
    }
}

KERNEL void sort_batches(SEGMENT_PARAMETERS) {
    local segments_memory memory;
    ASSERT_LOCAL_MEMORY(sort_batches, sizeof memory);
    const arrays all = ARRAYS;
    const segment_list list = segments_to_sort(offsets, groups, args);
    const bool is_done = were_short(all.control, args); /* a return here would spill on Arc */
    if (!is_done) {
        map_segments(memory.span, all.table, &list, args);
    }
    clear_facts(&memory.facts);
    lanes_init(&memory.method.bins.group.lanes);
    group_sync();

    const position end = is_done ? 0 : span_edge(memory.span, 1, args);
    ulong number = memory.span[0].number;
    for (position first = span_edge(memory.span, 0, args); first < end;) {
        /* A batch is written to one buffer, so a chunk that goes to the alternate buffer is a batch
         * of its own. */
        const segment first_segment = segment_around(&list, number, first);
        const bool to_alternate = merges_for(first_segment.end - first_segment.begin) % 2 == 1;
        const position limit = min(min(first + BATCH, end), to_alternate ? first_segment.end : end);
        inspect_batch(&memory, &list, number, all.input.keys, first, limit, args.order);

        number += memory.facts.passed;
        const position cut =
            limit < end ? chunk_start(segment_around(&list, number, limit).begin, limit) : end;
        const uint size = (uint)((cut > first ? cut : limit) - first);
        sort_batch(&memory, all.input,
                   buffer_of(&all, to_alternate ? BUFFER_ALTERNATE : BUFFER_OUTPUT), first, size,
                   end, args.order);
        first += size;
        group_sync();
    }
}

/* Writes the chunk of output that starts at `first`, for the merge at this level. */
INLINE void merge_chunk(local merge_memory *memory, local position *cuts, const arrays *all,
                        segment whole, position first, uint level, key_order order) {
    const bool to_alternate = (merges_for(whole.end - whole.begin) - level) % 2 == 0;
    const sort_buffer from = buffer_of(all, to_alternate ? BUFFER_OUTPUT : BUFFER_ALTERNATE);
    const position run = (position)BATCH << level;
    const position base = whole.begin + ((first - whole.begin) / BATCH >> (level + 1)) * 2 * run;
    const position left_size = min(whole.end - base, run);
    const position right_size = min(whole.end - base - left_size, run);
    const uint size = (uint)min(whole.end - first, (position)BATCH);
    for (uint i = item_id(); i < 2; i += GROUP) {
        cuts[i] = global_merge_path(from.keys + base, left_size, right_size,
                                    first - base + i * size, order);
    }
    group_sync();

    const position cut = cuts[0];
    const batch_source source = {from, base + cut, first + left_size - cut,
                                 (uint)(clamp(cuts[1], cut, cut + size) - cut), size};
    const run_pair runs = {0, source.first_size, size, 0, size};
    load_batch(memory, &source);
    merge_round(memory, runs, order);
    store_batch(memory, &source, buffer_of(all, to_alternate ? BUFFER_ALTERNATE : BUFFER_OUTPUT),
                first);
}

INLINE segment table_entry(const arrays *all, position i) {
    const key_range range = ((global const key_range *)all->table)[i];
    const segment whole = {0, (position)range.begin, (position)range.end};
    return whole;
}

/* For each entry of the table, a work-group writes the chunk that holds the entry's position. If
 * that is the segment's last entry, it also writes any chunk after it. */
KERNEL void merge_batches(SEGMENT_PARAMETERS) {
    local merge_memory memory;
    local position cuts[2];
    local uint has_work;
    ASSERT_LOCAL_MEMORY(merge_batches, sizeof memory + sizeof cuts + sizeof has_work);
    const arrays all = ARRAYS;
    const position stride = (position)group_count();
    const position entries = (position)((args.count - 1) / BATCH) + 1;

    if (global_id() == 0) {
        all.control->summary.long_segments = 0; /* for the next sort */
    }
    if (were_short(all.control, args)) {
        return;
    }

    /* Most launches have nothing to do, and must find that out in one round of loads. */
    if (item_id() == 0) {
        has_work = 0;
    }
    group_sync();
    for (position i = (position)group_id() + item_id() * stride; i < entries; i += GROUP * stride) {
        const segment whole = table_entry(&all, i);
        if (args.pass < merges_for(whole.end - whole.begin)) {
            atomic_or(&has_work, 1);
        }
    }
    group_sync();
    for (position i = has_work ? (position)group_id() : entries; i < entries; i += stride) {
        const segment whole = table_entry(&all, i);
        position first = chunk_start(whole.begin, i * BATCH);
        const position last = (i + 1) * BATCH < whole.end ? first + 1 : whole.end;
        const position end = args.pass < merges_for(whole.end - whole.begin) ? last : first;
        group_sync();
        for (; first < end; first += BATCH) {
            merge_chunk(&memory, cuts, &all, whole, first, args.pass, args.order);
            group_sync();
        }
        group_sync();
    }
}
