/* The descriptors that the command inherits, which may be closed or non-blocking. */
#ifndef DUOSORT_DESCRIPTORS_H
#define DUOSORT_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Disables each standard descriptor that is closed. A file opened later would take its number, and
 * with it the messages or keys that were meant for the standard stream. */
void reserve_standard_descriptors(void);

/* Keeps the number taken, but has reads and writes fail as if it were closed. */
void disable_descriptor(int descriptor);

/* False for one that is closed or disabled. */
bool is_open(int descriptor);

/* These wait, also on a non-blocking descriptor. A failure ends the program with its cause after
 * `name`. read_some returns how many bytes it read, and 0 at the end. */
size_t read_some(int descriptor, void *data, size_t size, const char *name);
void write_all(int descriptor, const void *data, size_t size, const char *name);

/* A place in a regular file, which something else keeps open. */
typedef struct {
    const char *name; /* for messages; NULL if there is no such place */
    int descriptor;
    uint64_t offset;
} file_place;

/* These leave the position of a file as it is, and take all `size` bytes or fail. `offset`
 * counts from the place. */
void read_at(file_place place, uint64_t offset, void *data, size_t size);
void write_at(file_place place, uint64_t offset, const void *data, size_t size);

#endif
