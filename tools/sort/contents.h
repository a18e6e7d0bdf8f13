/* What IN holds: records of one size, in rows that are each sorted on their own. A plain number is
 * a record too. Every failure ends the program with its cause. */
#ifndef DUOSORT_CONTENTS_H
#define DUOSORT_CONTENTS_H

#include "tools/files/input.h"
#include "tools/formats/npy.h"
#include "tools/sort/keys.h"

typedef struct {
    bool is_npy;
    npy_array array;
    key_list keys;
    size_t record_size;
    uint64_t count;      /* UNKNOWN_SIZE for a raw stream */
    uint64_t row_length; /* the last dimension, or else `count` */
    bool is_transposed;  /* whether the rows are interleaved, as in Fortran order */
} contents;

/* Reads up to the first record. */
contents examine_input(input *in, const sort_options *chosen);
void free_contents(contents *found);

/* Refuses an input whose size, once it is known, does not agree. */
void check_input_size(const input *in, const contents *found);

#endif
