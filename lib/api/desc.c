/* Checks a duosort_desc and reduces it to a format: sizes, and the operands of the key order.
 */
#include "lib/api/api.h"

#include <inttypes.h>

typedef enum { UNSIGNED, SIGNED, FLOATING } key_kind;

static const struct {
    size_t size;
    key_kind kind;
} key_types[] = {
    [0] = {4, UNSIGNED},           [DUOSORT_U8] = {1, UNSIGNED},  [DUOSORT_I8] = {1, SIGNED},
    [DUOSORT_U16] = {2, UNSIGNED}, [DUOSORT_I16] = {2, SIGNED},   [DUOSORT_U32] = {4, UNSIGNED},
    [DUOSORT_I32] = {4, SIGNED},   [DUOSORT_U64] = {8, UNSIGNED}, [DUOSORT_I64] = {8, SIGNED},
    [DUOSORT_F32] = {4, FLOATING}, [DUOSORT_F64] = {8, FLOATING},
};

enum {
    KNOWN_FLAGS = DUOSORT_KEEP_KEYS | DUOSORT_ONE_BASED | DUOSORT_PREPARE_PERMUTATION |
                  DUOSORT_PREPARE_INVERSE | DUOSORT_PREPARE_SEGMENTS | DUOSORT_PREPARE_TOP
};

static uint64_t low_ones(unsigned bits) { return bits == 0 ? 0 : UINT64_MAX >> (64 - bits); }

static key_order integer_order(const duosort_desc *desc, unsigned width, bool is_signed) {
    const uint64_t sign = is_signed ? UINT64_C(1) << (width - 1) : 0;
    const uint64_t flip = desc->order == DUOSORT_DESCENDING ? sign ^ low_ones(width) : sign;
    const uint64_t compared = low_ones(desc->end_bit) & ~low_ones(desc->begin_bit);
    /* Bits outside the range are not flipped, so that a key without any has equal radix
     * and ordered keys. */
    return (key_order){.flip = flip & compared,
                       .compared = compared,
                       .shift = compared == 0 ? 0 : desc->begin_bit,
                       .last_key = flip ^ low_ones(width)};
}

static key_order float_order(const duosort_desc *desc, unsigned width) {
    const uint64_t all = low_ones(width);
    const uint64_t magnitude = all >> 1;
    const uint64_t flip = desc->order == DUOSORT_DESCENDING ? all : 0;
    if (desc->float_order == DUOSORT_FLOAT_TOTAL) {
        return (key_order){.flip = flip, .nan_above = all, .last_key = flip | magnitude};
    }
    const unsigned fraction_bits = width == 32 ? 23 : 52;
    return (key_order){.flip = flip,
                       .nan_above = magnitude & ~low_ones(fraction_bits),
                       .minus_zero = all ^ magnitude,
                       .last_key = magnitude & ~low_ones(fraction_bits - 1)};
}

/* The same order for keys that are zero-extended to 64 bits. See to_wide_radix_key. */
static key_order widened(key_order order, unsigned width, bool is_float) {
    const unsigned lift = (64 - width) % 64;
    return is_float ? (key_order){.flip = order.flip << lift,
                                  .shift = lift,
                                  .nan_above = order.nan_above << lift,
                                  .minus_zero = order.minus_zero << lift,
                                  .last_key = order.last_key}
                    : order;
}

duosort_status duo_check_choice(const char *field, unsigned value, unsigned last) {
    if (value > last) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is %d, which is none of its constants", field,
                        (int)value);
    }
    return DUOSORT_OK;
}

duosort_status duo_check_word_size(const char *field, size_t size) {
    if (size != 0 && size != 4 && size != 8) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is %zu, not 4 or 8", field, size);
    }
    return DUOSORT_OK;
}

duosort_status duo_check_element_size(const char *field, size_t size) {
    if (size > DUO_MAX_ELEMENT_SIZE) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "%s is %zu; the limit is %d", field, size,
                        DUO_MAX_ELEMENT_SIZE);
    }
    return DUOSORT_OK;
}

static duosort_status check_fields(const duosort_desc *desc) {
    DUO_TRY(duo_check_choice("desc.key_type", desc->key_type, DUOSORT_F64));
    DUO_TRY(duo_check_choice("desc.order", desc->order, DUOSORT_DESCENDING));
    DUO_TRY(duo_check_choice("desc.float_order", desc->float_order, DUOSORT_FLOAT_TOTAL));
    DUO_TRY(duo_check_choice("desc.layout", desc->layout, DUOSORT_LAYOUT_SLAB));
    if (desc->flags & ~(uint64_t)KNOWN_FLAGS) {
        return DUO_FAIL(DUOSORT_ERROR_UNSUPPORTED, "desc.flags has the unknown bits 0x%" PRIx64,
                        desc->flags & ~(uint64_t)KNOWN_FLAGS);
    }
    DUO_TRY(duo_check_word_size("desc.index_size", desc->index_size));
    DUO_TRY(duo_check_element_size("desc.value_size", desc->value_size));
    return duo_check_element_size("desc.record_size", desc->record_size);
}

static duosort_status check_record(const duosort_desc *desc, size_t key_size) {
    if (desc->record_size < key_size || desc->key_offset > desc->record_size - key_size) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "a key of %zu bytes at desc.key_offset %zu is not within a record of %zu",
                        key_size, desc->key_offset, desc->record_size);
    }
    return DUOSORT_OK;
}

static duosort_status check_bit_range(const duosort_desc *desc, unsigned width, bool is_float) {
    if (desc->end_bit > width) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "desc.end_bit is %u, past the key's %u bits",
                        desc->end_bit, width);
    }
    if (desc->begin_bit > desc->end_bit) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "desc.begin_bit is %u, past end_bit %u",
                        desc->begin_bit, desc->end_bit);
    }
    if (is_float && desc->end_bit - desc->begin_bit != width) {
        return DUO_FAIL(
            DUOSORT_ERROR_INVALID,
            "desc.begin_bit and end_bit pick [%u, %u), but float keys take no bit range",
            desc->begin_bit, desc->end_bit);
    }
    return DUOSORT_OK;
}

duosort_status duo_check_count(const char *name, size_t count, size_t element_size) {
    enum { BACKEND_BYTES = 64 }; /* the keys and indices that a backend may hold for an element */
    size_t bytes;
    if (__builtin_mul_overflow(count | (SLAB_KEYS - 1), element_size + BACKEND_BYTES, &bytes) ||
        bytes > PTRDIFF_MAX) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "%s is %zu; the address space allows %zu", name,
                        count,
                        PTRDIFF_MAX / (element_size + BACKEND_BYTES) / SLAB_KEYS * SLAB_KEYS - 1);
    }
    return DUOSORT_OK;
}

duosort_status duo_resolve_desc(const duosort_desc *desc, duo_format *format, duo_workload *most) {
    duosort_desc asked;
    DUO_TRY(duo_read_struct("desc", desc, &asked, sizeof asked));
    DUO_TRY(check_fields(&asked));
    const key_kind kind = key_types[asked.key_type].kind;
    const unsigned width = 8 * (unsigned)key_types[asked.key_type].size;
    if (asked.end_bit == 0) {
        asked.end_bit = width;
    }
    DUO_TRY(check_bit_range(&asked, width, kind == FLOATING));

    if (asked.record_size == 0) {
        asked.record_size = width / 8;
    }
    DUO_TRY(check_record(&asked, width / 8));

    const key_order order = kind == FLOATING ? float_order(&asked, width)
                                             : integer_order(&asked, width, kind == SIGNED);
    *format = (duo_format){
        .order = order,
        .wide_order = widened(order, width, kind == FLOATING),
        .key_size = width / 8,
        .record_size = asked.record_size,
        .key_offset = asked.key_offset,
        .value_size = asked.value_size,
        .index_size = asked.index_size ? asked.index_size : 4,
        .index_base = asked.flags & DUOSORT_ONE_BASED ? 1 : 0,
        .radix_bits = asked.end_bit - asked.begin_bit,
        .is_float = kind == FLOATING,
        .descending = asked.order == DUOSORT_DESCENDING,
        .keep_keys = asked.flags & DUOSORT_KEEP_KEYS,
        .in_slabs = asked.layout == DUOSORT_LAYOUT_SLAB,
    };
    *most = (duo_workload){
        .count = asked.max_count,
        .permutation = asked.index_size != 0 || asked.flags & DUOSORT_PREPARE_PERMUTATION,
        .inverse = asked.flags & DUOSORT_PREPARE_INVERSE,
        .segments = asked.flags & DUOSORT_PREPARE_SEGMENTS,
        .top = asked.flags & DUOSORT_PREPARE_TOP,
    };
    return DUOSORT_OK;
}
