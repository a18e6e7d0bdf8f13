/* The high digits of floats are uneven, as most share a few exponents. The *map* takes their radix
 * keys to a *bucket* of two digits that are even, so that two passes are enough for the local sort.
 *
 * An *interval* is the radix keys that tie on their top INTERVAL_BITS bits. Each gets one bucket,
 * and more in proportion to its share of a sample, and is divided evenly among them. Zero, which is
 * often frequent, lies between the two halves of the intervals. It has a high digit to itself,
 * which the local sort skips. */

enum { MAP_DIGITS = 2 };

typedef struct {
    uint bucket;
    word fraction; /* ascends with the radix keys of the bucket, and tells them apart */
} mapped_key;

/* NULL if the sort has none. */
INLINE global float_map *map_of(const arrays *all, sort_args args) {
    return HAS_MAP && args.map_at != 0
               ? (global float_map *)((global uchar *)all->control + args.map_at)
               : 0;
}

INLINE bool is_zero(word radix_key, key_order order) {
    return radix_key == (WORD_SIGN ^ (word)order.flip);
}

INLINE uint interval_of(word radix_key) { return (uint)(radix_key >> (WORD_BITS - INTERVAL_BITS)); }

INLINE mapped_key map_key(global const float_map *map, word radix_key, key_order order) {
    const uint entry = map->entries[is_zero(radix_key, order) ? INTERVALS : interval_of(radix_key)];
    const word within = radix_key << INTERVAL_BITS;
    const word buckets = (ushort)entry;
    const mapped_key mapped = {(entry >> 16) + (uint)mul_hi(within, buckets), within * buckets};
    return mapped;
}

/* A digit of the radix key; or with a map, of its bucket. */
INLINE uint pass_digit(global const float_map *map, word radix_key, key_order order, uint digit) {
    return digit_of(HAS_MAP && map ? map_key(map, radix_key, order).bucket : radix_key, digit);
}
