/* Checks a duosort_desc, and reduces it to a format. */
#include "lib/api/api.h"

#include <inttypes.h>

enum {
    KNOWN_FLAGS = DUOSORT_KEEP_KEYS | DUOSORT_ONE_BASED | DUOSORT_PREPARE_PERMUTATION |
                  DUOSORT_PREPARE_INVERSE | DUOSORT_PREPARE_SEGMENTS | DUOSORT_PREPARE_TOP |
                  DUOSORT_PREPARE_SELECT | DUOSORT_PREPARE_MERGE | DUOSORT_PREPARE_REDUCE |
                  DUOSORT_PREPARE_MORE_VALUES
};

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

/* Its messages start with a field's name, for the caller to say of which struct. */
static duosort_status check_key(duosort_later_key key, size_t record_size) {
    DUO_TRY(duo_check_choice("key_type", key.key_type, DUOSORT_BYTES));
    DUO_TRY(duo_check_choice("order", key.order, DUOSORT_DESCENDING));
    const size_t fixed = facts_of_key_type(key.key_type).size;
    if (fixed == 0 && (key.key_size == 0 || key.key_size > DUOSORT_MAX_KEY_SIZE)) {
        return DUO_FAIL(key.key_size == 0 ? DUOSORT_ERROR_INVALID : DUOSORT_ERROR_TOO_LARGE,
                        "key_size is %zu, but DUOSORT_BYTES needs 1 to %d", key.key_size,
                        DUOSORT_MAX_KEY_SIZE);
    }
    if (fixed != 0 && key.key_size != 0 && key.key_size != fixed) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "key_size is %zu, but the key_type has %zu bytes",
                        key.key_size, fixed);
    }
    const size_t size = fixed ? fixed : key.key_size;
    const size_t room = record_size ? record_size : size;
    if (room < size || key.key_offset > room - size) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "key_offset %zu with a key of %zu bytes is not within a record of %zu",
                        key.key_offset, size, room);
    }
    return DUOSORT_OK;
}

static duosort_status check_keys(const duosort_desc *desc) {
    const duosort_later_key first = {desc->key_type, desc->order, desc->key_size, desc->key_offset};
    duosort_status status = check_key(first, desc->record_size);
    if (status != DUOSORT_OK) {
        return DUO_FAIL(status, "desc.%s", duosort_last_error());
    }
    if (desc->later_key_count > DUOSORT_MAX_LATER_KEYS) {
        return DUO_FAIL(DUOSORT_ERROR_TOO_LARGE, "desc.later_key_count is %zu; the limit is %d",
                        desc->later_key_count, DUOSORT_MAX_LATER_KEYS);
    }
    if ((desc->later_key_count > 0) != (desc->later_keys != NULL)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "desc.later_keys is %s, but later_key_count is %zu",
                        desc->later_keys ? "given" : "NULL", desc->later_key_count);
    }
    for (size_t i = 0; i < desc->later_key_count; i++) {
        status = check_key(desc->later_keys[i], desc->record_size);
        if (status != DUOSORT_OK) {
            return DUO_FAIL(status, "desc.later_keys[%zu].%s", i, duosort_last_error());
        }
    }
    return DUOSORT_OK;
}

static duosort_status check_bit_range(const duosort_desc *desc) {
    const key_type_facts type = key_field_of(desc, 0).type;
    const unsigned width = 8 * type.size;
    const unsigned end_bit = desc->end_bit ? desc->end_bit : width;
    if (end_bit > width) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "desc.end_bit is %u, past the key's %u bits",
                        end_bit, width);
    }
    if (desc->begin_bit > end_bit) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "desc.begin_bit is %u, past end_bit %u",
                        desc->begin_bit, end_bit);
    }
    if (type.kind >= KEY_FLOAT && end_bit - desc->begin_bit != width) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID,
                        "desc.begin_bit and end_bit pick [%u, %u), but %s keys take no bit range",
                        desc->begin_bit, end_bit, type.kind == KEY_FLOAT ? "float" : "string");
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
    DUO_TRY(check_keys(&asked));
    DUO_TRY(check_bit_range(&asked));
    duo_make_format(&asked, format);
    *most = (duo_workload){
        .count = asked.max_count,
        .permutation = asked.index_size != 0 || asked.flags & DUOSORT_PREPARE_PERMUTATION,
        .inverse = asked.flags & DUOSORT_PREPARE_INVERSE,
        .segments = asked.flags & DUOSORT_PREPARE_SEGMENTS,
        .top = asked.flags & DUOSORT_PREPARE_TOP,
        .select = asked.flags & DUOSORT_PREPARE_SELECT,
        .merge = asked.flags & DUOSORT_PREPARE_MERGE,
        .reduce = asked.flags & DUOSORT_PREPARE_REDUCE,
        .columns = asked.flags & DUOSORT_PREPARE_MORE_VALUES,
    };
    return DUOSORT_OK;
}
