/* A plain stable sort, written from the manual and without the library's key order. */
#ifndef DUOSORT_MPI_REFERENCE_H
#define DUOSORT_MPI_REFERENCE_H

#include "mpi/tests/harness.h"

/* Key number 0 is the description's own. Its key_size is filled in. */
duosort_later_key key_of(const duosort_desc *desc, size_t number);

/* The bits of a float's fraction; 0 for other types. */
unsigned fraction_bits_of(duosort_key_type type);

/* Where the byte of that significance, from 0, lies in a key. */
size_t place_of_byte(duosort_later_key key, size_t significance);

/* The input position of each sorted element. `arrays` are the keys' arrays. */
uint64_t *reference_order(const duosort_desc *desc, unsigned char *const *arrays, size_t count);

#endif
