/* A plan's scratch in host memory. */
#ifndef DUOSORT_SCRATCH_H
#define DUOSORT_SCRATCH_H

#include "lib/backend.h"

/* Makes the scratch at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_grow_scratch(duo_cpu_plan *plan, size_t size);

#endif
