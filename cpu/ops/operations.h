/* The CPU's function for each entry of the operation table. Each allocates all that it needs before
 * it writes, so that a failure leaves the caller's arrays whole. `threads` suits the job's count.
 */
#ifndef DUOSORT_CPU_OPERATIONS_H
#define DUOSORT_CPU_OPERATIONS_H

#include "lib/core/backend.h"

typedef duosort_status duo_cpu_operation(duo_cpu_plan *plan, const duo_job *job, unsigned threads);

#define DUO_DECLARE_CPU_OPERATION(id, name) duo_cpu_operation duo_cpu_##name;
DUO_FOR_EACH_OPERATION(DUO_DECLARE_CPU_OPERATION)

#endif
