/* Prefix sums: each thread adds up its share, and then scans it from the sum of those before. */
#include "cpu/ops/operations.h"
#include "lib/core/threads.h"

enum { MAX_SHARES = 256 }; /* their sums are on the stack, and memory limits a scan long before */

typedef struct {
    const duo_job *job;
    uint64_t *sums; /* of each share; then before it; at last through it */
} scanning;

INLINE uint64_t sum_as(const void *input, size_t begin, size_t end, size_t size) {
    uint64_t sum = 0;
    for (size_t i = begin; i < end; i++) {
        sum += duo_index_at(input, i, size);
    }
    return sum;
}

static void sum_share(const void *context, size_t begin, size_t end, size_t share) {
    const scanning *scan = context;
    const void *input = scan->job->arrays[DUO_INPUT].memory;
    scan->sums[share] =
        scan->job->element_size == 4 ? sum_as(input, begin, end, 4) : sum_as(input, begin, end, 8);
}

INLINE uint64_t scan_as(const duo_job *job, size_t begin, size_t end, uint64_t sum, size_t size) {
    const void *input = job->arrays[DUO_INPUT].memory;
    void *output = job->arrays[DUO_OUTPUT].memory;
    const uint64_t own = job->inclusive ? UINT64_MAX : 0;
#pragma GCC unroll 4
    for (size_t i = begin; i < end; i++) {
        const uint64_t addend = duo_index_at(input, i, size);
        duo_set_index(output, i, size, sum + (addend & own));
        sum += addend;
    }
    return sum;
}

static void scan_share(const void *context, size_t begin, size_t end, size_t share) {
    const scanning *scan = context;
    uint64_t *sum = &scan->sums[share];
    *sum = scan->job->element_size == 4 ? scan_as(scan->job, begin, end, *sum, 4)
                                        : scan_as(scan->job, begin, end, *sum, 8);
}

duosort_status duo_cpu_scan(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    (void)plan;
    uint64_t sums[MAX_SHARES] = {0};
    const scanning scan = {job, sums};
    threads = (unsigned)duo_min(threads, MAX_SHARES);
    if (threads > 1) {
        duo_run_shares(threads, job->count, sum_share, &scan);
    }
    for (uint64_t share = 0, before = 0; share < threads; share++) {
        const uint64_t sum = sums[share];
        sums[share] = before;
        before += sum;
    }
    duo_run_shares(threads, job->count, scan_share, &scan);
    if (job->arrays[DUO_TOTAL].memory) {
        duo_set_index(job->arrays[DUO_TOTAL].memory, 0, job->element_size, sums[threads - 1]);
    }
    return DUOSORT_OK;
}
