/* Sorting networks on up to 16 vectors, the *rows*, whose number is a constant power of two. A
 * *column* is one lane of every row. */
#ifndef DUOSORT_NETWORK_H
#define DUOSORT_NETWORK_H

#include "cpu/simd/vector.h"

enum { MOST_ROWS = 16, NETWORK_WORDS = MOST_ROWS * LANES };

/* Batcher's odd-even merge sort, a layer to a line. Its start sorts fewer rows. */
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
static const uint8_t comparators_for[] = {[2] = 8, [4] = 20, [8] = 38, [16] = 63};

INLINE void order_rows(vector *rows, size_t low, size_t high) {
    const vector lower = least(rows[low], rows[high]);
    rows[high] = greatest(rows[low], rows[high]);
    rows[low] = lower;
}

INLINE void sort_columns(vector *rows, size_t count) {
    UNROLLED for (size_t i = 0; i < comparators_for[count]; i++) {
        if (comparators[i][1] < count) {
            order_rows(rows, comparators[i][0], comparators[i][1]);
        }
    }
}

INLINE void order_lanes(vector *rows, size_t count, uint32_t distance) {
    UNROLLED for (size_t row = 0; row < count; row++) {
        const vector other = swap_lanes(rows[row], distance);
        rows[row] = pick(least(rows[row], other), greatest(rows[row], other), distance);
    }
}

/* A bitonic merge of sorted groups of 2^level columns, in pairs. */
INLINE void merge_columns(vector *rows, size_t count, unsigned level) {
    const uint32_t width = 1U << level;
    UNROLLED for (size_t row = 0; row < count / 2; row++) {
        const vector mirrored = swap_lanes(rows[count - 1 - row], 2 * width - 1);
        const vector low = least(rows[row], mirrored);
        const vector high = greatest(rows[row], mirrored);
        rows[row] = pick(low, high, width);
        rows[count - 1 - row] = swap_lanes(pick(high, low, width), 2 * width - 1);
    }
    UNROLLED for (unsigned step = 1; step <= level; step++) {
        order_lanes(rows, count, width >> step);
    }
    UNROLLED for (unsigned step = 1; step <= 4; step++) {
        UNROLLED for (size_t row = 0; row < count; row++) {
            if (row & count >> step) {
                order_rows(rows, row ^ count >> step, row);
            }
        }
    }
}

/* For eight lanes, where a perfect shuffle takes two instructions: rounds of one each. Two zip
 * within halves of a vector, and the last trades halves. */
INLINE void transpose_squares(vector *rows, size_t count) {
    const vector zips = (lane_numbers & 4) + (lane_numbers >> 1 & 1) + (lane_numbers & 1) * LANES;
    const vector halves = (lane_numbers & 3) + (lane_numbers >> 2) * LANES;
    vector made[MOST_ROWS];
    UNROLLED for (uint32_t round = 0; round < 3; round++) {
        const uint32_t bit = round == 2 ? 4 : 2 - round;
        UNROLLED for (uint32_t row = 0; row < count; row++) {
            const uint32_t second = (row & bit) != 0;
            made[row] = shuffle(rows[row & ~bit], rows[row | bit],
                                round == 2 ? halves + 4 * second : zips + 2 * second);
        }
        UNROLLED for (size_t row = 0; row < count; row++) {
            rows[round == 2 ? row % 8 * (count / 8) + row / 8 : row] = made[row];
        }
    }
}

/* Lays the columns out one after another, by perfect shuffles. */
INLINE void transpose(vector *rows, size_t count) {
    if (LANES == 8 && count >= 8) {
        transpose_squares(rows, count);
        return;
    }
    UNROLLED for (int round = 0; round < __builtin_ctzl(count); round++) {
        vector zipped[MOST_ROWS];
        UNROLLED for (uint32_t row = 0; row < count; row++) {
            zipped[row] = zip(rows[row / 2], rows[row / 2 + count / 2], row % 2);
        }
        UNROLLED for (size_t row = 0; row < count; row++) { rows[row] = zipped[row]; }
    }
}

INLINE void sort_rows(const uint32_t *from, uint32_t words, uint32_t *to, size_t count) {
    vector rows[MOST_ROWS];
    UNROLLED for (uint32_t row = 0; row < count; row++) {
        const vector unused = (vector)(lane_numbers + row * LANES >= words);
        rows[row] = load_vector(from + (size_t)row * LANES);
        rows[row] |= row >= count / 2 || count == 2 ? unused : splat(0);
    }
    sort_columns(rows, count);
    UNROLLED for (int level = 0; level < __builtin_ctz(LANES); level++) {
        merge_columns(rows, count, (unsigned)level);
    }
    transpose(rows, count);
    UNROLLED for (size_t row = 0; row < count; row++) { store_vector(to + row * LANES, rows[row]); }
}

/* Sorts up to NETWORK_WORDS words, and may read and write that many. */
static void sort_by_network(const uint32_t *from, size_t count, uint32_t *to) {
    if (count > NETWORK_WORDS / 2) {
        sort_rows(from, (uint32_t)count, to, 16);
    } else if (count > NETWORK_WORDS / 4) {
        sort_rows(from, (uint32_t)count, to, 8);
    } else if (count > NETWORK_WORDS / 8) {
        sort_rows(from, (uint32_t)count, to, 4);
    } else {
        sort_rows(from, (uint32_t)count, to, 2);
    }
}

#endif
