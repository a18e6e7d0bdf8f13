/* Sums over a work-group, in programs that use no lane operations. */

typedef struct {
    ulong items[GROUP / CLUSTER][CLUSTER + 1]; /* with a gap, to avoid bank conflicts */
    ulong clusters[GROUP / CLUSTER];
} sums_memory;

typedef struct {
    ulong before_item;
    ulong total;
} wide_sums;

/* Prefix sums of one value per work-item. A barrier must lie between two calls. */
INLINE wide_sums scan_items(local sums_memory *memory, ulong value) {
    local ulong *own = &memory->items[item_id() / CLUSTER][item_id() % CLUSTER];
    *own = value;
    group_sync();
    if (item_id() < GROUP / CLUSTER) {
        ulong sum = 0;
        UNROLLED for (uint i = 0; i < CLUSTER; i++) {
            const ulong addend = memory->items[item_id()][i];
            memory->items[item_id()][i] = sum;
            sum += addend;
        }
        memory->clusters[item_id()] = sum;
    }
    group_sync();
    wide_sums sums = {*own, 0};
    UNROLLED for (uint cluster = 0; cluster < GROUP / CLUSTER; cluster++) {
        sums.before_item += cluster < item_id() / CLUSTER ? memory->clusters[cluster] : 0;
        sums.total += memory->clusters[cluster];
    }
    return sums;
}
