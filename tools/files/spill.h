/* A spill file holds data that memory has no room for. It has no name, so it goes when the program
 * does, however that ends. Every failure ends the program with its cause. */
#ifndef DUOSORT_SPILL_H
#define DUOSORT_SPILL_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *folder;
    char *name; /* for messages; NULL until the first write, which creates the file */
    int descriptor;
    uint64_t size;
} spill;

void spill_append(spill *file, const void *data, size_t size);
void spill_read(const spill *file, uint64_t offset, void *data, size_t size);

/* Leaves it empty, and ready for more. */
void spill_discard(spill *file);

/* Tries an empty file, so that a folder is refused before the work. */
void spill_check(const char *folder);

#endif
