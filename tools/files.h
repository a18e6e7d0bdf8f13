/* Whole-file input, and output that appears complete or not at all. "-" is a standard stream. Every
 * failure ends the program with its cause. */
#ifndef DUOSORT_FILES_H
#define DUOSORT_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Refuses a file that is no whole number of keys. The caller frees the result. */
void *read_keys(const char *path, size_t key_size, size_t *count);

/* Also for paths that do not exist yet. */
bool same_file(const char *first, const char *second);

/* A regular file is written beside its destination and renamed. Anything else is a stream, and is
 * written directly. */
typedef struct {
    const char *name;
    int descriptor;
    char *destination; /* NULL for a stream */
    char *draft;
    const void *data;
    size_t size;
} output_file;

enum { MAX_OUTPUTS = 2 };

/* Called before the work, so that a bad path fails early. */
output_file open_output(const char *path);

/* Writes each output's data. No destination changes until all are written. */
void write_outputs(output_file *outputs, size_t count);

#endif
