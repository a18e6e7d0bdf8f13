/* Serial sums of one component of consecutive elements. */
#ifndef DUOSORT_SUMS_H
#define DUOSORT_SUMS_H

#include "lib/core/job.h"

/* Threads take *chunks* of this many elements. As it is a power of two, the sums of the chunks can
 * be summed like single numbers, with the same result. */
enum { DUO_SUM_CHUNK = 8192 };

typedef struct {
    const char *from;
    char *to; /* may be the same */
    size_t count;
    size_t stride;
    bool inclusive;
    const char *before; /* optional: the sum of earlier chunks, if this is a chunk */
    char *total;        /* optional */
} duo_scan_span;

typedef struct {
    /* `before` is as above. The sum of nothing is -0. */
    void (*fold)(const char *from, size_t count, size_t stride, const char *before, char *to);
    void (*scan)(const duo_scan_span *span);
} duo_sums;

duo_sums duo_sums_of(duo_numbers numbers);

#endif
