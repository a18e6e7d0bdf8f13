/* What vector.h needs of AVX2. */
#include "cpu/simd/separations.h"

#include <immintrin.h>

#define ISA_NAME(name) name##_avx2
#define VECTOR_BYTES 32
typedef word vector __attribute__((vector_size(VECTOR_BYTES)));

enum { SHUFFLES_TWO_VECTORS = false, TABLE_WORDS = sizeof(vector) / sizeof(word) };

/* AVX2 compares 64-bit lanes only as signed numbers. */
static const word order_bias = sizeof(word) == 8 ? (word)(UINT64_C(1) << 63) : 0;

INLINE void order_vectors(vector *low, vector *high) {
    const __m256i a = (__m256i)*low;
    const __m256i b = (__m256i)*high;
    if (sizeof(word) == 4) {
        *low = (vector)_mm256_min_epu32(a, b);
        *high = (vector)_mm256_max_epu32(a, b);
    } else {
        const vector exchanged = (*low ^ *high) & (vector)_mm256_cmpgt_epi64(a, b);
        *low ^= exchanged;
        *high ^= exchanged;
    }
}

/* Moves the 32-bit lanes in `set` to the end. */
INLINE vector put_last(vector words, unsigned set) {
    const __m256i sources = _mm256_srlv_epi32(_mm256_set1_epi32((int)duo_separations[set]),
                                              _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
    return (vector)_mm256_permutevar8x32_epi32((__m256i)words, sources);
}

INLINE size_t partition_vector(vector words, vector keys, vector pivot, word *lows, word *highs) {
    const unsigned low = (unsigned)_mm256_movemask_ps((__m256)(keys < pivot));
    _mm256_storeu_si256((void *)lows, (__m256i)put_last(words, low ^ 0xff));
    _mm256_storeu_si256((void *)highs, (__m256i)put_last(words, low));
    return (size_t)__builtin_popcount(low) / (sizeof(word) / 4);
}

INLINE size_t separate(vector *words, vector pivot) {
    const unsigned low = (unsigned)_mm256_movemask_ps((__m256)(*words < pivot));
    *words = put_last(*words, low ^ 0xff);
    return (size_t)__builtin_popcount(low) / (sizeof(word) / 4);
}

INLINE __m256i first_lanes(ptrdiff_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)(count * (ptrdiff_t)sizeof(word))),
                              _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
}

INLINE vector load_first(const void *from, ptrdiff_t count, vector others) {
    const __m256i mask = first_lanes(count);
    return (vector)_mm256_maskload_epi32(from, mask) | (others & ~(vector)mask);
}

/* A masked store is microcoded on AMD's cores, so it is kept for the one vector that needs it. */
INLINE void store_first(void *to, ptrdiff_t count, vector words) {
    if (count >= (ptrdiff_t)(sizeof words / sizeof(word))) {
        _mm256_storeu_si256(to, (__m256i)words);
    } else if (count > 0) {
        _mm256_maskstore_epi32(to, first_lanes(count), (__m256i)words);
    }
}

INLINE vector look_up(const word *table, vector indices) {
    const __m256i doubled = _mm256_shuffle_epi32((__m256i)(indices * 2), _MM_SHUFFLE(2, 2, 0, 0));
    const __m256i halves = doubled | _mm256_setr_epi32(0, 1, 0, 1, 0, 1, 0, 1);
    return (vector)_mm256_permutevar8x32_epi32(_mm256_loadu_si256((const void *)table),
                                               sizeof(word) == 4 ? (__m256i)indices : halves);
}

INLINE vector select_by_bit(vector clear, vector set, vector numbers, word bit) {
    const vector signs = numbers << (unsigned)__builtin_clzll(bit) % (8 * sizeof(word));
    return sizeof(word) == 4
               ? (vector)_mm256_blendv_ps((__m256)clear, (__m256)set, (__m256)signs)
               : (vector)_mm256_blendv_pd((__m256d)clear, (__m256d)set, (__m256d)signs);
}

INLINE vector pad_unless_above(vector words, vector numbers, word limit) {
    const __m256i above = (__m256i)((vector){0} + limit + 1);
    return words | (vector)(sizeof(word) == 4 ? _mm256_cmpgt_epi32(above, (__m256i)numbers)
                                              : _mm256_cmpgt_epi64(above, (__m256i)numbers));
}
