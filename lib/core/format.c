#include "lib/core/format.h"

void duo_make_format(const duosort_desc *desc, duo_format *format) {
    format->key_count = 1 + (unsigned)desc->later_key_count;
    for (unsigned number = 0; number < format->key_count; number++) {
        format->keys[number] = key_field_of(desc, number);
    }
    const key_field *first = &format->keys[0];
    const size_t size = first->type.size;
    format->is_float = first->type.kind == KEY_FLOAT;
    format->order = format->is_float ? float_order(first, size < sizeof(uint32_t) ? 16 : 0)
                                     : key_part(first, 0).order;
    format->key_size = size;
    format->record_size = first->stride;
    format->key_offset = first->offset;
    format->value_size = desc->value_size;
    format->index_size = desc->index_size ? desc->index_size : sizeof(uint32_t);
    format->index_base = desc->flags & DUOSORT_ONE_BASED ? 1 : 0;
    format->radix_bits = (unsigned)(first->end_bit - first->begin_bit);
    format->descending = first->descending;
    format->keep_keys = desc->flags & DUOSORT_KEEP_KEYS;
    format->in_slabs = desc->layout == DUOSORT_LAYOUT_SLAB;
    format->is_simple =
        format->key_count == 1 && size <= sizeof(uint64_t) && first->type.kind != KEY_STRING;
    format->has_key_arrays = format->key_count > 1 && desc->record_size == 0;
}

duo_format duo_unsigned_format(size_t key_size, unsigned bits, size_t value_size) {
    static const duosort_key_type types[] = {
        [1] = DUOSORT_U8, [2] = DUOSORT_U16, [4] = DUOSORT_U32, [8] = DUOSORT_U64};
    duo_format format;
    duo_make_format(
        &(duosort_desc){.key_type = types[key_size], .end_bit = bits, .value_size = value_size},
        &format);
    return format;
}
