/* The route for small counts, where launches and latency cost more than work. Every key finds its
 * own place by counting the keys that precede it, so no work-group waits for another. The first
 * launch sorts chunks, and is the only one if there is one chunk; each further launch joins
 * MERGE_WAYS runs. */

/* A work-group places SHARE keys. Its work-items split the comparisons for each SLICES ways. */
#define SHARE (GROUP < 32 ? GROUP : 32)
#define SLICES (GROUP / SHARE)

KERNEL void sort_chunks(SORT_PARAMETERS) {
    local word ranks[CHUNK];
    local uint places[SHARE];
    const arrays all = ARRAYS;

    const uint first = (uint)get_group_id(0) * SHARE;
    const uint chunk = first - first % args.run_length;
    const uint size = min(args.run_length, (uint)args.count - chunk);
    for (uint base = item_id(); base < size; base += 8 * GROUP) {
        word keys[8];
        UNROLLED for (uint row = 0; row < 8; row++) {
            keys[row] = all.input.keys[chunk + min(base + row * GROUP, size - 1)];
        }
        UNROLLED for (uint row = 0; row < 8; row++) {
            if (base + row * GROUP < size) {
                ranks[base + row * GROUP] = rank_of(keys[row], args.order);
            }
        }
    }
    if (item_id() < SHARE) {
        places[item_id()] = chunk;
    }
    group_sync();

    const uint me = first - chunk + item_id() % SHARE;
    if (me < size) {
        const uint slice = (size + SLICES - 1) / SLICES;
        const uint begin = min(item_id() / SHARE * slice, size);
        const uint end = min(begin + slice, size);
        const uint split = clamp(me, begin, end);
        const word mine = ranks[me];
        uint preceding = 0;
        UNROLLED_BY_16 for (uint other = begin; other < split; other++) {
            preceding += ranks[other] <= mine;
        }
        UNROLLED_BY_16 for (uint other = split; other < end; other++) {
            preceding += ranks[other] < mine;
        }
        atomic_add(&places[item_id() % SHARE], preceding);
    }
    group_sync();

    if (item_id() < SHARE && me < size) {
        move_element(all.input, chunk + me, side_of(&all, args.to), places[item_id()]);
    }
}

/* run_length is a power of two. The binary searches advance together, to overlap their loads. */
KERNEL void merge_runs(SORT_PARAMETERS) {
    const arrays all = ARRAYS;
    const side from = side_of(&all, args.from);
    const uint count = (uint)args.count;
    const uint me = (uint)get_group_id(0) * GROUP + item_id();
    if (me >= count) {
        return;
    }
    const uint length = args.run_length;
    const uint first = me & ~(length * MERGE_WAYS - 1);
    const word mine = rank_of(from.keys[me], args.order);

    /* Each cursor ends on the first key of its run that does not precede this one. */
    uint cursors[MERGE_WAYS];
    UNROLLED for (uint run = 0; run < MERGE_WAYS; run++) { cursors[run] = first + run * length; }
    for (uint range = length; range > 0; range /= 2) {
        const uint stride = max(range / 2, 1U);
        UNROLLED for (uint run = 0; run < MERGE_WAYS; run++) {
            const uint probe = cursors[run] + stride - 1;
            const word other = rank_of(from.keys[min(probe, count - 1)], args.order);
            const bool precedes = (other < mine) | ((other == mine) & (probe < me));
            cursors[run] += precedes & (probe < count) ? stride : 0;
        }
    }

    uint place = first;
    UNROLLED for (uint run = 0; run < MERGE_WAYS; run++) {
        place += cursors[run] - (first + run * length);
    }
    move_element(from, me, side_of(&all, args.to), place);
}
