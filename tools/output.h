/* The outputs of a sort: files, which are replaced by drafts, and streams. Every failure ends the
 * program with its cause. */
#ifndef DUOSORT_OUTPUT_H
#define DUOSORT_OUTPUT_H

#include "tools/endpoint.h"
#include "tools/stream.h"

#include <stddef.h>

typedef struct {
    const endpoint *destination;
    stream direct; /* unless the destination is a file */
    const void *data;
    size_t size;
} output;

enum { MAX_OUTPUTS = 2 };

/* Called before the work, so that a bad destination fails early. */
void prepare_output(output *out, const endpoint *destination);

/* Writes each output's data. No file changes until all are written, and the first changes last,
 * because it may replace the input. */
void write_outputs(output *outputs, size_t count);

#endif
