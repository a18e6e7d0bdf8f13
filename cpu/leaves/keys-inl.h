/* The leaves that map between keys and words. The includer first defines `word`. */
#ifndef DUOSORT_KEYS_INL_H
#define DUOSORT_KEYS_INL_H

#include "cpu/leaves/leaves.h"
#include "cpu/simd/vector.h"
#include "kernels/common/order.h"

/* With duo_load alone, clang converts 32-bit words in 64-bit lanes. */
INLINE word load_bits(const char *from, size_t size) {
    word bits;
    if (size != sizeof bits) {
        return (word)duo_load(from, size);
    }
    memcpy(&bits, from, sizeof bits);
    return bits;
}

/* Finds all of a range but whether it ascends. */
INLINE duo_key_range convert_as(key_order order, const char *restrict keys, size_t count,
                                word *restrict radix_keys, size_t stride, size_t size,
                                bool is_float) {
    word lowest = ~(word)0;
    word highest = 0;
    word lost = 0;
    for (size_t i = 0; i < count; i++) {
        const word bits = load_bits(keys + i * stride, size);
        const word radix_key = to_radix_key(bits, order, is_float);
        radix_keys[i] = radix_key;
        lowest = radix_key < lowest ? radix_key : lowest;
        highest = radix_key > highest ? radix_key : highest;
        lost |= radix_key ^ to_ordered_key(bits, order, is_float);
    }
    return (duo_key_range){lowest, highest, .reversible = lost == 0};
}

/* Loads `size` bytes for each key, and takes their low word. */
INLINE duo_key_range convert_words(const duo_format *format, const char *keys, size_t count,
                                   word *radix_keys, size_t stride, size_t size) {
    return format->is_float
               ? convert_as(format->order, keys, count, radix_keys, stride, size, true)
               : convert_as(format->order, keys, count, radix_keys, stride, size, false);
}

/* Floats of 16 bits, which are shifted up to fill a word of 32. */
INLINE duo_key_range convert_halves(key_order order, const char *restrict keys, size_t count,
                                    word *restrict radix_keys, size_t stride) {
    word lowest = UINT16_MAX;
    word highest = 0;
    for (size_t i = 0; i < count; i++) {
        radix_keys[i] = to_radix_key((word)duo_load(keys + i * stride, 2) << 16, order, true) >> 16;
        lowest = radix_keys[i] < lowest ? radix_keys[i] : lowest;
        highest = radix_keys[i] > highest ? radix_keys[i] : highest;
    }
    return (duo_key_range){lowest, highest, .reversible = false};
}

/* The usual sizes of an element get loops of their own, which vectorize. */
INLINE duo_key_range convert_by_size(const duo_element *element, const char *elements, size_t count,
                                     word *radix_keys) {
    /* Of a pair of words: clang vectorizes loads without gaps better. */
    enum { LOADED = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? sizeof(uint64_t) : sizeof(word) };
    const duo_format *format = element->format;
    const char *keys = elements + element->key_offset;
    const size_t stride = element->size;
    if (sizeof(word) == 8 || format->key_size == sizeof(word)) {
        return stride == sizeof(word)
                   ? convert_words(format, keys, count, radix_keys, sizeof(word), sizeof(word))
               : stride == 2 * sizeof(word) && element->key_offset == 0
                   ? convert_words(format, keys, count, radix_keys, 2 * sizeof(word), LOADED)
                   : convert_words(format, keys, count, radix_keys, stride, sizeof(word));
    }
    if (format->is_float) {
        return stride == 2 ? convert_halves(format->order, keys, count, radix_keys, 2)
                           : convert_halves(format->order, keys, count, radix_keys, stride);
    }
    if (format->key_size == 2) {
        return stride == 2 ? convert_as(format->order, keys, count, radix_keys, 2, 2, false)
                           : convert_as(format->order, keys, count, radix_keys, stride, 2, false);
    }
    return stride == 1 ? convert_as(format->order, keys, count, radix_keys, 1, 1, false)
                       : convert_as(format->order, keys, count, radix_keys, stride, 1, false);
}

static duo_key_range convert_and_measure(const duo_element *element, const char *elements,
                                         size_t count, word *radix_keys) {
    return convert_by_size(element, elements, count, radix_keys);
}

/* Faster, as the measuring drops out. */
static void convert_keys(const duo_element *element, const char *elements, size_t count,
                         word *radix_keys) {
    convert_by_size(element, elements, count, radix_keys);
}

static void wide_radix_keys(const duo_element *element, const char *elements, size_t count,
                            uint64_t *wide) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    for (size_t i = 0; i < count; i++) {
        wide[i] = radix_keys[i];
    }
}

static void key_offsets(const duo_element *element, const char *elements, size_t count,
                        uint64_t lowest, uint32_t *restrict offsets) {
    _Alignas(64) word radix_keys[DUO_BATCH];
    convert_keys(element, elements, count, radix_keys);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = (uint32_t)(radix_keys[i] - (word)lowest);
    }
}

static duo_key_range scan_range(const duo_element *element, const char *elements, size_t count) {
    _Alignas(64) word radix_keys[DUO_BATCH + 1];
    duo_key_range range = convert_and_measure(element, elements, count, radix_keys);
    radix_keys[count] = radix_keys[count - 1];
    word rises = 0;
    word falls = 0;
    for (size_t i = 0; i < count; i++) {
        rises += radix_keys[i] < radix_keys[i + 1];
        falls += radix_keys[i] > radix_keys[i + 1];
    }
    range.ascending = falls == 0;
    range.descending = rises == 0;
    range.has_ties = rises + falls + 1 < count;
    return range;
}

INLINE void restore_as(key_order order, const char *ordered_keys, size_t count, char *keys,
                       size_t size, bool is_float) {
    for (size_t i = 0; i < count; i++) {
        const word ordered = (word)duo_load(ordered_keys + i * sizeof(word), sizeof(word));
        duo_store(keys + i * size, size, from_ordered_key(ordered, order, is_float));
    }
}

static void restore_keys(const duo_format *format, char *words, size_t count) {
    if (format->is_float) {
        restore_as(format->order, words, count, words, sizeof(word), true);
    } else if (format->order.flip != 0) {
        restore_as(format->order, words, count, words, sizeof(word), false);
    }
}

#endif
