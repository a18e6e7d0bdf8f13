#include "tests/support/reference.h"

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

duosort_desc desc_of_key(const duosort_desc *desc, size_t number) {
    if (number == 0) {
        return *desc;
    }
    const duosort_later_key key = desc->later_keys[number - 1];
    return (duosort_desc){.key_type = key.key_type,
                          .order = key.order,
                          .float_order = desc->float_order,
                          .record_size = desc->record_size,
                          .key_offset = key.key_offset,
                          .key_size = key.key_size};
}

size_t size_of_key(const duosort_desc *desc) {
    static const size_t sizes[] = {4, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 2, 2, 16, 16};
    return desc->key_type == DUOSORT_BYTES ? desc->key_size : sizes[desc->key_type];
}

bool is_float_type(duosort_key_type type) { return type >= DUOSORT_F32 && type <= DUOSORT_BF16; }

uint64_t infinity_of(duosort_key_type type) {
    return type == DUOSORT_F16    ? 0x7c00
           : type == DUOSORT_BF16 ? 0x7f80
           : type == DUOSORT_F32  ? 0x7f800000
                                  : UINT64_C(0x7ff0000000000000);
}

static bool is_long(const duosort_desc *desc) { return desc->key_type >= DUOSORT_U128; }

static bool is_signed(duosort_key_type type) {
    return type == DUOSORT_I8 || type == DUOSORT_I16 || type == DUOSORT_I32 || type == DUOSORT_I64;
}

static uint64_t sign_bit(const duosort_desc *desc) {
    return UINT64_C(1) << (8 * size_of_key(desc) - 1);
}

static uint64_t compared_bits(const duosort_desc *desc, uint64_t key) {
    const unsigned end = desc->end_bit ? desc->end_bit : 8 * (unsigned)size_of_key(desc);
    key ^= is_signed(desc->key_type) ? sign_bit(desc) : 0;
    return desc->begin_bit == end ? 0 : key << (64 - end) >> (64 - end + desc->begin_bit);
}

static double as_real(const duosort_desc *desc, uint64_t key) {
    if (desc->key_type == DUOSORT_F16) {
        const int exponent = (int)(key >> 10 & 31);
        const double fraction = (double)(key & 1023);
        const double magnitude = exponent == 31  ? (fraction > 0 ? NAN : INFINITY)
                                 : exponent == 0 ? ldexp(fraction, -24)
                                                 : ldexp(1024 + fraction, exponent - 25);
        return key >> 15 ? -magnitude : magnitude;
    }
    const uint32_t narrow_bits = (uint32_t)(desc->key_type == DUOSORT_BF16 ? key << 16 : key);
    float narrow;
    double wide;
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    memcpy(&wide, &key, sizeof wide);
    return desc->key_type == DUOSORT_F64 ? wide : (double)narrow;
}

/* Keys compare by the integer, and then by the real. Only the numeric float order uses that, with
 * an integer of 1 for NaNs. */
typedef struct {
    int64_t integer;
    double real;
} value;

static value value_of(const duosort_desc *desc, uint64_t key) {
    const bool descending = desc->order == DUOSORT_DESCENDING;
    if (is_float_type(desc->key_type) && desc->float_order == DUOSORT_FLOAT_NUMERIC) {
        const double real = descending ? -as_real(desc, key) : as_real(desc, key);
        return isnan(real) ? (value){.integer = 1} : (value){.real = real};
    }
    const int64_t magnitude = (int64_t)(key & (sign_bit(desc) - 1));
    const int64_t integer = !is_float_type(desc->key_type)
                                ? (int64_t)(compared_bits(desc, key) - (UINT64_C(1) << 63))
                            : key & sign_bit(desc) ? -1 - magnitude
                                                   : magnitude;
    return (value){.integer = descending ? -1 - integer : integer};
}

static bool precedes(value a, value b) {
    return a.integer == b.integer ? a.real < b.real : a.integer < b.integer;
}

__extension__ typedef unsigned __int128 uint128;

static uint128 compared_128(const duosort_desc *desc, const void *key) {
    const unsigned end = desc->end_bit ? desc->end_bit : 128;
    uint128 number;
    memcpy(&number, key, sizeof number);
    number ^= (uint128)(desc->key_type == DUOSORT_I128) << 127;
    return desc->begin_bit == end ? 0 : number << (128 - end) >> (128 - end + desc->begin_bit);
}

int reference_compare(const duosort_desc *desc, const void *a, const void *b) {
    if (!is_long(desc)) {
        const value first = value_of(desc, load_number(a, 0, size_of_key(desc)));
        const value second = value_of(desc, load_number(b, 0, size_of_key(desc)));
        return precedes(second, first) - precedes(first, second);
    }
    const int side = desc->key_type == DUOSORT_BYTES
                         ? memcmp(a, b, desc->key_size)
                         : (compared_128(desc, a) > compared_128(desc, b)) -
                               (compared_128(desc, a) < compared_128(desc, b));
    return desc->order == DUOSORT_DESCENDING ? (side < 0) - (side > 0) : side;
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

typedef struct {
    const duosort_desc *desc;
    const char *keys;
} long_keys;

/* The integer of an entry is its place before the sort. */
static int compare_long(const void *first, const void *second, void *context) {
    const long_keys *all = context;
    const entry *a = first;
    const entry *b = second;
    const size_t size = size_of_key(all->desc);
    const int side = reference_compare(all->desc, all->keys + a->position * size,
                                       all->keys + b->position * size);
    return side != 0                         ? side
           : a->key.integer < b->key.integer ? -1
                                             : a->key.integer > b->key.integer;
}

static void sort_positions(const duosort_desc *desc, const void *keys, size_t *positions,
                           size_t count) {
    entry *entries = malloc((count + count / 2 + 1) * sizeof *entries);
    if (!entries) {
        abort();
    }
    const size_t size = size_of_key(desc);
    for (size_t i = 0; i < count; i++) {
        entries[i] = (entry){is_long(desc) ? (value){.integer = (int64_t)i}
                                           : value_of(desc, load_number(keys, positions[i], size)),
                             positions[i]};
    }
    if (is_long(desc)) {
        qsort_r(entries, count, sizeof *entries, compare_long, &(long_keys){desc, keys});
    } else {
        sort_entries(entries, entries + count, count);
    }
    for (size_t i = 0; i < count; i++) {
        positions[i] = entries[i].position;
    }
    free(entries);
}

void reference_order(const duosort_desc *desc, const void *const *keys, size_t begin, size_t end,
                     size_t *permutation) {
    for (size_t i = begin; i < end; i++) {
        permutation[i] = i;
    }
    for (size_t number = desc->later_key_count + 1; number-- > 0;) {
        const duosort_desc key = desc_of_key(desc, number);
        sort_positions(&key, keys[number], permutation + begin, end - begin);
    }
}

size_t *reference_permutation(const duosort_desc *desc, const void *keys, size_t count) {
    duosort_desc first = *desc;
    size_t *permutation = malloc((count + 1) * sizeof *permutation);
    if (!permutation) {
        abort();
    }
    first.later_key_count = 0;
    reference_order(&first, &keys, 0, count, permutation);
    return permutation;
}

static uint64_t padding_number(const duosort_desc *desc) {
    const bool descending = desc->order == DUOSORT_DESCENDING;
    const uint64_t sign = sign_bit(desc);
    if (is_float_type(desc->key_type) && desc->float_order == DUOSORT_FLOAT_NUMERIC) {
        return infinity_of(desc->key_type) | infinity_of(desc->key_type) >> 1;
    }
    if (is_float_type(desc->key_type)) {
        return descending ? UINT64_MAX : sign - 1;
    }
    if (is_signed(desc->key_type)) {
        return descending ? sign : sign - 1;
    }
    return descending ? 0 : UINT64_MAX;
}

void reference_padding_key(const duosort_desc *desc, void *key) {
    const bool descending = desc->order == DUOSORT_DESCENDING;
    if (desc->key_type == DUOSORT_I128) {
        const uint128 extreme = ((uint128)1 << 127) - !descending;
        memcpy(key, &extreme, sizeof extreme);
    } else if (is_long(desc)) {
        memset(key, descending ? 0 : 0xff, size_of_key(desc));
    } else {
        store_number(key, 0, size_of_key(desc), padding_number(desc));
    }
}
