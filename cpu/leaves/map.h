/* Maps radix keys to buckets, in order, such that a sample of them fills the buckets evenly.
 *
 * A key's *position* is its offset in the map's range, scaled by a power of two to 30 bits or
 * fewer. Evenly spread positions go to buckets along a *line*. Smoothly spread ones, such as those
 * of floats, follow a *curve* that is straight within each of many equal intervals. Any other keys
 * are compared with a *tree* of splitters from the sample, which costs most and has fewest buckets.
 * A key that is frequent in the sample gets an equality bucket, which needs no sorting. */
#ifndef DUOSORT_MAP_H
#define DUOSORT_MAP_H

#include "kernels/common/rules.h"

#include <stddef.h>

enum {
    DUO_MOST_BUCKETS = 4096,
    DUO_MOST_LEVELS = 9, /* of a tree; one more would cost more than a level of quicksort */
    DUO_POSITION_BITS = 30,
    DUO_INTERVAL_BITS = 16,
    DUO_HEIGHT_BITS = 4 /* of a curve's height that are a fraction of a bucket */
};

/* The curve's height where the interval starts, above its rise within the interval. */
typedef uint32_t duo_curve_interval;

typedef union {
    duo_curve_interval curve[1 << (DUO_POSITION_BITS - DUO_INTERVAL_BITS)];
    /* As wide as the leaves' words. The level of 2^n splitters starts at 2^n. */
    union {
        uint32_t narrow[1 << DUO_MOST_LEVELS];
        uint64_t wide[1 << DUO_MOST_LEVELS];
    } tree;
} duo_map_tables;

typedef enum { DUO_LINE, DUO_CURVE, DUO_TREE } duo_map_shape;

typedef struct {
    duo_map_shape shape;
    uint32_t buckets;
    uint64_t lowest; /* keys outside the range count as its ends */
    uint64_t highest;
    unsigned down; /* the shifts from an offset to a position */
    unsigned up;
    uint32_t slope;
    const duo_map_tables *tables;
    /* The most frequent key, if it is a large share of all. On a line or a curve, the keys from it
     * on go one bucket further, and those above it two. */
    bool has_frequent;
    uint64_t frequent;
} duo_bucket_map;

INLINE uint32_t duo_bucket_on_line(const duo_bucket_map *map, uint32_t position) {
    return (position >> 11) * map->slope >> 19;
}

INLINE uint32_t duo_bucket_on_curve(duo_curve_interval interval, uint32_t position) {
    const uint32_t rise = (interval & 0xffff) * (position % (1U << DUO_INTERVAL_BITS));
    return ((interval & 0xffff0000) + rise) >> (16 + DUO_HEIGHT_BITS);
}

/* No bucket spans over twice its even share of the range. */
duo_bucket_map duo_line_map(uint64_t lowest, uint64_t highest, size_t buckets);

/* Radix keys in order. */
typedef struct {
    const uint64_t *keys;
    size_t count;
} duo_sample;

/* Where the copies of the key at `begin` end. */
static inline size_t duo_end_of_run(duo_sample sample, size_t begin) {
    size_t end = begin + 1;
    while (end < sample.count && sample.keys[end] == sample.keys[begin]) {
        end++;
    }
    return end;
}

/* A map of at most so many buckets, for keys of that size, which goes on to use `tables`. */
duo_bucket_map duo_fit_map(duo_sample sample, size_t buckets, size_t key_size,
                           duo_map_tables *tables);

#endif
