/* Maps radix keys to buckets, in order, such that a sample of them would fill the buckets evenly.
 *
 * A radix key's *position* is its offset in the map's range, scaled by a power of two to 30 bits or
 * fewer. Evenly spread positions go to buckets along a straight line. Others, such as those of
 * floats, follow the sample's distribution: a curve that is straight within each interval. Where
 * many are tiny, as counts and file contents are, the intervals follow their logarithm. */
#ifndef DUOSORT_MAP_H
#define DUOSORT_MAP_H

#include "kernels/common/rules.h"

#include <stddef.h>
#include <string.h>

enum {
    DUO_MOST_BUCKETS = 4096,
    DUO_MOST_INTERVALS = 16384,
    DUO_INTERVAL_BITS = 16,
    DUO_HEIGHT_BITS = 4 /* of a curve's height that are a fraction of a bucket */
};

typedef struct {
    uint64_t lowest;
    uint64_t highest;
    bool ascending;
} duo_key_range;

/* The curve's height where the interval starts, above its rise within the interval. */
typedef uint32_t duo_curve_interval;

typedef struct {
    uint64_t lowest; /* radix keys outside the range count as its ends */
    uint64_t highest;
    unsigned down; /* the shifts from an offset to a position */
    unsigned up;
    uint32_t buckets;
    uint32_t slope;
    bool logarithmic;
    const duo_curve_interval *curve; /* NULL for a straight line */
} duo_bucket_map;

INLINE uint32_t duo_straight_bucket(const duo_bucket_map *map, uint32_t position) {
    return (position >> 11) * map->slope >> 19;
}

/* A float's bits rise with it, and are roughly its logarithm. The result has 30 bits too. */
INLINE uint32_t duo_log_position(uint32_t position) {
    const float number = (float)(int32_t)(position + 1);
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return (bits - (127U << 23)) << 2;
}

INLINE uint32_t duo_curved_bucket(duo_curve_interval interval, uint32_t position) {
    const uint32_t rise = (interval & 0xffff) * (position % (1U << DUO_INTERVAL_BITS));
    return ((interval & 0xffff0000) + rise) >> (16 + DUO_HEIGHT_BITS);
}

/* The range must hold two radix keys or more. No bucket spans over twice its even share of it. */
duo_bucket_map duo_straight_map(duo_key_range range, size_t buckets);

/* `curve` is room for DUO_MOST_INTERVALS, which the map may go on to use. */
duo_bucket_map duo_fitted_map(duo_key_range range, size_t buckets, const uint64_t *sample,
                              size_t sample_size, duo_curve_interval *curve);

#endif
