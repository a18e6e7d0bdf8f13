/* The key order, compiled both as C and as OpenCL C. The includer first defines `word`, an unsigned
 * type of 32 or 64 bits. Narrower keys are zero-extended, and floats fill the word.
 *
 * An *ordered key* is a reversible map of a key's bits to an unsigned number that ascends with the
 * order. A *radix key* is what a sort compares. It equals the ordered key, except where the order
 * makes different keys tie: the two zeros, NaNs, and bits outside the bit range. */
#ifndef DUOSORT_ORDER_H
#define DUOSORT_ORDER_H

#ifndef __OPENCL_C_VERSION__
#include "rules.h"
#endif

#define WORD_BITS (8 * (uint32_t)sizeof(word))
#define WORD_SIGN ((word)1 << (WORD_BITS - 1))

/* The bits to invert so that floats order as unsigned numbers: all of them for a negative float,
 * and only the sign for a positive one. */
INLINE word float_inversion(word bits) { return (0 - (bits >> (WORD_BITS - 1))) | WORD_SIGN; }

INLINE word to_ordered_key(word bits, key_order order, bool is_float) {
    return bits ^ (is_float ? float_inversion(bits) : 0) ^ (word)order.flip;
}

INLINE word from_ordered_key(word ordered, key_order order, bool is_float) {
    const word ascending = ordered ^ (word)order.flip;
    return ascending ^ (is_float ? float_inversion(~ascending) : 0);
}

INLINE word to_radix_key(word bits, key_order order, bool is_float) {
    if (!is_float) {
        return (to_ordered_key(bits, order, false) & (word)order.compared) >> (uint32_t)order.shift;
    }
    const word ordered = to_ordered_key(bits == (word)order.minus_zero ? 0 : bits, order, true);
    /* NaNs become all ones through a mask, because gcc does not vectorize a conditional here. */
    return ordered | (0 - (word)((bits & ~WORD_SIGN) > (word)order.nan_above));
}

/* For 64-bit words: the radix key of a key of any width. A float is shifted up to fill the word. */
INLINE word to_wide_radix_key(word bits, key_order order, bool is_float) {
    return to_radix_key(is_float ? bits << (uint32_t)order.shift : bits, order, is_float);
}

#endif
