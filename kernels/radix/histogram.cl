/* One read of the keys that counts every digit, or those of the map's buckets, and finds which bits
 * vary. It also clears the tiles' statuses. */

#define KEY_DIGITS ((uint)KEY_BYTES)
#define HISTOGRAM_COUNTERS (RADIX * COPIES)
#define HISTOGRAM_ROWS (LOAD_BYTES / (uint)sizeof(held_bits))

/* What a work-item loads at a time, to overlap the loads' latency; less if keys are few. */
enum { LOAD_BYTES = SHORT_TILES ? 64 : 128 };

INLINE uint counted_digits(bool is_mapped) { return is_mapped ? MAP_DIGITS : KEY_DIGITS; }

/* The counters form a row for each digit value, of COPIES columns. Column c counts digit c %
 * `digits`. At each step the lanes of a sub-group take different columns, so they use different
 * memory banks whatever the keys are. */
INLINE void count_every_digit(local uint *counters, word number, uint digits) {
    UNROLLED for (uint step = 0; step < KEY_DIGITS; step++) {
        const uint column = (item_id() ^ step) % COPIES;
        /* One rotation takes the digit straight to the byte offset of its row. */
        const uint row_bytes = COPIES * sizeof(uint);
        const word rotation = popcount(row_bytes - 1) - column % digits * DIGIT_BITS;
        const uint row = (uint)rotate(number, rotation) & (RADIX - 1) * row_bytes;
        if (step < digits) { /* not the loop's bound, as compilers unroll before they know it */
            atomic_inc(
                (local uint *)((local uchar *)counters + (row | column * (uint)sizeof(uint))));
        }
    }
}

/* `is_mapped` is a constant. */
INLINE void count_key(local uint *counters, word radix_key, global const float_map *map,
                      key_order order, bool is_mapped) {
    count_every_digit(counters, is_mapped ? map_key(map, radix_key, order).bucket : radix_key,
                      counted_digits(is_mapped));
}

/* It reads from the end, so that what the first pass reads first is still in the cache. */
INLINE void build_histogram(local uint *counters, local key_summary *summary, const arrays *all,
                            sort_args args, bool is_mapped) {
    global const key_bits *keys = all->input.keys;
    global const float_map *map = map_of(all, args);
    const position block = GROUP * HISTOGRAM_ROWS;
    const position blocks = (position)args.count / block;
    const word first_radix_key = radix_key_of(keys[0], args.order);
    word varying = 0;
    word lossy_bits = 0;

    position next = (uint)group_id() - args.samplers;
    for (; next < blocks; next += (uint)group_count() - args.samplers) {
        global const key_bits *mine = keys + (blocks - 1 - next) * block + item_id();
        held_bits bits[HISTOGRAM_ROWS];
        UNROLLED for (uint row = 0; row < HISTOGRAM_ROWS; row++) { bits[row] = mine[row * GROUP]; }
        UNROLLED for (uint row = 0; row < HISTOGRAM_ROWS; row++) {
            const word radix_key = radix_key_of(bits[row], args.order);
            varying |= radix_key ^ first_radix_key;
            lossy_bits |= radix_key ^ ordered_key_of(bits[row], args.order);
            count_key(counters, radix_key, map, args.order, is_mapped);
        }
    }
    ROLLED for (position i = next * block + item_id(); i < args.count; i += GROUP) {
        const word radix_key = radix_key_of(keys[i], args.order);
        varying |= radix_key ^ first_radix_key;
        lossy_bits |= radix_key ^ ordered_key_of(keys[i], args.order);
        count_key(counters, radix_key, map, args.order, is_mapped);
    }

    atomic_or(&summary->varying[0], (uint)varying);
    atomic_or(&summary->varying[1], (uint)((ulong)varying >> 32));
    if (lossy_bits != 0) {
        atomic_or(&summary->lossy, 1);
    }
}

INLINE void publish_histogram(local const uint *counters, local const key_summary *summary,
                              const arrays *all, uint digits) {
    ROLLED for (uint step = item_id(); step < RADIX * digits; step += GROUP) {
        /* Work-groups start at different digits, so that their atomics go to different lines. */
        const uint i = (step + (uint)group_id() * RADIX) & (RADIX * digits - 1);
        const uint value = i % RADIX;
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy += digits) {
            count += counters[value * COPIES + (i / RADIX + value * digits + copy) % COPIES];
        }
        global uint *total = &all->control->counts.digits[i / RADIX][0][value];
        if (count == 0) {
            continue;
        }
        if (sizeof(position) == sizeof(uint)) {
            atomic_add(&total[0], count);
        } else if (atomic_add(&total[0], count) > UINT_MAX - count) {
            atomic_inc(&total[RADIX]);
        }
    }
    if (item_id() == 0) {
        atomic_or(&all->control->summary.varying[0], summary->varying[0]);
        atomic_or(&all->control->summary.varying[1], summary->varying[1]);
        atomic_or(&all->control->summary.lossy, summary->lossy);
    }
}

/* The first args.samplers work-groups take the sample, and the others count. With a map, what to
 * count depends on the sample, so it is launched once for each. */
KERNEL void histogram(SORT_PARAMETERS) {
    local uint counters[HISTOGRAM_COUNTERS + RADIX];
    local key_summary summary;
    local sample_ties ties;
    ASSERT_LOCAL_MEMORY(histogram, sizeof counters + sizeof summary + sizeof ties);
    const arrays all = ARRAYS;
    const uint group = (uint)group_id();
    /* Short tiles are for fewer keys than the local sort of 4-byte ones, so they have no sample. */
    const bool samples = !SHORT_TILES && group < args.samplers;
    const bool is_mapped = !samples && uses_map(all.control, args);
    if (group == args.samplers && item_id() == 0) {
        all.control->is_mapped = is_mapped; /* another kernel might round uses_map differently */
    }
    if (is_presorted(all.control, args)) {
        return;
    }

    if (LOOKBACK > 0 && group_count() > args.samplers) {
        clear_statuses(all.table, args.count);
    }
    for (uint counter = item_id(); counter < HISTOGRAM_COUNTERS + RADIX; counter += GROUP) {
        counters[counter] = 0;
    }
    if (item_id() == 0) {
        summary.varying[0] = summary.varying[1] = summary.lossy = 0;
        ties.tied_pairs = ties.largest_tie = ties.commonest = ties.repeats = 0;
    }
    group_sync();

    if (samples) {
        sample_radix_keys(counters, counters + HISTOGRAM_COUNTERS, all.input.keys,
                          group < args.digits ? 0 : map_of(&all, args), args, group % args.digits);
    } else if (is_mapped) {
        build_histogram(counters, &summary, &all, args, true);
    } else {
        build_histogram(counters, &summary, &all, args, false);
    }
    group_sync();

    if (samples) {
        summarise_sample(counters, counters + HISTOGRAM_COUNTERS, &ties);
    } else {
        publish_histogram(counters, &summary, &all, counted_digits(is_mapped));
    }
    group_sync();

    if (samples && item_id() == 0) {
        all.control->ties[group] = ties;
    }
}
