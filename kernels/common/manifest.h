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
#define HAS_TRIE (LOOKBACK > 0 && WORD_SIZE == 8) /* see radix/branches.cl */
/* See radix/float_map.cl. Bare keys of 4 bytes take four passes in less time. */
#define HAS_MAP (IS_FLOAT && KEY_BYTES >= 4 && KEY_SIZE + VALUE_WORDS > 4 && !SHORT_TILES)
#define MAX_OUTLIERS (BATCH / 8) /* ordering them takes time in their number squared */
#define OUTLIER_ENTRIES (MAX_OUTLIERS < 256 ? 256 : 1024) /* a power of two, and no fewer */

/* See group/large_bins.cl. */
enum {
    /* Of a bin that is not large. A smaller one would leave most of a work-group idle. */
    MAX_BIN_SIZE = 64,
    /* Of large bins' keys, for each work-item. Beyond this, comparing all pairs could cost more
     * than the fallback. */
    LARGE_BIN_ROWS = 3
};
#define MAX_LARGE_BIN_KEYS (LARGE_BIN_ROWS * GROUP)
#define MAX_LARGE_BINS (MAX_LARGE_BIN_KEYS / MAX_BIN_SIZE + 1)

/* See segments/short.cl. */
enum {
    MAX_OWN_LENGTH = 24, /* that one work-item ranks; each key takes a register */
    LENGTH_CLASSES = MAX_OWN_LENGTH / 2 + 2, /* longer, each pair of lengths, and empty */
    MEASURED_ROWS = 8 /* loads that a work-item issues together, to overlap their latency */
};

/* The bytes of the types that kernels keep in local memory, without their few scalar fields. */
#define LANES_MEMORY (EMULATED_LANES ? (SUB_GROUPS * RADIX + GROUP) * 4 : 0)
#define GROUP_MEMORY (LANES_MEMORY + SUB_GROUPS * 4)
#define TILE_MEMORY (TILE * HELD_SIZE + RADIX * (POSITION_SIZE + SUB_GROUPS * 4) + GROUP_MEMORY)
#define BATCH_MEMORY                                                                               \
    (LARGER(BATCH * 8, (BATCH + BATCH_ROWS) * WORD_SIZE) + MAX_LARGE_BINS * 4 + GROUP_MEMORY)
#define SCHEDULE_MEMORY ((RADIX + RADIX / SCAN_RUN) * POSITION_SIZE)
#define SLOT_MEMORY (BATCH * (ATOMIC_RANK ? 6 : 4) + RADIX * SUB_GROUPS * 4 + GROUP_MEMORY)
#define SPLITTERS_MEMORY ((SPLITTERS_PER_GROUP + 1) * (SPLITTER_KEYS + 1) * WORD_SIZE)
#define OUTLIERS_MEMORY ((OUTLIER_ENTRIES + MAX_OUTLIERS) * 8)
#define BLOCKS_MEMORY (SLOT_MEMORY + MAX_OUTLIERS * 4)
#define BLOCK_MERGE_MEMORY (BATCH * (KEY_SIZE + (VALUE_WORDS > 0 ? 2 : 0)) + GROUP * 4)
#define SEGMENTS_MEMORY (LARGER(BATCH_MEMORY, BLOCK_MERGE_MEMORY) + BATCH / 8)
#define SHORT_MEMORY (BATCH * (LARGER(KEY_SIZE, VALUE_SIZE) + 2) + (GROUP + LENGTH_CLASSES) * 4)
#define SUMS_MEMORY ((GROUP + 2 * GROUP / CLUSTER) * 8)
#define CHAIN_MEMORY (CHAINED_PARTS * TILE * 8 + SUMS_MEMORY)
#define BOUNDS_MEMORY ((MAX_BLOCKS + 1) * 8 + TILE * 4 + SUMS_MEMORY)
#define KEY_LIST_MEMORY (KEY_ENTRIES * 8 + sizeof(key_layout))
#define MARK_MEMORY (KEY_LIST_MEMORY + GROUP * HEAD_ROWS)
#define HEADS_MEMORY (GROUP * (HEAD_ROWS * 2 + 12) + SUMS_MEMORY)
#define SELECT_MEMORY                                                                              \
    (KEY_LIST_MEMORY + MAX_SELECT_WORDS * 8 + (SELECT_RADIX + SELECT_STAGE) * 4 + SUMS_MEMORY)

/* A reduction holds STAGED numbers at a time. */
#define STAGED LARGER(TILE, (size_t)4 * BLOCK_LENGTH)
#define TILE_SLOTS (STAGED / BLOCK_LENGTH - 1)
#define STAGED_MEMORY ((STAGED + STAGED / LEAF) * 33 / 32 * WORD_SIZE + STAGED * 2)
#define SCANNED_MEMORY ((TILE + TILE / 32 + GROUP) * WORD_SIZE)

enum { SCALAR_FIELDS = 128 }; /* the most bytes by which a kernel may differ from its entry */

/* X(name, parameters, the struct that follows them, local memory, whether the program has it)
 * BUFFERS(n) is n buffers, whose offsets are in the struct. OFFSET_BUFFERS(n) has one after each.
 * KEYS_AND_BUFFERS(n) puts a key_layout and its buffers before those. */
/* clang-format off */
#define COMMON_KERNELS(X)                                                                          \
    X(probe_loops,    BUFFERS(1),        uint32_t,     0,                             1)

#define MERGE_KERNELS(X)                                                                           \
    X(sort_chunks,    BUFFERS(6),        sort_args,    CHUNK * WORD_SIZE + GROUP * 4, 1)           \
    X(merge_runs,     BUFFERS(6),        sort_args,    GROUP * 4,                     1)

/* Both the program for radix passes and that for short segments have this kernel. */
#define CONTROL_KERNELS(X)                                                                         \
    X(reset,          BUFFERS(6),        sort_args,    0,                             1)

#define RADIX_KERNELS(X)                                                                           \
    X(sample_for_map, BUFFERS(6),        sort_args,    INTERVALS * 2,                 HAS_MAP)     \
    X(fit_map,        BUFFERS(6),        sort_args,    GROUP_MEMORY,                  HAS_MAP)     \
    X(histogram,      BUFFERS(6),        sort_args,    RADIX * (COPIES + 1) * 4,      1)           \
    X(find_branches,  BUFFERS(6),        sort_args,    0,                             HAS_TRIE)    \
    X(schedule,       BUFFERS(6),        sort_args,    SCHEDULE_MEMORY,               1)           \
    X(count_spans,    BUFFERS(6),        sort_args,    RADIX * 4,                     !LOOKBACK)   \
    X(scatter,        BUFFERS(6),        sort_args,    TILE_MEMORY,                   1)

#define PRESORTED_KERNELS(X)                                                                       \
    X(find_splitters, BUFFERS(6),        sort_args,    SPLITTERS_MEMORY,              1)           \
    X(list_outliers,  BUFFERS(6),        sort_args,    OUTLIERS_MEMORY,               1)           \
    X(sort_blocks,    BUFFERS(6),        sort_args,    BLOCKS_MEMORY,                 1)

#define LOCAL_SORT_KERNELS(X)                                                                      \
    X(cut_spans,      BUFFERS(6),        sort_args,    GROUP_MEMORY,                  1)           \
    X(local_sort,     BUFFERS(6),        sort_args,    BATCH_MEMORY,                  1)           \
    X(sort_deferred,  BUFFERS(6),        sort_args,    TILE_MEMORY,                   1)

#define SEGMENTS_KERNELS(X)                                                                        \
    X(sort_batches,   BUFFERS(8),        sort_args,    SEGMENTS_MEMORY,               1)           \
    X(merge_batches,  BUFFERS(8),        sort_args,    BLOCK_MERGE_MEMORY,            1)

#define SHORT_SEGMENTS_KERNELS(X)                                                                  \
    X(measure_segments,    BUFFERS(8),   sort_args,    GROUP_MEMORY,                  1)           \
    X(sort_short_segments, BUFFERS(8),   sort_args,    SHORT_MEMORY,                  1)

#define MERGE_PATH_KERNELS(X)                                                                      \
    X(cut_merges,     BUFFERS(8),        sort_args,    0,                             1)           \
    X(merge_cuts,     BUFFERS(8),        sort_args,    BLOCK_MERGE_MEMORY,            1)

#define OPS_KERNELS(X)                                                                             \
    X(extract_keys,   OFFSET_BUFFERS(2), column_args,  0,                             1)           \
    X(clear_words,    OFFSET_BUFFERS(1), reorder_args, 0,                             1)           \
    X(copy_elements,  OFFSET_BUFFERS(2), reorder_args, 0,                             1)           \
    X(move_elements,  OFFSET_BUFFERS(4), reorder_args, 0,                             1)           \
    X(invert,         OFFSET_BUFFERS(2), reorder_args, 0,                             1)           \
    X(pad,            OFFSET_BUFFERS(2), pad_args,     0,                             1)           \
    X(arrange_slabs,  OFFSET_BUFFERS(1), reorder_args, SLAB_KEYS * 8,                 1)           \
    X(sum_spans_32,   OFFSET_BUFFERS(2), scan_args,    SUMS_MEMORY,                   1)           \
    X(sum_spans_64,   OFFSET_BUFFERS(2), scan_args,    SUMS_MEMORY,                   1)           \
    X(scan_spans_32,  OFFSET_BUFFERS(4), scan_args,    TILE * 8 + SUMS_MEMORY,        1)           \
    X(scan_spans_64,  OFFSET_BUFFERS(4), scan_args,    TILE * 8 + SUMS_MEMORY,        1)           \
    X(chain_tiles_32, OFFSET_BUFFERS(4), scan_args,    CHAIN_MEMORY,                  LOOKBACK)    \
    X(chain_tiles_64, OFFSET_BUFFERS(4), scan_args,    CHAIN_MEMORY,                  LOOKBACK)    \
    X(search,         OFFSET_BUFFERS(4), search_args,  0,                             1)           \
    X(add_ranks,      OFFSET_BUFFERS(3), search_args,  0,                             1)           \
    X(bounds,         OFFSET_BUFFERS(4), search_args,  BOUNDS_MEMORY,                 1)

#define KEYS_KERNELS(X)                                                                            \
    X(find_shared_bits, KEYS_AND_BUFFERS(1), prefix_args,  KEY_LIST_MEMORY,       1)               \
    X(pack_prefixes,    KEYS_AND_BUFFERS(4), prefix_args,  KEY_LIST_MEMORY,       1)               \
    X(unpack_prefixes,  KEYS_AND_BUFFERS(1), prefix_args,  KEY_LIST_MEMORY,       1)               \
    X(find_ties,        KEYS_AND_BUFFERS(6), prefix_args,  KEY_LIST_MEMORY,       1)               \
    X(break_ties,       KEYS_AND_BUFFERS(5), prefix_args,  KEY_LIST_MEMORY,       1)               \
    X(search_by_parts,  KEYS_AND_BUFFERS(2), rank_args,    KEY_LIST_MEMORY,       1)

#define UNIQUE_KERNELS(X)                                                                          \
    X(mark_heads,       KEYS_AND_BUFFERS(2), group_args,   MARK_MEMORY,           1)               \
    X(mark_plain_heads, OFFSET_BUFFERS(3),   group_args,   0,                     1)               \
    X(list_groups,      OFFSET_BUFFERS(8),   group_args,   HEADS_MEMORY,          1)

#define SELECT_KERNELS(X)                                                                          \
    X(select_digit,     KEYS_AND_BUFFERS(4), select_args,  SELECT_MEMORY,         1)               \
    X(pick_ranks,       OFFSET_BUFFERS(4),   rank_args,    0,                     1)               \
    X(pick_tops,        OFFSET_BUFFERS(4),   rank_args,    0,                     1)               \
    X(classify,         KEYS_AND_BUFFERS(2), rank_args,    KEY_LIST_MEMORY,       1)

#define NUMBERS_KERNELS(X)                                                                         \
    X(map_blocks,       OFFSET_BUFFERS(3),   number_args,  0,                     1)               \
    X(reduce_tiles,     OFFSET_BUFFERS(6),   number_args,  STAGED_MEMORY,         1)               \
    X(reduce_blocks,    OFFSET_BUFFERS(6),   number_args,  0,                     1)               \
    X(finish_segments,  OFFSET_BUFFERS(6),   number_args,  0,                     1)               \
    X(sum_tiles,        OFFSET_BUFFERS(2),   number_args,  SCANNED_MEMORY,        1)               \
    X(scan_tiles,       OFFSET_BUFFERS(4),   number_args,  SCANNED_MEMORY,        1)
/* clang-format on */

#endif
