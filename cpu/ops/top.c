/* The first k keys, by way of chunks: see duo_top_chunk. */
#include "cpu/ops/operations.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"

typedef struct {
    const duo_job *job;
    const duo_leaves *leaves;
    size_t chunk; /* all keys if there are no chunks */
    size_t chunks;
    uint64_t *lowest; /* the lowest radix key of each chunk */
    uint64_t *sorted_lowest;
    size_t *chosen; /* k chunks in order, and then the keys after the last whole chunk */
    size_t candidates;
    char *keys;
    char *indices;
    size_t index_size;
} selection;

static void find_chunk_minima(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const selection *top = context;
    const duo_format *format = top->job->format;
    const duo_element element = {format, format->record_size, format->key_offset};
    const size_t block = duo_min(top->chunk, DUO_BATCH);
    const char *keys =
        (char *)top->job->arrays[DUO_KEYS].memory + begin * top->chunk * element.size;
    for (size_t chunk = begin; chunk < end; chunk++) {
        uint64_t lowest = UINT64_MAX;
        for (size_t done = 0; done < top->chunk; done += block, keys += block * element.size) {
            duo_prefetch(keys, 4096, duo_min(block * element.size, 4096));
            const uint64_t radix_key = top->leaves->scan_range(&element, keys, block).lowest;
            lowest = radix_key < lowest ? radix_key : lowest;
        }
        top->lowest[chunk] = top->sorted_lowest[chunk] = lowest;
    }
}

static duosort_status sort_in_place(duo_cpu_plan *plan, const duo_format *format, size_t count,
                                    void *keys, void *values) {
    duo_job job;
    duo_start_job(&job, DUO_OP_SORT, format, count);
    job.kept = job.output_count = count;
    duo_add_table_arrays(&job, (const void *[DUO_ROLES]){keys, keys, values, values});
    return duo_cpu_sort(plan, &job, duo_threads_for(count, plan->threads));
}

static duosort_status choose_chunks(duo_cpu_plan *plan, const selection *top, unsigned threads) {
    const duo_format radix_keys = duo_unsigned_format(8, 64, 0);
    const size_t k = top->job->kept;
    duo_run_shares(threads, top->chunks, find_chunk_minima, top);
    DUO_TRY(sort_in_place(plan, &radix_keys, top->chunks, top->sorted_lowest, NULL));

    const uint64_t last = top->sorted_lowest[k - 1];
    size_t ties = last == 0 ? k : k - duo_count_up_to(top->sorted_lowest, k, sizeof last, last - 1);
    for (size_t chunk = 0, found = 0; found < k; chunk++) {
        const bool wins_tie = top->lowest[chunk] == last && ties > 0;
        ties -= wins_tie;
        top->chosen[found] = chunk;
        found += top->lowest[chunk] < last || wins_tie;
    }
    top->chosen[k] = top->chunks;
    return DUOSORT_OK;
}

static void collect(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const selection *top = context;
    const duo_format *format = top->job->format;
    const char *keys = (char *)top->job->arrays[DUO_KEYS].memory + format->key_offset;
    for (size_t i = begin; i < end;) {
        const size_t stop = duo_min(end, (i / top->chunk + 1) * top->chunk);
        for (size_t source = top->chosen[i / top->chunk] * top->chunk + i % top->chunk; i < stop;
             i++, source++) {
            duo_store(top->keys + i * format->key_size, format->key_size,
                      duo_load(keys + source * format->record_size, format->key_size));
            duo_set_index(top->indices, i, top->index_size, source + format->index_base);
        }
    }
}

static duosort_status allocate(duo_cpu_plan *plan, selection *top) {
    size_t end = top->chunks * sizeof *top->lowest;
    const size_t sorted = duo_reserve(&end, top->chunks * sizeof *top->lowest);
    const size_t chosen =
        duo_reserve(&end, (duo_min(top->chunks, top->job->kept) + 1) * sizeof *top->chosen);
    const size_t keys = duo_reserve(&end, top->candidates * top->job->format->key_size);
    const size_t indices = duo_reserve(&end, top->candidates * top->index_size);
    DUO_TRY(duo_grow_scratch(&plan->candidates, end));
    char *memory = plan->candidates.memory;
    top->lowest = (void *)memory;
    top->sorted_lowest = (void *)(memory + sorted);
    top->chosen = (void *)(memory + chosen);
    top->keys = memory + keys;
    top->indices = memory + indices;
    return DUOSORT_OK;
}

duosort_status duo_cpu_top(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    const size_t k = job->kept;
    if (k == 0) {
        return DUOSORT_OK;
    }
    const size_t chunk = duo_top_chunk(job->count, k);
    selection top = {.job = job,
                     .leaves = duo_leaves_for(plan->isa, job->format->key_size),
                     .chunk = chunk ? chunk : job->count,
                     .chunks = chunk ? job->count / chunk : 0,
                     .candidates = chunk ? k * chunk + job->count % chunk : job->count,
                     .index_size = duo_carried_index_size(job->format, job->count)};
    DUO_TRY(allocate(plan, &top));
    top.chosen[0] = 0;
    DUO_TRY(chunk ? choose_chunks(plan, &top, threads) : DUOSORT_OK);
    duo_run_shares(duo_threads_for(top.candidates, threads), top.candidates, collect, &top);

    const duo_format pairs = duo_bare_format(job->format, top.index_size);
    DUO_TRY(sort_in_place(plan, &pairs, top.candidates, top.keys, top.indices));
    if (job->arrays[DUO_PERMUTATION].memory) {
        duo_copy(job->arrays[DUO_PERMUTATION].memory, top.indices, k * top.index_size, threads);
    }
    duo_write_outputs(&(duo_outputs){.job = job,
                                     .order = {top.indices, top.index_size, job->format->index_base,
                                               k, job->count, duo_threads_for(k, threads)},
                                     .gathers_keys = !job->format->keep_keys,
                                     .gathers_values = job->format->value_size > 0});
    return DUOSORT_OK;
}
