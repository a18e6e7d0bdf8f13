/* Sorting networks on up to 16 vectors, the *rows*, whose number is a constant power of two. A
 * *column* is one lane of every row. */
#ifndef DUOSORT_NETWORK_H
#define DUOSORT_NETWORK_H

#include "cpu/simd/vector.h"

enum { MOST_ROWS = 16, NETWORK_WORDS = MOST_ROWS * LANES };

/* How keys become words as they are loaded, or words keys as they are stored. */
typedef struct {
    word flip;   /* the bits that differ in all of them */
    bool floats; /* the magnitudes of negative keys are inverted too */
} conversion;

static const conversion plain_words = {0, false};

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

INLINE void sort_columns(vector *rows, size_t count) {
    UNROLLED for (size_t i = 0; i < comparators_for[count]; i++) {
        if (comparators[i][1] < count) {
            order_vectors(&rows[comparators[i][0]], &rows[comparators[i][1]]);
        }
    }
}

/* One of the steps of a bitonic merge that compare different lanes, for a row and its mirror image.
 * Groups of `width` columns are being merged in pairs, and the first step has that distance. */
INLINE void step_by_blending(vector *first, vector *last, word width, word distance) {
    if (distance == width) {
        vector low = *first;
        vector high = swap_lanes(*last, 2 * width - 1);
        order_vectors(&low, &high);
        *first = pick(low, high, width);
        *last = swap_lanes(pick(high, low, width), 2 * width - 1);
        return;
    }
    UNROLLED for (int i = 0; i < 2; i++) {
        vector *const row = i == 0 ? first : last;
        vector other = swap_lanes(*row, distance);
        order_vectors(row, &other);
        *row = pick(*row, other, distance);
    }
}

/* Number the words of two vectors from 0 to 2 * LANES - 1. To compare those at a distance, each
 * moves to the place whose number has that bit and the top one exchanged. */
INLINE vector place_for_distance(vector numbers, word distance) {
    const vector differing = (numbers / distance ^ numbers / LANES) & 1;
    return numbers ^ differing * (distance + LANES);
}

/* Where the first step of a merge leaves them. */
INLINE vector place_after_mirroring(vector numbers, word width) {
    return (numbers % LANES ^ numbers / LANES * (2 * width - 1)) + (numbers / width & 1) * LANES;
}

/* The same in fewer instructions. Each step shuffles the words of the next one's pairs into
 * different vectors, so that no pair is compared twice, and only the last puts the words back. */
INLINE void step_by_shuffling(vector *first, vector *last, word width, word distance) {
    vector low = *first;
    vector high = distance == width ? swap_lanes(*last, 2 * width - 1) : *last;
    order_vectors(&low, &high);
    UNROLLED for (word half = 0; half < 2; half++) {
        const vector places = lane_numbers() + half * LANES;
        const vector wanted = distance > 1 ? place_for_distance(places, distance / 2) : places;
        *(half == 0 ? first : last) =
            shuffle(low, high,
                    distance == width ? place_after_mirroring(wanted, width)
                                      : place_for_distance(wanted, distance));
    }
}

/* A bitonic merge of sorted groups of 2^level columns, in pairs. */
INLINE void merge_columns(vector *rows, size_t count, unsigned level) {
    const word width = (word)1 << level;
    UNROLLED for (unsigned step = 0; step <= level; step++) {
        UNROLLED for (size_t row = 0; row < count / 2; row++) {
            if (SHUFFLES_TWO_VECTORS) {
                step_by_shuffling(&rows[row], &rows[count - 1 - row], width, width >> step);
            } else {
                step_by_blending(&rows[row], &rows[count - 1 - row], width, width >> step);
            }
        }
    }
    UNROLLED for (unsigned step = 1; step <= 4; step++) {
        UNROLLED for (size_t row = 0; row < count; row++) {
            if (row & count >> step) {
                order_vectors(&rows[row ^ count >> step], &rows[row]);
            }
        }
    }
}

/* For eight lanes, where a perfect shuffle takes two instructions: rounds of one each. Two zip
 * within halves of a vector, and the last trades halves. */
INLINE void transpose_squares(vector *rows, size_t count) {
    const vector lanes = lane_numbers();
    const vector zips = (lanes & 4) + (lanes >> 1 & 1) + (lanes & 1) * LANES;
    const vector halves = (lanes & 3) + (lanes >> 2) * LANES;
    vector made[MOST_ROWS];
    UNROLLED for (uint32_t round = 0; round < 3; round++) {
        const uint32_t bit = round == 2 ? 4 : 2 - round;
        UNROLLED for (uint32_t row = 0; row < count; row++) {
            const word second = (row & bit) != 0;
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

/* The address may lie past the array, where none of the row is touched. */
INLINE void *row_at(const void *array, size_t row) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (void *)((uintptr_t)array + row * sizeof(vector));
}

INLINE vector invert_negative_magnitudes(vector bits) {
    return bits ^ (0 - (bits >> (8 * sizeof(word) - 1))) >> 1;
}

INLINE void convert_rows(vector *rows, size_t count, bool floats, word flip) {
    if (flip != 0) {
        UNROLLED for (size_t row = 0; row < count; row++) { rows[row] ^= flip; }
    }
    if (floats) {
        UNROLLED for (size_t row = 0; row < count; row++) {
            rows[row] = invert_negative_magnitudes(rows[row]);
        }
    }
}

INLINE void sort_rows(const void *from, size_t words, void *to, conversion in, conversion out,
                      size_t count) {
    const size_t whole_rows = count == 2 ? 0 : count / 2;
    const vector last = in.floats ? invert_negative_magnitudes(splat(~in.flip)) : splat(~in.flip);
    vector rows[MOST_ROWS];
    UNROLLED for (size_t row = 0; row < count; row++) {
        const ptrdiff_t left = (ptrdiff_t)words - (ptrdiff_t)(row * LANES);
        rows[row] = row < whole_rows ? load_vector(row_at(from, row))
                                     : load_first(row_at(from, row), left, last);
    }
    convert_rows(rows, count, in.floats, 0);
    convert_rows(rows, count, false, in.flip ^ order_bias);
    sort_columns(rows, count);
    UNROLLED for (int level = 0; level < __builtin_ctz(LANES); level++) {
        merge_columns(rows, count, (unsigned)level);
    }
    transpose(rows, count);
    convert_rows(rows, count, out.floats, out.flip ^ order_bias);
    UNROLLED for (size_t row = 0; row < count; row++) {
        const ptrdiff_t left = (ptrdiff_t)words - (ptrdiff_t)(row * LANES);
        if (row < whole_rows) {
            store_vector(row_at(to, row), rows[row]);
        } else {
            store_first(row_at(to, row), left, rows[row]);
        }
    }
}

/* Sorts up to NETWORK_WORDS words. `to` may be `from`. */
__attribute__((noinline)) static void sort_by_network(const void *from, size_t count, void *to,
                                                      conversion in, conversion out) {
    if (count > NETWORK_WORDS / 2) {
        sort_rows(from, count, to, in, out, 16);
    } else if (count > NETWORK_WORDS / 4) {
        sort_rows(from, count, to, in, out, 8);
    } else if (count > NETWORK_WORDS / 8) {
        sort_rows(from, count, to, in, out, 4);
    } else {
        sort_rows(from, count, to, in, out, 2);
    }
}

#endif
