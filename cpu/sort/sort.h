/* The CPU's sort or merge of a job whose format is simple. */
#ifndef DUOSORT_SORT_H
#define DUOSORT_SORT_H

#include "lib/core/backend.h"

/* Bare keys of more bytes are partitioned in place. That takes one more pass through memory, and
 * about a third more time, so it is kept for data whose copy would matter. Only tests change this.
 */
extern size_t duo_cpu_most_copied;

/* Allocates all that it needs before it writes, so a failure leaves the caller's arrays whole. */
duosort_status duo_sort_simple(duo_cpu_plan *plan, const duo_job *job);

/* The same in place, but segments 0, 2, 4 and so on stay as they are. */
duosort_status duo_sort_odd_segments(duo_cpu_plan *plan, const duo_job *job);

/* A top-k of half the keys or more, as a sort that leaves its last buckets out. It may decline. */
duosort_status duo_sort_most(duo_cpu_plan *plan, const duo_job *job, bool *is_done);

void duo_outline_simple(const duo_cpu_plan *plan, const duo_job *job, duo_outline *outline);

/* A sort of arrays of the library's own. `values` may be NULL. */
duo_job duo_job_in_place(const duo_format *format, size_t count, void *keys, void *values);

#endif
