/* The bytes of IN. Every failure ends the program with its cause. */
#ifndef DUOSORT_INPUT_H
#define DUOSORT_INPUT_H

#include "tools/files/descriptors.h"
#include "tools/files/endpoint.h"

#include <stddef.h>
#include <stdint.h>

#define UNKNOWN_SIZE UINT64_MAX

typedef struct {
    const endpoint *origin;
    int descriptor;
    uint64_t size;     /* UNKNOWN_SIZE for a stream that has not ended */
    uint64_t position; /* bytes read or skipped, without those that were only peeked at */
    char *ahead;       /* the bytes that were peeked at */
    size_t ahead_size;
    bool has_ended; /* whether the descriptor has no more */
} input;

input input_open(const endpoint *origin);
void input_close(input *in);

/* Has the next `size` bytes in `ahead`, or all that are left. Returns how many that is. */
size_t input_peek(input *in, size_t size);

/* Drops bytes that were peeked at. */
void input_skip(input *in, size_t size);

/* Returns fewer than `size` only at the end. */
size_t input_read(input *in, void *data, size_t size);

/* What is left, to be read in any order instead. A stream has no place. */
file_place input_place(const input *in);

#endif
