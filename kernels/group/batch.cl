/* Sorts a *batch*: as many whole *buckets* as fit local memory, each on its own. A bucket is a
 * segment, or in the local sort the keys that tie on their high digits.
 *
 * This is an interpolation sort. A bucket of n keys has n *bins*. A key's varying bits are read as
 * a fraction and multiplied by n, and the key's index in the bucket is added in the lowest bits to
 * break ties. The integer part of the result picks the bin, and the fractional part is the key's
 * *residual*. Few keys share a bin, and they are ranked by comparing their residuals. Residuals
 * never tie, so the result does not depend on the order of the atomics.
 *
 * Global memory is read and written in the arrangement of striped_index. In between, each work-item
 * holds BATCH_ROWS consecutive keys (the blocked arrangement), which avoids bank conflicts if that
 * number is odd. */

enum { USUAL_BIN_SIZE = 5 }; /* fewer than one key in 200 is in a larger bin */

typedef struct {
    union {
        key_bits keys[BATCH];
        uint bins[2 * BATCH + 1]; /* a count, and then an extent; the buckets' starts follow */
        word residuals[BATCH + BATCH_ROWS]; /* the last are for bare_batch.cl */
        uint ranks[BATCH];
        value_word payload[BATCH];
    } exchange;
    large_bin_list large;
    uint failed_checks; /* for bare_batch.cl */
    group_memory group;
} batch_memory;

/* What a work-item knows about its keys. */
typedef struct {
    word residuals[BATCH_ROWS]; /* at first the fractions */
    uint ranks[BATCH_ROWS];     /* a bin and an offset in it; then an extent; finally the rank */
    uint heads;                 /* a bit for each key that starts a bucket */
    uint buckets_before;
} batch_rows;

/* An *extent* packs three numbers, from the high bits down: the start of a key's bin, the bin's
 * size or 0 for a large one, and the key's offset in the bin. */
enum { START_SHIFT = 18, SIZE_SHIFT = 10 };

INLINE uint bin_start_of(uint extent) { return extent >> START_SHIFT; }

INLINE uint bin_size_of(uint extent) { return extent >> SIZE_SHIFT & 0xff; }

INLINE uint bin_offset_of(uint extent) { return extent % (1 << SIZE_SHIFT); }

/* The index of this work-item's first key in the blocked arrangement. */
INLINE uint blocked_index(void) { return item_id() * BATCH_ROWS; }

/* Head flags that make each unused index of the batch a bucket of its own. */
INLINE uint heads_past(uint size) {
    const uint real_rows = min(size - min(blocked_index(), size), (uint)BATCH_ROWS);
    return (uint)((1UL << BATCH_ROWS) - (1UL << real_rows));
}

INLINE void store_striped_keys(local batch_memory *memory, const key_bits *keys) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->exchange.keys[striped_index(row, BATCH_ROWS)] = keys[row];
    }
    group_sync();
}

INLINE local uint *bucket_starts_of(local batch_memory *memory) {
    return memory->exchange.bins + BATCH;
}

/* Lists where the buckets start, once `rows` has its heads and fractions. Returns the start of the
 * last one. */
INLINE uint list_buckets(local batch_memory *memory, batch_rows *rows) {
    const group_sums buckets = group_scan(&memory->group, popcount(rows->heads));
    local uint *bucket_starts = bucket_starts_of(memory);
    rows->buckets_before = buckets.before_item;
    for (uint heads = rows->heads, bucket = buckets.before_item; heads != 0; heads &= heads - 1) {
        bucket_starts[bucket++] = blocked_index() + popcount((heads - 1) & ~heads);
    }
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->exchange.bins[blocked_index() + row] = rows->ranks[row] = 0;
    }
    if (item_id() == 0) {
        bucket_starts[buckets.total] = BATCH;
        memory->large.keys = memory->large.count = memory->failed_checks = 0;
    }
    group_sync();
    return bucket_starts[buckets.total - 1];
}

/* The bucket of each of a work-item's rows in turn. */
typedef struct {
    local const uint *next_start;
    uint start;
    uint end;
} bucket_cursor;

INLINE bucket_cursor first_bucket(local batch_memory *memory, const batch_rows *rows) {
    local const uint *next_start = bucket_starts_of(memory) + rows->buckets_before;
    const bucket_cursor bucket = {next_start, rows->buckets_before > 0 ? next_start[-1] : 0,
                                  *next_start};
    return bucket;
}

INLINE void advance_to_row(bucket_cursor *bucket, const batch_rows *rows, uint row) {
    if (rows->heads >> row & 1) {
        bucket->start = bucket->end;
        bucket->end = *++bucket->next_start;
    }
}

INLINE void choose_bins(local batch_memory *memory, batch_rows *rows) {
    bucket_cursor bucket = first_bucket(memory, rows);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        advance_to_row(&bucket, rows, row);
        const word length = bucket.end - bucket.start;
        const word product = rows->residuals[row] * length;
        const word residual = product + (blocked_index() - bucket.start + row);
        const uint bin =
            bucket.start + (uint)mul_hi(rows->residuals[row], length) + (residual < product);
        rows->residuals[row] = residual;
        rows->ranks[row] = bin << START_SHIFT | atomic_inc(&memory->exchange.bins[bin]);
    }
}

/* Turns the count of each bin into its extent. Returns false if large bins have too many keys. */
INLINE bool scan_bins(local batch_memory *memory) {
    local uint *bins = memory->exchange.bins + blocked_index();
    uint keys = 0;
    uint largest = 0;
    UNROLLED for (uint i = 0; i < BATCH_ROWS; i++) {
        keys += bins[i];
        largest = max(largest, bins[i]);
    }
    uint start = group_scan(&memory->group, keys).before_item;
    if (largest <= MAX_BIN_SIZE) {
        UNROLLED for (uint i = 0; i < BATCH_ROWS; i++) {
            const uint bin_size = bins[i];
            bins[i] = (start << START_SHIFT) + (bin_size << SIZE_SHIFT);
            start += bin_size;
        }
    } else {
        ROLLED for (uint i = 0; i < BATCH_ROWS; i++) {
            const uint bin_size = bins[i];
            if (bin_size > MAX_BIN_SIZE) {
                list_large_bin(&memory->large, start, bin_size);
            }
            bins[i] =
                (start << START_SHIFT) + (bin_size > MAX_BIN_SIZE ? 0 : bin_size << SIZE_SHIFT);
            start += bin_size;
        }
    }
    group_sync();
    return memory->large.keys <= MAX_LARGE_BIN_KEYS;
}

/* Stores each residual in its key's bin. */
INLINE void scatter_residuals(local batch_memory *memory, batch_rows *rows, bool active) {
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            rows->ranks[row] = memory->exchange.bins[bin_start_of(rows->ranks[row])] |
                               bin_offset_of(rows->ranks[row]);
        }
    }
    group_sync();
    if (active) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->exchange
                .residuals[bin_start_of(rows->ranks[row]) + bin_offset_of(rows->ranks[row])] =
                rows->residuals[row];
        }
    }
    group_sync();
}

/* Makes each key of a large bin an empty bin that starts at its rank. */
INLINE void take_large_bins_ranks(local const batch_memory *memory, batch_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint extent = rows->ranks[row];
        if (bin_size_of(extent) == 0) {
            rows->ranks[row] =
                (uint)memory->exchange.residuals[bin_start_of(extent) + bin_offset_of(extent)]
                << START_SHIFT;
        }
    }
}

/* A key's rank is the start of its bin plus the number of smaller residuals in the bin. */
INLINE void rank_residuals(local const batch_memory *memory, batch_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const uint bin_size = bin_size_of(rows->ranks[row]);
        const word mine = rows->residuals[row];
        uint rank = bin_start_of(rows->ranks[row]);
        local const word *bin = memory->exchange.residuals + rank;
        UNROLLED for (uint i = 0; i < USUAL_BIN_SIZE; i++) {
            rank += (i < bin_size ? bin[i] : mine) < mine;
        }
        ROLLED for (uint i = USUAL_BIN_SIZE; i < bin_size; i++) { rank += bin[i] < mine; }
        rows->ranks[row] = rank;
    }
}

/* Moves the ranks from the blocked arrangement to the striped one, which stays within a
 * sub-group. */
INLINE void transpose_ranks(local batch_memory *memory, batch_rows *rows) {
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        memory->exchange.ranks[blocked_index() + row] = rows->ranks[row];
    }
    lanes_sync();
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        rows->ranks[row] = memory->exchange.ranks[striped_index(row, BATCH_ROWS)];
    }
    group_sync();
}

/* The keys, and then each word of the payload, are read in full before they are written, so `from`
 * and `to` may be the same buffer. */
INLINE void move_keys(local batch_memory *memory, batch_rows *rows, sort_buffer from,
                      sort_buffer to, position first, uint size) {
    const uint filled = rows_within(size, BATCH_ROWS);
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, from.keys + first, filled);
    group_sync();
    transpose_ranks(memory, rows);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            memory->exchange.keys[rows->ranks[row]] = keys[row];
        }
    }
    group_sync_all();
    global key_bits *mine = to.keys + first + striped_index(0, BATCH_ROWS);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            mine[row * LANES] = memory->exchange.keys[striped_index(row, BATCH_ROWS)];
        }
    }
    group_sync();
}

INLINE void move_payload(local batch_memory *memory, const batch_rows *rows, sort_buffer from,
                         sort_buffer to, position first, uint size, uint part) {
    const uint filled = rows_within(size, BATCH_ROWS);
    value_word words[BATCH_ROWS];
    load_payload(words, BATCH_ROWS, from, first, filled, part);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            memory->exchange.payload[rows->ranks[row]] = words[row];
        }
    }
    group_sync_all();
    global value_word *mine = to.payload + word_index(first + striped_index(0, BATCH_ROWS), part);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            mine[word_index(row * LANES, 0)] =
                memory->exchange.payload[striped_index(row, BATCH_ROWS)];
        }
    }
    group_sync();
}

/* The payload of a batch, and the keys of the next. */
INLINE void prefetch_batch(sort_buffer from, position first, uint size, position end) {
    const position next = first + size;
    prefetch_payload(from, first, size);
    group_prefetch(from.keys + next, (uint)min(end - next, (position)BATCH) * sizeof(key_bits));
}

/* Sorts the first `size` keys. If large bins have too many, it writes nothing and returns false. */
INLINE bool sort_buckets(local batch_memory *memory, batch_rows *rows, sort_buffer from,
                         sort_buffer to, position first, uint size) {
    /* The last active work-item may also bin some unused indices, which does no harm. */
    if (blocked_index() < size) {
        choose_bins(memory, rows);
    }
    group_sync();
    const uint taken = scan_bins(memory) ? size : 0;
    scatter_residuals(memory, rows, blocked_index() < taken);
    const uint large_bins = taken > 0 ? memory->large.count : 0;
    rank_large_bins(memory->exchange.residuals, &memory->large, large_bins, false);
    if (blocked_index() < taken) {
        if (large_bins > 0) {
            take_large_bins_ranks(memory, rows);
        }
        rank_residuals(memory, rows);
    }

    move_keys(memory, rows, from, to, first, taken);
    ROLLED for (uint part = 0; part != VALUE_WORDS; part++) {
        move_payload(memory, rows, from, to, first, taken, part);
    }
    return taken > 0;
}
