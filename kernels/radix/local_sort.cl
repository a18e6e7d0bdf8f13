/* The finish: three launches that sort the runs left by passes over the high digits alone. They
 * return at once if the schedule has no use for them.
 *
 * The table holds the bounds of the spans, and after them the ranges that batches pass on. */

typedef struct {
    side from;
    side to;
    key_order order;
    uint low_bits;
} finish_job;

INLINE global uint64_t *span_bounds(const arrays *all) { return all->table; }

INLINE global key_range *leftover_ranges(const arrays *all, sort_args args) {
    return (global key_range *)(span_bounds(all) + args.spans + 1);
}

INLINE finish_job finish_job_of(const arrays *all, sort_args args) {
    const finish_job job = {side_of(all, all->control->local_from), all->output, args.order,
                            all->control->local_bits};
    return job;
}

/* The end of the run that holds `inside`, or `end`. The work-group searches 2 * GROUP ways. */
INLINE position run_end(local group_memory *memory, const finish_job *job, position inside,
                        position end) {
    const word run = rank_of(job->from.keys[inside], job->order) >> job->low_bits;
    while (inside + 1 < end) {
        const position stride = (end - inside - 1) / (2 * GROUP) + 1;
        uint hits = 0;
        for (uint i = 1; i <= 2; i++) {
            const position probe = inside + (2 * item_id() + i) * stride;
            hits +=
                probe < end && rank_of(job->from.keys[probe], job->order) >> job->low_bits == run;
        }
        inside += group_scan(memory, hits).total * stride;
        end = min(end, inside + stride);
        group_sync();
    }
    return end;
}

/* Cuts the array into even spans of whole runs. Done before any key moves, so that spans can be
 * sorted in place without reading each other. */
KERNEL void cut_spans(SORT_PARAMETERS) {
    local group_memory memory;
    ASSERT_LOCAL_MEMORY(cut_spans, sizeof memory);
    const arrays all = ARRAYS;
    const finish_job job = finish_job_of(&all, args);
    if (job.low_bits == 0) {
        return;
    }
    const uint span = (uint)group_id();
    const position last = (position)(args.count * (span + 1) / args.spans) - 1;
    const position end = run_end(&memory, &job, last, (position)args.count);
    if (item_id() == 0) {
        span_bounds(&all)[span + 1] = end;
    }
}

/* Finds the runs among `available` keys, and returns how many keys are in runs that end there. */
INLINE uint find_runs(local batch_memory *memory, batch_rows *rows, const finish_job *job,
                      position first, uint available) {
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, job->from.keys + first, rows_within(available, BATCH_ROWS));
    stage_keys(memory, keys);

    rows->heads = heads_past(available) | (item_id() == 0);
    word previous = rank_of(memory->stage.keys[max(first_held(), 1U) - 1], job->order);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const word rank = rank_of(memory->stage.keys[first_held() + row], job->order);
        rows->heads |= (rank ^ previous) >= (word)1 << job->low_bits ? 1U << row : 0;
        rows->cards[row] = rank << (WORD_BITS - job->low_bits);
        previous = rank;
    }
    return min(list_runs(memory, rows), available);
}

KERNEL void local_sort(SORT_PARAMETERS) {
    local batch_memory memory;
    ASSERT_LOCAL_MEMORY(local_sort, sizeof memory);
    const arrays all = ARRAYS;
    const finish_job job = finish_job_of(&all, args);
    if (job.low_bits == 0) {
        return;
    }
    const uint span = (uint)group_id();
    const position end = (position)span_bounds(&all)[span + 1];
    position first = span == 0 ? 0 : (position)span_bounds(&all)[span];
    lanes_open(&memory.group.lanes);

    while (first < end) {
        batch_rows rows;
        const uint size =
            find_runs(&memory, &rows, &job, first, (uint)min(end - first, (position)BATCH));
        const bool sorted = sort_runs(&memory, &rows, job.from, job.to, first, size, end);
        const position next = size > 0 ? first + size : run_end(&memory.group, &job, first, end);
        if (!sorted && item_id() == 0) {
            const key_range range = {first, next};
            leftover_ranges(&all, args)[atomic_inc(&all.control->deferred)] = range;
        }
        first = next;
        group_sync();
    }
}

/* Where each digit's keys of a range start. Returns whether they have more than one digit. */
INLINE bool plan_range(local tile_memory *memory, const radix_pass *pass, position *starts,
                       position begin, position end) {
    /* In pieces, because local counters have 32 bits. */
    const position piece = 1U << 30;
    local position *totals = memory->targets;
    for (uint i = 0; i < OWNED; i++) {
        totals[owned_value(i)] = 0;
    }
    for (position first = begin; first < end; first += piece) {
        count_range(memory->seats[0], pass, first, min(first + piece, end));
        for (uint i = 0; i < OWNED; i++) {
            totals[owned_value(i)] += memory->seats[0][owned_value(i)];
        }
    }
    group_sync();

    position start = begin;
    UNROLLED_BY_8 for (uint value = 0; value < owned_value(0); value++) { start += totals[value]; }
    for (uint i = 0; i < OWNED; i++) {
        starts[i] = start;
        start += totals[owned_value(i)];
    }
    const uint some_value = digit_of(rank_of(pass->from.keys[begin], pass->order), pass->digit);
    const bool varies = totals[some_value] != end - begin;
    group_sync();
    return varies;
}

/* Runs too long for a batch, and batches with crowded bins: each gets radix passes of its own from
 * one work-group. */
KERNEL void sort_deferred(SORT_PARAMETERS) {
    local tile_memory memory;
    ASSERT_LOCAL_MEMORY(sort_deferred, sizeof memory);
    const arrays all = ARRAYS;
    const uint deferred = all.control->deferred;
    lanes_open(&memory.group.lanes);

    for (uint i = (uint)group_id(); i < deferred; i += (uint)group_count()) {
        const position begin = (position)leftover_ranges(&all, args)[i].begin;
        const position end = (position)leftover_ranges(&all, args)[i].end;
        uint from = all.control->local_from;
        global const key_bits *keys = side_of(&all, from).keys;
        const word ends_differ =
            rank_of(keys[begin], args.order) ^ rank_of(keys[end - 1], args.order);

        for (uint digit = 0; digit < args.digits; digit++) {
            const uint bit = digit * DIGIT_BITS;
            const bool may_vary = digit_of((word)all.control->varying, digit) != 0 &&
                                  (bit < all.control->local_bits || ends_differ >> bit != 0);
            const radix_pass pass = {
                side_of(&all, from), side_of(&all, other_side(from)), args.order, digit, 0, false,
                &all.control->rare};
            position starts[OWNED];
            if (plan_range(&memory, &pass, starts, begin, may_vary ? end : begin)) {
                scatter_matched(&memory, &pass, starts, begin, end);
                from = other_side(from);
            }
        }
        group_copy(all.spare, all.output, begin, from == BUFFER_OUTPUT ? begin : end);
        group_sync();
    }
}
