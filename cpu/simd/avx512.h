/* What vector.h needs of AVX-512. */
#include <immintrin.h>

enum { LANES = 16 };
typedef uint32_t vector __attribute__((vector_size(64)));
static const vector lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

INLINE vector least(vector a, vector b) { return (vector)_mm512_min_epu32((__m512i)a, (__m512i)b); }

INLINE vector greatest(vector a, vector b) {
    return (vector)_mm512_max_epu32((__m512i)a, (__m512i)b);
}

INLINE size_t separate(vector *words, vector pivot) {
    const __m512i all = (__m512i)*words;
    const __mmask16 low = _mm512_cmplt_epu32_mask(all, (__m512i)pivot);
    /* Compressing into zeros has a false dependency on Zen 4. */
    const __m512i highs = _mm512_mask_compress_epi32(all, _knot_mask16(low), all);
    const __m512i on_top = _mm512_permutexvar_epi32((__m512i)(LANES - 1 - lane_numbers), highs);
    *words = (vector)_mm512_mask_compress_epi32(on_top, low, all);
    return (size_t)__builtin_popcount(low);
}
