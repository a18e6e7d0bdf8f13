/* What all of libduosort_mpi uses: local failures, memory, and threads. */
#ifndef DUOSORT_MPI_BASE_H
#define DUOSORT_MPI_BASE_H

#include "duosort_mpi.h"

#include <stdbool.h>

enum { MESSAGE_SIZE = 1024 };

/* Sets what duosort_last_error returns. The arguments may include the current message. */
void duo_mpi_set_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define FAIL(status, ...) (duo_mpi_set_error(__VA_ARGS__), (duosort_status)(status))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        const duosort_status tried = (call);                                                       \
        if (tried != DUOSORT_OK) {                                                                 \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

/* Copies a public struct, which may be of an earlier or a later version. */
duosort_status duo_mpi_read_struct(const char *name, const void *theirs, void *ours, size_t size);

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }

static inline unsigned bit_width(uint64_t x) {
    return x == 0 ? 0 : 64 - (unsigned)__builtin_clzll(x);
}

/* Baseline x86-64 cannot compare vectors of 64-bit numbers, so such loops are compiled twice. */
#ifdef HAVE_X86_LEAVES
#define AVX2 __attribute__((target("avx2")))
static inline bool has_avx2(void) { return __builtin_cpu_supports("avx2"); }
#else
#define AVX2
static inline bool has_avx2(void) { return false; }
#endif

/* ---- Memory ---- */

enum { CACHE_LINE = 64 };

/* Memory that is kept between calls. The struct starts as zeros. */
typedef struct {
    char *memory;
    size_t size;
} scratch;

/* Makes it at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_mpi_grow(scratch *block, size_t size);

/* Lays arrays out one after another. Without memory, it only adds up their sizes. */
typedef struct {
    char *memory;
    size_t used;
} arena;

static inline void *take(arena *from, size_t count, size_t element_size) {
    const size_t start = from->used;
    from->used += (count * element_size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return from->memory ? from->memory + start : NULL;
}

/* ---- Threads. They never call MPI. ---- */

enum { MAX_THREADS = 16 }; /* the passes here are bound by memory long before that */

/* Works on elements [first, end), which are the span with that number. */
typedef void span_task(const void *context, size_t first, size_t end, size_t span);

/* How many spans duo_mpi_run_spans cuts `count` elements into: 1 or more. */
size_t duo_mpi_span_count(size_t threads, size_t count);

void duo_mpi_run_spans(size_t threads, size_t count, span_task *task, const void *context);

#endif
