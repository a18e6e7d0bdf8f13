/* A *format* is a checked duosort_desc: the sizes of a plan's elements, and their order. */
#ifndef DUOSORT_FORMAT_H
#define DUOSORT_FORMAT_H

#include "kernels/common/rules.h"
#include "lib/core/base.h"

typedef struct {
    key_order order;
    key_order wide_order; /* the same order, for to_wide_radix_key */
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
} duo_format;

/* The size of the indices that a sort moves with its keys. It exceeds index_size only if the caller
 * asks for no indices, because a count too large for the caller's is refused. */
static inline size_t duo_carried_index_size(const duo_format *format, size_t count) {
    const bool fits = (uint64_t)count + format->index_base <= (uint64_t)UINT32_MAX + 1;
    return fits ? format->index_size : sizeof(uint64_t);
}

/* The format of the keys once they are copied out of their records, with values of this size. */
static inline duo_format duo_bare_format(const duo_format *format, size_t value_size) {
    duo_format bare = *format;
    bare.record_size = bare.key_size;
    bare.key_offset = 0;
    bare.value_size = value_size;
    bare.keep_keys = bare.in_slabs = false;
    return bare;
}

static inline key_column duo_key_column(const duo_format *format) {
    return (key_column){format->wide_order, format->record_size, format->key_offset,
                        (uint32_t)format->key_size, format->is_float};
}

/* For bounds, which read descending keys from their end. */
static inline key_column duo_ascending_column(const duo_format *format) {
    key_column column = duo_key_column(format);
    column.order.flip ^= format->descending ? column.order.compared : 0;
    return column;
}

#endif
