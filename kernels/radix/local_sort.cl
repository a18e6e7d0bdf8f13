/* The local sort. Passes over the high digits alone, or over the map's, leave *buckets* of keys
 * that tie on those digits, and these two launches sort each bucket. They return at once if the
 * schedule gave every digit a pass.
 *
 * The table holds the bounds of the spans, and after them the ranges that are left to
 * sort_deferred. */

typedef struct {
    sort_buffer from;
    sort_buffer to;
    key_order order;
    uint low_bits;               /* the keys of a bucket differ in no others */
    uint fraction_shift;         /* brings the highest of the low bits that varies to the top */
    global const float_map *map; /* NULL unless the passes used one */
    position zeros_begin;        /* of the map's bucket for zero */
    position zeros_end;
} local_sort_job;

INLINE global uint64_t *span_bounds(const arrays *all) { return all->table; }

INLINE global key_range *deferred_ranges(const arrays *all, sort_args args) {
    return (global key_range *)(span_bounds(all) + args.spans + 1);
}

INLINE local_sort_job local_sort_job_of(const arrays *all, sort_args args) {
    const uint low_bits = all->control->local_bits;
    const word varying = (word)all->control->varying & (((word)1 << low_bits) - 1);
    local_sort_job job = {.from = buffer_of(all, all->control->local_from),
                          .to = all->output,
                          .order = args.order,
                          .low_bits = low_bits,
                          .fraction_shift = (uint)clz(varying | 1)};
    if (HAS_MAP && all->control->is_mapped) {
        job.map = map_of(all, args);
        const uint zero_digit = job.map->entries[INTERVALS] >> (16 + DIGIT_BITS);
        job.zeros_begin = (position)all->control->starts[1][zero_digit];
        job.zeros_end = (position)all->control->starts[1][zero_digit + 1];
    }
    return job;
}

INLINE word bucket_at(const local_sort_job *job, position at) {
    const word radix_key = radix_key_of(job->from.keys[at], job->order);
    return job->map ? map_key(job->map, radix_key, job->order).bucket : radix_key >> job->low_bits;
}

/* The end of the bucket that holds position `inside`, or `end`. Each round of the search probes 2 *
 * GROUP positions, and the first goes no further than most buckets do. */
INLINE position bucket_end(local group_memory *memory, const local_sort_job *job, position inside,
                           position end) {
    const word bucket = bucket_at(job, inside);
    for (position reach = BATCH; inside + 1 < end; reach = end) {
        const position stride = min(end - inside - 1, reach) / (2 * GROUP) + 1;
        uint hits = 0;
        for (uint i = 1; i <= 2; i++) {
            const position probe = inside + (2 * item_id() + i) * stride;
            hits += probe < end && bucket_at(job, probe) == bucket;
        }
        hits = group_scan(memory, hits).total;
        inside += hits * stride;
        end = hits < 2 * GROUP ? min(end, inside + stride) : end;
        group_sync();
    }
    return end;
}

/* Cuts the array into spans of whole buckets, which are nearly equal but for the zeros. This is
 * done before any key moves, so that each work-group can sort its span in place without reading
 * another. */
KERNEL void cut_spans(SORT_PARAMETERS) {
    local group_memory memory;
    ASSERT_LOCAL_MEMORY(cut_spans, sizeof memory);
    const arrays all = ARRAYS;
    const local_sort_job job = local_sort_job_of(&all, args);
    if (job.low_bits == 0) {
        return;
    }
    const uint span = (uint)group_id();
    const position zeros = job.zeros_end - job.zeros_begin;
    const position taken = (position)((args.count - zeros) * (span + 1) / args.spans);
    const position last = sub_sat(taken + (taken > job.zeros_begin ? zeros : 0), (position)1);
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

/* These two set the heads and the fractions. */
INLINE void split_by_digits(local const batch_memory *memory, batch_rows *rows,
                            const local_sort_job *job, bool is_bare) {
    word previous = staged_radix_key(memory, max(blocked_index(), 1U) - 1, job, is_bare);
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const word radix_key = staged_radix_key(memory, blocked_index() + row, job, is_bare);
        rows->heads |= (radix_key ^ previous) >= (word)1 << job->low_bits ? 1U << row : 0;
        rows->residuals[row] = radix_key << (is_bare ? 0 : job->fraction_shift);
        previous = radix_key;
    }
}

INLINE void split_by_map(local const batch_memory *memory, batch_rows *rows,
                         const local_sort_job *job) {
    const word before = staged_radix_key(memory, max(blocked_index(), 1U) - 1, job, false);
    uint previous = map_key(job->map, before, job->order).bucket;
    UNROLLED for (uint row = 0; row < BATCH_ROWS; row++) {
        const word radix_key = staged_radix_key(memory, blocked_index() + row, job, false);
        const mapped_key mapped = map_key(job->map, radix_key, job->order);
        rows->heads |= mapped.bucket != previous ? 1U << row : 0;
        rows->residuals[row] = mapped.fraction;
        previous = mapped.bucket;
    }
}

/* Finds the buckets among `available` keys, and returns how many keys are in buckets that are known
 * to be complete. */
INLINE uint find_buckets(local batch_memory *memory, batch_rows *rows, const local_sort_job *job,
                         position first, uint available, bool is_bare) {
    key_bits keys[BATCH_ROWS];
    load_keys_within(keys, BATCH_ROWS, job->from.keys + first, rows_within(available, BATCH_ROWS));
    store_striped_keys(memory, keys);

    rows->heads = heads_past(available) | (item_id() == 0);
    if (!is_bare && job->map) {
        split_by_map(memory, rows, job);
    } else {
        split_by_digits(memory, rows, job, is_bare);
    }
    return min(list_buckets(memory, rows), available);
}

/* The map's two passes leave the zeros in the output. */
INLINE position skip_zeros(const local_sort_job *job, position at) {
    return at == job->zeros_begin ? job->zeros_end : at;
}

/* `is_bare` is a constant on a GPU. */
INLINE void sort_span(local batch_memory *memory, const arrays *all, const local_sort_job *job,
                      global key_range *deferred, bool is_bare) {
    const uint span = (uint)group_id();
    const position span_end = (position)span_bounds(all)[span + 1];
    position first = skip_zeros(job, span == 0 ? 0 : (position)span_bounds(all)[span]);
    while (first < span_end) {
        batch_rows rows;
        const position end = first < job->zeros_begin ? min(span_end, job->zeros_begin) : span_end;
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
        first = skip_zeros(job, next);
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
    if (MAY_BE_BARE && (ALWAYS_BARE || (all.control->ties_are_identical && !job.map))) {
        sort_span(&memory, &all, &job, deferred_ranges(&all, args), true);
    } else {
        sort_span(&memory, &all, &job, deferred_ranges(&all, args), false);
    }
}
