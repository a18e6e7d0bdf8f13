/* Writes sorted rows as IN has them: with its header and in its order of elements. Every failure
 * ends the program with its cause. */
#ifndef DUOSORT_RESULT_H
#define DUOSORT_RESULT_H

#include "tools/files/output.h"
#include "tools/sort/batch.h"
#include "tools/sort/transposer.h"

/* It has an output for each stored column that is in use, and must not move while it is open. */
typedef struct {
    const sort_job *job;
    output *outputs;
    size_t output_count;
    npy_header headers[STORED_COLUMNS]; /* empty for a raw output */
    char index_header[NPY_INDEX_HEADER_ROOM];
    transposer columns[STORED_COLUMNS]; /* if the contents are transposed */
    uint64_t count;                     /* of the records so far */
} result;

void open_result(result *to, const sort_job *job, const input *in, output *outputs);

batch_sink result_sink(result *to);

/* Adds the last batch, which may be empty, and commits the outputs. */
void finish_result(result *to, const batch *last);

#endif
