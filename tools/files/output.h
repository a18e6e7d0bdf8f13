/* The outputs of a sort: files, which are replaced by drafts, and streams. Every failure ends the
 * program with its cause. */
#ifndef DUOSORT_OUTPUT_H
#define DUOSORT_OUTPUT_H

#include "tools/files/descriptors.h"
#include "tools/files/draft.h"
#include "tools/files/endpoint.h"
#include "tools/files/spill.h"
#include "tools/files/stream.h"

#include <stddef.h>

typedef struct {
    const void *data;
    size_t size;
} byte_span;

/* An output consists of its header, whatever is appended, and its tail. */
typedef struct {
    const endpoint *destination;
    byte_span header; /* its bytes may change until the end, except for a stream that is not held */
    byte_span tail;
    bool is_held; /* whether a stream gets nothing until the end */

    bool has_begun;
    draft file;
    stream direct;
    spill held; /* what was appended to a stream that is held */
} output;

enum { MAX_OUTPUTS = 2 };

/* Called before the work, so that a bad destination fails early. */
void prepare_output(output *out, const endpoint *destination, const char *temp_folder);

void append_output(output *out, const void *data, size_t size);

/* What follows the header, to be written in any order instead of appended. A stream has no place.
 */
file_place output_place(output *out);

/* No file changes until all outputs are written, and the first changes last, because it may replace
 * the input. */
void finish_outputs(output *outputs, size_t count);

#endif
