/* Radix select, after Zhang and others' AIR Top-K. The *threshold* is the compound key of the
 * wanted rank, and each round settles one more digit of it. A round starts by reading that digit
 * off the counts of the round before, which every work-group does for itself, and then counts the
 * next digit of the elements that still tie with the threshold.
 *
 * An element is *kept* if it ties or, for a top-k, is below. Once few enough are kept, a round
 * appends their indices to the *short list*, and later rounds read only those elements. Once they
 * fit the *candidates*, a round appends them there, and later rounds do nothing. The atomics append
 * in any order, but compound keys never tie, so sorting the candidates gives one result.
 *
 * For a top-k of many keys, a launch on a sample first *guesses* how high the threshold's first
 * digit can be. The first round then makes the short list already, which saves a read of the keys.
 * If that list turns out too short or too long, it is ignored. */

#define OWNED_DIGITS (SELECT_RADIX / GROUP)

typedef struct {
    key_list list;
    ulong threshold[MAX_SELECT_WORDS];
    select_progress progress;
    uint guess;       /* the highest first digit that the first round keeps */
    uint likely_kept; /* how many of the sample that keeps */
    uint counts[SELECT_RADIX];
    uint stage[SELECT_STAGE];
    uint staged;
    uint stage_start; /* its place in the list */
    sums_memory sums;
} select_memory;

/* Where a round appends the kept elements; `indices` is NULL if it does not. */
typedef struct {
    global uchar *indices;
    global uint *length;
    uint room;
    ulong index_base;
    uint index_size;
} index_list;

/* The digit that a round counts lies this far above the low end of its word. */
INLINE uint digit_shift(uint round) {
    return (bits_settled_by(round) / 64 + 1) * 64 - bits_settled_by(round + 1);
}

/* Brings the threshold and the progress up to date, from the counts of the round before. The first
 * round has those of the sample, and makes its guess from them. */
INLINE void settle_digit(local select_memory *memory, global const select_control *control,
                         global const uint *counts, uint rank, uint round) {
    const uint last = (round + 1) % 2;
    for (uint i = item_id(); i < MAX_SELECT_WORDS; i += GROUP) {
        memory->threshold[i] = control->thresholds[last][i];
    }
    counts += item_id() * OWNED_DIGITS;
    uint sum = 0;
    UNROLLED_BY_8 for (uint i = 0; i < OWNED_DIGITS; i++) { sum += counts[i]; }
    uint below = control->progress[last].below + (uint)scan_items(&memory->sums, sum).before_item;
    if (below <= rank && rank - below < sum) {
        uint digit = 0;
        for (; rank - below >= counts[digit]; digit++) {
            below += counts[digit];
        }
        if (round == 0) {
            memory->guess = item_id() * OWNED_DIGITS + digit;
            memory->likely_kept = below + counts[digit];
        } else {
            memory->threshold[bits_settled_by(round - 1) / 64] |=
                (ulong)(item_id() * OWNED_DIGITS + digit) << digit_shift(round - 1);
            memory->progress.below = below;
            memory->progress.tied = counts[digit];
        }
    }
    group_sync();
}

INLINE void count_digit(local select_memory *memory, uint low_bits, uint round) {
    const uint bits = bits_settled_by(round + 1) - bits_settled_by(round);
    atomic_inc(&memory->counts[low_bits & ((1U << bits) - 1)]);
}

/* The element in a row of this work-item, in the striped tile from `first` on. */
INLINE uint element_in(global const uint *short_list, uint first, uint row) {
    const uint i = first + item_id() + row * GROUP;
    return short_list ? short_list[i] : i;
}

/* Compares the rows in `tied` with the threshold, and counts the digits of those that do tie.
 * Returns the rows that are kept. */
INLINE uint inspect_rows(local select_memory *memory, global const uint *short_list, uint first,
                         uint tied, const select_args *args) {
    const uint settled = bits_settled_by(args->round);
    ulong elements[PART_ROWS];
    ulong words[PART_ROWS];
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        elements[row] = tied >> row & 1 ? element_in(short_list, first, row) : 0;
    }
    uint below = 0;
    for (uint from = 0; from <= settled && tied != 0; from += 64) {
        load_compound_rows(words, &memory->list, elements, tied, from,
                           min(bits_settled_by(args->round + 1) - from, 64U));
        const ulong threshold = memory->threshold[from / 64];
        const uint rows = tied;
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            below |= rows & (uint)(words[row] < threshold) << row;
            tied &= ~((uint)((words[row] & high_ones(settled - from)) != threshold) << row);
        }
    }
    uint above_guess = 0;
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        if (tied >> row & 1) {
            count_digit(memory, (uint)(words[row] >> digit_shift(args->round)), args->round);
            above_guess |= (uint)(words[row] >> digit_shift(0) > memory->guess) << row;
        }
    }
    return (tied & ~above_guess) | (args->keeps_below ? below : 0);
}

/* Whether a narrow key holds the digit that a round counts. */
INLINE bool has_narrow_digit(uint round) { return bits_settled_by(round + 1) <= 32; }

/* The same for a whole tile, as far as a narrow key goes. */
INLINE uint inspect_narrow_rows(local select_memory *memory, const narrow_key *key, uint first,
                                const select_args *args) {
    const uint threshold = (uint)(memory->threshold[0] >> 32);
    const uint unsettled = ~(uint)(high_ones(bits_settled_by(args->round)) >> 32);
    const uint lowest = args->keeps_below ? 0 : threshold;
    const uint highest = min(threshold + unsettled, ~(~memory->guess << (32 - SELECT_BITS)));
    uint radix_keys[PART_ROWS];
    load_narrow_rows(radix_keys, key, first);
    uint kept = 0;
    UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
        kept |= (uint)(radix_keys[row] - lowest <= highest - lowest) << row;
    }
    if (args->round == 0) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            atomic_inc(&memory->counts[radix_keys[row] >> (32 - SELECT_BITS)]);
        }
    } else if (kept != 0 && has_narrow_digit(args->round)) {
        UNROLLED for (uint row = 0; row < PART_ROWS; row++) {
            if (radix_keys[row] - threshold <= unsettled) {
                count_digit(memory, radix_keys[row] >> (digit_shift(args->round) - 32),
                            args->round);
            }
        }
    }
    return kept;
}

/* Rows that find the stage full go straight to the list. */
INLINE void append_rows(local select_memory *memory, const index_list *to,
                        global const uint *short_list, uint first, uint rows) {
    const uint wanted = popcount(rows);
    uint slot = atomic_add(&memory->staged, wanted);
    const uint overflow = wanted - min(SELECT_STAGE - min(slot, (uint)SELECT_STAGE), wanted);
    uint place = overflow > 0 ? atomic_add(to->length, overflow) : 0;
    ROLLED for (; rows != 0; rows &= rows - 1) {
        const uint element = element_in(short_list, first, popcount((rows - 1) & ~rows));
        if (slot < SELECT_STAGE) {
            memory->stage[slot++] = element;
        } else if (place < to->room) {
            store_word(to->indices, place++, to->index_size, element + to->index_base);
        }
    }
}

/* Goes over this work-group's share of the first `count` elements, or of the short list. */
INLINE void inspect_share(local select_memory *memory, global const uint *short_list, uint count,
                          const index_list *to, const select_args *args) {
    const narrow_key narrow = narrow_key_of(&memory->list);
    const uint narrow_tiles = narrow.own && !short_list ? count / PART_TILE : 0;
    const uint period = args->is_sample ? SAMPLED_TILE_PERIOD : 1;
    const uint step = (uint)group_count() * period;
    for (uint tile = (uint)group_id() * period; tile <= count / PART_TILE; tile += step) {
        const uint first = tile * PART_TILE;
        uint kept = tile < narrow_tiles ? inspect_narrow_rows(memory, &narrow, first, args)
                                        : rows_below(first, count);
        if (kept != 0 && (tile >= narrow_tiles || !has_narrow_digit(args->round))) {
            kept = inspect_rows(memory, short_list, first, kept, args);
        }
        if (kept != 0 && to->indices) {
            append_rows(memory, to, short_list, first, kept);
        }
    }
}

/* Adds this work-group's counts and its stage to those of all. */
INLINE void publish_share(local select_memory *memory, global uint *counts, const index_list *to) {
    const uint staged = min(memory->staged, (uint)SELECT_STAGE);
    if (item_id() == 0 && staged > 0) {
        memory->stage_start = atomic_add(to->length, staged);
    }
    for (uint digit = item_id(); digit < SELECT_RADIX; digit += GROUP) {
        if (memory->counts[digit] > 0) {
            atomic_add(&counts[digit], memory->counts[digit]);
        }
    }
    group_sync();
    for (uint i = item_id(); i < staged && memory->stage_start + i < to->room; i += GROUP) {
        store_word(to->indices, memory->stage_start + i, to->index_size,
                   memory->stage[i] + to->index_base);
    }
}

/* One work-group does this for the next round. */
INLINE void hand_over(local const select_memory *memory, global select_control *control,
                      select_progress progress, select_args args) {
    for (uint i = item_id(); i < MAX_SELECT_WORDS; i += GROUP) {
        control->thresholds[args.round % 2][i] = memory->threshold[i];
    }
    for (uint digit = item_id(); digit < SELECT_RADIX; digit += GROUP) {
        control->counts[(args.round + 1) % 3][digit] = 0;
    }
    if (item_id() == 0) {
        control->progress[args.round % 2] = progress;
        control->left_out = args.keeps_below ? 0 : progress.below;
    }
}

/* The length of the short list that the round may read, or 0. */
INLINE uint short_list_length(global const select_control *control, select_args args) {
    const bool guess_held =
        args.round == 1 && control->guessed > args.rank && control->guessed <= args.max_listed;
    return guess_held ? control->guessed : control->progress[(args.round + 1) % 2].listed;
}

INLINE void start_round(local select_memory *memory, uint count) {
    for (uint digit = item_id(); digit < SELECT_RADIX; digit += GROUP) {
        memory->counts[digit] = 0;
    }
    if (item_id() == 0) {
        memory->progress.below = memory->staged = 0;
        memory->progress.tied = memory->likely_kept = count;
        memory->guess = SELECT_RADIX - 1;
    }
}

KERNEL void select_digit(KEY_PARAMETERS, ARRAY(control), ARRAY(short_list), ARRAY(candidates),
                         ARRAY(rank), const select_args args) {
    local select_memory memory;
    ASSERT_LOCAL_MEMORY(select_digit, sizeof memory);
    global select_control *control = (global select_control *)AT(control);
    const uint listed = short_list_length(control, args);
    if (control->progress[(args.round + 1) % 2].is_done) {
        if (global_id() == 0) {
            control->progress[args.round % 2].is_done = true;
        }
        return;
    }
    FILL_KEY_LIST(memory.list)
    start_round(&memory, (uint)layout.count);
    const ulong rank = rank_buffer ? load_word(AT(rank), 0, args.index_size) : args.rank;
    const uint turn = args.is_sample ? 2 : args.round % 3; /* the sample precedes round 0 */
    settle_digit(&memory, control, control->counts[(turn + 2) % 3],
                 args.round == 0 ? args.sampled_rank : (uint)min(rank, layout.count - 1),
                 args.round);

    const uint kept = memory.progress.tied + (args.keeps_below ? memory.progress.below : 0);
    const bool is_last = kept <= args.max_candidates;
    const bool lists = !is_last && listed == 0 && kept <= args.max_listed;
    const bool guesses = memory.likely_kept <= args.max_listed / SAMPLED_TILE_PERIOD;
    const index_list candidates = {AT(candidates), &control->candidates, args.max_candidates,
                                   args.index_base, args.index_size};
    const index_list short_list = {lists || guesses ? AT(short_list) : 0,
                                   guesses ? &control->guessed : &control->listed, args.max_listed,
                                   0, 4};
    const index_list to = is_last ? candidates : short_list;
    const select_args own_args = args;
    inspect_share(&memory, listed > 0 ? (global const uint *)AT(short_list) : 0,
                  listed > 0 ? listed : (uint)layout.count, &to, &own_args);
    group_sync();
    publish_share(&memory, control->counts[turn], &to);
    if (group_id() == 0 && !args.is_sample) {
        const select_progress progress = {memory.progress.below, memory.progress.tied,
                                          lists ? kept : listed, is_last};
        hand_over(&memory, control, progress, args);
    }
}
