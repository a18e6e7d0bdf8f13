#include "tests/support/keys.h"

#include "tests/support/reference.h"

#include <assert.h>
#include <stdlib.h>

static void *random_bytes(size_t size, uint64_t seed) {
    uint64_t *words = allocate(size + sizeof *words);
    make_keys(words, DUOSORT_U64, size / sizeof *words + 1, PATTERN_BITS, seed + test_seed());
    return words;
}

void *awkward_keys(duosort_key_type type, size_t count) {
    const size_t size = size_of_key(&(duosort_desc){.key_type = type});
    const uint64_t sign = UINT64_C(1) << (8 * size - 1);
    const uint64_t infinity = infinity_of(is_float_type(type) ? type
                                          : size == 8         ? DUOSORT_F64
                                                              : DUOSORT_F32);
    const uint64_t magnitudes[] = {
        0, 1, sign - 1, infinity, infinity - 1, infinity + 1, infinity | infinity >> 1};
    void *keys = random_bytes(count * size, count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = load_number(keys, i, size);
        if (key % 3 == 0) {
            store_number(keys, i, size, (key & sign) | magnitudes[key / 3 % LENGTH(magnitudes)]);
        }
    }
    return keys;
}

static unsigned char *similar_keys(size_t size, size_t count) {
    static const unsigned char extremes[] = {0, 0x7f, 0x80, 0xff};
    unsigned char *keys = random_bytes(count * size, count);
    uint64_t *dice = random_bytes(count * sizeof *dice, size);
    for (size_t i = 1; i < count; i++) {
        unsigned char *key = keys + i * size;
        if (dice[i] % 8 > 0) {
            const unsigned char changed = dice[i] & 8 ? key[0] : extremes[dice[i] >> 4 & 3];
            memcpy(key, keys + (dice[i] >> 32) % i * size, size);
            key[(dice[i] >> 8 & 0xffffff) % size] = changed;
        }
    }
    free(dice);
    return keys;
}

void *tied_keys(const duosort_desc *desc, size_t count, size_t distinct) {
    assert(distinct > 0 || count == 0);
    const size_t size = size_of_key(desc);
    char *values = desc->key_type >= DUOSORT_U128 ? (void *)similar_keys(size, distinct)
                                                  : awkward_keys(desc->key_type, distinct);
    uint64_t *dice = random_bytes(count * sizeof *dice, count + distinct + size);
    char *keys = allocate(count * size);
    for (size_t i = 0; i < count; i++) {
        memcpy(keys + i * size, values + dice[i] % distinct * size, size);
    }
    free(values);
    free(dice);
    return keys;
}

/* ---- Tables ---- */

key_table make_key_table(const duosort_desc *desc, void *first, size_t count) {
    key_table table = {count, desc->later_key_count + 1, {first}};
    for (size_t number = 1; number < table.key_count; number++) {
        const duosort_desc key = desc_of_key(desc, number);
        const bool is_last = number == desc->later_key_count;
        table.keys[number] = tied_keys(&key, count, is_last ? count / 8 + 2 : 2 + number % 5);
    }
    return table;
}

void free_key_table(const key_table *table) {
    for (size_t number = 0; number < table->key_count; number++) {
        free((void *)table->keys[number]);
    }
}

void reorder_key_table(const duosort_desc *desc, key_table *table, const size_t *order) {
    for (size_t number = 0; number < table->key_count; number++) {
        const duosort_desc key = desc_of_key(desc, number);
        const size_t size = size_of_key(&key);
        char *moved = allocate(table->count * size);
        for (size_t i = 0; i < table->count; i++) {
            memcpy(moved + i * size, (const char *)table->keys[number] + order[i] * size, size);
        }
        free((void *)table->keys[number]);
        table->keys[number] = moved;
    }
}

/* ---- Arrays ---- */

static void fill_field(const duosort_desc *key, const void *keys, size_t count,
                       guarded_array records) {
    const size_t size = size_of_key(key);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)start_of(records) + i * records.element_size + key->key_offset,
               (const char *)keys + i * size, size);
    }
}

guarded_array make_records(const duosort_desc *desc, const void *keys, size_t count, size_t room) {
    const size_t size = desc->record_size ? desc->record_size : size_of_key(desc);
    const guarded_array records = make_array(room > count ? room : count, size);
    make_keys(start_of(records), DUOSORT_U8, size > size_of_key(desc) ? count * size : 0,
              PATTERN_BITS, 3);
    fill_field(desc, keys, count, records);
    return records;
}

void add_keys(const duosort_desc *desc, const key_table *table, size_t room, call *what) {
    what->arrays[KEYS] = make_records(desc, table->keys[0], table->count, room);
    for (size_t number = 1; number < table->key_count; number++) {
        const duosort_desc key = desc_of_key(desc, number);
        if (desc->record_size > 0) {
            fill_field(&key, table->keys[number], table->count, what->arrays[KEYS]);
        } else {
            what->arrays[COLUMNS + 2 * what->later_keys++] =
                make_records(&key, table->keys[number], table->count, room);
        }
    }
}

const void *key_in(const duosort_desc *desc, const call *what, size_t number, size_t i) {
    const guarded_array array =
        what->arrays[number == 0 || desc->record_size > 0 ? KEYS : COLUMNS + 2 * (number - 1)];
    return (char *)start_of(array) + i * array.element_size + desc_of_key(desc, number).key_offset;
}

size_t index_size_of(const duosort_desc *desc) { return desc->index_size ? desc->index_size : 4; }

size_t cut_segments(size_t count, const size_t *lengths, size_t length_count, size_t index_size,
                    guarded_array *offsets) {
    assert(length_count > 0);
    size_t segments = 0;
    for (size_t end = 0; end < count || segments < length_count; segments++) {
        end += lengths[segments % length_count];
    }
    *offsets = make_array(segments + 1, index_size);
    for (size_t segment = 0, end = 0; segment <= segments;
         end += lengths[segment++ % length_count]) {
        store_number(start_of(*offsets), segment, index_size, end < count ? end : count);
    }
    return segments;
}
