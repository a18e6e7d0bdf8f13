/* Turns the histogram into a schedule, on the device, so that the host never waits to read it.
 *
 * Passes go from the least significant digit to the most, and skip digits in which no ranks differ.
 * If the high digits alone split the keys into short runs, only those get passes, and the finish
 * sorts each run in local memory. The sample only predicts speed: any choice sorts correctly. */

/* The expected number of keys that tie with a given key on `digit` and all above it. */
INLINE float tie_length(global const sort_control *control, uint64_t count, uint digit) {
    const uint sampled_pairs = SAMPLE_SIZE * SAMPLE_SIZE / 2;
    return (float)control->ties[digit].tied_pairs * (float)count / (float)sampled_pairs;
}

/* The longest run, if the digits from `digit` up are independent. This sees a long tail of runs
 * that are too rare to tie in the sample. */
INLINE float longest_run(global const sort_control *control, sort_args args, uint digit) {
    const uint sampled = SAMPLE_SIZE;
    const float even = (float)sampled / RADIX;
    const float chance = 5 * sqrt(even);
    float length = (float)args.count;
    for (; digit < args.digits; digit++) {
        length *= max((float)control->ties[digit].commonest - chance, even) / (float)sampled;
    }
    return length;
}

INLINE bool finish_can_follow(global const sort_control *control, sort_args args, uint digit) {
    const uint64_t count = args.count;
    const sample_ties ties = control->ties[digit];
    const uint usual_tie = 2 * ties.tied_pairs / SAMPLE_SIZE;
    const bool runs_fit = tie_length(control, count, digit) <= 0.85F * (float)args.batch &&
                          longest_run(control, args, digit) <= (float)args.batch;
    /* One giant run would keep a single work-group busy long after the others are done. */
    const bool no_giant = ties.largest_tie <= 7 + 3 * usual_tie;
    /* The finish spreads a run by its next dozen bits, and compares the keys that still collide. */
    const bool runs_spread =
        tie_length(control, count, digit - 1) <= 96 && tie_length(control, count, digit - 2) <= 16;
    return runs_fit && no_giant && runs_spread;
}

/* The lowest digit that gets a pass. The finish takes those below it, if it saves enough passes. */
INLINE uint first_digit(global const sort_control *control, sort_args args, word varying) {
    uint first = 0;
    uint saved = 0;
    for (uint digit = 1; digit < args.digits; digit++) {
        saved += digit_of(varying, digit - 1) != 0;
        if (args.batch > 0 && saved >= 2 && varying >> digit * DIGIT_BITS != 0 &&
            finish_can_follow(control, args, digit)) {
            first = digit;
        }
    }
    return first;
}

INLINE void write_schedule(global sort_control *control, sort_args args) {
    const key_summary summary = control->summary;
    const word varying = (word)upsample(summary.varying[1], summary.varying[0]);
    const uint first = first_digit(control, args, varying);
    uint passes = 0;
    for (uint digit = first; digit < args.digits; digit++) {
        passes += digit_of(varying, digit) != 0;
    }

    /* Out of place, start on the side that makes the last pass land in the output. */
    pass_descriptor pass = {0, PASS_SCATTER, 0, BUFFER_INPUT, 0, !summary.lossy, 0};
    pass.to = !args.in_place && passes % 2 == 1 ? BUFFER_OUTPUT : BUFFER_ALTERNATE;
    uint slot = 0;
    for (pass.digit = first; pass.digit < args.digits; pass.digit++) {
        if (digit_of(varying, pass.digit) != 0) {
            pass.sorted_bits |= (uint64_t)(RADIX - 1) << pass.digit * DIGIT_BITS;
            control->passes[slot++] = pass;
            pass.from = pass.to;
            pass.to = other_side(pass.from);
        }
    }
    pass.action = first == 0 && pass.from != BUFFER_OUTPUT ? PASS_COPY : PASS_IDLE;
    pass.to = BUFFER_OUTPUT;
    for (; slot < MAX_DIGITS; slot++) {
        control->passes[slot] = pass;
        pass.action = PASS_IDLE;
    }

    control->varying = varying;
    control->local_bits = first * DIGIT_BITS;
    control->local_from = pass.from;
    control->deferred = 0;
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
