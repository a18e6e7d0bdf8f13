/* One pass through memory, without a histogram. Each thread gathers every bucket's elements in a
 * *block*, and appends full buffers to its share of the pool. The buffers are then listed by
 * bucket, and threads take the buckets as they come free. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

enum {
    BUCKET_GOAL = 16384,
    LEAST_BUCKETS = 32,
    LEAST_BUCKET_LOAD = DUO_LEAST_PART / LEAST_BUCKETS,
    TASKS_PER_THREAD = 32,
    TOGETHER = 4
};

size_t duo_buckets_for(size_t count) {
    const size_t buckets = duo_max(count / BUCKET_GOAL, duo_min(count / 4096, 256));
    return duo_min(duo_max(buckets, LEAST_BUCKETS), DUO_MOST_BUCKETS);
}

/* A block holds a power of two of elements. */
static unsigned block_bits(const duo_sort *sort) {
    return duo_bit_width(DUO_BLOCK_SIZE / sort->table.element.size / 2);
}

/* Where a share starts in the pool: aligned, and yet clear of the share before. */
static size_t pool_offset(const duo_sort *sort, size_t begin) {
    return (begin * sort->table.element.size + begin / DUO_LEAST_SHARE * 64) / 64 * 64;
}

/* Leaves a part that one thread partitions a block for each block, and for each bucket's last. */
static size_t first_block(const duo_sort *sort, size_t begin) {
    return (begin >> block_bits(sort)) + begin / LEAST_BUCKET_LOAD + begin / DUO_LEAST_PART;
}

typedef struct {
    uint32_t cursors[DUO_MOST_BUCKETS]; /* each bucket's next element in `buffers` */
    _Alignas(64) char buffers[];
} scatter_buffers;

duo_partition_needs duo_needs_of_partition(const duo_sort *sort) {
    const size_t buckets = duo_buckets_for(sort->count);
    return (duo_partition_needs){.pool = pool_offset(sort, sort->count) + 64,
                                 .owners = (sort->count >> block_bits(sort)) + 1,
                                 .blocks =
                                     first_block(sort, sort->count) + buckets * sort->threads + 1,
                                 .scratch = sizeof(scatter_buffers) + buckets * DUO_BLOCK_SIZE};
}

typedef struct {
    const duo_part *part;
    const duo_bucket_map *map;
    duo_block *blocks;
    size_t block_count;
    size_t tasks;
} partition;

/* ---- Scattering ---- */

typedef struct {
    scatter_buffers *scratch;
    duo_report *report;
    char *pool;
    uint16_t *owners;
    uint32_t block_mask;
    size_t block_size;
    bool streams;
} scatterer;

static scatterer scatterer_of(const duo_part *part, size_t thread) {
    const duo_sort *sort = part->sort;
    const size_t begin = duo_share_of(part, thread).begin;
    return (scatterer){.scratch = duo_scratch_of(part, thread),
                       .report = duo_report_of(part, thread),
                       .pool = sort->pool + pool_offset(sort, begin),
                       .owners = sort->owners + (begin >> block_bits(sort)),
                       .block_mask = (1U << block_bits(sort)) - 1,
                       .block_size = sort->table.element.size << block_bits(sort),
                       .streams = sort->table.streams};
}

__attribute__((noinline)) static void flush_block(scatterer *self, size_t bucket) {
    const char *block = self->scratch->buffers + bucket * self->block_size;
    if (self->streams) {
        duo_stream(self->pool, block, self->block_size);
    } else {
        memcpy(self->pool, block, self->block_size);
        duo_prefetch(self->pool, 2 * self->block_size, DUO_BLOCK_SIZE);
    }
    self->pool += self->block_size;
    *self->owners++ = (uint16_t)bucket;
    self->scratch->cursors[bucket] -= self->block_mask + 1;
    self->report->blocks[bucket]++;
}

/* Loads come first. Where keys often share a bucket, processors learn to hold each cursor's load
 * until they know where all earlier stores go, which would take the keys one at a time. */
INLINE void scatter_together(scatterer *self, scatter_buffers *scratch, uint32_t block_mask,
                             const char *elements, const uint32_t *buckets, size_t count,
                             bool prefetches, size_t size, size_t unit) {
    size_t local_indices[TOGETHER]; /* the buckets at first */
    UNROLLED for (size_t i = 0; i < count; i++) { local_indices[i] = buckets[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        local_indices[i] = (*duo_plainly_addressed(&scratch->cursors[local_indices[i]]))++;
        if (prefetches) {
            duo_prefetch_element(scratch->buffers, local_indices[i], size);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        duo_move(scratch->buffers + local_indices[i] * size, elements + i * size, size, unit);
        if (__builtin_expect(((local_indices[i] + 1) & block_mask) == 0, 0)) {
            flush_block(self, buckets[i]);
            UNROLLED for (size_t later = i + 1; later < count; later++) {
                local_indices[later] -= buckets[later] == buckets[i] ? block_mask + 1 : 0;
            }
        }
    }
}

INLINE void scatter_batch(scatterer *self, const char *elements, const uint32_t *buckets,
                          size_t count, bool prefetches, size_t size, size_t unit) {
    scatter_buffers *const scratch = self->scratch;
    const uint32_t block_mask = self->block_mask;
    size_t i = 0;
    for (; i + TOGETHER <= count; i += TOGETHER) {
        scatter_together(self, scratch, block_mask, elements + i * size, buckets + i, TOGETHER,
                         prefetches, size, unit);
    }
    for (; i < count; i++) {
        scatter_together(self, scratch, block_mask, elements + i * size, buckets + i, 1, false,
                         size, unit);
    }
}

static void scatter_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const partition *plan = context;
    const duo_sort *sort = plan->part->sort;
    const duo_element *element = &sort->table.element;
    scatterer self = scatterer_of(plan->part, thread);
    for (uint32_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        self.scratch->cursors[bucket] = bucket * (self.block_mask + 1);
        self.report->blocks[bucket] = 0;
    }

    duo_reader reader;
    duo_open_reader(&reader, &sort->table, duo_share_of(plan->part, thread));
    while (duo_read_batch(&reader)) {
        _Alignas(64) uint32_t buckets[DUO_BATCH];
        sort->leaves->classify(element, reader.elements, reader.count, plan->map, buckets);
        if (duo_prefetches_stores()) {
            DUO_FOR_SIZE(element->size, scatter_batch, &self, reader.elements, buckets,
                         reader.count, true);
        } else {
            DUO_FOR_SIZE(element->size, scatter_batch, &self, reader.elements, buckets,
                         reader.count, false);
        }
    }
    duo_end_streams();

    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t rest = self.scratch->cursors[bucket] & self.block_mask;
        self.report->keys[bucket] = self.report->blocks[bucket] * (self.block_mask + 1) + rest;
        self.report->blocks[bucket] += rest > 0;
    }
}

/* ---- Listing ---- */

/* Within a bucket the threads' shares follow in order, which keeps the partition stable. */
static void sum_reports(partition *plan) {
    const duo_part *part = plan->part;
    size_t position = part->span.begin;
    size_t block = 0;
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t begin = position;
        for (size_t thread = 0; thread < part->threads; thread++) {
            duo_report *report = duo_report_of(part, thread);
            const size_t keys = report->keys[bucket];
            const size_t blocks = report->blocks[bucket];
            report->keys[bucket] = position;
            report->blocks[bucket] = block;
            position += keys;
            block += blocks;
        }
        if (position - begin > DUO_BUCKET_CAPACITY) {
            part->sort->pending[begin / DUO_LEAST_PART] =
                (duo_span){begin, position - begin, part->span.depth + 1};
        }
    }
    plan->block_count = block;
    plan->blocks[block] = (duo_block){NULL, position};
}

static void list_block(const partition *plan, scatterer *self, size_t bucket, size_t count) {
    plan->blocks[self->report->blocks[bucket]++] =
        (duo_block){self->pool, self->report->keys[bucket]};
    self->report->keys[bucket] += count;
    self->pool += count * plan->part->sort->table.element.size;
}

/* Also moves the buffers that never filled to the pool, which frees the scratch. */
static void list_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const partition *plan = context;
    scatterer self = scatterer_of(plan->part, thread);
    size_t in_buffers = duo_share_of(plan->part, thread).count;
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        in_buffers -= self.scratch->cursors[bucket] & self.block_mask;
    }
    for (; in_buffers > 0; in_buffers -= self.block_mask + 1) {
        list_block(plan, &self, *self.owners++, self.block_mask + 1);
    }
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t rest = self.scratch->cursors[bucket] & self.block_mask;
        if (rest > 0) {
            memcpy(self.pool, self.scratch->buffers + bucket * self.block_size,
                   rest * plan->part->sort->table.element.size);
            list_block(plan, &self, bucket, rest);
        }
    }
}

/* ---- Draining ---- */

/* A task is an even share of the blocks. It sorts the buckets that start there, and copies its
 * share of any that is too large. */
static void drain(void *context, size_t task, unsigned worker) {
    const partition *plan = context;
    const duo_sort *sort = plan->part->sort;
    const duo_block *blocks = plan->blocks;
    const size_t first = duo_part_start(plan->block_count, task, plan->tasks);
    const size_t stop = duo_part_start(plan->block_count, task + 1, plan->tasks);
    /* Listing has moved the last thread's cursors to the ends of the buckets. */
    const size_t *ends = duo_report_of(plan->part, plan->part->threads - 1)->blocks;
    char *scratch = duo_scratch_of(plan->part, worker);

    for (size_t bucket = 0, begin = 0; begin < stop; begin = ends[bucket++]) {
        const size_t end = ends[bucket];
        if (end <= first || end == begin) {
            continue;
        }
        if (blocks[end].position - blocks[begin].position > DUO_BUCKET_CAPACITY) {
            duo_copy_blocks(sort, blocks + duo_max(begin, first), blocks + duo_min(end, stop),
                            scratch);
        } else if (begin >= first) {
            const size_t next_end = end < stop ? ends[bucket + 1] : end;
            duo_sort_blocks(sort, blocks + begin, blocks + end, blocks + next_end, scratch);
        }
    }
    duo_end_streams();
}

void duo_partition(const duo_part *part, const duo_bucket_map *map) {
    const unsigned threads = part->threads;
    partition plan = {.part = part,
                      .map = map,
                      .blocks = part->sort->blocks + first_block(part->sort, part->span.begin),
                      .tasks = threads == 1 ? 1 : (size_t)threads * TASKS_PER_THREAD};
    duo_run_tasks(threads, threads, scatter_share, &plan);
    sum_reports(&plan);
    duo_run_tasks(threads, threads, list_share, &plan);
    duo_run_tasks(threads, plan.tasks, drain, &plan);
}
