/* Builds kernel programs on demand, and caches them in their device. */
#ifndef DUOSORT_PROGRAMS_H
#define DUOSORT_PROGRAMS_H

#include "lib/opencl/shape.h"

typedef enum {
    DUO_SORT_CHUNKS,
    DUO_MERGE_RUNS,
    DUO_RESET,
    DUO_SURVEY,
    DUO_SCHEDULE,
    DUO_COUNT_SPANS,
    DUO_SCATTER,
    DUO_CUT_SPANS,
    DUO_SORT_SPANS,
    DUO_SORT_LEFTOVERS,
    DUO_COPY_WORDS,
    DUO_FILL_WORDS,
    DUO_GATHER,
    DUO_INVERT,
    DUO_ARRANGE_SLABS,
    DUO_KERNELS
} duo_kernel_id;

extern const char *const duo_kernel_names[DUO_KERNELS];

/* Never changes once it is in the cache, and lasts as long as the device. */
typedef struct duo_program {
    struct duo_program *next;
    duo_variant variant;
    duo_shape shape;
    cl_program handle;
} duo_program;

/* Safe from any thread. */
duosort_status duo_get_program(duo_device *device, const duo_variant *variant,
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

#endif
