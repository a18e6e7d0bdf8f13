/* The host's view of kernels/common/manifest.h. */
#ifndef DUOSORT_KERNELS_H
#define DUOSORT_KERNELS_H

#include "kernels/common/manifest.h"
#include "kernels/common/ops_args.h"
#include "kernels/common/sort_args.h"
#include "kernels/common/table_args.h"
#include "lib/opencl/planner/shape.h"

/* clang-format off */
#define DUO_FOR_EACH_KERNEL(X)                                                                     \
    COMMON_KERNELS(X) MERGE_KERNELS(X) CONTROL_KERNELS(X) RADIX_KERNELS(X) LOCAL_SORT_KERNELS(X)   \
    PRESORTED_KERNELS(X) SEGMENTS_KERNELS(X) SHORT_SEGMENTS_KERNELS(X) MERGE_PATH_KERNELS(X)       \
    OPS_KERNELS(X) KEYS_KERNELS(X) UNIQUE_KERNELS(X) SELECT_KERNELS(X) NUMBERS_KERNELS(X)
/* clang-format on */

#define DUO_KERNEL_ID(name, ...) DUO_KERNEL_##name,
typedef enum { DUO_FOR_EACH_KERNEL(DUO_KERNEL_ID) DUO_KERNELS } duo_kernel_id;

typedef struct {
    const char *name;
    size_t buffers;
    bool takes_offsets;
    bool takes_keys; /* a key_layout and its buffers come first */
    size_t args_size;
} duo_kernel_signature;

extern const duo_kernel_signature duo_kernels[DUO_KERNELS];

bool duo_has_kernel(const duo_program *program, duo_kernel_id kernel);

/* The first kind of program that has the kernel. */
duo_program_kind duo_kind_with(duo_kernel_id kernel);

/* The slots that a work-group of a reduction takes. */
size_t duo_tile_slots(const duo_program *program);

/* The most outliers that a block of presorted keys has room for. */
size_t duo_max_outliers(const duo_program *program);

/* In bytes, without the scalar fields. */
size_t duo_local_memory(const duo_program *program, duo_kernel_id kernel);

#endif
