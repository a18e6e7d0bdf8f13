/* The records of IN, row by row. Every failure ends the program with its cause. */
#ifndef DUOSORT_SOURCE_H
#define DUOSORT_SOURCE_H

#include "tools/sort/batch.h"
#include "tools/sort/transposer.h"

typedef struct {
    const sort_job *job;
    input *in;
    transposer rows; /* if the contents are transposed */
    uint64_t taken;  /* records so far */
} source;

source open_source(const sort_job *job, input *in);
void close_source(source *from);

/* Adds `count` records to the batch, or those that a raw stream has left. */
void read_records(source *from, batch *part, size_t count);

#endif
