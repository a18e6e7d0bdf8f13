/* Prefix sums. Threads sum the chunks, one scans those sums, and threads then scan the chunks. */
#include "cpu/ops/operations.h"
#include "cpu/ops/sums.h"
#include "lib/core/threads.h"

#include <string.h>

typedef struct {
    const duo_job *job;
    duo_sums sums;
    char *ends; /* for each whole chunk its sum, and then the prefix at its end */
} scanning;

static void sum_chunks(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const scanning *all = context;
    const size_t size = all->job->element_size;
    const char *input = all->job->arrays[DUO_INPUT].memory;
    for (size_t chunk = begin; chunk < end; chunk++) {
        for (size_t at = 0; at < size; at += all->job->numbers.size) {
            all->sums.fold(input + chunk * DUO_SUM_CHUNK * size + at, DUO_SUM_CHUNK, size, NULL,
                           all->ends + chunk * size + at);
        }
    }
}

/* Scans each component of a span of elements. */
static void scan_elements(const scanning *all, duo_scan_span span) {
    const size_t size = all->job->numbers.size;
    for (unsigned component = 0; component < all->job->numbers.components; component++) {
        all->sums.scan(&span);
        span.from += size;
        span.to += size;
        span.before = span.before ? span.before + size : NULL;
        span.total = span.total ? span.total + size : NULL;
    }
}

/* The last chunk is not whole, and may be empty. */
static void scan_chunks(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const scanning *all = context;
    const duo_job *job = all->job;
    const size_t size = job->element_size;
    for (size_t chunk = begin; chunk < end; chunk++) {
        const size_t first = chunk * DUO_SUM_CHUNK;
        const size_t count = duo_min(job->count - first, DUO_SUM_CHUNK);
        char *const output = (char *)job->arrays[DUO_OUTPUT].memory + first * size;
        scan_elements(
            all,
            (duo_scan_span){(char *)job->arrays[DUO_INPUT].memory + first * size, output, count,
                            size, job->inclusive, chunk > 0 ? all->ends + (chunk - 1) * size : NULL,
                            count < DUO_SUM_CHUNK ? job->arrays[DUO_TOTAL].memory : NULL});
        /* That prefix joins this chunk to earlier ones before it is added to the rest. */
        if (job->inclusive && count == DUO_SUM_CHUNK) {
            memcpy(output + (count - 1) * size, all->ends + chunk * size, size);
        }
    }
}

duosort_status duo_cpu_scan(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    const size_t size = job->element_size;
    char *const output = job->arrays[DUO_OUTPUT].memory;
    char *const total = job->arrays[DUO_TOTAL].memory;
    if (job->count == 0) {
        if (total) {
            memset(total, 0, size);
        }
        return DUOSORT_OK;
    }
    scanning all = {job, duo_sums_of(job->numbers), NULL};
    if (threads == 1 && job->numbers.components == 1) {
        scan_elements(&all, (duo_scan_span){job->arrays[DUO_INPUT].memory, output, job->count, size,
                                            job->inclusive, NULL, total});
    } else {
        const size_t chunks = job->count / DUO_SUM_CHUNK;
        DUO_TRY(duo_grow_scratch(&plan->scratch, (chunks + 1) * size));
        all.ends = plan->scratch.memory;
        duo_run_shares(threads, chunks, sum_chunks, &all);
        scan_elements(&all, (duo_scan_span){all.ends, all.ends, chunks, size, true, NULL, NULL});
        duo_run_shares(threads, chunks + 1, scan_chunks, &all);
    }
    if (!job->inclusive) {
        memset(output, 0, size); /* the sum of nothing is +0 */
    }
    return DUOSORT_OK;
}
