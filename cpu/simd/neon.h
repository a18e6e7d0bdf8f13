/* What vector.h needs of AArch64's NEON. */
#include "cpu/simd/separations.h"

#include <arm_neon.h>

#define ISA_NAME(name) name##_neon
#define VECTOR_BYTES 16
typedef word vector __attribute__((vector_size(VECTOR_BYTES)));

enum { SHUFFLES_TWO_VECTORS = false, TABLE_WORDS = 4 * sizeof(vector) / sizeof(word) };
static const word order_bias = 0;

INLINE void order_vectors(vector *low, vector *high) {
    const uint32x4_t a = (uint32x4_t)*low;
    const uint32x4_t b = (uint32x4_t)*high;
    const uint32x4_t in_order = (uint32x4_t)(*low < *high);
    *low = (vector)(sizeof(word) == 4 ? vminq_u32(a, b) : vbslq_u32(in_order, a, b));
    *high = (vector)(sizeof(word) == 4 ? vmaxq_u32(a, b) : vbslq_u32(in_order, b, a));
}

/* Moves the 32-bit lanes in `set` to the end. */
INLINE vector put_last(vector words, unsigned set) {
    const uint32x4_t lanes = vdupq_n_u32(duo_separations[set | 0xf0]) >> (uint32x4_t){0, 4, 8, 12};
    const uint32x4_t bytes = (lanes & 3) * 0x04040404 + 0x03020100;
    return (vector)vqtbl1q_u8((uint8x16_t)words, (uint8x16_t)bytes);
}

/* The set of 32-bit lanes below the pivot in the low nibble, and their number above that. */
INLINE unsigned find_low(vector keys, vector pivot) {
    return vaddvq_u32((uint32x4_t)(keys < pivot) & (uint32x4_t){0x11, 0x12, 0x14, 0x18});
}

INLINE size_t partition_vector(vector words, vector keys, vector pivot, word *lows, word *highs) {
    const unsigned low = find_low(keys, pivot);
    vst1q_u8((uint8_t *)lows, (uint8x16_t)put_last(words, ~low & 0xf));
    vst1q_u8((uint8_t *)highs, (uint8x16_t)put_last(words, low & 0xf));
    return (low >> 4) / (sizeof(word) / 4);
}

INLINE size_t separate(vector *words, vector pivot) {
    const unsigned low = find_low(*words, pivot);
    *words = put_last(*words, ~low & 0xf);
    return (low >> 4) / (sizeof(word) / 4);
}

INLINE vector look_up(const word *table, vector indices) {
    const word each_byte = ~(word)0 / UINT8_MAX;
    const vector bytes =
        indices % TABLE_WORDS * sizeof(word) * each_byte + (word)UINT64_C(0x0706050403020100);
    return (vector)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
}

#include "cpu/simd/unmasked.h"
