/* Every kernel's name, parameters and local memory. The host makes its kernel table from these
 * lists, and fits tiles to a device by these sizes. Each program declares its kernels from them, so
 * a kernel that differs from its entry does not compile.
 *
 * The capitals in the sizes are the build constants of types.cl. The host defines them as fields of
 * the shape that it is trying. */
#ifndef DUOSORT_MANIFEST_H
#define DUOSORT_MANIFEST_H

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SUB_GROUPS (GROUP / LANES)
#define TILE (GROUP * TILE_ROWS)
#define BATCH (GROUP * BATCH_ROWS)
#define CLUSTER (GROUP < MAX_CLUSTER ? GROUP : MAX_CLUSTER)

/* The bytes of the types that kernels keep in local memory, without their few scalar fields. */
#define LANES_MEMORY (EMULATED_LANES ? (SUB_GROUPS * RADIX + GROUP) * 4 : 0)
#define GROUP_MEMORY (LANES_MEMORY + SUB_GROUPS * 4)
#define TILE_MEMORY                                                                                \
    (TILE * LARGER(HELD_SIZE, VALUE_SIZE) + RADIX * (POSITION_SIZE + SUB_GROUPS * 4) + GROUP_MEMORY)
#define BATCH_MEMORY (BATCH * 8 + GROUP_MEMORY)
#define BLOCK_MERGE_MEMORY (BATCH * (KEY_SIZE + (VALUE_WORDS > 0 ? 2 : 0)) + GROUP * 4)
#define SEGMENTS_MEMORY (LARGER(BATCH_MEMORY, BLOCK_MERGE_MEMORY) + BATCH / 8)
#define SUMS_MEMORY ((GROUP + GROUP / CLUSTER) * 8)
#define BOUNDS_MEMORY ((MAX_BLOCKS + 1) * 8 + TILE * 4 + SUMS_MEMORY)

enum { SCALAR_FIELDS = 128 }; /* the most bytes by which a kernel may differ from its entry */

/* X(name, parameters, the struct that follows them, local memory, whether the program has it)
 * BUFFERS(n) is n buffers, whose offsets are in the struct. OFFSET_BUFFERS(n) has one after each.
 */
/* clang-format off */
#define COMMON_KERNELS(X)                                                                          \
    X(probe_loops,    BUFFERS(1),        uint32_t,     0,                             1)

#define MERGE_KERNELS(X)                                                                           \
    X(sort_chunks,    BUFFERS(6),        sort_args,    CHUNK * WORD_SIZE + GROUP * 4, 1)           \
    X(merge_runs,     BUFFERS(6),        sort_args,    GROUP * 4,                     1)

#define RADIX_KERNELS(X)                                                                           \
    X(reset,          BUFFERS(6),        sort_args,    0,                             1)           \
    X(histogram,      BUFFERS(6),        sort_args,    RADIX * (COPIES + 1) * 4,      1)           \
    X(schedule,       BUFFERS(6),        sort_args,    RADIX * POSITION_SIZE,         1)           \
    X(count_spans,    BUFFERS(6),        sort_args,    RADIX * 4,                     !LOOKBACK)   \
    X(scatter,        BUFFERS(6),        sort_args,    TILE_MEMORY,                   1)

#define LOCAL_SORT_KERNELS(X)                                                                      \
    X(cut_spans,      BUFFERS(6),        sort_args,    GROUP_MEMORY,                  1)           \
    X(local_sort,     BUFFERS(6),        sort_args,    BATCH_MEMORY,                  1)           \
    X(sort_deferred,  BUFFERS(6),        sort_args,    TILE_MEMORY,                   1)

#define SEGMENTS_KERNELS(X)                                                                        \
    X(sort_batches,   BUFFERS(7),        sort_args,    SEGMENTS_MEMORY,               1)           \
    X(merge_batches,  BUFFERS(7),        sort_args,    BLOCK_MERGE_MEMORY,            1)

#define OPS_KERNELS(X)                                                                             \
    X(extract_keys,   OFFSET_BUFFERS(2), column_args,  0,                             1)           \
    X(copy_elements,  OFFSET_BUFFERS(2), reorder_args, 0,                             1)           \
    X(move_elements,  OFFSET_BUFFERS(3), reorder_args, 0,                             1)           \
    X(invert,         OFFSET_BUFFERS(2), reorder_args, 0,                             1)           \
    X(pad,            OFFSET_BUFFERS(1), column_args,  0,                             1)           \
    X(arrange_slabs,  OFFSET_BUFFERS(1), reorder_args, SLAB_KEYS * 8,                 1)           \
    X(sum_spans_32,   OFFSET_BUFFERS(2), scan_args,    SUMS_MEMORY,                   1)           \
    X(sum_spans_64,   OFFSET_BUFFERS(2), scan_args,    SUMS_MEMORY,                   1)           \
    X(scan_spans_32,  OFFSET_BUFFERS(4), scan_args,    TILE * 8 + SUMS_MEMORY,        1)           \
    X(scan_spans_64,  OFFSET_BUFFERS(4), scan_args,    TILE * 8 + SUMS_MEMORY,        1)           \
    X(search,         OFFSET_BUFFERS(4), search_args,  0,                             1)           \
    X(add_ranks,      OFFSET_BUFFERS(3), search_args,  0,                             1)           \
    X(bounds,         OFFSET_BUFFERS(4), search_args,  BOUNDS_MEMORY,                 1)           \
    X(best_of_chunks, OFFSET_BUFFERS(2), top_args,     (GROUP + GROUP / CLUSTER) * 16,  1)           \
    X(mark_chunks,    OFFSET_BUFFERS(2), top_args,     0,                             1)           \
    X(collect_chunks, OFFSET_BUFFERS(4), top_args,     0,                             1)
/* clang-format on */

#endif
