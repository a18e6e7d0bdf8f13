#include "mpi/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

void duo_mpi_set_error(const char *format, ...) {
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    duosort_set_last_error(message);
}

duosort_status duo_mpi_read_struct(const char *name, const void *theirs, void *ours, size_t size) {
    enum { MAX_STRUCT_SIZE = 4096 }; /* anything more is an uninitialized size */
    if (!theirs) {
        return FAIL(DUOSORT_ERROR_INVALID, "%s is NULL", name);
    }
    const size_t their_size = *(const size_t *)theirs;
    if (their_size < sizeof their_size || their_size > MAX_STRUCT_SIZE) {
        return FAIL(DUOSORT_ERROR_INVALID,
                    "%s.struct_size is %zu: start the struct from its _INIT macro", name,
                    their_size);
    }
    for (size_t i = size; i < their_size; i++) {
        if (((const char *)theirs)[i] != 0) {
            return FAIL(DUOSORT_ERROR_UNSUPPORTED,
                        "%s sets a field at byte %zu that libduosort_mpi does not know", name, i);
        }
    }
    memset(ours, 0, size);
    memcpy(ours, theirs, smaller(their_size, size));
    memcpy(ours, &size, sizeof size);
    return DUOSORT_OK;
}

/* They save page faults, and MPI pins them faster when it copies between processes. */
static void ask_for_huge_pages(const scratch *block) {
#ifdef MADV_HUGEPAGE
    enum { HUGE_PAGE = 2 << 20 };
    const size_t skipped = (0 - (uintptr_t)block->memory) % HUGE_PAGE;
    if (block->size >= skipped + HUGE_PAGE) {
        madvise(block->memory + skipped, (block->size - skipped) / HUGE_PAGE * HUGE_PAGE,
                MADV_HUGEPAGE);
    }
#else
    (void)block;
#endif
}

duosort_status duo_mpi_grow(scratch *block, size_t size) {
    if (block->memory && block->size >= size) {
        return DUOSORT_OK;
    }
    free(block->memory);
    block->memory = malloc(larger(size, 1));
    block->size = block->memory ? size : 0;
    ask_for_huge_pages(block);
    return block->memory ? DUOSORT_OK
                         : FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for %zu bytes", size);
}

size_t duo_mpi_span_count(size_t threads, size_t count) {
    enum { MIN_SPAN = 1 << 16 }; /* about 0.1 ms of work, several times a thread's waking */
    return larger(1, smaller(threads, count / MIN_SPAN));
}

void duo_mpi_run_spans(size_t threads, size_t count, span_task *task, const void *context) {
    const size_t spans = duo_mpi_span_count(threads, count);
    if (spans == 1) {
        task(context, 0, count, 0);
        return;
    }
#ifdef _OPENMP
#pragma omp parallel for num_threads((int)spans)
#endif
    for (size_t span = 0; span < spans; span++) {
        const size_t length = count / spans;
        task(context, span * length, span + 1 == spans ? count : (span + 1) * length, span);
    }
}
