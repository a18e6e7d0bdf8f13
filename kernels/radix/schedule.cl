/* Turns the histogram into a schedule of passes. This runs on the device, so that the host never
 * waits to read the histogram.
 *
 * Passes go from the least significant digit to the most, and skip digits in which no radix keys
 * differ. If the high digits alone divide the keys into short buckets, only those digits get
 * passes, and the local sort sorts each bucket in local memory. So it does after the two
 * passes of a map. Keys with many copies may instead skip digits by branches.cl. */

enum {
    MIN_PASSES_SAVED_BY_TRIE = 2,    /* building it costs a pass or two */
    TRIE_WAS_BUILT = 1 << MAX_DIGITS /* a bit above those of the branching digits */
};

/* The next digit down from `digit` that varies, or 0. */
INLINE uint varying_digit_below(word varying, uint digit) {
    const word lower = varying & (((word)1 << digit * DIGIT_BITS) - 1);
    return (WORD_BITS - 1 - (uint)clz(lower | 1)) / DIGIT_BITS;
}

INLINE bool local_sort_can_follow(global const sort_control *control, sort_args args, word varying,
                                  uint digit) {
    const uint next = varying_digit_below(varying, digit);
    return longest_bucket(control, args, digit) <= (float)args.batch &&
           suits_local_sort(control->ties[digit], control->ties[next],
                            control->ties[max(next, 1U) - 1],
                            (float)((word)1 << popcount(varying >> digit * DIGIT_BITS)), args);
}

/* The lowest digit that gets a pass. The local sort takes those below it, if that saves enough
 * passes. */
INLINE uint first_digit(global const sort_control *control, sort_args args, word varying) {
    uint first = 0;
    uint saved = 0;
    ROLLED for (uint digit = 1; !SHORT_TILES && digit < args.digits; digit++) {
        saved += digit_of(varying, digit - 1) != 0;
        if (args.batch > 0 && saved >= args.min_saved_passes &&
            varying >> digit * DIGIT_BITS != 0 &&
            local_sort_can_follow(control, args, varying, digit)) {
            first = digit;
        }
    }
    return first;
}

INLINE word varying_bits(global const sort_control *control) {
    return (word)upsample(control->summary.varying[1], control->summary.varying[0]);
}

/* The varying bits of the digits that need a pass, if those are enough fewer; or else all. The top
 * digit is the root's, whose branches are not recorded. */
INLINE word needed_bits(word varying, uint branching) {
    word needed = varying;
    uint saved = 0;
    for (uint digit = 0; digit + 1 < KEY_DIGITS; digit++) {
        if (digit_of(varying, digit) != 0 && (branching >> digit & 1) == 0) {
            needed &= ~((word)(RADIX - 1) << digit * DIGIT_BITS);
            saved++;
        }
    }
    return saved >= MIN_PASSES_SAVED_BY_TRIE ? needed : varying;
}

/* Gives a pass to each digit that has some of these bits. Returns where they leave the keys. */
INLINE uint write_passes(global sort_control *control, sort_args args, word bits, uint from,
                         bool is_final) {
    uint passes = 0;
    ROLLED for (uint digit = 0; digit < args.digits; digit++) {
        passes += digit_of(bits, digit) != 0;
    }

    /* Out of place, the first pass writes whichever buffer makes the last pass write the output. */
    pass_descriptor pass = {0, PASS_SCATTER, 0, from, 0, !control->summary.lossy, 0};
    pass.to = !args.in_place && passes % 2 == 1 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
    uint next = 0;
    ROLLED for (pass.digit = 0; pass.digit < args.digits; pass.digit++) {
        if (digit_of(bits, pass.digit) != 0) {
            pass.sorted_bits |= (uint64_t)(RADIX - 1) << pass.digit * DIGIT_BITS;
            control->passes[next++] = pass;
            pass.from = pass.to;
            pass.to = other_buffer(pass.from);
        }
    }
    pass.action = is_final && pass.from != BUFFER_OUTPUT ? PASS_COPY : PASS_IDLE;
    pass.to = BUFFER_OUTPUT;
    ROLLED for (; next < MAX_DIGITS; next++) {
        control->passes[next] = pass;
        pass.action = PASS_IDLE;
    }
    return pass.from;
}

/* Presorted keys get no histogram, so no bits seem to vary. */
INLINE void write_schedule(global sort_control *control, sort_args args) {
    const key_summary summary = control->summary;
    const bool was_presorted = is_presorted(control, args);
    const bool is_mapped = HAS_MAP && control->is_mapped;
    const uint local_bits = is_mapped
                                ? WORD_BITS - INTERVAL_BITS
                                : first_digit(control, args, varying_bits(control)) * DIGIT_BITS;
    const word varying = summary.branching & TRIE_WAS_BUILT
                             ? needed_bits(varying_bits(control), summary.branching)
                             : varying_bits(control);
    control->local_from = write_passes(
        control, args, is_mapped ? RADIX * RADIX - 1 : varying >> local_bits << local_bits,
        was_presorted ? presorted_buffer(args) : BUFFER_INPUT, local_bits == 0);

    control->varying = varying;
    control->local_bits = local_bits;
    control->deferred = 0;
    control->ties_are_identical = !summary.lossy;
    control->was_presorted = was_presorted;
    const key_summary cleared = {0};
    control->summary = cleared;
}

/* Work-group d turns the counts of digit d into starts; the one after the last digit schedules. */
KERNEL void schedule(SORT_PARAMETERS) {
    local position counts[RADIX];
    local position runs[RADIX / SCAN_RUN];
    ASSERT_LOCAL_MEMORY(schedule, sizeof counts + sizeof runs);
    const arrays all = ARRAYS;
    const uint values = group_id() < KEY_DIGITS ? RADIX : 0;
    const uint digit = (uint)group_id();

    for (uint value = item_id(); value < values; value += GROUP) {
        global uint *total = &all.control->counts.digits[digit][0][value];
        counts[value] = (position)upsample(total[RADIX], total[0]);
        total[0] = total[RADIX] = 0;
    }
    group_sync();
    for (uint run = item_id(); run < values / SCAN_RUN; run += GROUP) {
        position sum = 0;
        UNROLLED for (uint i = 0; i < SCAN_RUN; i++) { sum += counts[run * SCAN_RUN + i]; }
        runs[run] = sum;
    }
    group_sync();
    for (uint value = item_id(); value < values; value += GROUP) {
        position start = 0;
        UNROLLED for (uint i = 0; i < SCAN_RUN; i++) {
            start += i < value / SCAN_RUN ? runs[i] : 0;
            start += i < value % SCAN_RUN ? counts[value - 1 - i] : 0;
        }
        all.control->starts[digit][value] = start;
    }

    if (group_id() == KEY_DIGITS && item_id() == 0) {
        write_schedule(all.control, args);
    }
}
