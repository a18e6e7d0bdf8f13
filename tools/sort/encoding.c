#include "tools/sort/encoding.h"

#include <byteswap.h>

enum { BLOCK_SIZE = 16 << 10 }; /* of records, which stay in the L1 cache from key to key */

static bool is_native(const sort_key *key) {
    return key->role == KEY_VALUE && !key->is_swapped && key->count == 1 &&
           key->size <= DUOSORT_MAX_KEY_SIZE;
}

size_t code_size(const key_list *list) {
    bool all_native = list->count <= MAX_KEY_OPTIONS;
    for (size_t i = 0; i < list->count && all_native; i++) {
        all_native = is_native(&list->keys[i]);
    }
    return all_native ? 0 : list->size;
}

/* Such a code is an unsigned integer, which sorts faster than a string. */
static bool is_one_number(const key_list *list) {
    return list->count == 1 && list->keys->count == 1 && list->keys->type != DUOSORT_BYTES;
}

/* ---- Describing ---- */

static duosort_later_key record_key(const key_list *list, size_t number) {
    const sort_key *key = &list->keys[number];
    return (duosort_later_key){key->type, key->order, key->size, key->offset};
}

static duosort_later_key code_key(const key_list *list, size_t number) {
    const size_t offset = number * DUOSORT_MAX_KEY_SIZE;
    const size_t size = lesser(list->size - offset, DUOSORT_MAX_KEY_SIZE);
    const duosort_key_type type = !is_one_number(list) ? DUOSORT_BYTES
                                  : size == 2          ? DUOSORT_U16
                                  : size == 4          ? DUOSORT_U32
                                                       : DUOSORT_U64;
    return (duosort_later_key){type, DUOSORT_ASCENDING, size, offset};
}

duosort_desc describe_keys(const key_list *list, size_t record_size,
                           duosort_later_key later_keys[DUOSORT_MAX_LATER_KEYS]) {
    const size_t encoded = code_size(list);
    duosort_later_key (*key_of)(const key_list *, size_t) = encoded ? code_key : record_key;
    const duosort_later_key first = key_of(list, 0);
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = first.key_type;
    desc.order = first.order;
    desc.key_size = first.key_size;
    desc.key_offset = first.key_offset;
    desc.float_order = list->float_order;
    desc.later_key_count = encoded ? (encoded - 1) / DUOSORT_MAX_KEY_SIZE : list->count - 1;
    desc.later_keys = desc.later_key_count > 0 ? later_keys : NULL;
    for (size_t i = 0; i < desc.later_key_count; i++) {
        later_keys[i] = key_of(list, i + 1);
    }
    const size_t size = encoded ? encoded : record_size;
    desc.record_size = size > first.key_size || desc.later_key_count > 0 ? size : 0;
    return desc;
}

/* ---- Numbers. Each is held in the top bits of a word, whatever its size. ---- */

static const uint64_t sign = 1ULL << 63;
static const bool host_is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

static uint64_t load(const char *from, size_t size, bool is_swapped) {
    uint64_t word = 0;
    memcpy(&word, from, size);
    word = is_swapped ? bswap_64(word) : word;
    return is_swapped == host_is_little ? word : word << (64 - 8 * size);
}

static void store(char *to, size_t size, bool is_swapped, uint64_t word) {
    word = is_swapped == host_is_little ? word : word >> (64 - 8 * size);
    word = is_swapped ? bswap_64(word) : word;
    memcpy(to, &word, size);
}

static bool is_nan(uint64_t word, size_t size) {
    const unsigned exponent_bits = size == 2 ? 5 : size == 4 ? 8 : 11;
    return word << 1 > UINT64_MAX << (64 - exponent_bits);
}

/* What decides how a number is turned into one that sorts as unsigned. */
typedef struct {
    bool is_float;
    bool is_numeric; /* a float whose zeros tie, and whose NaNs come last */
    bool is_time;
    uint64_t flipped; /* the bits to flip last */
} number_order;

static number_order order_of(const sort_key *key, duosort_float_order float_order) {
    const duosort_key_type type = key->type;
    const bool is_float = type == DUOSORT_F16 || type == DUOSORT_F32 || type == DUOSORT_F64;
    const bool is_unsigned =
        type == DUOSORT_U8 || type == DUOSORT_U16 || type == DUOSORT_U32 || type == DUOSORT_U64;
    return (number_order){
        is_float, is_float && float_order == DUOSORT_FLOAT_NUMERIC, key->role == KEY_TIME,
        (is_unsigned ? 0 : sign) ^ (key->order == DUOSORT_DESCENDING ? UINT64_MAX : 0)};
}

static inline uint64_t encode_number(uint64_t word, size_t size, number_order order) {
    if ((order.is_numeric && is_nan(word, size)) || (order.is_time && word == sign)) {
        return UINT64_MAX;
    }
    if (order.is_time && order.flipped == sign) {
        word -= 1ULL << (64 - 8 * size); /* into the place of NaT, to free the last one */
    }
    if (order.is_float && word & sign) {
        word = order.is_numeric && word == sign ? 0 : word ^ ~sign;
    }
    return word ^ order.flipped;
}

/* ---- Encoding ---- */

/* One key of each record in a block, and its place in their codes. */
typedef struct {
    const char *from;
    size_t record_size;
    char *to;
    size_t code_size;
    size_t count;
} key_column;

/* Inlined for each size, so that a load or store is one instruction. */
__attribute__((always_inline)) static inline void
encode_sized(const key_list *list, const sort_key *key, key_column column, size_t size) {
    const number_order order = order_of(key, list->float_order);
    const bool swaps_key = key->is_swapped;
    const bool swaps_code = host_is_little && !is_one_number(list);
    for (size_t at = 0; at < key->count * size; at += size) {
        for (size_t i = 0; i < column.count; i++) {
            const uint64_t word = load(column.from + i * column.record_size + at, size, swaps_key);
            store(column.to + i * column.code_size + at, size, swaps_code,
                  encode_number(word, size, order));
        }
    }
}

static void encode_numbers(const key_list *list, const sort_key *key, key_column column) {
    switch (key->size) {
    case 1:
        encode_sized(list, key, column, 1);
        break;
    case 2:
        encode_sized(list, key, column, 2);
        break;
    case 4:
        encode_sized(list, key, column, 4);
        break;
    default:
        encode_sized(list, key, column, 8);
    }
}

static void encode_bytes(const sort_key *key, key_column column) {
    const char flipped = key->order == DUOSORT_DESCENDING ? ~0 : 0;
    for (size_t i = 0; i < column.count; i++) {
        for (size_t at = 0; at < key->size; at++) {
            column.to[i * column.code_size + at] =
                (char)(column.from[i * column.record_size + at] ^ flipped);
        }
    }
}

static void encode_nan_parts(const sort_key *key, key_column column) {
    const size_t size = key->size;
    for (size_t i = 0; i < column.count; i++) {
        const char *real = column.from + i * column.record_size;
        column.to[i * column.code_size] =
            (char)(2 * is_nan(load(real, size, key->is_swapped), size) +
                   is_nan(load(real + size, size, key->is_swapped), size));
    }
}

static void encode_block(const key_list *list, key_column block) {
    for (const sort_key *key = list->keys; key < list->keys + list->count; key++) {
        key_column column = block;
        column.from += key->offset;
        if (key->role == KEY_NAN_PARTS) {
            encode_nan_parts(key, column);
        } else if (key->type == DUOSORT_BYTES) {
            encode_bytes(key, column);
        } else {
            encode_numbers(list, key, column);
        }
        block.to += compared_size(key);
    }
}

void encode_keys(const key_list *list, const char *records, size_t record_size, size_t count,
                 char *codes) {
    const size_t block = BLOCK_SIZE / record_size + 1;
    for (size_t done = 0; done < count; done += block) {
        encode_block(list, (key_column){records + done * record_size, record_size,
                                        codes + done * list->size, list->size,
                                        lesser(block, count - done)});
    }
}
