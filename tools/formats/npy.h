/* The header of NumPy's .npy files, versions 1 to 3. Nothing here does I/O or ends the program. */
#ifndef DUOSORT_NPY_H
#define DUOSORT_NPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_SIZE = sizeof NPY_MAGIC - 1,
    NPY_PREFIX_SIZE = 12,        /* enough to tell a header's size, and less than any header */
    NPY_MAX_HEADER = 1 << 20,    /* some 40,000 fields */
    NPY_MAX_DIMENSIONS = 64,     /* as in NumPy 2 */
    NPY_MAX_NESTING = 32,        /* of structured types, which the parser's stack has to hold */
    NPY_INDEX_HEADER_ROOM = 2048 /* for the longest shape */
};

/* The type of an array, or of one field in it. The fields of a structured type follow it. */
typedef struct {
    const char *name;  /* empty for the array's own type, and for padding */
    const char *title; /* a second name, or NULL */
    const char *code;  /* such as "<f8"; NULL if the type is structured */
    char kind;         /* the code's letter; 'V' if the type is structured */
    bool is_swapped;   /* whether its byte order is not the host's */
    bool is_sub_array;
    size_t offset;      /* in the structured type that holds it */
    size_t size;        /* of one element */
    size_t count;       /* of elements: 1, unless it is a sub-array */
    size_t descendants; /* how many of the following types are inside this one */
} npy_type;

/* A header as it is in the file. */
typedef struct {
    char *bytes;
    size_t size;
    size_t length_offset; /* of the digits that give the last dimension */
} npy_header;

typedef struct {
    npy_header header;
    npy_type *types; /* the first is the array's own */
    char *strings;   /* what the types point to */
    bool is_fortran;
    unsigned dimensions;
    uint64_t shape[NPY_MAX_DIMENSIONS];
    uint64_t count; /* of elements, whose bytes are at most INT64_MAX */
} npy_array;

/* These two return NULL, or what is wrong with the header. */
const char *npy_header_size(const char prefix[NPY_PREFIX_SIZE], size_t *size);

/* `bytes` are as many as npy_header_size said. Call npy_free whatever the result. */
const char *npy_parse(const char *bytes, size_t size, npy_array *array);
void npy_free(npy_array *array);

/* Cuts the last dimension to `length`. The header keeps its size, so that it can be rewritten
 * after the data. */
void npy_shorten(npy_header *header, uint64_t length);

/* The header of an array of indices with the shape and order of `array`, built in `room`. */
npy_header npy_index_header(const npy_array *array, size_t index_size,
                            char room[NPY_INDEX_HEADER_ROOM]);

/* Whether a file that starts so is a .npz. */
bool npy_is_archive(const char *bytes, size_t size);

#endif
