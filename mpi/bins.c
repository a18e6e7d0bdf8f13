/* Finds the bins of elements. */
#include "mpi/bins.h"

/* Up to here, comparing vectors of words with every threshold beats a binary search for each. */
enum { MAX_COMPARED_THRESHOLDS = 8 };

enum { WAYS = 4 }; /* binary searches at a time, so that their loads overlap */

/* Two thresholds at a time, which share the loads and the stores. */
INLINE void compare(const bin_map *map, const uint64_t *restrict words, size_t count,
                    uint16_t *restrict bins, uint64_t *histogram) {
    memset(bins, 0, count * sizeof *bins);
    histogram[0] += count;
    for (size_t next = 0; next < map->threshold_count; next += 2) {
        const uint64_t low = map->thresholds[next];
        const uint64_t high = map->thresholds[next + 1];
        uint16_t above_low = 0;
        uint16_t above_high = 0;
        for (size_t i = 0; i < count; i++) {
            const uint16_t passed = (uint16_t)((uint64_t)(words[i] > low) + (words[i] > high));
            bins[i] = (uint16_t)(bins[i] + passed);
            above_low = (uint16_t)(above_low + (passed + 1) / 2);
            above_high = (uint16_t)(above_high + passed / 2);
        }
        histogram[next] -= above_low;
        histogram[next + 1] += (uint64_t)(above_low - above_high);
        histogram[next + 2] += above_high;
    }
}

static AVX2 void compare_with_avx2(const bin_map *map, const uint64_t *words, size_t count,
                                   uint16_t *bins, uint64_t *histogram) {
    compare(map, words, count, bins, histogram);
}

/* Without branches. It reads up to a whole number of WAYS words. */
static void search(const bin_map *map, const uint64_t *words, size_t count, uint16_t *bins,
                   uint64_t *histogram) {
    const uint64_t *const thresholds = map->thresholds;
    const size_t first_step = (size_t)1 << bit_width(map->threshold_count) >> 1;
    for (size_t first = 0; first < count; first += WAYS) {
        size_t found[WAYS] = {0};
        for (size_t step = first_step; step > 0; step /= 2) {
            const uint64_t *const probes = thresholds + step - 1;
#pragma GCC unroll 4
            for (size_t way = 0; way < WAYS; way++) {
                found[way] += step & (0 - (size_t)(words[first + way] > probes[found[way]]));
            }
        }
#pragma GCC unroll 4
        for (size_t way = 0; way < WAYS; way++) {
            if (first + way < count) {
                bins[first + way] = (uint16_t)found[way];
                histogram[found[way]]++;
            }
        }
    }
}

void duo_mpi_find_bins(const bin_map *map, size_t first, size_t count, uint16_t *bins,
                       uint64_t *histogram) {
    uint64_t words[BLOCK + WAYS];
    if (map->threshold_count > 0) {
        duo_mpi_load_words(map->words, 0, map->keys, first, count, words);
    }
    if (map->threshold_count > MAX_COMPARED_THRESHOLDS) {
        memset(words + count, 0, WAYS * sizeof *words);
        search(map, words, count, bins, histogram);
    } else if (has_avx2()) {
        compare_with_avx2(map, words, count, bins, histogram);
    } else {
        compare(map, words, count, bins, histogram);
    }
}
