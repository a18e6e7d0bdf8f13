/* Merges sorted segments in pairs, by Odeh and others' merge path. At level args.pass, a run is
 * 2^pass of the caller's segments. One launch cuts each pair's output into batches, and in the next
 * a work-group merges each batch in local memory.
 *
 * The table has args.spans cuts: for each pair one for every batch, and one at its end. */

/* Where a segment starts, made to lie from `least` to the end of the keys. */
INLINE position run_edge(const segment_list *list, ulong number, position least) {
    return number >= list->length
               ? list->key_count
               : (position)clamp(offset_of(list, number), (ulong)least, (ulong)list->key_count);
}

KERNEL void cut_merges(SEGMENT_PARAMETERS) {
    const arrays all = ARRAYS;
    const segment_list list = list_segments(offsets + args.offsets_at, args.segment_count,
                                            groups + args.groups_at, args.offset_size, args.count);
    if (global_id() >= args.spans) {
        return;
    }
    /* Past the last pair, the runs are empty. */
    position begin = 0;
    position middle = 0;
    position end = 0;
    ulong batch = global_id();
    for (ulong pair = 0; begin < list.key_count; pair++) {
        middle = run_edge(&list, (2 * pair + 1) << args.pass, begin);
        end = run_edge(&list, (2 * pair + 2) << args.pass, middle);
        const ulong cuts = (end - begin + BATCH - 1) / BATCH + 1;
        if (batch < cuts) {
            break;
        }
        batch -= cuts;
        begin = middle = end;
    }
    const position taken = (position)min(batch * BATCH, (ulong)(end - begin));
    const position left = global_merge_path(buffer_of(&all, args.from).keys + begin, middle - begin,
                                            end - middle, taken, args.order);
    const merge_cut cut = {begin + left, middle + (taken - left), middle, end};
    ((global merge_cut *)all.table)[global_id()] = cut;
}

/* There is a work-group for each cut but the last. */
KERNEL void merge_cuts(SEGMENT_PARAMETERS) {
    local merge_memory memory;
    ASSERT_LOCAL_MEMORY(merge_cuts, sizeof memory);
    const arrays all = ARRAYS;
    global const merge_cut *cut = (global const merge_cut *)all.table + group_id();
    const position first = (position)(cut->left + cut->right - cut->middle);
    const uint size = (uint)min(cut->end - first, (ulong)BATCH);
    if (size == 0) {
        return;
    }
    /* Cuts of unsorted runs may cross, so each run gives no more than it has. */
    const ulong least = cut->left + size - min(cut->end - cut->right, (ulong)size);
    const ulong left_end = clamp(cut[1].left, least, min(cut->left + size, cut->middle));
    const batch_source source = {buffer_of(&all, args.from), (position)cut->left,
                                 (position)cut->right, (uint)(left_end - cut->left), size};
    const run_pair runs = {0, source.first_size, size, 0, size};
    load_batch(&memory, &source);
    merge_round(&memory, runs, args.order);
    store_batch(&memory, &source, buffer_of(&all, args.to), first);
}
