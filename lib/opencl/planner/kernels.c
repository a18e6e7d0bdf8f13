#include "lib/opencl/planner/kernels.h"

#define BUFFERS(n) n, false
#define OFFSET_BUFFERS(n) n, true
#define SIGNATURE(name, parameters, args_type, ...) {#name, parameters, sizeof(args_type)},

const duo_kernel_signature duo_kernels[DUO_KERNELS] = {DUO_FOR_EACH_KERNEL(SIGNATURE)};

/* The manifest's build constants. */
#define GROUP ((size_t)program->shape.group)
#define LANES program->shape.lanes
#define EMULATED_LANES (program->shape.layer == DUO_LAYER_LOCAL)
#define TILE_ROWS program->shape.tile_rows
#define BATCH_ROWS program->shape.batch_rows
#define CHUNK program->shape.chunk
#define COPIES ((size_t)program->shape.copies)
#define LOOKBACK program->shape.lookback
#define KEY_SIZE program->variant.key.size
#define HELD_SIZE duo_max(KEY_SIZE, sizeof(uint32_t))
#define WORD_SIZE duo_max(program->variant.key.key_size, sizeof(uint32_t))
#define VALUE_SIZE program->variant.word_size
#define VALUE_WORDS program->variant.words
#define POSITION_SIZE (program->variant.wide ? sizeof(uint64_t) : sizeof(uint32_t))

#define PRESENCE(name, parameters, args_type, local_memory, is_present)                            \
    [DUO_KERNEL_##name] = (is_present),

bool duo_has_kernel(const duo_program *program, duo_kernel_id kernel) {
    const bool has[DUO_PROGRAM_KINDS][DUO_KERNELS] = {
        [DUO_PROGRAM_MERGE] = {COMMON_KERNELS(PRESENCE) MERGE_KERNELS(PRESENCE)},
        [DUO_PROGRAM_RADIX] = {COMMON_KERNELS(PRESENCE) RADIX_KERNELS(PRESENCE)},
        [DUO_PROGRAM_LOCAL_SORT] = {COMMON_KERNELS(PRESENCE) LOCAL_SORT_KERNELS(PRESENCE)},
        [DUO_PROGRAM_SEGMENTS] = {COMMON_KERNELS(PRESENCE) SEGMENTS_KERNELS(PRESENCE)},
        [DUO_PROGRAM_OPS] = {COMMON_KERNELS(PRESENCE) OPS_KERNELS(PRESENCE)}};
    return has[program->variant.kind][kernel];
}

#define LOCAL_MEMORY(name, parameters, args_type, local_memory, is_present) (size_t)(local_memory),

size_t duo_local_memory(const duo_program *program, duo_kernel_id kernel) {
    /* NOLINTNEXTLINE(bugprone-*widening*): the products of constants are small */
    const size_t sizes[DUO_KERNELS] = {DUO_FOR_EACH_KERNEL(LOCAL_MEMORY)};
    return sizes[kernel];
}
