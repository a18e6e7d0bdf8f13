/* Moves elements of any size by an array of indices. An index out of range is passed over. */
#ifndef DUOSORT_REORDER_H
#define DUOSORT_REORDER_H

#include "lib/core/backend.h"

typedef struct {
    char *indices;
    size_t index_size;
    size_t index_base;
    size_t count; /* of the indices */
    size_t limit; /* the length of the array that they point into */
    unsigned threads;
} duo_indexing;

/* to[i] = from[indices[i]] */
void duo_gather_by(const duo_indexing *by, char *to, const char *from, size_t size);

/* to[indices[i]] = from[i] */
void duo_scatter_by(const duo_indexing *by, char *to, const char *from, size_t size);

/* to[indices[i]] = i, or the place of rank i in the slab layout */
void duo_invert_by(const duo_indexing *by, char *to, bool in_slabs);

#endif
