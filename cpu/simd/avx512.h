/* What vector.h needs of AVX-512. */
#include "cpu/simd/separations.h"

#include <immintrin.h>

#define ISA_NAME(name) name##_avx512
#define VECTOR_BYTES 64
typedef word vector __attribute__((vector_size(VECTOR_BYTES)));

enum { SHUFFLES_TWO_VECTORS = true, TABLE_WORDS = 2 * sizeof(vector) / sizeof(word) };
static const word order_bias = 0;

INLINE void order_vectors(vector *low, vector *high) {
    enum { XOR_OF_THREE = 0x96 };
    const __m512i a = (__m512i)*low;
    const __m512i b = (__m512i)*high;
    *low = (vector)(sizeof(word) == 4 ? _mm512_min_epu32(a, b) : _mm512_min_epu64(a, b));
    /* Intel's cores have one port for minima and maxima, and two for logic. */
    *high = (vector)_mm512_ternarylogic_epi64(a, b, (__m512i)*low, XOR_OF_THREE);
}

/* Each compression merges into its source. One into zeros has a false dependency on Zen 4, and one
 * into memory is microcoded there. */
INLINE size_t partition_vector(vector words, vector keys, vector pivot, word *lows, word *highs) {
    const __m512i all = (__m512i)words;
    if (sizeof(word) == 4) {
        const __mmask16 low = _mm512_cmplt_epu32_mask((__m512i)keys, (__m512i)pivot);
        _mm512_storeu_si512(lows, _mm512_mask_compress_epi32(all, low, all));
        _mm512_storeu_si512(highs, _mm512_mask_compress_epi32(all, _knot_mask16(low), all));
        return (size_t)__builtin_popcount(low);
    }
    const __mmask8 low = _mm512_cmplt_epu64_mask((__m512i)keys, (__m512i)pivot);
    _mm512_storeu_si512(lows, _mm512_mask_compress_epi64(all, low, all));
    _mm512_storeu_si512(highs, _mm512_mask_compress_epi64(all, _knot_mask8(low), all));
    return (size_t)__builtin_popcount(low);
}

INLINE size_t separate(vector *words, vector pivot) {
    const __m512i all = (__m512i)*words;
    if (sizeof(word) == 8) {
        const __mmask8 high = _mm512_cmpge_epu64_mask(all, (__m512i)pivot);
        const __m512i sources = _mm512_srlv_epi64(_mm512_set1_epi32((int)duo_separations[high]),
                                                  _mm512_setr_epi64(0, 4, 8, 12, 16, 20, 24, 28));
        *words = (vector)_mm512_permutexvar_epi64(sources, all);
        return 8 - (size_t)__builtin_popcount(high);
    }
    const __mmask16 low = _mm512_cmplt_epu32_mask(all, (__m512i)pivot);
    const __m512i highs = _mm512_mask_compress_epi32(all, _knot_mask16(low), all);
    const __m512i reversal = _mm512_set_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    *words =
        (vector)_mm512_mask_compress_epi32(_mm512_permutexvar_epi32(reversal, highs), low, all);
    return (size_t)__builtin_popcount(low);
}

INLINE __mmask16 first_lanes(ptrdiff_t count) {
    const ptrdiff_t lanes = count < 0 ? 0 : count;
    return (__mmask16)((1U << (lanes < 16 ? lanes : 16)) - 1);
}

INLINE vector load_first(const void *from, ptrdiff_t count, vector others) {
    return (
        vector)(sizeof(word) == 4
                    ? _mm512_mask_loadu_epi32((__m512i)others, first_lanes(count), from)
                    : _mm512_mask_loadu_epi64((__m512i)others, (__mmask8)first_lanes(count), from));
}

/* The masked lanes lie before the words. After them, they would stall loads of the next array. */
INLINE void store_first(void *to, ptrdiff_t count, vector words) {
    enum { ALL = sizeof words / sizeof(uint32_t) };
    const ptrdiff_t wanted = count * (ptrdiff_t)(sizeof(word) / sizeof(uint32_t));
    const ptrdiff_t shift = wanted < ALL ? wanted - ALL : 0;
    const __m512i lanes = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    const __m512i sources = _mm512_add_epi32(lanes, _mm512_set1_epi32((int)shift));
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie before the array */
    _mm512_mask_storeu_epi32((void *)((uintptr_t)to + (uintptr_t)shift * sizeof(uint32_t)),
                             _mm512_cmpge_epi32_mask(sources, _mm512_setzero_si512()),
                             _mm512_permutexvar_epi32(sources, (__m512i)words));
}

INLINE vector permute_two(vector first, vector second, vector indices) {
    const __m512i a = (__m512i)first;
    const __m512i b = (__m512i)second;
    return (vector)(sizeof(word) == 4 ? _mm512_permutex2var_epi32(a, (__m512i)indices, b)
                                      : _mm512_permutex2var_epi64(a, (__m512i)indices, b));
}

INLINE vector look_up(const word *table, vector indices) {
    return permute_two((vector)_mm512_loadu_si512(table),
                       (vector)_mm512_loadu_si512(table + TABLE_WORDS / 2), indices);
}

INLINE vector select_by_bit(vector clear, vector set, vector numbers, word bit) {
    const __m512i a = (__m512i)clear;
    const __m512i b = (__m512i)set;
    const __m512i bits = (__m512i)((vector){0} + bit);
    return (vector)(sizeof(word) == 4 ? _mm512_mask_blend_epi32(
                                            _mm512_test_epi32_mask((__m512i)numbers, bits), a, b)
                                      : _mm512_mask_blend_epi64(
                                            _mm512_test_epi64_mask((__m512i)numbers, bits), a, b));
}

INLINE vector pad_unless_above(vector words, vector numbers, word limit) {
    const __m512i padding = _mm512_set1_epi32(-1);
    const __m512i limits = (__m512i)((vector){0} + limit);
    return (vector)(sizeof(word) == 4
                        ? _mm512_mask_mov_epi32(padding,
                                                _mm512_cmpgt_epi32_mask((__m512i)numbers, limits),
                                                (__m512i)words)
                        : _mm512_mask_mov_epi64(padding,
                                                _mm512_cmpgt_epi64_mask((__m512i)numbers, limits),
                                                (__m512i)words));
}
