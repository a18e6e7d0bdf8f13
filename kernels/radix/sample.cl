/* A random sample of the keys, and what its ties predict of the local sort. It only predicts speed:
 * any choice sorts correctly.
 *
 * One work-group for each digit counts how often radix keys tie on that digit and all above it.
 * With a map, three more do so for the bucket, and for it and one or two digits of the fraction. */

#define HASH_ENTRIES (RADIX * COPIES) /* it takes the memory of the histogram's counters */

/* The hash table is at most half full. That is enough keys to tell whether buckets fit a batch. */
#define MAX_SAMPLE_SIZE (HASH_ENTRIES / 2)

/* The mean bucket may fill this much of a batch, which leaves room for the longer ones. Unless they
 * are even it may fill less, as then up to that share of the keys may be in buckets that are too
 * long. Even ones may seem so much longer than they are by chance. */
#define MAX_EVEN_FILL 0.85F
#define MAX_UNEVEN_FILL 0.2F
#define EVEN_MARGIN 1.35F

enum {
    SAMPLE_ROWS = 8,      /* loads that a work-item issues together, to overlap their latency */
    HASH_COUNT_BITS = 13, /* enough to count the whole sample */
    HASH_COUNT_MASK = (1 << HASH_COUNT_BITS) - 1,
    HASH_PROBES = 3,
    /* Up to this count the sample takes longer than the histogram beside it. Half of one still has
     * several hits in a bucket that is too long. */
    MAX_COUNT_FOR_HALF_SAMPLE = 1 << 22,
    /* Standard deviations by which a digit value's count in the sample may be high by chance. */
    CHANCE_DEVIATIONS = 5,
    /* A tie in the sample that exceeds TIE_MARGIN + TIE_FACTOR * the usual one shows a giant
     * bucket, which would keep one work-group busy long after the others are done. */
    TIE_MARGIN = 7,
    TIE_FACTOR = 3,
    /* The local sort bins a bucket by about its next dozen bits, and compares all pairs in a bin.
     * So few keys may still tie after one more digit, and fewer after two. Each of those costs an
     * eighth of a pass, and keys of 4 bytes save only two. */
    MAX_TIE_AFTER_ONE_DIGIT = 96,
    MAX_TIE_AFTER_TWO_DIGITS = KEY_BYTES == 8 ? 16 : 8
};

/* ---- Taking it ---- */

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

INLINE void draw_sample(word *radix_keys, global const key_bits *keys, sort_args args, uint first) {
    held_bits held[SAMPLE_ROWS];
    UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
        held[row] = keys[mul_hi(hash_of(upsample(args.seed + 1, first + row * GROUP)), args.count)];
    }
    UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
        radix_keys[row] = radix_key_of(held[row], args.order);
    }
}

/* Counts the prefixes of the `pending` rows. An entry holds a fingerprint of one in its high bits,
 * and a count in its low bits. The few that find no free entry are not counted. All rows probe at
 * once, because the histogram's atomics beside them make each probe slow to return. */
INLINE void count_in_hash_table(local uint *hash_table, const word *prefixes, uint pending) {
    uint2 hashes[SAMPLE_ROWS];
    UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
        hashes[row] = as_uint2(hash_of(prefixes[row]));
    }
    ROLLED for (uint probe = 0; probe < HASH_PROBES; probe++) {
        uint found[SAMPLE_ROWS];
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            const uint2 hash = hashes[row];
            found[row] = pending >> row & 1
                             ? atomic_cmpxchg(&hash_table[(hash.x + probe * hash.y) % HASH_ENTRIES],
                                              0, (hash.y & ~HASH_COUNT_MASK) + 1)
                             : 0;
        }
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            const uint2 hash = hashes[row];
            const bool ties = found[row] != 0 && (found[row] ^ hash.y) <= HASH_COUNT_MASK;
            if (ties) {
                atomic_inc(&hash_table[(hash.x + probe * hash.y) % HASH_ENTRIES]);
            }
            pending &= ~((uint)(ties || found[row] == 0) << row);
        }
    }
}

/* With a map, `digit` is one of the three that end with the bucket's lowest, and zeros are left
 * out. The counts are read afterwards, because increments whose results are unused do not wait for
 * each other on NVIDIA's GPUs, and the top digits often have a single value. */
INLINE void sample_radix_keys(local uint *hash_table, local uint *values,
                              global const key_bits *keys, global const float_map *map,
                              sort_args args, uint digit) {
    for (uint base = item_id(); base < sample_size(args); base += SAMPLE_ROWS * GROUP) {
        word prefixes[SAMPLE_ROWS];
        draw_sample(prefixes, keys, args, base);
        uint counted = 0;
        UNROLLED for (uint row = 0; row < SAMPLE_ROWS; row++) {
            counted |= (uint) !(map && is_zero(prefixes[row], args.order)) << row;
            if (map) {
                const mapped_key mapped = map_key(map, prefixes[row], args.order);
                prefixes[row] =
                    upsample((ushort)mapped.bucket, (ushort)(mapped.fraction >> (WORD_BITS - 16)));
            }
            prefixes[row] >>= digit * DIGIT_BITS;
            atomic_inc(&values[prefixes[row] % RADIX]);
        }
        count_in_hash_table(hash_table, prefixes, counted);
    }
}

INLINE void summarise_sample(local const uint *hash_table, local const uint *values,
                             local sample_ties *ties) {
    sample_ties mine = {0, 0, 0, 0};
    UNROLLED_BY_8 for (uint i = item_id(); i < HASH_ENTRIES; i += GROUP) {
        const uint count = hash_table[i] & HASH_COUNT_MASK;
        mine.tied_pairs += count * (count - 1) / 2;
        mine.repeats += sub_sat(count, 1U);
        mine.largest_tie = max(mine.largest_tie, count);
    }
    for (uint value = item_id(); value < RADIX; value += GROUP) {
        mine.commonest = max(mine.commonest, values[value]);
    }
    atomic_add(&ties->tied_pairs, mine.tied_pairs);
    atomic_add(&ties->repeats, mine.repeats);
    atomic_max(&ties->largest_tie, mine.largest_tie);
    atomic_max(&ties->commonest, mine.commonest);
}

/* ---- Reading it ---- */

/* The expected number of keys that tie with a given key. */
INLINE float tie_length(sample_ties ties, sort_args args) {
    const uint sampled_pairs = sample_size(args) * sample_size(args) / 2;
    return (float)ties.tied_pairs * (float)args.count / (float)sampled_pairs;
}

/* By the ties on one of so many buckets, and on it and the next one and two digits. */
INLINE bool suits_local_sort(sample_ties bucket, sample_ties one_more, sample_ties two_more,
                             float buckets, sort_args args) {
    const uint usual_tie = 2 * bucket.tied_pairs / sample_size(args);
    const float even = EVEN_MARGIN * (float)args.count / buckets;
    const float batch = (float)args.batch;
    return tie_length(bucket, args) <=
               clamp(even, MAX_UNEVEN_FILL * batch, MAX_EVEN_FILL * batch) &&
           bucket.largest_tie <= TIE_MARGIN + TIE_FACTOR * usual_tie &&
           tie_length(one_more, args) <= MAX_TIE_AFTER_ONE_DIGIT &&
           tie_length(two_more, args) <= MAX_TIE_AFTER_TWO_DIGITS;
}

/* The expected length of the longest bucket, if the digits from `digit` up are independent. This
 * finds long buckets that hold too few of the keys to tie in the sample. */
INLINE float longest_bucket(global const sort_control *control, sort_args args, uint digit) {
    const uint sampled = sample_size(args);
    const float even = (float)sampled / RADIX;
    const float chance = CHANCE_DEVIATIONS * sqrt(even);
    float length = (float)args.count;
    ROLLED for (; digit < args.digits; digit++) {
        length *= max((float)control->ties[digit].commonest - chance, even) / (float)sampled;
    }
    return length;
}

INLINE bool may_use_map(global const sort_control *control, sort_args args) {
    return HAS_MAP && args.map_at != 0 && !is_presorted(control, args);
}

INLINE bool uses_map(global const sort_control *control, sort_args args) {
    global const sample_ties *mapped = control->ties + args.digits;
    return may_use_map(control, args) &&
           suits_local_sort(mapped[2], mapped[1], mapped[0], RADIX * RADIX - INTERVALS, args);
}
