/* The CPU's sort of a job. */
#ifndef DUOSORT_SORT_H
#define DUOSORT_SORT_H

#include "lib/core/backend.h"

/* Allocates all that it needs before it writes, so a failure leaves the caller's arrays whole. */
duosort_status duo_cpu_sort(duo_cpu_plan *plan, const duo_job *job, unsigned threads);

#endif
