#include "mpi/columns.h"

#include "kernels/common/rules.h"

#include <string.h>

typedef enum { GATHER, SCATTER } move_kind;

typedef struct {
    char *to;
    const char *from;
    size_t size;
    const uint64_t *indices;
} move;

INLINE void move_batch(move what, size_t size, move_kind kind, size_t first, size_t count) {
    size_t indices[BATCH];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        indices[i] = (size_t)what.indices[first + i];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        memcpy(what.to + (kind == GATHER ? first + i : indices[i]) * size,
               what.from + (kind == GATHER ? indices[i] : first + i) * size, size);
    }
}

INLINE void move_sized(move what, size_t size, move_kind kind, size_t first, size_t end) {
    for (; first + BATCH <= end; first += BATCH) {
        move_batch(what, size, kind, first, BATCH);
    }
    for (; first < end; first++) {
        move_batch(what, size, kind, first, 1);
    }
}

/* The usual sizes are constants, so that memcpy becomes a load and a store or two. */
INLINE void move_span(const move *what, move_kind kind, size_t first, size_t end) {
    switch (what->size) {
    case 1:
        move_sized(*what, 1, kind, first, end);
        break;
    case 2:
        move_sized(*what, 2, kind, first, end);
        break;
    case 4:
        move_sized(*what, 4, kind, first, end);
        break;
    case 8:
        move_sized(*what, 8, kind, first, end);
        break;
    case 12:
        move_sized(*what, 12, kind, first, end);
        break;
    case 16:
        move_sized(*what, 16, kind, first, end);
        break;
    default:
        move_sized(*what, what->size, kind, first, end);
    }
}

static void gather_span(const void *context, size_t first, size_t end, size_t span) {
    (void)span;
    move_span(context, GATHER, first, end);
}

static void scatter_span(const void *context, size_t first, size_t end, size_t span) {
    (void)span;
    move_span(context, SCATTER, first, end);
}

static void copy_span(const void *context, size_t first, size_t end, size_t span) {
    (void)span;
    const move *what = context;
    if (end > first) {
        memcpy(what->to + first * what->size, what->from + first * what->size,
               (end - first) * what->size);
    }
}

void duo_mpi_gather(void *to, const void *from, size_t size, const uint64_t *indices, size_t count,
                    size_t threads) {
    duo_mpi_run_spans(threads, count, gather_span, &(move){to, from, size, .indices = indices});
}

void duo_mpi_scatter(void *to, const void *from, size_t size, const uint64_t *indices, size_t count,
                     size_t threads) {
    duo_mpi_run_spans(threads, count, scatter_span, &(move){to, from, size, .indices = indices});
}

void duo_mpi_copy(void *to, const void *from, size_t size, size_t count, size_t threads) {
    duo_mpi_run_spans(threads, count, copy_span, &(move){to, from, .size = size});
}
