/* One pass through memory, without a histogram. Each thread gathers every bucket's elements in a
 * *line*, and appends full lines to its share of the pool. The lines are then listed by bucket, and
 * threads take the buckets as they come free. */
#include "cpu/sort/part.h"

#include "lib/core/base.h"

enum {
    BUCKET_GOAL = 16384,
    LEAST_BUCKETS = 32,
    LEAST_BUCKET_LOAD = DUO_LEAST_SPLIT / LEAST_BUCKETS,
    TASKS_PER_THREAD = 32,
    TOGETHER = 4
};

size_t duo_buckets_for(size_t count) {
    const size_t buckets = duo_max(count / BUCKET_GOAL, duo_min(count / 4096, 256));
    return duo_min(duo_max(buckets, LEAST_BUCKETS), DUO_MOST_BUCKETS);
}

/* A line holds a power of two of elements. */
static unsigned line_bits(const duo_sort *sort) {
    return duo_bit_width(DUO_LINE_SIZE / sort->table.element.size / 2);
}

/* Where a share starts in the pool: aligned, and yet clear of the share before. */
static size_t pool_offset(const duo_sort *sort, size_t begin) {
    return (begin * sort->table.element.size + begin / DUO_LEAST_SHARE * 64) / 64 * 64;
}

/* Leaves a part that one thread splits a piece for each line, and for each bucket's last. */
static size_t first_piece(const duo_sort *sort, size_t begin) {
    return (begin >> line_bits(sort)) + begin / LEAST_BUCKET_LOAD + begin / DUO_LEAST_SPLIT;
}

typedef struct {
    uint32_t cursors[DUO_MOST_BUCKETS]; /* each bucket's next element in `lines` */
    _Alignas(64) char lines[];
} dealing_desk;

duo_split_needs duo_needs_of_split(const duo_sort *sort) {
    const size_t buckets = duo_buckets_for(sort->count);
    return (duo_split_needs){.pool = pool_offset(sort, sort->count) + 64,
                             .owners = (sort->count >> line_bits(sort)) + 1,
                             .pieces = first_piece(sort, sort->count) + buckets * sort->threads + 1,
                             .desk = sizeof(dealing_desk) + buckets * DUO_LINE_SIZE};
}

typedef struct {
    const duo_part *part;
    const duo_bucket_map *map;
    duo_piece *pieces;
    size_t piece_count;
    size_t tasks;
} split;

/* ---- Dealing ---- */

typedef struct {
    dealing_desk *desk;
    duo_report *report;
    char *pool;
    uint16_t *owners;
    uint32_t line_mask;
    size_t line_size;
    bool streams;
} dealer;

static dealer dealer_of(const duo_part *part, size_t thread) {
    const duo_sort *sort = part->sort;
    const size_t begin = duo_share_of(part, thread).begin;
    return (dealer){.desk = duo_desk_of(part, thread),
                    .report = duo_report_of(part, thread),
                    .pool = sort->pool + pool_offset(sort, begin),
                    .owners = sort->owners + (begin >> line_bits(sort)),
                    .line_mask = (1U << line_bits(sort)) - 1,
                    .line_size = sort->table.element.size << line_bits(sort),
                    .streams = sort->table.streams};
}

__attribute__((noinline)) static void flush_line(dealer *self, size_t bucket) {
    const char *line = self->desk->lines + bucket * self->line_size;
    if (self->streams) {
        duo_stream(self->pool, line, self->line_size);
    } else {
        memcpy(self->pool, line, self->line_size);
        duo_prefetch(self->pool, 2 * self->line_size, DUO_LINE_SIZE);
    }
    self->pool += self->line_size;
    *self->owners++ = (uint16_t)bucket;
    self->desk->cursors[bucket] -= self->line_mask + 1;
    self->report->pieces[bucket]++;
}

/* Loads come first. Where keys often share a bucket, processors learn to hold each cursor's load
 * until they know where all earlier stores go, which would take the keys one at a time. */
INLINE void deal_together(dealer *self, dealing_desk *desk, uint32_t line_mask,
                          const char *elements, const uint32_t *buckets, size_t count,
                          bool gives_notice, size_t size, size_t unit) {
    size_t spots[TOGETHER]; /* the buckets at first */
    UNROLLED for (size_t i = 0; i < count; i++) { spots[i] = buckets[i]; }
    UNROLLED for (size_t i = 0; i < count; i++) {
        spots[i] = (*duo_plainly_addressed(&desk->cursors[spots[i]]))++;
        if (gives_notice) {
            duo_give_notice(desk->lines, spots[i], size);
        }
    }
    UNROLLED for (size_t i = 0; i < count; i++) {
        duo_move(desk->lines + spots[i] * size, elements + i * size, size, unit);
        if (__builtin_expect(((spots[i] + 1) & line_mask) == 0, 0)) {
            flush_line(self, buckets[i]);
            UNROLLED for (size_t later = i + 1; later < count; later++) {
                spots[later] -= buckets[later] == buckets[i] ? line_mask + 1 : 0;
            }
        }
    }
}

INLINE void deal_block(dealer *self, const char *elements, const uint32_t *buckets, size_t count,
                       bool gives_notice, size_t size, size_t unit) {
    dealing_desk *const desk = self->desk;
    const uint32_t line_mask = self->line_mask;
    size_t i = 0;
    for (; i + TOGETHER <= count; i += TOGETHER) {
        deal_together(self, desk, line_mask, elements + i * size, buckets + i, TOGETHER,
                      gives_notice, size, unit);
    }
    for (; i < count; i++) {
        deal_together(self, desk, line_mask, elements + i * size, buckets + i, 1, false, size,
                      unit);
    }
}

static void deal_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const split *plan = context;
    const duo_sort *sort = plan->part->sort;
    const duo_element *element = &sort->table.element;
    dealer self = dealer_of(plan->part, thread);
    for (uint32_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        self.desk->cursors[bucket] = bucket * (self.line_mask + 1);
        self.report->pieces[bucket] = 0;
    }

    duo_reader reader;
    duo_open_reader(&reader, &sort->table, duo_share_of(plan->part, thread));
    while (duo_read_block(&reader)) {
        _Alignas(64) uint32_t buckets[DUO_BLOCK];
        sort->leaves->classify(element, reader.elements, reader.count, plan->map, buckets);
        if (duo_stores_need_notice()) {
            DUO_FOR_SIZE(element->size, deal_block, &self, reader.elements, buckets, reader.count,
                         true);
        } else {
            DUO_FOR_SIZE(element->size, deal_block, &self, reader.elements, buckets, reader.count,
                         false);
        }
    }
    duo_end_streams();

    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t rest = self.desk->cursors[bucket] & self.line_mask;
        self.report->keys[bucket] = self.report->pieces[bucket] * (self.line_mask + 1) + rest;
        self.report->pieces[bucket] += rest > 0;
    }
}

/* ---- Listing ---- */

/* Within a bucket the threads' shares follow in order, which keeps the split stable. */
static void sum_reports(split *plan) {
    const duo_part *part = plan->part;
    size_t position = part->stretch.begin;
    size_t piece = 0;
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t begin = position;
        for (size_t thread = 0; thread < part->threads; thread++) {
            duo_report *report = duo_report_of(part, thread);
            const size_t keys = report->keys[bucket];
            const size_t pieces = report->pieces[bucket];
            report->keys[bucket] = position;
            report->pieces[bucket] = piece;
            position += keys;
            piece += pieces;
        }
        if (position - begin > DUO_BUCKET_CAPACITY) {
            part->sort->pending[begin / DUO_LEAST_SPLIT] =
                (duo_stretch){begin, position - begin, part->stretch.depth + 1};
        }
    }
    plan->piece_count = piece;
    plan->pieces[piece] = (duo_piece){NULL, position};
}

static void list_piece(const split *plan, dealer *self, size_t bucket, size_t count) {
    plan->pieces[self->report->pieces[bucket]++] =
        (duo_piece){self->pool, self->report->keys[bucket]};
    self->report->keys[bucket] += count;
    self->pool += count * plan->part->sort->table.element.size;
}

/* Also moves the lines that never filled to the pool, which frees the desk. */
static void list_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const split *plan = context;
    dealer self = dealer_of(plan->part, thread);
    size_t in_lines = duo_share_of(plan->part, thread).count;
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        in_lines -= self.desk->cursors[bucket] & self.line_mask;
    }
    for (; in_lines > 0; in_lines -= self.line_mask + 1) {
        list_piece(plan, &self, *self.owners++, self.line_mask + 1);
    }
    for (size_t bucket = 0; bucket < plan->map->buckets; bucket++) {
        const size_t rest = self.desk->cursors[bucket] & self.line_mask;
        if (rest > 0) {
            memcpy(self.pool, self.desk->lines + bucket * self.line_size,
                   rest * plan->part->sort->table.element.size);
            list_piece(plan, &self, bucket, rest);
        }
    }
}

/* ---- Draining ---- */

/* A task is an even share of the pieces. It sorts the buckets that start there, and copies its
 * share of any that is too large. */
static void drain(void *context, size_t task, unsigned worker) {
    const split *plan = context;
    const duo_sort *sort = plan->part->sort;
    const duo_piece *pieces = plan->pieces;
    const size_t first = duo_part_start(plan->piece_count, task, plan->tasks);
    const size_t stop = duo_part_start(plan->piece_count, task + 1, plan->tasks);
    /* Listing has moved the last thread's cursors to the ends of the buckets. */
    const size_t *ends = duo_report_of(plan->part, plan->part->threads - 1)->pieces;
    char *desk = duo_desk_of(plan->part, worker);

    for (size_t bucket = 0, begin = 0; begin < stop; begin = ends[bucket++]) {
        const size_t end = ends[bucket];
        if (end <= first || end == begin) {
            continue;
        }
        if (pieces[end].position - pieces[begin].position > DUO_BUCKET_CAPACITY) {
            duo_copy_pieces(sort, pieces + duo_max(begin, first), pieces + duo_min(end, stop),
                            desk);
        } else if (begin >= first) {
            const size_t next_end = end < stop ? ends[bucket + 1] : end;
            duo_sort_pieces(sort, pieces + begin, pieces + end, pieces + next_end, desk);
        }
    }
    duo_end_streams();
}

void duo_split(const duo_part *part, const duo_bucket_map *map) {
    const unsigned threads = part->threads;
    split plan = {.part = part,
                  .map = map,
                  .pieces = part->sort->pieces + first_piece(part->sort, part->stretch.begin),
                  .tasks = threads == 1 ? 1 : (size_t)threads * TASKS_PER_THREAD};
    duo_run_tasks(threads, threads, deal_share, &plan);
    sum_reports(&plan);
    duo_run_tasks(threads, threads, list_share, &plan);
    duo_run_tasks(threads, plan.tasks, drain, &plan);
}
