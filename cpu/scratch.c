#include "cpu/scratch.h"

#include "lib/base.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void duo_cpu_release(duo_cpu_plan *plan) {
    free(plan->scratch);
    plan->scratch = NULL;
    plan->scratch_size = 0;
}

duosort_status duo_grow_scratch(duo_cpu_plan *plan, size_t size) {
    if (size <= plan->scratch_size) {
        return DUOSORT_OK;
    }
    duo_cpu_release(plan);
    const size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : 256;
    size = duo_round_up(size, alignment);
    plan->scratch = aligned_alloc(alignment, size);
    if (!plan->scratch) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "the scratch needs %zu bytes of host memory",
                        size);
    }
    plan->scratch_size = size;
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages would cost as much as the sort. */
    if (alignment == HUGE_PAGE) {
        madvise(plan->scratch, size, MADV_HUGEPAGE);
    }
#endif
    return DUOSORT_OK;
}
