/* The local sort. Passes over the high digits alone leave *buckets* of keys that tie on those
 * digits, and these three launches sort each bucket. They return at once if the schedule gave every
 * digit a pass.
 *
 * The table holds the bounds of the spans, and after them the ranges that are left to
 * sort_deferred. */

typedef struct {
    sort_buffer from;
    sort_buffer to;
    key_order order;
    uint low_bits;
    uint fraction_shift; /* brings the highest of the low bits that varies to the top */
} local_sort_job;

INLINE global uint64_t *span_bounds(const arrays *all) { return all->table; }

INLINE global key_range *deferred_ranges(const arrays *all, sort_args args) {
    return (global key_range *)(span_bounds(all) + args.spans + 1);
}

INLINE local_sort_job local_sort_job_of(const arrays *all, sort_args args) {
    const uint low_bits = all->control->local_bits;
    const word varying = (word)all->control->varying & (((word)1 << low_bits) - 1);
    const local_sort_job job = {buffer_of(all, all->control->local_from), all->output, args.order,
                                low_bits, (uint)clz(varying | 1)};
    return job;
}

/* The end of the bucket that holds position `inside`, or `end`. Each round of the search probes 2 *
 * GROUP positions, and the first goes no further than most buckets do. */
INLINE position bucket_end(local group_memory *memory, const local_sort_job *job, position inside,
                           position end) {
    const word bucket = radix_key_of(job->from.keys[inside], job->order) >> job->low_bits;
    for (position reach = BATCH; inside + 1 < end; reach = end) {
        const position stride = min(end - inside - 1, reach) / (2 * GROUP) + 1;
        uint hits = 0;
        for (uint i = 1; i <= 2; i++) {
            const position probe = inside + (2 * item_id() + i) * stride;
            hits += probe < end &&
                    radix_key_of(job->from.keys[probe], job->order) >> job->low_bits == bucket;
        }
        hits = group_scan(memory, hits).total;
        inside += hits * stride;
        end = hits < 2 * GROUP ? min(end, inside + stride) : end;
        group_sync();
    }
    return end;
}

/* Cuts the array into nearly equal spans of whole buckets. This is done before any key moves, so
 * that each work-group can sort its span in place without reading another. */
KERNEL void cut_spans(SORT_PARAMETERS) {
    local group_memory memory;
    ASSERT_LOCAL_MEMORY(cut_spans, sizeof memory);
    const arrays all = ARRAYS;
    const local_sort_job job = local_sort_job_of(&all, args);
    if (job.low_bits == 0) {
        return;
    }
    const uint span = (uint)group_id();
    const position last = (position)(args.count * (span + 1) / args.spans) - 1;
    const position end = bucket_end(&memory, &job, last, (position)args.count);
    if (item_id() == 0) {
        span_bounds(&all)[span + 1] = end;
    }
}

/* A bare key's ordered key is the same, and takes fewer instructions. */
INLINE word staged_radix_key(local const batch_memory *memory, uint i, const local_sort_job *job,
                             bool is_bare) {
    return is_bare ? ordered_key_of(memory->exchange.keys[i], job->order)
                   : radix_key_of(memory->exchange.keys[i], job->order);
}

/* Finds the buckets among `available` keys, and returns how many keys are in buckets that are known
 * to be complete. */
INLINE uint find_buckets(local batch_memory *memory, batch_rows *rows, const local_sort_job *job,
                         position first, uint available, bool is_bare) {
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, job->from.keys + first, rows_within(available, BATCH_ROWS));
    store_striped_keys(memory, keys);

    rows->heads = heads_past(available) | (item_id() == 0);
    word previous = staged_radix_key(memory, max(blocked_index(), 1U) - 1, job, is_bare);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const word radix_key = staged_radix_key(memory, blocked_index() + row, job, is_bare);
        rows->heads |= (radix_key ^ previous) >= (word)1 << job->low_bits ? 1U << row : 0;
        rows->residuals[row] = radix_key << (is_bare ? 0 : job->fraction_shift);
        previous = radix_key;
    }
    return min(list_buckets(memory, rows), available);
}

/* `is_bare` is a constant on a GPU. */
INLINE void sort_span(local batch_memory *memory, const arrays *all, const local_sort_job *job,
                      global key_range *deferred, bool is_bare) {
    const uint span = (uint)group_id();
    const position end = (position)span_bounds(all)[span + 1];
    position first = span == 0 ? 0 : (position)span_bounds(all)[span];
    while (first < end) {
        batch_rows rows;
        const uint available = (uint)min(end - first, (position)BATCH);
        const uint size = find_buckets(memory, &rows, job, first, available, is_bare);
        prefetch_batch(job->from, first, size, end);
        const bool sorted = is_bare ? sort_bare_buckets(memory, &rows, job->to.keys + first, size,
                                                        job->fraction_shift, job->order)
                                    : sort_buckets(memory, &rows, job->from, job->to, first, size);
        const position next = size > 0 ? first + size : bucket_end(&memory->group, job, first, end);
        if (!sorted && item_id() == 0) {
            const key_range range = {first, next};
            deferred[atomic_inc(&all->control->deferred)] = range;
        }
        first = next;
        group_sync();
    }
}

KERNEL void local_sort(SORT_PARAMETERS) {
    local batch_memory memory;
    ASSERT_LOCAL_MEMORY(local_sort, sizeof memory);
    const arrays all = ARRAYS;
    const local_sort_job job = local_sort_job_of(&all, args);
    if (job.low_bits == 0) {
        return;
    }
    lanes_init(&memory.group.lanes);
    if (MAY_BE_BARE && all.control->ties_are_identical) {
        sort_span(&memory, &all, &job, deferred_ranges(&all, args), true);
    } else {
        sort_span(&memory, &all, &job, deferred_ranges(&all, args), false);
    }
}

/* Sets `starts` to where the range's keys with each digit value go. Returns whether the keys differ
 * in this digit. */
INLINE bool find_digit_starts(local tile_memory *memory, const radix_pass *pass, position *starts,
                              position begin, position end) {
    /* In portions, because local counters have 32 bits. */
    const position portion = 1U << 30;
    local position *totals = memory->global_offsets;
    for (uint i = 0; i < OWNED; i++) {
        totals[owned_value(i)] = 0;
    }
    for (position first = begin; first < end; first += portion) {
        count_range(memory->counters[0], pass, first, min(first + portion, end));
        for (uint i = 0; i < OWNED; i++) {
            totals[owned_value(i)] += memory->counters[0][owned_value(i)];
        }
    }
    group_sync();

    position start = begin;
    UNROLLED_BY_8 for (uint value = 0; value < owned_value(0); value++) { start += totals[value]; }
    for (uint i = 0; i < OWNED; i++) {
        starts[i] = start;
        start += totals[owned_value(i)];
    }
    const uint some_value =
        digit_of(radix_key_of(pass->from.keys[begin], pass->order), pass->digit);
    const bool varies = totals[some_value] != end - begin;
    group_sync();
    return varies;
}

/* Sorts the buckets that are too long for a batch, and the batches with too large a bin. One
 * work-group gives each of them radix passes of its own. */
KERNEL void sort_deferred(SORT_PARAMETERS) {
    local tile_memory memory;
    ASSERT_LOCAL_MEMORY(sort_deferred, sizeof memory);
    const arrays all = ARRAYS;
    const uint deferred = all.control->deferred;
    lanes_init(&memory.group.lanes);

    for (uint i = (uint)group_id(); i < deferred; i += (uint)group_count()) {
        const position begin = (position)deferred_ranges(&all, args)[i].begin;
        const position end = (position)deferred_ranges(&all, args)[i].end;
        uint from = all.control->local_from;
        global const key_bits *keys = buffer_of(&all, from).keys;
        const word ends_differ =
            radix_key_of(keys[begin], args.order) ^ radix_key_of(keys[end - 1], args.order);

        for (uint digit = 0; digit < args.digits; digit++) {
            const uint bit = digit * DIGIT_BITS;
            const bool may_vary = digit_of((word)all.control->varying, digit) != 0 &&
                                  (bit < all.control->local_bits || ends_differ >> bit != 0);
            const radix_pass pass = {buffer_of(&all, from),
                                     buffer_of(&all, other_buffer(from)),
                                     args.order,
                                     digit,
                                     0,
                                     false,
                                     &all.control->rare};
            position starts[OWNED];
            if (find_digit_starts(&memory, &pass, starts, begin, may_vary ? end : begin)) {
                scatter_matched(&memory, &pass, starts, begin, end);
                from = other_buffer(from);
            }
        }
        group_copy(all.alternate, all.output, begin, from == BUFFER_OUTPUT ? begin : end);
        group_sync();
    }
}
