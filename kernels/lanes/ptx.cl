/* Lane operations in inline PTX, for compute capability 7.0 and later. NVIDIA's OpenCL has no
 * sub-groups. Every lane of a team makes each call together. */

/* A required work-group size would override the register limit that the host sets. */
#define KERNEL kernel

typedef struct {
    uint unused;
} lanes_memory;

INLINE uint item_id(void) { return (uint)get_local_id(0); }

INLINE void lanes_open(local lanes_memory *memory) {}

/* Orders the team's accesses to local memory. */
INLINE void lanes_sync(void) { __asm__ volatile("bar.warp.sync -1;" ::: "memory"); }

INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
    lane_mask votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes)
                     : "r"((uint)vote));
    return votes;
}

/* The sum of `value` over this lane and those below it. */
INLINE uint lanes_sum_through(local lanes_memory *memory, uint value) {
    UNROLLED for (uint distance = 1; distance < LANES; distance *= 2) {
        uint below;
        __asm__ volatile("shfl.sync.up.b32 %0, %1, %2, 0, -1;"
                         : "=r"(below)
                         : "r"(value), "r"(distance));
        value += item_id() % LANES >= distance ? below : 0;
    }
    return value;
}

/* A word that work-groups share while they run. It carries its whole message, so relaxed will do.
 */
INLINE uint shared_load(global uint *address) {
    uint value;
    __asm__ volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address));
    return value;
}

INLINE void shared_store(global uint *address, uint value) {
    __asm__ volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(address), "r"(value));
}

INLINE void prefetch_line(global const uchar *address) {
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
}
