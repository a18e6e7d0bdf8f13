/* Lane operations in inline PTX, for compute capability 7.0 and later, because NVIDIA's OpenCL has
 * no sub-group functions. A sub-group is a warp, and all its lanes make each call together. */

/* A required work-group size would override the register limit that the host sets. */
#define KERNEL kernel

typedef struct {
    uint unused;
} lanes_memory;

INLINE uint item_id(void) { return (uint)get_local_id(0); }

INLINE void lanes_init(local lanes_memory *memory) {}

/* Orders the sub-group's accesses to local memory. */
INLINE void lanes_sync(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
    lane_mask votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes)
                     : "r"((uint)vote));
    return votes;
}

#define HAS_MATCH_INSTRUCTION

/* The lanes that hold the same value as this one. Its time grows with the number of values. */
INLINE lane_mask lanes_match_natively(uint value) {
    lane_mask peers;
    __asm__ volatile("match.any.sync.b32 %0, %1, -1;" : "=r"(peers) : "r"(value));
    return peers;
}

/* The sum of `value` over this lane and those below it. */
INLINE uint lanes_inclusive_sum(local lanes_memory *memory, uint value) {
    UNROLLED for (uint distance = 1; distance < LANES; distance *= 2) {
        uint below;
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;"
                         : "=r"(below)
                         : "r"(value), "r"(distance));
        value += item_id() % LANES >= distance ? below : 0;
    }
    return value;
}

/* For a word that running work-groups share. No other data depends on it, so relaxed ordering is
 * enough. */
INLINE uint relaxed_load(global uint *address) {
    uint value;
    __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address));
    return value;
}

INLINE void relaxed_store(global uint *address, uint value) {
    __asm__ volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(value));
}

/* Four such words, aligned, each as it was at some time in this launch. They may come from the L1
 * cache. */
INLINE uint4 cached_load(global uint *address) {
    uint words[4];
    __asm__ volatile("ld.global.ca.v4.u32 {%0, %1, %2, %3}, [%4];"
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                     : "l"(address));
    return (uint4)(words[0], words[1], words[2], words[3]);
}

INLINE void prefetch_line(global const uchar *address) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
