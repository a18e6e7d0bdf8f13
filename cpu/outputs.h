/* The work on either side of the sort itself: indices, gathered values, padding and slabs. */
#ifndef DUOSORT_OUTPUTS_H
#define DUOSORT_OUTPUTS_H

#include "lib/backend.h"

typedef struct {
    const duo_job *job;
    unsigned threads;
    char *indices; /* NULL if the sort carries none */
    size_t index_size;
    char
        *gathered; /* where values are gathered; NULL if the sort carries them, or there are none */
} duo_outputs;

/* Before the sort: gives each key its position. */
void duo_number_keys(duo_outputs *outputs);

/* After it: writes all that follows from the sorted keys and indices. */
void duo_write_outputs(duo_outputs *outputs);

#endif
