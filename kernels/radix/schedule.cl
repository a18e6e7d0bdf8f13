/* Turns the histogram into a schedule of passes. This runs on the device, so that the host never
 * waits to read the histogram.
 *
 * Passes go from the least significant digit to the most, and skip digits in which no radix keys
 * differ. If the high digits alone divide the keys into short buckets, only those digits get
 * passes, and the local sort sorts each bucket in local memory. The sample only predicts speed: any
 * choice sorts correctly. Keys with many copies may instead skip digits by branches.cl. */

/* The mean bucket may fill this much of a batch, which leaves room for the longer ones. */
#define MAX_BATCH_FILL 0.85F

enum {
    /* Standard deviations by which a digit value's count in the sample may be high by chance. */
    CHANCE_DEVIATIONS = 5,
    /* A tie in the sample that exceeds TIE_MARGIN + TIE_FACTOR * the usual one shows a giant
     * bucket, which would keep one work-group busy long after the others are done. */
    TIE_MARGIN = 7,
    TIE_FACTOR = 3,
    /* The local sort bins a bucket by about its next dozen bits, and compares all pairs in a bin.
     * So few keys may still tie after one more digit, and fewer after two. */
    MAX_TIE_AFTER_ONE_DIGIT = 96,
    MAX_TIE_AFTER_TWO_DIGITS = 16,
    MIN_PASSES_SAVED_BY_TRIE = 2,    /* building it costs a pass or two */
    TRIE_WAS_BUILT = 1 << MAX_DIGITS /* a bit above those of the branching digits */
};

/* The expected number of keys that tie with a given key on `digit` and all above it. */
INLINE float tie_length(global const sort_control *control, sort_args args, uint digit) {
    const uint sampled_pairs = sample_size(args) * sample_size(args) / 2;
    return (float)control->ties[digit].tied_pairs * (float)args.count / (float)sampled_pairs;
}

/* The expected length of the longest bucket, if the digits from `digit` up are independent. This
 * finds long buckets that hold too few of the keys to tie in the sample. */
INLINE float longest_bucket(global const sort_control *control, sort_args args, uint digit) {
    const uint sampled = sample_size(args);
    const float even = (float)sampled / RADIX;
    const float chance = CHANCE_DEVIATIONS * sqrt(even);
    float length = (float)args.count;
    for (; digit < args.digits; digit++) {
        length *= max((float)control->ties[digit].commonest - chance, even) / (float)sampled;
    }
    return length;
}

/* The next digit down from `digit` that varies, or 0. */
INLINE uint varying_digit_below(word varying, uint digit) {
    const word lower = varying & (((word)1 << digit * DIGIT_BITS) - 1);
    return (WORD_BITS - 1 - (uint)clz(lower | 1)) / DIGIT_BITS;
}

INLINE bool local_sort_can_follow(global const sort_control *control, sort_args args, word varying,
                                  uint digit) {
    const uint next = varying_digit_below(varying, digit);
    const sample_ties ties = control->ties[digit];
    const uint usual_tie = 2 * ties.tied_pairs / sample_size(args);
    const bool buckets_fit =
        tie_length(control, args, digit) <= MAX_BATCH_FILL * (float)args.batch &&
        longest_bucket(control, args, digit) <= (float)args.batch;
    const bool no_giant = ties.largest_tie <= TIE_MARGIN + TIE_FACTOR * usual_tie;
    const bool bins_are_small =
        tie_length(control, args, next) <= MAX_TIE_AFTER_ONE_DIGIT &&
        tie_length(control, args, max(next, 1U) - 1) <= MAX_TIE_AFTER_TWO_DIGITS;
    return buckets_fit && no_giant && bins_are_small;
}

/* The lowest digit that gets a pass. The local sort takes those below it, if that saves enough
 * passes. */
INLINE uint first_digit(global const sort_control *control, sort_args args, word varying) {
    uint first = 0;
    uint saved = 0;
    for (uint digit = 1; digit < args.digits; digit++) {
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

INLINE void write_schedule(global sort_control *control, sort_args args) {
    const key_summary summary = control->summary;
    const uint first = first_digit(control, args, varying_bits(control));
    const word varying = summary.branching & TRIE_WAS_BUILT
                             ? needed_bits(varying_bits(control), summary.branching)
                             : varying_bits(control);
    uint passes = 0;
    for (uint digit = first; digit < args.digits; digit++) {
        passes += digit_of(varying, digit) != 0;
    }

    /* Out of place, the first pass writes whichever buffer makes the last pass write the output. */
    pass_descriptor pass = {0, PASS_SCATTER, 0, BUFFER_INPUT, 0, !summary.lossy, 0};
    pass.to = !args.in_place && passes % 2 == 1 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
    uint next = 0;
    for (pass.digit = first; pass.digit < args.digits; pass.digit++) {
        if (digit_of(varying, pass.digit) != 0) {
            pass.sorted_bits |= (uint64_t)(RADIX - 1) << pass.digit * DIGIT_BITS;
            control->passes[next++] = pass;
            pass.from = pass.to;
            pass.to = other_buffer(pass.from);
        }
    }
    pass.action = first == 0 && pass.from != BUFFER_OUTPUT ? PASS_COPY : PASS_IDLE;
    pass.to = BUFFER_OUTPUT;
    for (; next < MAX_DIGITS; next++) {
        control->passes[next] = pass;
        pass.action = PASS_IDLE;
    }

    control->varying = varying;
    control->local_bits = first * DIGIT_BITS;
    control->local_from = pass.from;
    control->deferred = 0;
    control->ties_are_identical = !summary.lossy;
    control->summary.branching = 0;
    control->summary.varying[0] = control->summary.varying[1] = control->summary.lossy = 0;
}

/* Work-group d turns the counts of digit d into starts; the one after the last digit schedules. */
KERNEL void schedule(SORT_PARAMETERS) {
    local position counts[RADIX];
    ASSERT_LOCAL_MEMORY(schedule, sizeof counts);
    const arrays all = ARRAYS;
    const uint values = group_id() < KEY_DIGITS ? RADIX : 0;
    global digit_table *table = digit_tables(&all) + group_id();

    for (uint value = item_id(); value < values; value += GROUP) {
        counts[value] = (position)upsample(table->counts[value][1], table->counts[value][0]);
        table->counts[value][0] = table->counts[value][1] = 0;
    }
    group_sync();
    for (uint value = item_id(); value < values; value += GROUP) {
        position start = 0;
        UNROLLED_BY_8 for (uint lower = 0; lower < value; lower++) { start += counts[lower]; }
        table->starts[value] = start;
    }

    if (group_id() == KEY_DIGITS && item_id() == 0) {
        write_schedule(all.control, args);
    }
}
