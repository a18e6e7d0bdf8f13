#include "tests/support/reference.h"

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

static uint64_t compared_bits(const duosort_desc *desc, uint64_t key) {
    const unsigned end = desc->end_bit ? desc->end_bit : 8 * (unsigned)key_size_of(desc->key_type);
    key ^= is_signed(desc->key_type) ? sign_bit(desc) : 0;
    return desc->begin_bit == end ? 0 : key << (64 - end) >> (64 - end + desc->begin_bit);
}

static double as_real(const duosort_desc *desc, uint64_t key) {
    const uint32_t narrow_bits = (uint32_t)key;
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &key, sizeof wide);
    return desc->key_type == DUOSORT_F32 ? (double)narrow : wide;
}

/* Keys compare by the integer, and then by the real. Only the numeric float order uses that, with
 * an integer of 1 for NaNs. */
typedef struct {
    int64_t integer;
    double real;
} value;

static value value_of(const duosort_desc *desc, uint64_t key) {
    const bool descending = desc->order == DUOSORT_DESCENDING;
    if (desc->key_type >= DUOSORT_F32 && desc->float_order == DUOSORT_FLOAT_NUMERIC) {
        const double real = descending ? -as_real(desc, key) : as_real(desc, key);
        return isnan(real) ? (value){.integer = 1} : (value){.real = real};
    }
    const int64_t magnitude = (int64_t)(key & (sign_bit(desc) - 1));
    const int64_t integer = desc->key_type < DUOSORT_F32
                                ? (int64_t)(compared_bits(desc, key) - (UINT64_C(1) << 63))
                            : key & sign_bit(desc) ? -1 - magnitude
                                                   : magnitude;
    return (value){.integer = descending ? -1 - integer : integer};
}

static bool precedes(value a, value b) {
    return a.integer == b.integer ? a.real < b.real : a.integer < b.integer;
}

int reference_compare(const duosort_desc *desc, uint64_t a, uint64_t b) {
    return precedes(value_of(desc, b), value_of(desc, a)) -
           precedes(value_of(desc, a), value_of(desc, b));
}

uint64_t reference_bin(const duosort_desc *desc, uint64_t key) {
    const uint64_t zero = compared_bits(desc, 0);
    return compared_bits(desc, key) < zero ? UINT64_MAX : compared_bits(desc, key) - zero;
}

typedef struct {
    value key;
    size_t position;
} entry;

/* A merge sort. Sanitizers would make it most of a suite's time. */
__attribute__((no_sanitize("address", "undefined"))) static void
sort_entries(entry *entries, entry *spare, size_t count) { /* NOLINT(misc-no-recursion) */
    const size_t half = count / 2;
    if (half == 0) {
        return;
    }
    sort_entries(entries, spare, half);
    sort_entries(entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        const bool from_right = right < count && precedes(entries[right].key, spare[left].key);
        entries[to] = *(from_right ? &entries[right] : &spare[left]);
        right += from_right;
        left += !from_right;
    }
}

size_t *reference_permutation(const duosort_desc *desc, const void *keys, size_t count) {
    entry *entries = malloc((count + count / 2 + 1) * sizeof *entries);
    size_t *permutation = malloc((count + 1) * sizeof *permutation);
    if (!entries || !permutation) {
        abort();
    }
    const size_t size = key_size_of(desc->key_type);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (entry){value_of(desc, load_number(keys, i, size)), i};
    }
    sort_entries(entries, entries + count, count);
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
