/* What every backend must agree on: the description of a key order, and the padding rule.
 * Compiled both as C and as OpenCL C. */
#ifndef DUOSORT_RULES_H
#define DUOSORT_RULES_H

#ifdef __OPENCL_C_VERSION__
typedef ushort uint16_t;
typedef uint uint32_t;
typedef ulong uint64_t;
#else
#include <stdbool.h>
#include <stdint.h>
#endif

/* For functions whose constant arguments must fold, or whose arrays must stay in registers. */
#define INLINE static inline __attribute__((always_inline))

/* Key type, direction, float order and bit range, reduced to the operands of order.h. */
typedef struct {
    uint64_t flip;       /* inverted in every key: the sign of an integer, or all for descending */
    uint64_t compared;   /* integers: the bit range */
    uint64_t shift;      /* integers: the start of the bit range; floats: see to_wide_radix_key */
    uint64_t nan_above;  /* floats: larger magnitudes tie and come last */
    uint64_t minus_zero; /* floats: the bits that count as +0 */
    uint64_t last_key;   /* the key that pads an output */
} key_order;

/* Keys, or parts of keys, of up to 8 bytes within an array of elements. It is for code that is not
 * specialised for one type. */
typedef struct {
    key_order order; /* for words of 64 bits */
    uint64_t stride;
    uint64_t offset;
    uint32_t size;
    uint32_t is_float;
    uint32_t is_string; /* the first byte is the most significant, and any size may occur */
    uint32_t bits;      /* the width of the radix keys; a float's are at the top of the word */
} key_column;

enum { SLAB_LANES = 32, SLAB_LANE_KEYS = 8, SLAB_KEYS = SLAB_LANES * SLAB_LANE_KEYS };

/* Where the slab layout keeps the element of a given rank. */
INLINE uint64_t slab_position(uint64_t rank) {
    const uint64_t k = rank % SLAB_KEYS;
    return rank - k + k % SLAB_LANE_KEYS * SLAB_LANES + k / SLAB_LANE_KEYS;
}

#endif
