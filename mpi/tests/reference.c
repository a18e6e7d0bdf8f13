#include "mpi/tests/reference.h"

#include <stdlib.h>
#include <string.h>

duosort_later_key key_of(const duosort_desc *desc, size_t number) {
    static const size_t sizes[] = {4, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 2, 2, 16, 16};
    duosort_later_key key = {desc->key_type, desc->order, desc->key_size, desc->key_offset};
    key = number > 0 ? desc->later_keys[number - 1] : key;
    key.key_size = key.key_type == DUOSORT_BYTES ? key.key_size : sizes[key.key_type];
    return key;
}

unsigned fraction_bits_of(duosort_key_type type) {
    static const unsigned bits[DUOSORT_BYTES + 1] = {
        [DUOSORT_F16] = 10, [DUOSORT_BF16] = 7, [DUOSORT_F32] = 23, [DUOSORT_F64] = 52};
    return bits[type];
}

size_t place_of_byte(duosort_later_key key, size_t significance) {
    const bool low_first =
        key.key_type != DUOSORT_BYTES && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return low_first ? significance : key.key_size - 1 - significance;
}

static int compare_integers(duosort_later_key key, size_t begin_bit, size_t end_bit,
                            const unsigned char *a, const unsigned char *b) {
    const duosort_key_type type = key.key_type;
    const bool is_signed = type == DUOSORT_I8 || type == DUOSORT_I16 || type == DUOSORT_I32 ||
                           type == DUOSORT_I64 || type == DUOSORT_I128;
    for (size_t bit = end_bit; bit-- > begin_bit;) {
        const size_t place = place_of_byte(key, bit / 8);
        const int difference = (a[place] >> bit % 8 & 1) - (b[place] >> bit % 8 & 1);
        if (difference != 0) {
            return is_signed && bit + 1 == 8 * key.key_size ? -difference : difference;
        }
    }
    return 0;
}

/* A number that orders as the float does in the key's direction. */
static int64_t float_position(duosort_later_key key, bool is_total, const unsigned char *bytes) {
    uint64_t bits = 0;
    uint64_t magnitudes = 0;
    for (size_t i = key.key_size; i-- > 0;) {
        bits = bits << 8 | bytes[place_of_byte(key, i)];
        magnitudes = magnitudes ? magnitudes << 8 | 0xff : 0x7f;
    }
    const unsigned fraction_bits = fraction_bits_of(key.key_type);
    const int64_t magnitude = (int64_t)(bits & magnitudes);
    if (!is_total && magnitude > (int64_t)(magnitudes >> fraction_bits << fraction_bits)) {
        return INT64_MAX;
    }
    const int64_t ascending = bits > magnitudes ? -magnitude - is_total : magnitude;
    return key.order == DUOSORT_DESCENDING ? ~ascending : ascending;
}

static int compare_keys(const duosort_desc *desc, size_t number, const unsigned char *a,
                        const unsigned char *b) {
    const duosort_later_key key = key_of(desc, number);
    if (fraction_bits_of(key.key_type) > 0) {
        const int64_t x = float_position(key, desc->float_order == DUOSORT_FLOAT_TOTAL, a);
        const int64_t y = float_position(key, desc->float_order == DUOSORT_FLOAT_TOTAL, b);
        return (x > y) - (x < y);
    }
    const size_t begin_bit = number == 0 ? desc->begin_bit : 0;
    const size_t end_bit = number == 0 && desc->end_bit ? desc->end_bit : 8 * key.key_size;
    const int ascending = key.key_type == DUOSORT_BYTES
                              ? memcmp(a, b, key.key_size)
                              : compare_integers(key, begin_bit, end_bit, a, b);
    return key.order == DUOSORT_DESCENDING ? -ascending : ascending;
}

static const duosort_desc *sorted_desc;
static unsigned char *const *sorted_arrays;

static int compare_elements(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first;
    const uint64_t b = *(const uint64_t *)second;
    const size_t record_size = sorted_desc->record_size;
    for (size_t number = 0; number <= sorted_desc->later_key_count; number++) {
        const duosort_later_key key = key_of(sorted_desc, number);
        const unsigned char *keys = sorted_arrays[record_size ? 0 : number] + key.key_offset;
        const size_t stride = record_size ? record_size : key.key_size;
        const int order = compare_keys(sorted_desc, number, keys + a * stride, keys + b * stride);
        if (order != 0) {
            return order;
        }
    }
    return (a > b) - (a < b);
}

uint64_t *reference_order(const duosort_desc *desc, unsigned char *const *arrays, size_t count) {
    uint64_t *order = allocate(count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    sorted_desc = desc;
    sorted_arrays = arrays;
    qsort(order, count, sizeof *order, compare_elements);
    return order;
}
