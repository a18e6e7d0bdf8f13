/* The first launch of the radix route: one read of the keys that counts every digit and finds which
 * bits vary. In the same launch, one work-group for each digit samples how often radix keys tie on
 * that digit and all above it. It also clears the tiles' statuses and the trie. */

#define KEY_DIGITS ((uint)KEY_BYTES)
#define HISTOGRAM_COUNTERS (RADIX * COPIES)
#define HISTOGRAM_ROWS (LOAD_BYTES / (uint)sizeof(held_bits))

enum {
    LOAD_BYTES = 64,      /* what a work-item loads at a time, to overlap the loads' latency */
    SAMPLE_ROWS = 8,      /* the same for the sample, in keys */
    HASH_COUNT_BITS = 13, /* enough to count the whole sample */
    HASH_COUNT_MASK = (1 << HASH_COUNT_BITS) - 1,
    HASH_PROBES = 3 /* each takes its own HASH_COUNT_BITS bits of the hash */
};

/* The sample's hash table reuses the counters' memory, and is at most half full. That is enough
 * keys to tell whether buckets fit a batch of the local sort. */
#define MAX_SAMPLE_SIZE (HISTOGRAM_COUNTERS / 2)

/* Up to this count the sample takes longer than the histogram beside it. Half of one still has
 * several hits in a bucket that is too long. */
enum { MAX_COUNT_FOR_HALF_SAMPLE = 1 << 22 };

INLINE uint sample_size(sort_args args) {
    return args.count > MAX_COUNT_FOR_HALF_SAMPLE
               ? MAX_SAMPLE_SIZE
               : max(MAX_SAMPLE_SIZE / 2, min(MAX_SAMPLE_SIZE, SAMPLE_ROWS * GROUP));
}

INLINE ulong hash_of(ulong x) {
    x = (x ^ x >> 32) * 0x9e3779b97f4a7c15UL;
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15UL;
    return x ^ x >> 32;
}

/* Counts a value in a hash table. An entry holds a fingerprint of the value in its high bits, and a
 * count in its low bits. The few values that find no free entry are not counted. */
INLINE void count_in_hash_table(local uint *hash_table, word value) {
    const ulong hash = hash_of(value);
    const uint fingerprint = (uint)(hash >> 32) & ~HASH_COUNT_MASK;
    ROLLED for (uint attempt = 0; attempt < HASH_PROBES; attempt++) {
        local uint *entry =
            &hash_table[(uint)(hash >> HASH_COUNT_BITS * attempt) % HISTOGRAM_COUNTERS];
        const uint found = atomic_cmpxchg(entry, 0, fingerprint + 1);
        if (found == 0) {
            return;
        }
        if ((found & ~HASH_COUNT_MASK) == fingerprint) {
            atomic_inc(entry);
            return;
        }
    }
}

/* The counts are read afterwards, because increments whose results are unused do not wait for each
 * other on NVIDIA's GPUs, and the top digits often have a single value. */
INLINE void sample_radix_keys(local uint *hash_table, local uint *values,
                              global const key_bits *keys, sort_args args, uint digit) {
    for (uint base = item_id(); base < sample_size(args); base += SAMPLE_ROWS * GROUP) {
        held_bits sample[SAMPLE_ROWS];
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            const ulong draw = hash_of(upsample(args.seed + 1, base + row * GROUP));
            sample[row] = keys[mul_hi(draw, args.count)];
        }
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            const word prefix = radix_key_of(sample[row], args.order) >> digit * DIGIT_BITS;
            count_in_hash_table(hash_table, prefix);
            atomic_inc(&values[prefix % RADIX]);
        }
    }
}

INLINE void summarise_sample(local const uint *hash_table, local const uint *values,
                             local sample_ties *ties) {
    sample_ties mine = {0, 0, 0};
    UNROLLED_BY_8 for (uint i = item_id(); i < HISTOGRAM_COUNTERS; i += GROUP) {
        const uint count = hash_table[i] & HASH_COUNT_MASK;
        mine.tied_pairs += count * (count - 1) / 2;
        mine.largest_tie = max(mine.largest_tie, count);
    }
    for (uint value = item_id(); value < RADIX; value += GROUP) {
        mine.commonest = max(mine.commonest, values[value]);
    }
    atomic_add(&ties->tied_pairs, mine.tied_pairs);
    atomic_max(&ties->largest_tie, mine.largest_tie);
    atomic_max(&ties->commonest, mine.commonest);
}

/* The counters form a row for each digit value, of COPIES columns. Column c counts digit c %
 * KEY_DIGITS. At each step the lanes of a sub-group take different columns, so they use different
 * memory banks whatever the keys are. */
INLINE void count_every_digit(local uint *counters, word radix_key) {
    UNROLLED for (uint step = 0; step < KEY_DIGITS; step++) {
        const uint column = (item_id() ^ step) % COPIES;
        /* One rotation takes the digit straight to the byte offset of its row. */
        const uint row_bytes = COPIES * sizeof(uint);
        const word rotation = popcount(row_bytes - 1) - column % KEY_DIGITS * DIGIT_BITS;
        const uint row = (uint)rotate(radix_key, rotation) & (RADIX - 1) * row_bytes;
        atomic_inc((local uint *)((local uchar *)counters + (row | column * (uint)sizeof(uint))));
    }
}

INLINE void build_histogram(local uint *counters, local key_summary *summary,
                            global const key_bits *keys, sort_args args, uint part, uint parts) {
    const position count = (position)args.count;
    const position block = GROUP * HISTOGRAM_ROWS;
    const word first_radix_key = radix_key_of(keys[0], args.order);
    word varying = 0;
    word lossy_bits = 0;

    position first = part * block;
    for (; first + block <= count; first += parts * block) {
        global const key_bits *mine = keys + first + item_id();
        held_bits bits[HISTOGRAM_ROWS];
        UNROLLED for (uint row = 0; row < HISTOGRAM_ROWS; row++) { bits[row] = mine[row * GROUP]; }
        UNROLLED for (uint row = 0; row < HISTOGRAM_ROWS; row++) {
            const word radix_key = radix_key_of(bits[row], args.order);
            varying |= radix_key ^ first_radix_key;
            lossy_bits |= radix_key ^ ordered_key_of(bits[row], args.order);
            count_every_digit(counters, radix_key);
        }
    }
    for (position i = first + item_id(); i < count; i += GROUP) {
        const word radix_key = radix_key_of(keys[i], args.order);
        varying |= radix_key ^ first_radix_key;
        lossy_bits |= radix_key ^ ordered_key_of(keys[i], args.order);
        count_every_digit(counters, radix_key);
    }

    atomic_or(&summary->varying[0], (uint)varying);
    atomic_or(&summary->varying[1], (uint)((ulong)varying >> 32));
    if (lossy_bits != 0) {
        atomic_or(&summary->lossy, 1);
    }
}

INLINE void publish_histogram(local const uint *counters, local const key_summary *summary,
                              const arrays *all) {
    for (uint i = item_id(); i < RADIX * KEY_DIGITS; i += GROUP) {
        const uint value = i / KEY_DIGITS;
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy += KEY_DIGITS) {
            count += counters[value * COPIES + (i + copy) % COPIES];
        }
        global uint *total = digit_tables(all)[i % KEY_DIGITS].counts[value];
        if (count == 0) {
            continue;
        }
        if (sizeof(position) == sizeof(uint)) {
            atomic_add(&total[0], count);
        } else if (atomic_add(&total[0], count) > UINT_MAX - count) {
            atomic_inc(&total[1]);
        }
    }
    if (item_id() == 0) {
        atomic_or(&all->control->summary.varying[0], summary->varying[0]);
        atomic_or(&all->control->summary.varying[1], summary->varying[1]);
        atomic_or(&all->control->summary.lossy, summary->lossy);
    }
}

/* The first args.digits work-groups sample; the others count. */
KERNEL void histogram(SORT_PARAMETERS) {
    local uint counters[HISTOGRAM_COUNTERS + RADIX];
    local key_summary summary;
    local sample_ties ties;
    ASSERT_LOCAL_MEMORY(histogram, sizeof counters + sizeof summary + sizeof ties);
    const arrays all = ARRAYS;
    const uint group = (uint)group_id();
    const bool samples = group < args.digits;

    for (uint counter = item_id(); counter < HISTOGRAM_COUNTERS + RADIX; counter += GROUP) {
        counters[counter] = 0;
    }
    if (item_id() == 0) {
        summary.varying[0] = summary.varying[1] = summary.lossy = 0;
        ties.tied_pairs = ties.largest_tie = ties.commonest = 0;
    }
    group_sync();

    if (!samples) {
        build_histogram(counters, &summary, all.input.keys, args, group - args.digits,
                        (uint)group_count() - args.digits);
    } else if (args.batch > 0) {
        sample_radix_keys(counters, counters + HISTOGRAM_COUNTERS, all.input.keys, args, group);
    }
    group_sync();

    if (!samples) {
        publish_histogram(counters, &summary, &all);
    } else if (args.batch > 0) {
        summarise_sample(counters, counters + HISTOGRAM_COUNTERS, &ties);
    }
    group_sync();

    if (samples && item_id() == 0) {
        all.control->ties[group] = ties;
    }
    if (LOOKBACK > 0) {
        clear_statuses(all.table, args.count);
    }
    const size_t trie_slots = HAS_TRIE ? args.trie_slots * KEY_DIGITS : 0;
    for (size_t i = global_id(); i < trie_slots; i += global_size()) {
        ((global ulong *)all.alternate.keys)[i] = 0;
    }
}

/* Zeroes the control block before its first histogram. */
KERNEL void reset(SORT_PARAMETERS) {
    const uint bytes = sizeof(sort_control) + KEY_DIGITS * sizeof(digit_table);
    for (uint i = item_id(); i < bytes / sizeof(uint); i += GROUP) {
        ((global uint *)scratch)[i] = 0;
    }
}
