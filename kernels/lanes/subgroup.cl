/* Lane operations on Khronos sub-groups. Where a kernel cannot require its sub-groups to be LANES
 * wide, the host checks that after the build. */

#ifdef cl_khr_subgroups
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#endif

#if REQUIRE_LANES
#define KERNEL                                                                                     \
    kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), intel_reqd_sub_group_size(LANES)))
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif

typedef struct {
    uint unused;
} lanes_memory;

/* Nothing promises that a sub-group holds consecutive local ids, so those are never used. */
INLINE uint item_id(void) { return get_sub_group_id() * LANES + get_sub_group_local_id(); }

INLINE void lanes_init(local lanes_memory *memory) {}

INLINE void lanes_sync(void) { sub_group_barrier(CLK_LOCAL_MEM_FENCE); }

INLINE lane_mask lanes_ballot(local lanes_memory *memory, bool vote) {
    const uint4 votes = sub_group_ballot(vote);
    return (lane_mask)(upsample(votes.y, votes.x) & (ULONG_MAX >> (64 - LANES)));
}

INLINE uint lanes_inclusive_sum(local lanes_memory *memory, uint value) {
    return sub_group_scan_inclusive_add(value);
}
