/* The first k elements, of all or of each segment. */
#include "cpu/ops/candidates.h"
#include "cpu/ops/operations.h"
#include "cpu/ops/slices.h"
#include "cpu/sort/msd.h"
#include "cpu/sort/outputs.h"
#include "cpu/sort/sort.h"

/* ---- Of all ---- */

/* Records that have nothing beside them need no indices. */
static duosort_status top_of_records(duo_cpu_plan *plan, const duo_selection *selection) {
    const duo_job *job = selection->job;
    const size_t count = selection->candidate_count;
    char *const output = job->arrays[DUO_KEYS_OUT].memory;
    duo_format format = *job->format;
    format.in_slabs = false;
    DUO_TRY(
        duo_grow_scratch(&plan->candidates, count > job->kept ? count * format.record_size : 0));
    char *const records = count > job->kept ? plan->candidates.memory : output;
    duo_job sort = duo_job_in_place(&format, count, records, NULL);
    if (count < job->count) {
        duo_collect_candidates(selection, records, NULL);
    } else {
        sort.arrays[DUO_KEYS] = job->arrays[DUO_KEYS];
    }
    DUO_TRY(duo_cpu_sort(plan, &sort, duo_threads_for(count, plan->threads)));
    if (records != output) {
        duo_copy(output, records, job->kept * format.record_size, selection->threads);
    }
    duo_write_outputs(&(duo_outputs){.job = job, .order.threads = selection->threads});
    return DUOSORT_OK;
}

static duosort_status top_of_all(duo_cpu_plan *plan, const duo_job *job) {
    const duo_format *format = job->format;
    char *const permutation = job->arrays[DUO_PERMUTATION].memory;
    bool is_done = false;
    DUO_TRY(format->is_simple ? duo_sort_most(plan, job, &is_done) : DUOSORT_OK);
    if (is_done) {
        return DUOSORT_OK;
    }
    duo_selection selection;
    DUO_TRY(duo_find_candidates(plan, job, &selection));
    if (format->is_simple && !format->keep_keys && format->value_size == 0 && !permutation) {
        return top_of_records(plan, &selection);
    }
    duo_indexing order = duo_order_of(plan, job, NULL);
    duo_indexing candidates = order;
    candidates.count = selection.candidate_count;
    DUO_TRY(duo_grow_scratch(&plan->candidates, candidates.count * order.index_size));
    order.indices = candidates.indices = plan->candidates.memory;
    DUO_TRY(duo_order_candidates(plan, &selection, candidates));
    if (permutation) {
        duo_copy(permutation, order.indices, order.count * order.index_size, order.threads);
    }
    return duo_gather_outputs(plan, job, order);
}

/* ---- Of each segment ---- */

enum {
    MOST_STREAMED = 4096, /* for k, so that the kept elements and a leaf's workspace stay in L2 */
    TASKS_PER_THREAD = 16 /* so that uneven segments even out */
};

typedef struct {
    const duo_job *job;
    duo_first_part keys;
    duo_indexing order;
    size_t k;
    size_t capacity; /* of a thread's pool */
    size_t task_count;
    char *pools;
    size_t pool_size;
} streaming;

/* The best elements of a segment so far: k sorted ones, and then later ones that may beat those. */
typedef struct {
    size_t count;
    char *keys;
    size_t *indices;
    char *spare_keys;
    size_t *spare_indices;
    char *workspace;
} pool;

/* Returns its size. Without memory, it only measures. */
static size_t lay_out_pool(const streaming *all, char *memory, pool *made) {
    size_t end = 0;
    size_t starts[5];
    for (size_t i = 0; i < 4; i++) {
        starts[i] = duo_reserve(&end, all->capacity * sizeof(uint64_t));
    }
    starts[4] = duo_reserve(&end, all->keys.leaves->workspace_size(all->capacity));
    if (memory) {
        *made = (pool){0,
                       memory + starts[0],
                       (void *)(memory + starts[1]),
                       memory + starts[2],
                       (void *)(memory + starts[3]),
                       memory + starts[4]};
    }
    return duo_round_up(end, DUO_ALIGNMENT);
}

/* Sorts the pool, and keeps the first k. Returns the radix key of the last. */
static uint64_t cut_pool(const streaming *all, pool *best) {
    const duo_format *format = all->job->format;
    const duo_element bare = {format, format->key_size, 0};
    const duo_order order = all->keys.leaves->order(&(duo_bucket){
        &bare, best->keys, best->count, best->workspace, &(duo_leaf_hints){.spread = DUO_UNKNOWN}});
    *best = (pool){duo_min(best->count, all->k),
                   best->spare_keys,
                   best->spare_indices,
                   best->keys,
                   best->indices,
                   best->workspace};
    duo_gather(best->keys, best->spare_keys, bare.size, order.packed_keys, order.index_mask,
               best->count);
    duo_gather((char *)best->indices, (char *)best->spare_indices, sizeof *best->indices,
               order.packed_keys, order.index_mask, best->count);
    uint64_t last;
    all->keys.leaves->radix_keys(&bare, best->keys + (best->count - 1) * bare.size, 1, &last);
    return last;
}

static void add_to_pool(const streaming *all, pool *best, size_t first, size_t count,
                        uint64_t highest) {
    const duo_element *element = &all->keys.element;
    const size_t size = element->format->key_size;
    const char *elements = duo_read_first_part(&all->keys, first, count, NULL);
    uint32_t positions[DUO_BATCH];
    const size_t found =
        all->keys.leaves->find_within(element, elements, count, 0, highest, positions);
    for (size_t i = 0; i < found; i++, best->count++) {
        duo_store(best->keys + best->count * size, size,
                  duo_load(elements + positions[i] * element->size + element->key_offset, size));
        best->indices[best->count] = first + positions[i];
    }
}

/* Plain keys that fit a sorting network need no pool. */
static bool sort_short_segment(const streaming *all, size_t begin, size_t count, pool *best) {
    const duo_format *format = all->job->format;
    uint32_t sources[DUO_MOST_FEW];
    if (count == 0 || !duo_is_bare(&all->keys.element) ||
        !all->keys.leaves->sort_few(
            format, &(duo_few){count, all->keys.part.elements + begin * format->key_size,
                               best->keys, sources})) {
        return false;
    }
    best->count = duo_min(count, all->k);
    for (size_t i = 0; i < best->count; i++) {
        best->indices[i] = begin + sources[i];
    }
    return true;
}

static void stream_through_pool(const streaming *all, size_t begin, size_t end, pool *best) {
    uint64_t highest = UINT64_MAX;
    for (size_t first = begin; first < end; first += DUO_BATCH) {
        add_to_pool(all, best, first, duo_min(end - first, DUO_BATCH), highest);
        if (first + DUO_BATCH >= end || best->count + DUO_BATCH > all->capacity) {
            /* Later elements lose ties, so they must be below the last that is kept. */
            const uint64_t last = cut_pool(all, best);
            if (last == 0) {
                break;
            }
            highest = last - 1;
        }
    }
}

static void stream_segment(const streaming *all, size_t segment, pool best) {
    const void *offsets = all->job->arrays[DUO_OFFSETS].memory;
    const duo_indexing order = all->order;
    const size_t end = duo_index_at(offsets, segment + 1, order.index_size);
    const size_t begin = duo_index_at(offsets, segment, order.index_size);
    if (!sort_short_segment(all, begin, end - begin, &best)) {
        stream_through_pool(all, begin, end, &best);
    }
    for (size_t i = 0; i < all->k; i++) {
        duo_set_index(order.indices, segment * all->k + i, order.index_size,
                      i < best.count ? best.indices[i] + order.index_base : UINT64_MAX);
    }
}

static void stream_segments(void *context, size_t task, unsigned worker) {
    const streaming *all = context;
    const size_t segments = all->job->segment_count;
    pool empty;
    lay_out_pool(all, all->pools + worker * all->pool_size, &empty);
    for (size_t segment = duo_part_start(segments, task, all->task_count);
         segment < duo_part_start(segments, task + 1, all->task_count); segment++) {
        stream_segment(all, segment, empty);
    }
}

static duosort_status order_by_streaming(duo_cpu_plan *plan, const duo_job *job, duo_indexing order,
                                         unsigned threads) {
    enum { LEAST_CUT = 64 }; /* elements that a cut drops at least, to repay the leaf's set-up */
    streaming all = {.job = job, .order = order, .k = job->kept / job->segment_count};
    duo_open_first_part(&all.keys, plan->isa, job);
    all.capacity = all.k + duo_max(all.k, LEAST_CUT) + DUO_BATCH;
    all.task_count = duo_min(job->segment_count, (size_t)threads * TASKS_PER_THREAD);
    all.pool_size = lay_out_pool(&all, NULL, NULL);
    DUO_TRY(duo_grow_scratch(&plan->scratch, threads * all.pool_size));
    all.pools = plan->scratch.memory;
    duo_run_tasks(threads, all.task_count, stream_segments, &all);
    return DUOSORT_OK;
}

static duosort_status order_by_sorting(duo_cpu_plan *plan, const duo_job *job, duo_indexing order,
                                       duo_indexing sorted) {
    const void *offsets = job->arrays[DUO_OFFSETS].memory;
    const size_t size = order.index_size;
    const size_t k = job->kept / job->segment_count;
    DUO_TRY(duo_order_by_slices(plan, job, (duo_ordering){.order = sorted}));
    for (size_t segment = 0; segment < job->segment_count; segment++) {
        const size_t begin = duo_index_at(offsets, segment, size);
        const size_t taken = duo_min(duo_index_at(offsets, segment + 1, size) - begin, k);
        char *const places = order.indices + segment * k * size;
        memcpy(places, sorted.indices + begin * size, taken * size);
        memset(places + taken * size, 0xff, (k - taken) * size);
    }
    return DUOSORT_OK;
}

static duosort_status top_of_segments(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    const bool streams = job->format->is_simple && job->kept / job->segment_count <= MOST_STREAMED;
    duo_indexing sorted = duo_order_of(plan, job, NULL);
    size_t end = duo_order_size(job);
    const size_t start = duo_reserve(&end, streams ? 0 : (job->count + 1) * sorted.index_size);
    DUO_TRY(duo_grow_scratch(&plan->candidates, end));
    const duo_indexing order = duo_order_of(plan, job, plan->candidates.memory);
    if (streams) {
        DUO_TRY(order_by_streaming(plan, job, order, threads));
    } else {
        sorted.indices = plan->candidates.memory + start;
        sorted.count = job->count;
        sorted.threads = threads;
        DUO_TRY(order_by_sorting(plan, job, order, sorted));
    }
    return duo_gather_outputs(plan, job, order);
}

duosort_status duo_cpu_top(duo_cpu_plan *plan, const duo_job *job, unsigned threads) {
    if (job->kept == 0) {
        return DUOSORT_OK;
    }
    return job->segment_count > 0    ? top_of_segments(plan, job, threads)
           : job->kept == job->count ? duo_cpu_sort(plan, job, threads)
                                     : top_of_all(plan, job);
}
