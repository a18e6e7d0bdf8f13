/* The *large bins* of the interpolation sort in batch.cl, such as a value with many copies makes.
 * A key's own work-item would compare it with all the others while the rest of its sub-group waits.
 * So the work-group takes these bins in turn, with neighbouring work-items on neighbouring keys. */

typedef struct {
    ushort start;
    ushort size;
} large_bin;

typedef struct {
    uint keys;
    uint count;
    large_bin bins[MAX_LARGE_BINS];
} large_bin_list;

INLINE void list_large_bin(local large_bin_list *list, uint start, uint size) {
    if (atomic_add(&list->keys, size) + size <= MAX_LARGE_BIN_KEYS) {
        const large_bin bin = {(ushort)start, (ushort)size};
        list->bins[atomic_inc(&list->count)] = bin;
    }
}

/* Sorts the residuals of the first `count` large bins; or leaves its rank in the batch in place of
 * each. */
INLINE void rank_large_bins(local word *residuals, local const large_bin_list *list, uint count,
                            bool sorts) {
    ROLLED for (uint i = 0; i < count; i++) {
        const uint start = list->bins[i].start;
        const uint size = list->bins[i].size;
        word mine[LARGE_BIN_ROWS];
        uint ranks[LARGE_BIN_ROWS];
        UNROLLED for (uint row = 0; row < LARGE_BIN_ROWS; row++) {
            const uint own = row * GROUP + item_id();
            mine[row] = residuals[start + min(own, size - 1)];
            ranks[row] = start;
            UNROLLED_BY_4 for (uint other = 0; other < (own < size ? size : 0); other++) {
                const word theirs = residuals[start + other];
                ranks[row] +=
                    (theirs < mine[row]) | (sorts & (theirs == mine[row]) & (other < own));
            }
        }
        group_sync();
        UNROLLED for (uint row = 0; row < LARGE_BIN_ROWS; row++) {
            const uint own = row * GROUP + item_id();
            if (own < size) {
                residuals[sorts ? ranks[row] : start + own] = sorts ? mine[row] : ranks[row];
            }
        }
        group_sync();
    }
}
