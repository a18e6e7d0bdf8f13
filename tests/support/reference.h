/* The sort that the tests believe: a merge sort, with the manual's wording of the order. It
 * shares nothing with the library. */
#ifndef DUOSORT_REFERENCE_H
#define DUOSORT_REFERENCE_H

#include "duosort.h"

/* The stable sorting permutation. The caller frees it. */
size_t *reference_permutation(const duosort_desc *desc, const void *keys, size_t count);

/* Negative, 0 or positive, for two keys' bits. */
int reference_compare(const duosort_desc *desc, uint64_t a, uint64_t b);

/* The bin of an integer key: its compared bits. UINT64_MAX if they make a negative number. */
uint64_t reference_bin(const duosort_desc *desc, uint64_t key);

/* The key that pads an output. */
uint64_t reference_padding_key(const duosort_desc *desc);

uint64_t load_number(const void *array, size_t index, size_t size);
void store_number(void *array, size_t index, size_t size, uint64_t number);

#endif
