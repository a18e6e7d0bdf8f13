#include "lib/opencl/planner/kernels.h"

#define BUFFERS(n) n, false, false
#define OFFSET_BUFFERS(n) n, true, false
#define KEYS_AND_BUFFERS(n) n, true, true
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
#define KEY_BYTES program->variant.key.key_size
#define IS_FLOAT program->variant.key.is_float
#define SHORT_TILES program->variant.short_tiles
#define ATOMIC_RANK program->shape.atomic_rank
#define HELD_SIZE duo_max(KEY_SIZE, sizeof(uint32_t))
#define WORD_SIZE duo_max(program->variant.key.key_size, sizeof(uint32_t))
#define VALUE_SIZE program->variant.word_size
#define VALUE_WORDS program->variant.words
#define POSITION_SIZE (program->variant.wide ? sizeof(uint64_t) : sizeof(uint32_t))

#define MEMBER(name, ...) [DUO_KERNEL_##name] = true,

static const bool members[DUO_PROGRAM_KINDS][DUO_KERNELS] = {
    [DUO_PROGRAM_MERGE] = {COMMON_KERNELS(MEMBER) MERGE_KERNELS(MEMBER)},
    [DUO_PROGRAM_RADIX] = {COMMON_KERNELS(MEMBER) CONTROL_KERNELS(MEMBER) RADIX_KERNELS(MEMBER)},
    [DUO_PROGRAM_LOCAL_SORT] = {COMMON_KERNELS(MEMBER) LOCAL_SORT_KERNELS(MEMBER)},
    [DUO_PROGRAM_PRESORTED] = {COMMON_KERNELS(MEMBER) PRESORTED_KERNELS(MEMBER)},
    [DUO_PROGRAM_SEGMENTS] = {COMMON_KERNELS(MEMBER) SEGMENTS_KERNELS(MEMBER)},
    [DUO_PROGRAM_SHORT_SEGMENTS] = {COMMON_KERNELS(MEMBER) CONTROL_KERNELS(MEMBER)
                                        SHORT_SEGMENTS_KERNELS(MEMBER)},
    [DUO_PROGRAM_MERGE_PATH] = {COMMON_KERNELS(MEMBER) MERGE_PATH_KERNELS(MEMBER)},
    [DUO_PROGRAM_OPS] = {COMMON_KERNELS(MEMBER) OPS_KERNELS(MEMBER)},
    [DUO_PROGRAM_KEYS] = {COMMON_KERNELS(MEMBER) KEYS_KERNELS(MEMBER)},
    [DUO_PROGRAM_UNIQUE] = {COMMON_KERNELS(MEMBER) UNIQUE_KERNELS(MEMBER)},
    [DUO_PROGRAM_SELECT] = {COMMON_KERNELS(MEMBER) SELECT_KERNELS(MEMBER)},
    [DUO_PROGRAM_NUMBERS] = {COMMON_KERNELS(MEMBER) NUMBERS_KERNELS(MEMBER)},
};

#define PRESENCE(name, parameters, args_type, local_memory, is_present) (is_present),

bool duo_has_kernel(const duo_program *program, duo_kernel_id kernel) {
    const bool is_present[DUO_KERNELS] = {DUO_FOR_EACH_KERNEL(PRESENCE)};
    return members[program->variant.kind][kernel] && is_present[kernel];
}

duo_program_kind duo_kind_with(duo_kernel_id kernel) {
    duo_program_kind kind = 0;
    while (!members[kind][kernel]) {
        kind++;
    }
    return kind;
}

size_t duo_max_outliers(const duo_program *program) { return MAX_OUTLIERS; }

size_t duo_tile_slots(const duo_program *program) { return TILE_SLOTS; }

#define LOCAL_MEMORY(name, parameters, args_type, local_memory, is_present) (size_t)(local_memory),

size_t duo_local_memory(const duo_program *program, duo_kernel_id kernel) {
    /* NOLINTNEXTLINE(bugprone-*widening*): the products of constants are small */
    const size_t sizes[DUO_KERNELS] = {DUO_FOR_EACH_KERNEL(LOCAL_MEMORY)};
    return sizes[kernel];
}
