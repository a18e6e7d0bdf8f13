/* The first launch of the radix route: one read of the keys that counts every digit and learns
 * which bits vary. Beside it, one work-group for each digit samples how often ranks tie on that
 * digit and all above it. */

#define KEY_DIGITS ((uint)KEY_BYTES)
#define SURVEY_CELLS (RADIX * COPIES)
#define SURVEY_ROWS (64 / (uint)sizeof(held_bits))

/* Enough to tell runs that fit a batch of the finish from runs that don't. */
#define SAMPLE_SIZE (SURVEY_CELLS / 2)

INLINE ulong scramble(ulong x) {
    x = (x ^ x >> 32) * 0x9e3779b97f4a7c15UL;
    x = (x ^ x >> 29) * 0x9e3779b97f4a7c15UL;
    return x ^ x >> 32;
}

/* Adds a value to a hash table, and returns how often it was there already. A cell holds a
 * fingerprint of the value above a count. The few values that find no cell go uncounted. */
INLINE uint tally(local uint *cells, word value) {
    const uint count_mask = (1U << 13) - 1;
    const ulong hash = scramble(value);
    const uint fingerprint = (uint)(hash >> 32) & ~count_mask;
    ROLLED for (uint attempt = 0; attempt < 3; attempt++) {
        local uint *cell = &cells[(uint)(hash >> 13 * attempt) % SURVEY_CELLS];
        const uint found = atomic_cmpxchg(cell, 0, fingerprint + 1);
        if (found == 0) {
            return 0;
        }
        if ((found & ~count_mask) == fingerprint) {
            return atomic_inc(cell) & count_mask;
        }
    }
    return 0;
}

INLINE void sample_ranks(local uint *cells, local uint *values, local sample_ties *ties,
                         global const key_bits *keys, sort_args args, uint digit) {
    sample_ties mine = {0, 0, 0};
    for (uint base = item_id(); base < SAMPLE_SIZE; base += 8 * GROUP) {
        held_bits sample[8];
        UNROLLED for (uint row = 0; row < 8; row++) {
            const ulong draw = scramble(upsample(args.seed + 1, base + row * GROUP));
            sample[row] = keys[mul_hi(draw, args.count)];
        }
        UNROLLED for (uint row = 0; row < 8; row++) {
            const word prefix = rank_of(sample[row], args.order) >> digit * DIGIT_BITS;
            const uint earlier = tally(cells, prefix);
            mine.commonest = max(mine.commonest, atomic_inc(&values[prefix % RADIX]) + 1);
            mine.tied_pairs += earlier;
            mine.largest_tie = max(mine.largest_tie, earlier + 1);
        }
    }
    atomic_add(&ties->tied_pairs, mine.tied_pairs);
    atomic_max(&ties->largest_tie, mine.largest_tie);
    atomic_max(&ties->commonest, mine.commonest);
}

/* Column c of the histogram counts digit c % KEY_DIGITS. At each step the lanes of a team take
 * different columns, so they hit different memory banks whatever the keys are. */
INLINE void count_every_digit(local uint *cells, word rank) {
    UNROLLED for (uint step = 0; step < KEY_DIGITS; step++) {
        const uint column = (item_id() ^ step) % COPIES;
        /* One rotation takes the digit straight to the byte offset of its row. */
        const uint row_bytes = COPIES * sizeof(uint);
        const word turn = popcount(row_bytes - 1) - column % KEY_DIGITS * DIGIT_BITS;
        const uint row = (uint)rotate(rank, turn) & (RADIX - 1) * row_bytes;
        atomic_inc((local uint *)((local uchar *)cells + (row | column * (uint)sizeof(uint))));
    }
}

INLINE void survey_keys(local uint *cells, local key_summary *summary, global const key_bits *keys,
                        sort_args args, uint part, uint parts) {
    const position count = (position)args.count;
    const position block = GROUP * SURVEY_ROWS;
    const word some_rank = rank_of(keys[0], args.order);
    word varying = 0;
    word lost = 0;

    position first = part * block;
    for (; first + block <= count; first += parts * block) {
        global const key_bits *mine = keys + first + item_id();
        held_bits bits[SURVEY_ROWS];
        UNROLLED for (uint row = 0; row < SURVEY_ROWS; row++) { bits[row] = mine[row * GROUP]; }
        UNROLLED for (uint row = 0; row < SURVEY_ROWS; row++) {
            const word rank = rank_of(bits[row], args.order);
            varying |= rank ^ some_rank;
            lost |= rank ^ code_of(bits[row], args.order);
            count_every_digit(cells, rank);
        }
    }
    for (position i = first + item_id(); i < count; i += GROUP) {
        const word rank = rank_of(keys[i], args.order);
        varying |= rank ^ some_rank;
        lost |= rank ^ code_of(keys[i], args.order);
        count_every_digit(cells, rank);
    }

    atomic_or(&summary->varying[0], (uint)varying);
    atomic_or(&summary->varying[1], (uint)((ulong)varying >> 32));
    if (lost != 0) {
        atomic_or(&summary->lossy, 1);
    }
}

INLINE void publish_survey(local const uint *cells, local const key_summary *summary,
                           const arrays *all) {
    for (uint i = item_id(); i < RADIX * KEY_DIGITS; i += GROUP) {
        const uint value = i / KEY_DIGITS;
        uint count = 0;
        for (uint copy = 0; copy < COPIES; copy += KEY_DIGITS) {
            count += cells[value * COPIES + (i + copy) % COPIES];
        }
        global uint *total = digit_tables(all)[i % KEY_DIGITS].counts[value];
        if (sizeof(position) == sizeof(uint)) {
            atomic_add(&total[0], count);
        } else if (atomic_add(&total[0], count) > UINT_MAX - count) {
            atomic_inc(&total[1]);
        }
    }
    if (item_id() == 0) {
        atomic_or(&all->control->summary.varying[0], summary->varying[0]);
        atomic_or(&all->control->summary.varying[1], summary->varying[1]);
        atomic_or(&all->control->summary.lossy, summary->lossy);
    }
}

/* The first args.digits work-groups sample; the others count. */
KERNEL void histogram(SORT_PARAMETERS) {
    local uint cells[SURVEY_CELLS + RADIX];
    local key_summary summary;
    local sample_ties ties;
    ASSERT_LOCAL_MEMORY(histogram, sizeof cells + sizeof summary + sizeof ties);
    const arrays all = ARRAYS;
    const uint group = (uint)group_id();
    const bool samples = group < args.digits;

    for (uint cell = item_id(); cell < SURVEY_CELLS + RADIX; cell += GROUP) {
        cells[cell] = 0;
    }
    if (item_id() == 0) {
        summary.varying[0] = summary.varying[1] = summary.lossy = 0;
        ties.tied_pairs = ties.largest_tie = ties.commonest = 0;
    }
    group_sync();

    if (!samples) {
        survey_keys(cells, &summary, all.input.keys, args, group - args.digits,
                    (uint)group_count() - args.digits);
    } else if (args.batch > 0) {
        sample_ranks(cells, cells + SURVEY_CELLS, &ties, all.input.keys, args, group);
    }
    group_sync();

    if (!samples) {
        publish_survey(cells, &summary, &all);
    } else if (item_id() == 0) {
        all.control->ties[group] = ties;
    }
    if (LOOKBACK > 0) {
        clear_chain(all.table, args.count);
    }
}

/* Zeroes the control block before its first histogram. */
KERNEL void reset(SORT_PARAMETERS) {
    const uint bytes = sizeof(sort_control) + KEY_DIGITS * sizeof(digit_table);
    for (uint i = item_id(); i < bytes / sizeof(uint); i += GROUP) {
        ((global uint *)scratch)[i] = 0;
    }
}
