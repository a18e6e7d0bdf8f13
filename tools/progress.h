/* A status line on a terminal's standard error. It appears only once work has taken half a second.
 */
#ifndef DUOSORT_PROGRESS_H
#define DUOSORT_PROGRESS_H

#include <stddef.h>

void progress_start(void);

/* `stage` must be a literal. `total` is in bytes, and 0 if it is unknown. */
void progress_stage(const char *stage, size_t total);

void progress_advance(size_t bytes);

/* Erases the line. Safe without progress_start. */
void progress_stop(void);

#endif
