/* The sum, minimum or maximum of each segment. Threads take short segments whole, and share the
 * chunks of each long one. */
#include "cpu/ops/column.h"
#include "cpu/ops/operations.h"
#include "cpu/ops/sums.h"
#include "lib/core/threads.h"

enum {
    LONG_SEGMENT = 16 * DUO_SUM_CHUNK, /* tens of microseconds, which repays waking the threads */
    TASKS_PER_THREAD = 16              /* so that uneven segments even out */
};

typedef struct {
    const duo_job *job;
    duo_sums sums;
    key_column column; /* of a minimum or maximum, which is the first number in this order */
    uint64_t of_nothing;
    bool shares_long_segments;
    size_t task_count;
    const char *long_segment;
    char *chunk_results;
} reducing;

/* ---- One component ---- */

INLINE uint64_t first_as(key_order order, const char *from, size_t count, size_t stride,
                         uint64_t first, size_t size, bool is_float) {
    uint64_t lowest = to_wide_radix_key(first, order, is_float);
    for (size_t i = 0; i < count; i++) {
        const uint64_t bits = duo_load(from + i * stride, size);
        const uint64_t radix_key = to_wide_radix_key(bits, order, is_float);
        first = radix_key < lowest ? bits : first;
        lowest = radix_key < lowest ? radix_key : lowest;
    }
    return first;
}

/* As duo_sums.fold, of one number or more. */
static void fold(const reducing *all, const char *from, size_t count, const char *before,
                 char *to) {
    const size_t stride = all->job->element_size;
    if (all->job->reduction == DUOSORT_SUM) {
        all->sums.fold(from, count, stride, before, to);
        return;
    }
    const key_order order = all->column.order;
    const size_t size = all->column.size;
    const uint64_t first = duo_load(before ? before : from, size);
    duo_store(to, size,
              all->column.is_float
                  ? (size == 4 ? first_as(order, from, count, stride, first, 4, true)
                               : first_as(order, from, count, stride, first, 8, true))
              : size == 4 ? first_as(order, from, count, stride, first, 4, false)
                          : first_as(order, from, count, stride, first, 8, false));
}

static void quieten_nan(const reducing *all, char *result) {
    const size_t size = all->column.size;
    const uint64_t infinity = size == 4 ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
    if (all->column.is_float &&
        (duo_load(result, size) & low_ones(8 * (unsigned)size - 1)) > infinity) {
        duo_store(result, size, infinity | infinity >> 1);
    }
}

/* ---- One segment ---- */

static size_t start_of(const duo_job *job, size_t segment) {
    return job->segment_count > 0
               ? duo_index_at(job->arrays[DUO_OFFSETS].memory, segment, job->format->index_size)
               : segment * job->count;
}

static void reduce_chunks(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const reducing *all = context;
    const size_t size = all->job->element_size;
    for (size_t chunk = begin; chunk < end; chunk++) {
        for (size_t at = 0; at < size; at += all->column.size) {
            fold(all, all->long_segment + chunk * DUO_SUM_CHUNK * size + at, DUO_SUM_CHUNK, NULL,
                 all->chunk_results + chunk * size + at);
        }
    }
}

/* The results of its first so many chunks are known. */
static void reduce_segment(const reducing *all, size_t segment, size_t chunks) {
    const duo_job *job = all->job;
    const size_t size = job->element_size;
    const size_t begin = start_of(job, segment) + chunks * DUO_SUM_CHUNK;
    const size_t count = start_of(job, segment + 1) - begin;
    for (size_t at = 0; at < size; at += all->column.size) {
        char *const result = (char *)job->arrays[DUO_VALUES_OUT].memory + segment * size + at;
        if (chunks > 0) {
            fold(all, all->chunk_results + at, chunks, NULL, result);
        } else if (count == 0) {
            duo_store(result, all->column.size, all->of_nothing);
        }
        if (count > 0) {
            fold(all, (char *)job->arrays[DUO_VALUES].memory + begin * size + at, count,
                 chunks > 0 ? result : NULL, result);
        }
        if (job->reduction != DUOSORT_SUM) {
            quieten_nan(all, result);
        }
    }
}

/* ---- All segments ---- */

static bool is_shared(const reducing *all, size_t segment) {
    return all->shares_long_segments &&
           start_of(all->job, segment + 1) - start_of(all->job, segment) >= LONG_SEGMENT;
}

static void reduce_short_segments(void *context, size_t task, unsigned worker) {
    (void)worker;
    const reducing *all = context;
    const size_t end = duo_part_start(all->job->entries, task + 1, all->task_count);
    for (size_t segment = duo_part_start(all->job->entries, task, all->task_count); segment < end;
         segment++) {
        if (!is_shared(all, segment)) {
            reduce_segment(all, segment, 0);
        }
    }
}

/* Each holds a multiple of LONG_SEGMENT. */
static void reduce_long_segments(reducing *all, unsigned threads) {
    const duo_job *job = all->job;
    for (size_t at = 0, end; at < start_of(job, job->entries);
         at = duo_round_up(end, LONG_SEGMENT)) {
        const size_t segment = job->segment_count == 0
                                   ? 0
                                   : duo_count_up_to(job->arrays[DUO_OFFSETS].memory, job->entries,
                                                     job->format->index_size, at) -
                                         1;
        const size_t begin = start_of(job, segment);
        end = start_of(job, segment + 1);
        if (is_shared(all, segment)) {
            const size_t chunks = (end - begin) / DUO_SUM_CHUNK;
            all->long_segment = (char *)job->arrays[DUO_VALUES].memory + begin * job->element_size;
            duo_run_shares((unsigned)duo_min(threads, chunks), chunks, reduce_chunks, all);
            reduce_segment(all, segment, chunks);
        }
    }
}

static reducing start_reducing(const duo_job *job) {
    const duo_numbers numbers = job->numbers;
    const unsigned fraction_bits = numbers.size == 4 ? 23 : 52;
    const key_field field = {.type = {numbers.kind, numbers.size, fraction_bits},
                             .end_bit = (uint16_t)(8 * numbers.size),
                             .descending = job->reduction == DUOSORT_MAX,
                             .total_order = job->format->keys[0].total_order};
    reducing all = {.job = job, .sums = duo_sums_of(numbers), .column = key_part(&field, 0)};
    const uint64_t infinity =
        low_ones(field.end_bit - (field.descending ? 0U : 1U)) & ~low_ones(fraction_bits);
    all.of_nothing = job->reduction == DUOSORT_SUM ? 0
                     : all.column.is_float         ? infinity
                                                   : all.column.order.last_key;
    return all;
}

duosort_status duo_cpu_reduce(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    reducing all = start_reducing(job);
    /* Chunks also keep the passes over the components in the cache. */
    all.shares_long_segments = job->count >= LONG_SEGMENT;
    all.task_count = duo_min(job->entries, (size_t)threads * TASKS_PER_THREAD);
    if (all.shares_long_segments) {
        DUO_TRY(duo_grow_scratch(&plan->scratch, job->count / DUO_SUM_CHUNK * job->element_size));
        all.chunk_results = plan->scratch.memory;
        reduce_long_segments(&all, threads);
    }
    duo_run_tasks((unsigned)duo_min(threads, all.task_count), all.task_count, reduce_short_segments,
                  &all);
    return DUOSORT_OK;
}
