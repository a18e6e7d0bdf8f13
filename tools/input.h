/* Whole-file input. Every failure ends the program with its cause. */
#ifndef DUOSORT_INPUT_H
#define DUOSORT_INPUT_H

#include "tools/endpoint.h"

#include <stddef.h>

/* Refuses an input that is no whole number of keys. The caller frees the result. */
void *read_keys(const endpoint *input, size_t key_size, size_t *count);

#endif
