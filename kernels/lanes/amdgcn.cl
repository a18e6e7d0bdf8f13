/* Lane operations on the wavefronts of AMD's GPUs, for ROCm, whose OpenCL does not list the Khronos
 * ballot. LANES is the wavefront's width. Every lane makes each call together. */

#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))

typedef struct {
    uint unused;
} lanes_memory;

INLINE uint item_id(void) { return (uint)get_local_id(0); }

INLINE void lanes_init(local lanes_memory *memory) {}

/* Lanes run in step, so this only keeps the compiler from moving accesses across it. */
INLINE void lanes_sync(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/* Newer versions of clang have ballots, and deprecate the comparison that older ones offer. */
INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
#if LANES == 64 && __has_builtin(__builtin_amdgcn_ballot_w64)
    return __builtin_amdgcn_ballot_w64(vote);
#elif LANES == 32 && __has_builtin(__builtin_amdgcn_ballot_w32)
    return __builtin_amdgcn_ballot_w32(vote);
#else
    enum { NOT_EQUAL = 33 }; /* LLVM's number for that comparison */
    return (lane_mask)__builtin_amdgcn_uicmp(vote, 0, NOT_EQUAL);
#endif
}

/* The sum of `value` over this lane and those below it. */
INLINE uint lanes_inclusive_sum(local lanes_memory *memory, uint value) {
    const uint lane = item_id() % LANES;
    UNROLLED for (uint distance = 1; distance < LANES; distance *= 2) {
        /* The permute names its source lane by a byte address. */
        const int source = (int)((lane - distance) % LANES * sizeof(uint));
        const uint below = (uint)__builtin_amdgcn_ds_bpermute(source, (int)value);
        value += lane >= distance ? below : 0;
    }
    return value;
}
