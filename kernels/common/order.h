/* The key-order map, shared by the C and OpenCL C code. The includer first defines `word`, an
 * unsigned type of 32 or 64 bits. Narrower keys are zero-extended; floats fill the word.
 *
 * A key's *code* is a reversible map of its bits. Its *rank* is what a sort compares: the same as
 * the code, except where the order makes different keys tie. */
#ifndef DUOSORT_ORDER_H
#define DUOSORT_ORDER_H

#ifndef __OPENCL_C_VERSION__
#include "rules.h"
#endif

#define WORD_BITS (8 * (uint32_t)sizeof(word))
#define WORD_SIGN ((word)1 << (WORD_BITS - 1))

/* Negative floats grow with their magnitude, so all their bits are inverted; others only rise
 * above them. */
INLINE word float_inversion(word bits) { return (0 - (bits >> (WORD_BITS - 1))) | WORD_SIGN; }

INLINE word key_code(word bits, key_order order, bool is_float) {
    return bits ^ (is_float ? float_inversion(bits) : 0) ^ (word)order.flip;
}

INLINE word key_from_code(word code, key_order order, bool is_float) {
    const word ascending = code ^ (word)order.flip;
    return ascending ^ (is_float ? float_inversion(~ascending) : 0);
}

INLINE word key_rank(word bits, key_order order, bool is_float) {
    if (!is_float) {
        return (key_code(bits, order, false) & (word)order.compared) >> (uint32_t)order.shift;
    }
    const word code = key_code(bits == (word)order.minus_zero ? 0 : bits, order, true);
    /* A mask, because gcc does not vectorize a choice here when the ranks' range is taken too. */
    return code | (0 - (word)((bits & ~WORD_SIGN) > (word)order.nan_above));
}

/* For 64-bit words: the rank of a key that may be narrower. A float is moved up to fill the word.
 */
INLINE word lifted_rank(word bits, key_order order, bool is_float) {
    return key_rank(is_float ? bits << (uint32_t)order.shift : bits, order, is_float);
}

#endif
