/* Reduces a key of any type to the operands of order.h. Compiled as C only, by the library and by
 * the layers above it that compare keys.
 *
 * A key is compared as a sequence of *parts* of up to 8 bytes, the most significant first. Only
 * 128-bit integers and longer strings have several. */
#ifndef DUOSORT_KEY_PARTS_H
#define DUOSORT_KEY_PARTS_H

#include "duosort.h"
#include "rules.h"

#include <string.h>

typedef enum { KEY_UNSIGNED, KEY_SIGNED, KEY_FLOAT, KEY_STRING } key_kind;

typedef struct {
    key_kind kind;
    unsigned size;          /* 0 for a string */
    unsigned fraction_bits; /* of a float */
} key_type_facts;

/* For a valid type, or 0. */
static inline key_type_facts facts_of_key_type(duosort_key_type type) {
    static const key_type_facts facts[] = {
        [0] = {KEY_UNSIGNED, 4, 0},           [DUOSORT_U8] = {KEY_UNSIGNED, 1, 0},
        [DUOSORT_I8] = {KEY_SIGNED, 1, 0},    [DUOSORT_U16] = {KEY_UNSIGNED, 2, 0},
        [DUOSORT_I16] = {KEY_SIGNED, 2, 0},   [DUOSORT_U32] = {KEY_UNSIGNED, 4, 0},
        [DUOSORT_I32] = {KEY_SIGNED, 4, 0},   [DUOSORT_U64] = {KEY_UNSIGNED, 8, 0},
        [DUOSORT_I64] = {KEY_SIGNED, 8, 0},   [DUOSORT_U128] = {KEY_UNSIGNED, 16, 0},
        [DUOSORT_I128] = {KEY_SIGNED, 16, 0}, [DUOSORT_F16] = {KEY_FLOAT, 2, 10},
        [DUOSORT_BF16] = {KEY_FLOAT, 2, 7},   [DUOSORT_F32] = {KEY_FLOAT, 4, 23},
        [DUOSORT_F64] = {KEY_FLOAT, 8, 52},   [DUOSORT_BYTES] = {KEY_STRING, 0, 0},
    };
    return facts[type];
}

/* One key of a valid description, with its defaults filled in. */
typedef struct {
    key_type_facts type; /* with a string's size */
    uint32_t stride;     /* of the array that holds it */
    uint32_t offset;
    uint16_t begin_bit;
    uint16_t end_bit;
    bool descending;
    bool total_order;
} key_field;

/* Key number 0 is the description's own, and the later keys follow. */
static inline key_field key_field_of(const duosort_desc *desc, size_t number) {
    const duosort_later_key key =
        number > 0
            ? desc->later_keys[number - 1]
            : (duosort_later_key){desc->key_type, desc->order, desc->key_size, desc->key_offset};
    key_type_facts type = facts_of_key_type(key.key_type);
    type.size = type.kind == KEY_STRING ? (unsigned)key.key_size : type.size;
    return (key_field){
        .type = type,
        .stride = desc->record_size > 0 ? (uint32_t)desc->record_size : type.size,
        .offset = (uint32_t)key.key_offset,
        .begin_bit = (uint16_t)(number == 0 ? desc->begin_bit : 0),
        .end_bit = (uint16_t)(number == 0 && desc->end_bit > 0 ? desc->end_bit : 8 * type.size),
        .descending = key.order == DUOSORT_DESCENDING,
        .total_order = desc->float_order == DUOSORT_FLOAT_TOTAL};
}

static inline size_t key_part_count(const key_field *key) { return (key->type.size + 7) / 8; }

/* ---- The operands ---- */

static inline uint64_t low_ones(unsigned bits) {
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}

static inline key_order integer_order(unsigned width, unsigned begin_bit, unsigned end_bit,
                                      bool is_signed, bool descending) {
    const uint64_t sign = is_signed ? low_ones(width) ^ low_ones(width - 1) : 0;
    const uint64_t flip = descending ? sign ^ low_ones(width) : sign;
    const uint64_t compared = low_ones(end_bit) & ~low_ones(begin_bit) & low_ones(width);
    /* Bits outside the range are not flipped, so that a key without any has equal radix
     * and ordered keys. */
    return (key_order){.flip = flip & compared,
                       .compared = compared,
                       .shift = compared == 0 ? 0 : begin_bit,
                       .last_key = flip ^ low_ones(width)};
}

/* For a float that is shifted up by `lift` bits to fill a word: see to_wide_radix_key. */
static inline key_order float_order(const key_field *key, unsigned lift) {
    const uint64_t all = low_ones(8 * key->type.size);
    const uint64_t magnitude = all >> 1;
    const uint64_t flip = key->descending ? all : 0;
    if (key->total_order) {
        return (key_order){.flip = flip << lift,
                           .shift = lift,
                           .nan_above = all << lift,
                           .last_key = flip | magnitude};
    }
    return (key_order){.flip = flip << lift,
                       .shift = lift,
                       .nan_above = (magnitude & ~low_ones(key->type.fraction_bits)) << lift,
                       .minus_zero = (all ^ magnitude) << lift,
                       .last_key = magnitude & ~low_ones(key->type.fraction_bits - 1)};
}

static inline key_column key_part(const key_field *key, size_t part) {
    const key_kind kind = key->type.kind;
    const unsigned before = 8 * (unsigned)part; /* bytes in the more significant parts */
    const unsigned size = key->type.size - before < 8 ? key->type.size - before : 8;
    const unsigned after = key->type.size - before - size;
    const bool low_part_first = kind != KEY_STRING && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    key_column column = {.stride = key->stride,
                         .offset = key->offset + (low_part_first ? after : before),
                         .size = size,
                         .is_float = kind == KEY_FLOAT,
                         .is_string = kind == KEY_STRING,
                         .bits = 8 * size};
    if (kind == KEY_FLOAT) {
        column.order = float_order(key, 64 - 8 * size);
        return column;
    }
    const unsigned begin_bit = key->begin_bit > 8 * after ? key->begin_bit - 8 * after : 0;
    const unsigned end_bit = key->end_bit > 8 * after ? key->end_bit - 8 * after : 0;
    column.order = integer_order(8 * size, begin_bit, end_bit, kind == KEY_SIGNED && part == 0,
                                 key->descending);
    column.bits = (uint32_t)__builtin_popcountll(column.order.compared);
    return column;
}

/* ---- Memory, at any alignment ---- */

INLINE uint64_t load_string_part(const unsigned char *bytes, size_t size) {
    uint64_t bits = 0;
    if (size == sizeof bits) {
        memcpy(&bits, bytes, sizeof bits);
        return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(bits) : bits;
    }
    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
    }
    return bits;
}

/* The bits of element number `i`, for to_wide_radix_key. */
INLINE uint64_t load_key_part(const key_column *column, const void *elements, size_t i) {
    const unsigned char *bytes =
        (const unsigned char *)elements + i * column->stride + column->offset;
    union {
        uint16_t half;
        uint32_t narrow;
        uint64_t wide;
    } number;
    switch (column->is_string ? 1 : column->size) {
    case sizeof number.half:
        memcpy(&number.half, bytes, sizeof number.half);
        return number.half;
    case sizeof number.narrow:
        memcpy(&number.narrow, bytes, sizeof number.narrow);
        return number.narrow;
    case sizeof number.wide:
        memcpy(&number.wide, bytes, sizeof number.wide);
        return number.wide;
    default:
        return load_string_part(bytes, column->size);
    }
}

/* The opposite. */
static inline void store_key_part(const key_column *column, void *elements, size_t i,
                                  uint64_t bits) {
    unsigned char *bytes = (unsigned char *)elements + i * column->stride + column->offset;
    const bool high_byte_first = column->is_string || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    for (size_t byte = 0; byte < column->size; byte++) {
        bytes[high_byte_first ? column->size - 1 - byte : byte] = (unsigned char)(bits >> 8 * byte);
    }
}

#endif
