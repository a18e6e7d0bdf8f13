/* Seeded keys that are hard to sort, and the arrays that hold them. */
#ifndef DUOSORT_TEST_KEYS_H
#define DUOSORT_TEST_KEYS_H

#include "tests/support/fixture.h"
#include "tools/workload.h"

enum { MAX_KEYS = 1 + DUOSORT_MAX_LATER_KEYS };

/* With zeros, NaNs, infinities and each type's extremes among them, for types of up to 8 bytes. The
 * caller frees them. */
void *awkward_keys(duosort_key_type type, size_t count);

/* Of any type, drawn from so many values. Long ones mostly differ from another in one byte. */
void *tied_keys(const duosort_desc *desc, size_t count, size_t distinct);

/* Each of a description's keys, as a plain array. */
typedef struct {
    size_t count;
    size_t key_count;
    const void *keys[MAX_KEYS];
} key_table;

/* Takes over the first key, and adds later ones with many ties. */
key_table make_key_table(const duosort_desc *desc, void *first, size_t count);
void free_key_table(const key_table *table);

/* Puts element order[i] at i. */
void reorder_key_table(const duosort_desc *desc, key_table *table, const size_t *order);

/* The keys in records of random bytes, as the description has them. */
guarded_array make_records(const duosort_desc *desc, const void *keys, size_t count, size_t room);

/* Gives a call its keys: the records, and the inputs of any arrays of later keys. */
void add_keys(const duosort_desc *desc, const key_table *table, size_t room, call *what);

/* Where a call has a key of an element. */
const void *key_in(const duosort_desc *desc, const call *what, size_t number, size_t i);

size_t index_size_of(const duosort_desc *desc);

/* Cuts `count` elements into segments of these lengths in turn, and returns how many there are. */
size_t cut_segments(size_t count, const size_t *lengths, size_t length_count, size_t index_size,
                    guarded_array *offsets);

#endif
