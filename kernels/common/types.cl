/* The types of one program. The host defines, for the sort:
 *
 *   KEY_TYPE, HELD_TYPE             a key, or a record of one word: in memory, and in a register
 *   KEY_BYTES, KEY_SHIFT            the key within that
 *   WORD_TYPE, IS_FLOAT             its rank, and how that is made
 *   VALUE_TYPE, VALUE_WORDS         the payload that moves with each key; 0 words for none
 *   POSITION_TYPE                   an index into the whole array
 *
 * and, from the target row:
 *
 *   GROUP, LANES    work-items in a work-group, and in each of its teams (warps, sub-groups)
 *   TILE_ROWS       keys per work-item in a radix pass or a scan
 *   BATCH_ROWS      keys per work-item in the finish and in segments
 *   CHUNK           the longest run that the merge route starts from
 *   COPIES          columns of the histogram's histogram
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

#define SUB_GROUPS (GROUP / LANES)

/* Only unrolled loops keep their arrays in a GPU's registers. CPU compilers do better without. */
#if ON_GPU
#define UNROLLED _Pragma("unroll")
#define UNROLLED_BY_8 _Pragma("unroll 8")
#else
#define UNROLLED
#define UNROLLED_BY_8
#endif
#define ROLLED _Pragma("unroll 1")

/* For a loop that work-items leave at different times, which pocl 3.1 can miscompile once it is
 * inlined between barriers. */
#if ON_GPU
#define APART INLINE
#else
#define APART static __attribute__((noinline))
#endif

/* pocl takes a branch that comes straight after a barrier to go the same way for all work-items. A
 * store that the compiler cannot drop keeps the two apart. */
INLINE void fenced_barrier(cl_mem_fence_flags fences) {
    barrier(fences);
    if (!ON_GPU) {
        volatile uint spacer = 0;
        (void)spacer;
    }
}

INLINE void group_sync(void) { fenced_barrier(CLK_LOCAL_MEM_FENCE); }

INLINE void group_sync_all(void) { fenced_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); }
