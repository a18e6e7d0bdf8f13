#include "tests/reference.h"

#include "tools/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint64_t load_number(const void *array, size_t index, size_t size) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } number = {.u64 = 0};
    memcpy(&number, (const char *)array + index * size, size);
    return size == 1 ? number.u8 : size == 2 ? number.u16 : size == 4 ? number.u32 : number.u64;
}

void store_number(void *array, size_t index, size_t size, uint64_t number) {
    const uint8_t u8 = (uint8_t)number;
    const uint16_t u16 = (uint16_t)number;
    const uint32_t u32 = (uint32_t)number;
    const void *const by_size[] = {[1] = &u8, [2] = &u16, [4] = &u32, [8] = &number};
    memcpy((char *)array + index * size, by_size[size], size);
}

static bool is_signed(duosort_key_type type) {
    return type == DUOSORT_I8 || type == DUOSORT_I16 || type == DUOSORT_I32 || type == DUOSORT_I64;
}

static uint64_t sign_bit(const duosort_desc *desc) {
    return UINT64_C(1) << (8 * key_size_of(desc->key_type) - 1);
}

typedef struct {
    uint64_t bits;
    size_t position;
} entry;

static _Thread_local const duosort_desc *order;

static int compare_numbers(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static uint64_t compared_bits(uint64_t bits) {
    const unsigned end =
        order->end_bit ? order->end_bit : 8 * (unsigned)key_size_of(order->key_type);
    bits ^= is_signed(order->key_type) ? sign_bit(order) : 0;
    return order->begin_bit == end ? 0 : bits << (64 - end) >> (64 - end + order->begin_bit);
}

static double as_real(uint64_t bits) {
    const uint32_t narrow_bits = (uint32_t)bits;
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return order->key_type == DUOSORT_F32 ? (double)narrow : wide;
}

static int compare_keys(uint64_t a, uint64_t b) {
    const int direction = order->order == DUOSORT_DESCENDING ? -1 : 1;
    if (order->key_type < DUOSORT_F32) {
        return direction * compare_numbers(compared_bits(a), compared_bits(b));
    }
    if (order->float_order == DUOSORT_FLOAT_TOTAL) {
        /* Sign and magnitude: if either is negative, the larger bits come first. */
        return direction *
               ((a | b) & sign_bit(order) ? compare_numbers(b, a) : compare_numbers(a, b));
    }
    const double x = as_real(a);
    const double y = as_real(b);
    if (isnan(x) || isnan(y)) {
        return (isnan(x) != 0) - (isnan(y) != 0);
    }
    return direction * ((x > y) - (x < y));
}

int reference_compare(const duosort_desc *desc, uint64_t a, uint64_t b) {
    order = desc;
    return compare_keys(a, b);
}

uint64_t reference_bin(const duosort_desc *desc, uint64_t key) {
    order = desc;
    return compared_bits(key) < compared_bits(0) ? UINT64_MAX
                                                 : compared_bits(key) - compared_bits(0);
}

static int compare_entries(const void *first, const void *second) {
    const entry *a = first;
    const entry *b = second;
    const int by_key = compare_keys(a->bits, b->bits);
    return by_key != 0 ? by_key : compare_numbers(a->position, b->position);
}

size_t *reference_permutation(const duosort_desc *desc, const void *keys, size_t count) {
    entry *entries = malloc((count + 1) * sizeof *entries);
    size_t *permutation = malloc((count + 1) * sizeof *permutation);
    if (!entries || !permutation) {
        abort();
    }
    for (size_t i = 0; i < count; i++) {
        entries[i] = (entry){load_number(keys, i, key_size_of(desc->key_type)), i};
    }
    order = desc;
    qsort(entries, count, sizeof *entries, compare_entries);
    order = NULL;
    for (size_t i = 0; i < count; i++) {
        permutation[i] = entries[i].position;
    }
    free(entries);
    return permutation;
}

uint64_t reference_padding_key(const duosort_desc *desc) {
    const bool descending = desc->order == DUOSORT_DESCENDING;
    const uint64_t sign = sign_bit(desc);
    if (desc->key_type >= DUOSORT_F32 && desc->float_order == DUOSORT_FLOAT_NUMERIC) {
        return desc->key_type == DUOSORT_F32 ? 0x7fc00000 : UINT64_C(0x7ff8000000000000);
    }
    if (desc->key_type >= DUOSORT_F32) {
        return descending ? UINT64_MAX : sign - 1;
    }
    if (is_signed(desc->key_type)) {
        return descending ? sign : sign - 1;
    }
    return descending ? 0 : UINT64_MAX;
}
