/* The sort that the tests believe: a merge sort, with the manual's wording of the order. It
 * shares nothing with the library. */
#ifndef DUOSORT_REFERENCE_H
#define DUOSORT_REFERENCE_H

#include "duosort.h"

#include <stdbool.h>

/* The description of one key alone. Number 0 is the first. */
duosort_desc desc_of_key(const duosort_desc *desc, size_t number);

/* Of the first key. */
size_t size_of_key(const duosort_desc *desc);
bool is_float_type(duosort_key_type type);

/* The stable sorting permutation, by the first key. The caller frees it. */
size_t *reference_permutation(const duosort_desc *desc, const void *keys, size_t count);

/* The same by all keys, each a plain array, for the elements from `begin` to `end`. */
void reference_order(const duosort_desc *desc, const void *const *keys, size_t begin, size_t end,
                     size_t *permutation);

/* Negative, 0 or positive. */
int reference_compare(const duosort_desc *desc, const void *a, const void *b);

/* The bin of an integer key: its compared bits. UINT64_MAX if they make a negative number. */
uint64_t reference_bin(const duosort_desc *desc, uint64_t key);

/* Writes the key that pads an output. */
void reference_padding_key(const duosort_desc *desc, void *key);

/* The bits of infinity. */
uint64_t infinity_of(duosort_key_type type);

uint64_t load_number(const void *array, size_t index, size_t size);
void store_number(void *array, size_t index, size_t size, uint64_t number);

#endif
