/* Takes a matrix line by line, and gives it back column by column. In Fortran order the rows to be
 * sorted are the file's columns. Every failure ends the program with its cause.
 *
 * The lines are collected in *bands* that fill the buffer, each stored column by column. If there
 * are several, they go to a spill file, and each holds one piece of any range of columns. */
#ifndef DUOSORT_TRANSPOSER_H
#define DUOSORT_TRANSPOSER_H

#include "tools/files/descriptors.h"
#include "tools/files/spill.h"

#include <stdbool.h>

typedef struct {
    uint64_t height;
    uint64_t width;
    size_t element_size;
    char *buffer;
    size_t capacity; /* of the buffer, in elements */
    uint64_t band_height;
    spill bands;
    file_place file; /* if it has a name, it takes the place of the spill file */
    uint64_t put;    /* elements so far */
    uint64_t got;
} transposer;

/* The buffer gets at most `capacity` elements, and at least one. */
transposer open_transposer(uint64_t height, uint64_t width, size_t element_size, size_t capacity,
                           const char *temp_folder);
void close_transposer(transposer *matrix);

/* If so, the buffer is the transposed matrix once all of it is put. */
static inline bool is_in_memory(const transposer *matrix) {
    return matrix->height * matrix->width <= matrix->capacity;
}

/* Where its pieces are large enough, a regular file saves the pass through the spill file. If it is
 * taken, `file` has a name. The matrix is then got from `lines` with nothing put, or put to
 * `columns` with nothing to get. */
void transposer_read_from(transposer *matrix, file_place lines);
void transposer_write_to(transposer *matrix, file_place columns);

/* All elements are put before the first is got. */
void transposer_put(transposer *matrix, const char *elements, size_t count);
void transposer_get(transposer *matrix, char *elements, size_t count);

#endif
