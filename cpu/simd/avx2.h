/* What vector.h needs of AVX2. */
#include <immintrin.h>

enum { LANES = 8 };
typedef uint32_t vector __attribute__((vector_size(32)));
static const vector lane_numbers = {0, 1, 2, 3, 4, 5, 6, 7};

INLINE vector least(vector a, vector b) { return (vector)_mm256_min_epu32((__m256i)a, (__m256i)b); }

INLINE vector greatest(vector a, vector b) {
    return (vector)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

INLINE size_t separate(vector *words, vector pivot) {
    const vector is_high = (vector)(*words >= pivot);
    const unsigned highs = (unsigned)_mm256_movemask_ps((__m256)is_high);
    const vector sources = ((vector){0} + duo_separations[highs]) >> 4 * lane_numbers;
    *words = (vector)_mm256_permutevar8x32_epi32((__m256i)*words, (__m256i)sources);
    return LANES - (size_t)__builtin_popcount(highs);
}
