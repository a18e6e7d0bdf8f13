/* A draft is a new file that takes its destination's name once it is whole and on the disk. Every
 * failure ends the program with its cause. */
#ifndef DUOSORT_DRAFT_H
#define DUOSORT_DRAFT_H

#include "tools/files/endpoint.h"
#include "tools/files/temporary.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const endpoint *destination;
    bool replaces; /* whether the destination exists */
    int descriptor;
    uint64_t size;
    temporary *name;   /* NULL while the draft has none */
    temporary *backup; /* a link to the replaced file, while it may have to be put back */
} draft;

/* Tries an empty draft, so that a destination is refused before the work. */
void draft_check(const endpoint *destination);

draft draft_open(const endpoint *destination);

void draft_append(draft *file, const void *data, size_t size);

/* Follows the last write. */
void draft_finish(const draft *file);

/* Replaces every destination or none, the first one last, and closes the drafts. */
void drafts_commit(draft *files, size_t count);

#endif
