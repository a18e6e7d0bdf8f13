/* A *format* is a checked duosort_desc: the sizes of a plan's elements, and their order. */
#ifndef DUOSORT_FORMAT_H
#define DUOSORT_FORMAT_H

#include "kernels/common/key_parts.h"
#include "lib/core/base.h"

enum { DUO_MAX_KEYS = 1 + DUOSORT_MAX_LATER_KEYS };

/* The fields before key_count speak of the first key. */
typedef struct {
    key_order order; /* for a word of the key's own width, or of 32 bits if it is narrower */
    size_t key_size;
    size_t record_size; /* key_size, unless the keys are in records */
    size_t key_offset;
    size_t value_size;
    size_t index_size;
    unsigned index_base;
    unsigned radix_bits; /* the width of the bit range */
    bool is_float;
    bool descending;
    bool keep_keys;
    bool in_slabs;
    /* One key of one part, and no string: order.h's operands say all there is to the order. */
    bool is_simple;
    bool has_key_arrays; /* the later keys are arrays of their own, and no fields of the records */
    unsigned key_count;
    key_field keys[DUO_MAX_KEYS];
} duo_format;

/* The size of the indices that a sort moves with its keys. It exceeds index_size only if the caller
 * asks for no indices, because a count too large for the caller's is refused. */
static inline size_t duo_carried_index_size(const duo_format *format, size_t count) {
    const bool fits = (uint64_t)count + format->index_base <= (uint64_t)UINT32_MAX + 1;
    return fits ? format->index_size : sizeof(uint64_t);
}

/* The format of simple keys once they are copied out of their records, with values of this size. */
static inline duo_format duo_bare_format(const duo_format *format, size_t value_size) {
    duo_format bare = *format;
    bare.record_size = bare.key_size;
    bare.key_offset = bare.keys[0].offset = 0;
    bare.keys[0].stride = (uint32_t)bare.key_size;
    bare.value_size = value_size;
    bare.keep_keys = bare.in_slabs = false;
    return bare;
}

/* How many of the keys lie in the elements of the array `keys`. */
static inline unsigned duo_keys_in_record(const duo_format *format) {
    return format->has_key_arrays ? 1 : format->key_count;
}

/* The first part of the first key. */
static inline key_column duo_key_column(const duo_format *format) {
    return key_part(&format->keys[0], 0);
}

/* The format of ascending unsigned keys of this size, whose bits from `bits` up are 0. */
duo_format duo_unsigned_format(size_t key_size, unsigned bits, size_t value_size);

/* For a valid description. */
void duo_make_format(const duosort_desc *desc, duo_format *format);

/* For bounds, which read descending keys from their end. */
static inline key_column duo_ascending_column(const duo_format *format) {
    key_column column = duo_key_column(format);
    column.order.flip ^= format->descending ? column.order.compared : 0;
    return column;
}

#endif
