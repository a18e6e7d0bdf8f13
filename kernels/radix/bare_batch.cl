/* The local sort's batches of *bare* keys: those without a payload, whose ties are identical. They
 * need no ranks. The radix keys themselves go to the bins of batch.cl, which leaves each within a
 * few places of its own, and odd-even transposition in registers does the rest. */

/* A window of one key would compare nothing. */
#define MAY_BE_BARE (KEY_BYTES == KEY_SIZE + VALUE_WORDS && BATCH_ROWS > 1)

/* Most bins lie within two windows, and hardly any has more keys than twice this. With 4 rounds, so
 * many batches need a second try that it takes a tenth longer. */
enum { TRANSPOSITION_ROUNDS = 6 };

/* Sets each of rows->ranks to the byte offset of the key's bin, above its offset in that bin. */
INLINE void choose_bare_bins(local batch_memory *memory, batch_rows *rows, uint fraction_shift) {
    bucket_cursor bucket = first_bucket(memory, rows);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        advance_to_row(&bucket, rows, row);
        const uint fraction = (uint)(rows->residuals[row] << fraction_shift >> (WORD_BITS - 32));
        const uint bin = bucket.start + mul_hi(fraction, bucket.end - bucket.start);
        rows->ranks[row] = bin * 4 << 16 | atomic_inc(&memory->exchange.bins[bin]);
    }
}

/* The highest key pads the last window. */
INLINE void scatter_bare_keys(local batch_memory *memory, batch_rows *rows, uint size) {
    local const uchar *bins = (local const uchar *)memory->exchange.bins;
    if (blocked_index() < size) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            rows->ranks[row] +=
                bin_start_of(*(local const uint *)(bins + (rows->ranks[row] >> 16)));
        }
    }
    group_sync();
    if (blocked_index() < size) {
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            memory->exchange.residuals[(ushort)rows->ranks[row]] = rows->residuals[row];
        }
    }
    group_sync();
    ROLLED for (uint i = item_id(); i < BATCH_ROWS; i += GROUP) {
        memory->exchange.residuals[size + i] = ~(word)0;
    }
    group_sync();
}

/* Sorts, or nearly, the window of radix keys from `first` on. Returns whether it is in order. */
INLINE bool transpose_window(local word *radix_keys, uint first, uint size) {
    bool in_order = true;
    if (first < size) {
        word held[BATCH_ROWS];
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            held[row] = radix_keys[first + row];
        }
        UNROLLED for (uint round = 0; round < TRANSPOSITION_ROUNDS; round++) {
            UNROLLED for (uint row = 1; row < BATCH_ROWS; row++) {
                if (row % 2 != round % 2) {
                    const word lower = min(held[row - 1], held[row]);
                    held[row] = max(held[row - 1], held[row]);
                    held[row - 1] = lower;
                }
            }
        }
        UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
            radix_keys[first + row] = held[row];
            /* The last round has put every other pair in order. */
            if (row > 0 && row % 2 != TRANSPOSITION_ROUNDS % 2) {
                in_order &= held[row - 1] <= held[row];
            }
        }
    }
    group_sync();
    return in_order;
}

/* The windows of two steps overlap by half. They are repeated until no keys are out of order: in
 * the second step's windows, between those, or before the first of them. */
INLINE void transpose_until_sorted(local batch_memory *memory, uint size) {
    local word *radix_keys = memory->exchange.residuals;
    const uint shifted = blocked_index() + BATCH_ROWS / 2;
    for (uint checks = 0; memory->failed_checks == checks; checks++) {
        transpose_window(radix_keys, blocked_index(), size);
        bool in_order = transpose_window(radix_keys, shifted, size);
        in_order &= shifted >= size || radix_keys[shifted - 1] <= radix_keys[shifted];
        ROLLED for (uint i = item_id() + 1; i < BATCH_ROWS / 2; i += GROUP) {
            in_order &= radix_keys[i - 1] <= radix_keys[i];
        }
        if (!in_order) {
            atomic_max(&memory->failed_checks, checks + 1);
        }
        group_sync();
    }
}

/* As sort_buckets, but rows->residuals holds the radix keys. */
INLINE bool sort_bare_buckets(local batch_memory *memory, batch_rows *rows, global key_bits *to,
                              uint size, uint fraction_shift, key_order order) {
    if (blocked_index() < size) {
        choose_bare_bins(memory, rows, fraction_shift);
    }
    group_sync_all();
    const uint taken = scan_bins(memory) ? size : 0;
    scatter_bare_keys(memory, rows, taken);
    rank_large_bins(memory->exchange.residuals, &memory->large, taken > 0 ? memory->large.count : 0,
                    true);
    transpose_until_sorted(memory, taken);

    const uint filled = rows_within(taken, BATCH_ROWS);
    global key_bits *mine = to + striped_index(0, BATCH_ROWS);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        if (row < filled) {
            mine[row * LANES] = (key_bits)key_of_ordered(
                memory->exchange.residuals[striped_index(row, BATCH_ROWS)], order);
        }
    }
    group_sync();
    return taken > 0;
}
