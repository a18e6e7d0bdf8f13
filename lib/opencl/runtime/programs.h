/* Builds kernel programs on demand, and caches them in their device. */
#ifndef DUOSORT_PROGRAMS_H
#define DUOSORT_PROGRAMS_H

#include "lib/opencl/planner/shape.h"

typedef enum {
    DUO_SORT_CHUNKS,
    DUO_MERGE_RUNS,
    DUO_RESET,
    DUO_HISTOGRAM,
    DUO_SCHEDULE,
    DUO_COUNT_SPANS,
    DUO_SCATTER,
    DUO_CUT_SPANS,
    DUO_LOCAL_SORT,
    DUO_SORT_DEFERRED,
    DUO_SORT_BATCHES,
    DUO_MERGE_BATCHES,
    DUO_EXTRACT_KEYS,
    DUO_COPY_ELEMENTS,
    DUO_MOVE_ELEMENTS,
    DUO_INVERT,
    DUO_PAD,
    DUO_ARRANGE_SLABS,
    DUO_SUM_SPANS_32,
    DUO_SUM_SPANS_64,
    DUO_SCAN_SPANS_32,
    DUO_SCAN_SPANS_64,
    DUO_SEARCH,
    DUO_ADD_RANKS,
    DUO_BOUNDS,
    DUO_BEST_OF_CHUNKS,
    DUO_MARK_CHUNKS,
    DUO_COLLECT_CHUNKS,
    DUO_KERNELS
} duo_kernel_id;

typedef struct {
    const char *name;
    duo_program_kind program;
    size_t arrays;
    size_t args_size;
} duo_kernel_facts;

extern const duo_kernel_facts duo_kernels[DUO_KERNELS];

/* It lasts as long as the device. Once it is in the cache, only `trusted` changes. */
typedef struct duo_program {
    struct duo_program *next;
    duo_variant variant;
    duo_shape shape;
    cl_program handle;
    atomic_bool trusted; /* it has passed its self-check */
} duo_program;

static inline bool duo_is_trusted(const duo_program *program) { return program->trusted; }

static inline void duo_set_trusted(const duo_program *program, bool trusted) {
    ((duo_program *)program)->trusted = trusted;
}

/* Both are safe from any thread. The first gives NULL for a program that is not built yet, and
 * never waits for a build. */
const duo_program *duo_find_program(const duo_device *device, const duo_variant *variant);
duosort_status duo_build_program(duo_device *device, const duo_variant *variant,
                                 const duo_program **program);

void duo_release_programs(duo_device *device);

/* Kernel objects hold their arguments, so threads cannot share them. Those that the program lacks
 * are NULL. */
duosort_status duo_create_kernels(const duo_program *program, cl_kernel kernels[DUO_KERNELS]);
void duo_release_kernels(cl_kernel kernels[DUO_KERNELS]);

/* ---- source.c ---- */

enum { DUO_MAX_SOURCES = 24, DUO_OPTIONS_SIZE = 1024 };

typedef struct {
    const char *files[DUO_MAX_SOURCES];
    cl_uint file_count;
    char options[DUO_OPTIONS_SIZE];
} duo_source;

void duo_compose_source(const duo_device *device, const duo_variant *variant,
                        const duo_shape *shape, duo_source *source);

/* ---- cache.c: both do nothing unless the user has named a folder ---- */

/* A built program, or NULL. */
cl_program duo_load_cached(const duo_device *device, const duo_source *source);

void duo_store_cached(const duo_device *device, const duo_source *source, cl_program program);

#endif
