/* Work-group operations, built on the lane layer.
 *
 * A loop with barriers in it also ends with one, and a branch around barriers follows one, even
 * where no memory needs it: pocl miscompiles kernels in which such a decision comes straight after
 * a branch that work-items take differently. */

typedef struct {
    lanes_memory lanes;
    uint sub_group_sums[SUB_GROUPS];
} group_memory;

INLINE uint lane_id(void) { return item_id() % LANES; }

INLINE uint sub_group_id(void) { return item_id() / LANES; }

INLINE uint lanes_below(lane_mask lanes) {
    return (uint)popcount(lanes & (((lane_mask)1 << lane_id()) - 1));
}

/* The index of the element that this work-item holds in one of its `rows`, in what CUB calls the
 * warp-striped arrangement. Each sub-group has a contiguous range, and its lanes take consecutive
 * elements of each row. So accesses coalesce, and elements are ordered by sub-group, then row, then
 * lane. */
INLINE uint striped_index(uint row, uint rows) {
    return sub_group_id() * rows * LANES + lane_id() + row * LANES;
}

/* How many of this work-item's rows lie within the first `size` elements. May exceed `rows`. */
INLINE uint rows_within(uint size, uint rows) {
    return (size - min(striped_index(0, rows), size) + LANES - 1) / LANES;
}

typedef struct {
    uint before_item;
    uint total;
} group_sums;

/* For loops over the sub-groups. NVIDIA's row has 8; Intel's 16 spill registers when unrolled. */
#if SUB_GROUPS <= 8
#define UNROLLED_IF_FEW UNROLLED
#else
#define UNROLLED_IF_FEW ROLLED
#endif

/* Prefix sums of one value per work-item. A barrier must lie between two calls. */
INLINE group_sums group_scan(local group_memory *memory, uint value) {
    const uint inclusive_sum = lanes_inclusive_sum(&memory->lanes, value);
    if (lane_id() == LANES - 1) {
        memory->sub_group_sums[sub_group_id()] = inclusive_sum;
    }
    group_sync();
    group_sums sums = {inclusive_sum - value, 0};
    UNROLLED_IF_FEW for (uint sub_group = 0; sub_group < SUB_GROUPS; sub_group++) {
        sums.before_item += sub_group < sub_group_id() ? memory->sub_group_sums[sub_group] : 0;
        sums.total += memory->sub_group_sums[sub_group];
    }
    return sums;
}
