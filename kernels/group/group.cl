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

/* The element that this work-item holds in one of its `rows`. Each team has a stretch of its own
 * and takes it a row at a time, so accesses coalesce and order is by team, then row, then lane. */
INLINE uint spot_of(uint row, uint rows) {
    return sub_group_id() * rows * LANES + lane_id() + row * LANES;
}

/* How many of this work-item's rows lie within the first `size` elements. May exceed `rows`. */
INLINE uint rows_within(uint size, uint rows) {
    return (size - min(spot_of(0, rows), size) + LANES - 1) / LANES;
}

typedef struct {
    uint before_item;
    uint total;
} group_sums;

/* Prefix sums of one value per work-item. A barrier must lie between two calls. */
INLINE group_sums group_scan(local group_memory *memory, uint value) {
    const uint through = lanes_sum_through(&memory->lanes, value);
    if (lane_id() == LANES - 1) {
        memory->sub_group_sums[sub_group_id()] = through;
    }
    group_sync();
    group_sums sums = {through - value, 0};
    UNROLLED for (uint team = 0; team < SUB_GROUPS; team++) {
        sums.before_item += team < sub_group_id() ? memory->sub_group_sums[team] : 0;
        sums.total += memory->sub_group_sums[team];
    }
    return sums;
}

INLINE void group_prefetch(global const void *start, uint bytes) {
    const uint line = 128;
    ROLLED for (uint at = item_id() * line; at < bytes; at += GROUP * line) {
        prefetch_line((global const uchar *)start + at);
    }
}
