/* The types of one program. The host defines, for the sort:
 *
 *   KEY_TYPE, HELD_TYPE             a key, or a record of one word: in memory, and in a register
 *   KEY_BYTES, KEY_SHIFT            the key within that
 *   WORD_TYPE, IS_FLOAT             its radix key, and whether it is a float
 *   VALUE_TYPE, VALUE_WORDS         the payload that moves with each key; 0 words for none
 *   POSITION_TYPE                   an index into the whole array
 *   SHORT_TILES                     the passes are for few keys
 *   ALWAYS_BARE                     there is no payload, and keys that tie are identical
 *   PROGRAM_KERNELS                 its list in the manifest
 *
 * and, from the target row:
 *
 *   GROUP, LANES    work-items in a work-group, and in each of its sub-groups (warps)
 *   EMULATED_LANES  the lane operations go through local memory
 *   TILE_ROWS       keys per work-item in a radix pass or a scan
 *   BATCH_ROWS      keys per work-item in the local sort and in segments
 *   CHUNK           the longest run that the merge route starts from
 *   COPIES          the histogram's counters for each digit value
 *   ATOMIC_RANK     rank with atomics and check, rather than by matching lanes
 *   LOOKBACK        tiles read at a time; 0 for reduce-then-scan
 *   STRESS          provoke the rare paths
 *   ON_GPU          1 on a GPU. A CPU runs the same algorithms with fewer copies of each loop. */

typedef KEY_TYPE key_bits;
typedef HELD_TYPE held_bits;
typedef WORD_TYPE word;
typedef VALUE_TYPE value_word;
typedef POSITION_TYPE position;

#if LANES > 32
typedef ulong lane_mask;
#else
typedef uint lane_mask;
#endif

/* For the manifest. */
#define KEY_SIZE sizeof(key_bits)
#define HELD_SIZE sizeof(held_bits)
#define WORD_SIZE sizeof(word)
#define VALUE_SIZE sizeof(value_word)
#define POSITION_SIZE sizeof(position)

/* Launches on pocl may put their work-groups along the third dimension: see runtime/pocl.c. */
INLINE size_t group_id(void) { return get_group_id(0) + (ON_GPU ? 0 : get_group_id(2)); }

INLINE size_t group_count(void) { return get_num_groups(0) * (ON_GPU ? 1 : get_num_groups(2)); }

INLINE size_t global_id(void) {
    return ON_GPU ? get_global_id(0) : group_id() * GROUP + get_local_id(0);
}

INLINE size_t global_size(void) { return ON_GPU ? get_global_size(0) : group_count() * GROUP; }

/* Only unrolled loops keep their arrays in a GPU's registers. CPU compilers do better when left to
 * choose. */
#if ON_GPU
#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_4 _Pragma("unroll 4")
#define UNROLLED_BY_8 _Pragma("unroll 8")
#else
#define UNROLLED
#define UNROLLED_BY_4
#define UNROLLED_BY_8
#endif
#define ROLLED _Pragma("unroll 1")

/* For a loop that work-items leave at different times, which pocl 3.1 can miscompile once it is
 * inlined between barriers. */
#if ON_GPU
#define INLINE_ON_GPU INLINE
#else
#define INLINE_ON_GPU static __attribute__((noinline))
#endif

/* pocl assumes that a branch straight after a barrier goes the same way for all work-items. A store
 * that the compiler cannot remove separates the branch from the barrier. */
INLINE void follow_barrier(void) {
    if (!ON_GPU) {
        volatile uint spacer = 0;
        (void)spacer;
    }
}

/* The fences must be literals at the call: the SPIR-V translator of Intel and Mesa aborts
 * otherwise. */
INLINE void group_sync(void) {
    barrier(CLK_LOCAL_MEM_FENCE);
    follow_barrier();
}

INLINE void group_sync_all(void) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    follow_barrier();
}
