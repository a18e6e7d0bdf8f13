/* The CPU's operations. Each allocates all that it needs before it writes, so a failure leaves the
 * caller's arrays whole. `threads` is how many to use. */
#ifndef DUOSORT_OPERATIONS_H
#define DUOSORT_OPERATIONS_H

#include "cpu/sort/sort.h"

duosort_status duo_cpu_top(duo_cpu_plan *plan, const duo_job *job, unsigned threads);
void duo_cpu_bounds(const duo_job *job, unsigned threads);
void duo_cpu_search(const duo_job *job, unsigned threads);
void duo_cpu_scan(const duo_job *job, unsigned threads);

#endif
