/* Finds the bins of elements. */
#include "mpi/bins.h"

/* Up to here, comparing vectors of words with every threshold beats a binary search for each. */
enum { MAX_COMPARED_THRESHOLDS = 8 };

enum {
    WAYS = 4, /* scalar searches at a time, so that their loads overlap */
    LANES = 8
};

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

/* ---- A search from a table of cells ---- */

static void cut_cells(bin_map *map) {
    const uint64_t *const thresholds = map->thresholds;
    const unsigned width = bit_width(thresholds[map->threshold_count - 1] - thresholds[0]);
    map->cell_shift = width > CELL_BITS ? width - CELL_BITS : 0;
    size_t most = 0;
    for (size_t cell = 0, bin = 0; cell < CELLS; cell++) {
        map->first_bins[cell] = (uint16_t)bin;
        while (bin < map->threshold_count &&
               (thresholds[bin] - thresholds[0]) >> map->cell_shift == cell) {
            bin++;
        }
        most = larger(most, bin - map->first_bins[cell]);
    }
    map->first_step = (size_t)1 << bit_width(most / 2);
}

/* Without branches. It goes on to a whole number of WAYS words. */
static void search_cells(const bin_map *map, const uint64_t *words, size_t count, uint16_t *bins) {
    const uint64_t *const thresholds = map->thresholds;
    const uint64_t lowest = thresholds[0];
    const uint64_t highest = thresholds[map->threshold_count - 1];
    const unsigned shift = map->cell_shift;
    const size_t first_step = map->first_step;
    for (size_t first = 0; first < count; first += WAYS) {
        size_t found[WAYS];
#pragma GCC unroll 4
        for (size_t way = 0; way < WAYS; way++) {
            const uint64_t raised = words[first + way] > lowest ? words[first + way] : lowest;
            found[way] = map->first_bins[((raised < highest ? raised : highest) - lowest) >> shift];
        }
        for (size_t step = first_step; step > 0; step /= 2) {
            const uint64_t *const probes = thresholds + step - 1;
#pragma GCC unroll 4
            for (size_t way = 0; way < WAYS; way++) {
                found[way] += step & (0 - (size_t)(words[first + way] > probes[found[way]]));
            }
        }
#pragma GCC unroll 4
        for (size_t way = 0; way < WAYS; way++) {
            bins[first + way] = (uint16_t)found[way];
        }
    }
}

/* ---- A search of eight words at a time, for AVX-512 ---- */

static void build_tree(bin_map *map) {
    for (size_t node = 1; node < TREE_BINS; node++) {
        const size_t place = ((2 * node + 1) * TREE_BINS >> bit_width(node)) - TREE_BINS - 1;
        map->tree[node] = place < map->threshold_count ? map->thresholds[place] : UINT64_MAX;
    }
}

#ifdef HAVE_AVX512_LEAVES

#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f")))

static bool has_tree(const bin_map *map) {
    return map->threshold_count < TREE_BINS && __builtin_cpu_supports("avx512f");
}

INLINE AVX512 __m512i descend(__m512i nodes, __m512i words, __m512i thresholds) {
    const __m512i left = _mm512_add_epi64(nodes, nodes);
    return _mm512_mask_add_epi64(left, _mm512_cmpgt_epu64_mask(words, thresholds), left,
                                 _mm512_set1_epi64(1));
}

/* It goes on to a whole number of LANES words. */
static AVX512 void search_tree(const bin_map *map, const uint64_t *words, size_t count,
                               uint16_t *bins) {
    const __m512i top_levels = _mm512_loadu_si512(map->tree);
    const __m512i level_4 = _mm512_loadu_si512(map->tree + LANES);
    const __m512i level_5[] = {_mm512_loadu_si512(map->tree + (size_t)2 * LANES),
                               _mm512_loadu_si512(map->tree + (size_t)3 * LANES)};
    const __m512i root = _mm512_set1_epi64((long long)map->tree[1]);
    for (size_t first = 0; first < count; first += LANES) {
        const __m512i own = _mm512_loadu_si512(words + first);
        __m512i nodes = descend(_mm512_set1_epi64(1), own, root);
        nodes = descend(nodes, own, _mm512_permutexvar_epi64(nodes, top_levels));
        nodes = descend(nodes, own, _mm512_permutexvar_epi64(nodes, top_levels));
        nodes = descend(nodes, own, _mm512_permutexvar_epi64(nodes, level_4));
        nodes = descend(nodes, own, _mm512_permutex2var_epi64(level_5[0], nodes, level_5[1]));
        _mm_storeu_si128((void *)(bins + first),
                         _mm_sub_epi16(_mm512_cvtepi64_epi16(nodes), _mm_set1_epi16(TREE_BINS)));
    }
}

static void search(const bin_map *map, const uint64_t *words, size_t count, uint16_t *bins) {
    (has_tree(map) ? search_tree : search_cells)(map, words, count, bins);
}

#else

static bool has_tree(const bin_map *map) {
    (void)map;
    return false;
}

#define search search_cells

#endif

/* ---- Any number of thresholds ---- */

void duo_mpi_prepare_search(bin_map *map) {
    if (map->threshold_count > MAX_COMPARED_THRESHOLDS) {
        (has_tree(map) ? build_tree : cut_cells)(map);
    }
}

/* Apart from the search, and in batches: see BATCH. */
static void count_bins(const uint16_t *bins, size_t count, uint64_t *histogram) {
    size_t first = 0;
    for (; first + BATCH <= count; first += BATCH) {
        size_t batch[BATCH];
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++) {
            batch[i] = bins[first + i];
        }
#pragma GCC unroll 8
        for (size_t i = 0; i < BATCH; i++) {
            histogram[batch[i]]++;
        }
    }
    for (; first < count; first++) {
        histogram[bins[first]]++;
    }
}

void duo_mpi_find_bins(const bin_map *map, size_t first, size_t count, uint16_t *bins,
                       uint64_t *histogram) {
    uint64_t words[BLOCK + LANES];
    if (map->threshold_count > 0) {
        duo_mpi_load_words(map->words, 0, map->keys, first, count, words);
    }
    if (map->threshold_count > MAX_COMPARED_THRESHOLDS) {
        memset(words + count, 0, LANES * sizeof *words);
        uint16_t found[BLOCK + LANES];
        search(map, words, count, found);
        count_bins(found, count, histogram);
        memcpy(bins, found, count * sizeof *bins);
    } else if (has_avx2()) {
        compare_with_avx2(map, words, count, bins, histogram);
    } else {
        compare(map, words, count, bins, histogram);
    }
}
