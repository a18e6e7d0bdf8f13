/* Host memory that a plan keeps between calls. */
#include "lib/core/base.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void duo_free_scratch(duo_scratch *scratch) {
    free(scratch->block);
    *scratch = (duo_scratch){0};
}

duosort_status duo_grow_scratch(duo_scratch *scratch, size_t size) {
    if (size <= scratch->size) {
        return DUOSORT_OK;
    }
    duo_free_scratch(scratch);
    const size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : DUO_ALIGNMENT;
    size = duo_round_up(size, alignment);
    /* glibc would map an aligned_alloc of megabytes afresh each time, where it reuses a malloc. */
    scratch->block = malloc(size + alignment);
    if (!scratch->block) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "the scratch needs %zu bytes of host memory",
                        size);
    }
    scratch->memory = (char *)scratch->block + (0 - (uintptr_t)scratch->block) % alignment;
    scratch->size = size;
#ifdef MADV_HUGEPAGE
    /* Faulting in small pages would cost as much as the sort. */
    if (alignment == HUGE_PAGE) {
        madvise(scratch->memory, size, MADV_HUGEPAGE);
    }
#endif
    return DUOSORT_OK;
}
