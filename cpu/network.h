/* Sorts a shelf: 16 slots of up to 16 tags. The slots lie side by side, so every comparison of the
 * network is a vector minimum and maximum across all of them, with no shuffles. */
#ifndef DUOSORT_NETWORK_H
#define DUOSORT_NETWORK_H

#include "cpu/leaves.h"

enum { SLOT_DEPTH = 16, SHELF_SLOTS = 16, SHELF_TAGS = SLOT_DEPTH * SHELF_SLOTS };

/* Batcher's odd-even merge sort, a layer to a line. */
/* clang-format off */
static const uint8_t comparators[63][2] = {
    {0, 1}, {2, 3}, {4, 5}, {6, 7}, {8, 9}, {10, 11}, {12, 13}, {14, 15},
    {0, 2}, {1, 3}, {4, 6}, {5, 7}, {8, 10}, {9, 11}, {12, 14}, {13, 15},
    {1, 2}, {5, 6}, {9, 10}, {13, 14},
    {0, 4}, {1, 5}, {2, 6}, {3, 7}, {8, 12}, {9, 13}, {10, 14}, {11, 15},
    {2, 4}, {3, 5}, {10, 12}, {11, 13},
    {1, 2}, {3, 4}, {5, 6}, {9, 10}, {11, 12}, {13, 14},
    {0, 8}, {1, 9}, {2, 10}, {3, 11}, {4, 12}, {5, 13}, {6, 14}, {7, 15},
    {4, 8}, {5, 9}, {6, 10}, {7, 11},
    {2, 4}, {3, 5}, {6, 8}, {7, 9}, {10, 12}, {11, 13},
    {1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}, {11, 12}, {13, 14},
};
/* clang-format on */

/* Four perfect shuffles transpose 16 by 16 elements, and compilers vectorize each. */
INLINE void shuffle_halves(const uint16_t *restrict from, uint16_t *restrict to) {
    for (size_t i = 0; i < SHELF_TAGS / 2; i++) {
        to[2 * i] = from[i];
        to[2 * i + 1] = from[SHELF_TAGS / 2 + i];
    }
}

/* Gives the spots of each slot's tags in order. A slot's tags are `stride` apart, and its entries
 * past its count mean nothing. */
INLINE void sort_shelf(const void *restrict from, size_t tag_size, size_t stride,
                       const uint32_t *restrict counts, uint16_t *restrict spots) {
    _Alignas(64) uint32_t sorted[SHELF_TAGS];
    for (size_t slot = 0; slot < SHELF_SLOTS; slot++) {
        uint32_t tags[SLOT_DEPTH];
#pragma GCC unroll 16
        for (uint32_t i = 0; i < SLOT_DEPTH; i++) {
            const size_t cell = i * stride + slot;
            tags[i] = (tag_size == sizeof(uint16_t) ? ((const uint16_t *)from)[cell]
                                                    : ((const uint32_t *)from)[cell]) |
                      (0U - (i >= counts[slot]));
        }
#pragma GCC unroll 63
        for (size_t i = 0; i < sizeof comparators / sizeof comparators[0]; i++) {
            const uint32_t a = tags[comparators[i][0]];
            const uint32_t b = tags[comparators[i][1]];
            tags[comparators[i][0]] = a < b ? a : b;
            tags[comparators[i][1]] = a < b ? b : a;
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < SLOT_DEPTH; i++) {
            sorted[i * SHELF_SLOTS + slot] = tags[i];
        }
    }

    _Alignas(64) uint16_t halfway[SHELF_TAGS];
    for (size_t i = 0; i < SHELF_TAGS; i++) {
        spots[i] = (uint16_t)(sorted[i] % DUO_BUCKET_CAPACITY);
    }
    shuffle_halves(spots, halfway);
    shuffle_halves(halfway, spots);
    shuffle_halves(spots, halfway);
    shuffle_halves(halfway, spots);
}

#endif
