/* A status line on a terminal's standard error, with the phase and the time left. It appears only
 * once work has taken half a second. A sort's work is the bytes that it reads or writes. */
#ifndef DUOSORT_PROGRESS_H
#define DUOSORT_PROGRESS_H

#include <stdint.h>

void progress_start(void);

/* `phase` must be a literal. */
void progress_phase(const char *phase);

/* How much work is left, in this phase and all later ones. Until that is said, the line shows only
 * how much is done. */
void progress_expect(double work);

void progress_advance(uint64_t work);

/* Erases the line. Safe without progress_start. */
void progress_stop(void);

#endif
