/* The CPU's sort of a job. */
#ifndef DUOSORT_SORT_H
#define DUOSORT_SORT_H

#include "lib/core/backend.h"

/* Bare keys of more bytes are partitioned in place. That takes one more pass through memory, and
 * about a third more time, so it is kept for data whose copy would matter. Only tests change this.
 */
extern size_t duo_cpu_most_copied;

/* Allocates all that it needs before it writes, so a failure leaves the caller's arrays whole. */
duosort_status duo_cpu_sort(duo_cpu_plan *plan, const duo_job *job, unsigned threads);

#endif
