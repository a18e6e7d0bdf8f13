/* Vectors of 32-bit words. Each instruction set gives the type, `least` and `greatest`, and
 * `separate`, which moves the words below a pivot to the first lanes and counts them. */
#ifndef DUOSORT_VECTOR_H
#define DUOSORT_VECTOR_H

#include "cpu/simd/separations.h"
#include "cpu/simd/unroll.h"
#include "kernels/common/rules.h"

#include <string.h>

#if defined LEAVES_AVX512
#include "cpu/simd/avx512.h"
#define LEAVES_NAME(bits) duo_leaves_##bits##_avx512
#elif defined LEAVES_AVX2
#include "cpu/simd/avx2.h"
#define LEAVES_NAME(bits) duo_leaves_##bits##_avx2
#else
#include "cpu/simd/portable.h"
#define LEAVES_NAME(bits) duo_leaves_##bits##_portable
#endif

INLINE vector splat(uint32_t value) { return (vector){0} + value; }

INLINE vector load_vector(const uint32_t *from) {
    vector words;
    memcpy(&words, from, sizeof words);
    return words;
}

INLINE void store_vector(uint32_t *to, vector words) { memcpy(to, &words, sizeof words); }

/* `sources` must fold to a constant. It numbers the lanes of `a`, and then those of `b`. */
INLINE vector shuffle(vector a, vector b, vector sources) {
#ifdef __clang__
    vector result = a;
    UNROLLED for (unsigned lane = 0; lane < LANES; lane++) {
        result[lane] = sources[lane] < LANES ? a[sources[lane]] : b[sources[lane] - LANES];
    }
    return result;
#else
    return __builtin_shuffle(a, b, sources);
#endif
}

/* Each lane takes the word of the lane whose number differs in `bits`. */
INLINE vector swap_lanes(vector words, uint32_t bits) {
    return shuffle(words, words, lane_numbers ^ bits);
}

INLINE uint32_t greatest_lane(vector words) {
    UNROLLED for (int level = 0; level < __builtin_ctz(LANES); level++) {
        words = greatest(words, swap_lanes(words, 1U << level));
    }
    return words[0];
}

/* The lanes whose number has `bit` come from `set`. */
INLINE vector pick(vector clear, vector set, uint32_t bit) {
    return shuffle(clear, set, lane_numbers + (lane_numbers & bit) * (LANES / bit));
}

/* Interleaves the first or the second halves. */
INLINE vector zip(vector a, vector b, uint32_t half) {
    return shuffle(a, b, (lane_numbers >> 1) + (lane_numbers & 1) * LANES + half * (LANES / 2));
}

#endif
