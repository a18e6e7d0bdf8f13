/* One pass through memory splits the keys into buckets that fit the cache, where a leaf orders
 * each. A bucket that turns out too large is split again. Threads take buckets as they come free,
 * but share the splitting of any bucket that would hold one of them up. */
#include "cpu/msd.h"

#include "cpu/columns.h"
#include "cpu/threads.h"
#include "lib/base.h"

#include <string.h>

enum {
    BUCKET_GOAL = 16384,
    LEAST_BUCKETS = 256, /* so that each split settles 7 bits or more... */
    MAX_DEPTH = 10,      /* ...and this many settle all 64 */
    MOST_BUCKETS = 4096,
    LEAST_SHARE = 16384 /* keys that repay waking a thread */
};

/* A thread's own memory. Its dealers' lines and the leaves' bench follow. */
typedef struct {
    duo_rank_range range;
    size_t firsts[MOST_BUCKETS]; /* counts, until they are summed up */
    size_t cursors[DUO_MAX_COLUMNS][MOST_BUCKETS];
    size_t bounds[MAX_DEPTH][MOST_BUCKETS + 1];
} workspace;

/* A stretch of the columns that is still to be sorted, and the threads that do it. */
typedef struct {
    const duo_msd *sort;
    size_t begin;
    size_t count;
    duo_side side;
    unsigned depth;
    unsigned first_worker;
    unsigned threads;
} part;

typedef struct {
    part whole;
    duo_side to;
    uint64_t lowest;
    unsigned shift;
    size_t buckets;
    size_t *bounds;
} split;

static size_t buckets_for(size_t count) {
    return duo_min(duo_max(count / BUCKET_GOAL, LEAST_BUCKETS), MOST_BUCKETS);
}

static size_t lines_offset(const duo_msd *sort, size_t column) {
    if (sort->count <= DUO_BUCKET_CAPACITY) {
        return 0;
    }
    return duo_round_up(sizeof(workspace), DUO_LINE_SIZE) +
           column * buckets_for(sort->count) * DUO_LINE_SIZE;
}

size_t duo_workspace_size(const duo_msd *sort) {
    const size_t bench = sort->leaves->bench_size(duo_min(sort->count, DUO_BUCKET_CAPACITY));
    return duo_round_up(lines_offset(sort, sort->column_count) + bench, DUO_LINE_SIZE);
}

static void *workspace_of(const part *stretch, size_t thread) {
    const duo_msd *sort = stretch->sort;
    return sort->workspaces + (stretch->first_worker + thread) * duo_workspace_size(sort);
}

static char *element(const part *stretch, size_t column, duo_side side, size_t index) {
    const duo_column *array = &stretch->sort->columns[column];
    return array->sides[side] + (stretch->begin + index) * array->width;
}

static part share_of(const part *stretch, size_t thread) {
    const size_t begin = duo_part_start(stretch->count, thread, stretch->threads);
    part share = *stretch;
    share.begin += begin;
    share.count = duo_part_start(stretch->count, thread + 1, stretch->threads) - begin;
    return share;
}

/* ---- Tasks that take one thread's share of a part ---- */

static void copy_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const part share = share_of(context, thread);
    for (size_t c = 0; c < share.sort->column_count; c++) {
        const char *from = element(&share, c, share.side, 0);
        char *to = element(&share, c, DUO_OUTPUT, 0);
        if (from != to) {
            memcpy(to, from, share.count * share.sort->columns[c].width);
        }
    }
}

static void survey_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const part share = share_of(context, thread);
    workspace *mine = workspace_of(&share, thread);
    mine->range = share.sort->leaves->survey(share.sort->format, element(&share, 0, share.side, 0),
                                             share.count);
}

/* Returns how many keys it classified. */
static size_t classify_block(const split *plan, const part *share, size_t first,
                             uint16_t *buckets) {
    const size_t size = duo_min(share->count - first, DUO_BLOCK);
    share->sort->leaves->classify(share->sort->format, element(share, 0, share->side, first), size,
                                  plan->lowest, plan->shift, buckets);
    return size;
}

static void count_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const split *plan = context;
    const part share = share_of(&plan->whole, thread);
    size_t *counts = ((workspace *)workspace_of(&share, thread))->firsts;
    memset(counts, 0, plan->buckets * sizeof *counts);
    for (size_t first = 0; first < share.count; first += DUO_BLOCK) {
        uint16_t buckets[DUO_BLOCK];
        const size_t size = classify_block(plan, &share, first, buckets);
        duo_count(counts, buckets, size, element(&share, 0, share.side, first),
                  share.sort->columns[0].width);
    }
}

static void deal_share(void *context, size_t thread, unsigned worker) {
    (void)worker;
    const split *plan = context;
    const part share = share_of(&plan->whole, thread);
    const duo_msd *sort = share.sort;
    workspace *mine = workspace_of(&share, thread);
    duo_dealer dealers[DUO_MAX_COLUMNS];
    for (size_t c = 0; c < sort->column_count; c++) {
        dealers[c] = (duo_dealer){.to = sort->columns[c].sides[plan->to],
                                  .width = sort->columns[c].width,
                                  .buckets = plan->buckets,
                                  .firsts = mine->firsts,
                                  .cursors = mine->cursors[c],
                                  .lines = (char *)mine + lines_offset(sort, c)};
        duo_open_dealer(&dealers[c]);
    }
    for (size_t first = 0; first < share.count; first += DUO_BLOCK) {
        uint16_t buckets[DUO_BLOCK];
        const size_t size = classify_block(plan, &share, first, buckets);
        for (size_t c = 0; c < sort->column_count; c++) {
            duo_deal(&dealers[c], element(&share, c, share.side, first), buckets, size);
        }
    }
    for (size_t c = 0; c < sort->column_count; c++) {
        duo_close_dealer(&dealers[c]);
    }
}

/* ---- The recursion ---- */

static void sort_in_cache(const part *bucket) {
    const duo_msd *sort = bucket->sort;
    char *bench = (char *)workspace_of(bucket, 0) + lines_offset(sort, sort->column_count);
    const size_t following = duo_min(bucket->count, sort->count - bucket->begin - bucket->count);
    const duo_upcoming upcoming = {element(bucket, 0, bucket->side, bucket->count),
                                   element(bucket, 0, DUO_OUTPUT, 0),
                                   following * sort->columns[0].width};
    if (sort->column_count == 1 &&
        sort->leaves->sort_bare(sort->format, element(bucket, 0, bucket->side, 0), bucket->count,
                                element(bucket, 0, DUO_OUTPUT, 0), bench, upcoming)) {
        return;
    }
    const uint16_t *order = sort->leaves->order(sort->format, element(bucket, 0, bucket->side, 0),
                                                bucket->count, bench, upcoming);
    for (size_t c = 0; c < sort->column_count; c++) {
        const size_t width = sort->columns[c].width;
        const char *from = element(bucket, c, bucket->side, 0);
        char *to = element(bucket, c, DUO_OUTPUT, 0);
        if (from == to) {
            from = memcpy(element(bucket, c, DUO_SPARE, 0), from, bucket->count * width);
        }
        duo_gather(to, from, width, order, bucket->count);
    }
}

static duo_rank_range survey(part *stretch) {
    duo_run_tasks(stretch->threads, stretch->threads, survey_share, stretch);
    duo_rank_range range = {UINT64_MAX, 0, true};
    for (size_t thread = 0; thread < stretch->threads; thread++) {
        range = duo_join_ranges(range, ((workspace *)workspace_of(stretch, thread))->range);
    }
    return range;
}

/* Within a bucket the threads' shares follow in order, which keeps the split stable. */
static void sum_counts(const split *plan) {
    const size_t stride = duo_workspace_size(plan->whole.sort);
    char *const workspaces = workspace_of(&plan->whole, 0);
    size_t next = plan->whole.begin;
    for (size_t bucket = 0; bucket < plan->buckets; bucket++) {
        plan->bounds[bucket] = next;
        for (size_t thread = 0; thread < plan->whole.threads; thread++) {
            workspace *theirs = (void *)(workspaces + thread * stride);
            const size_t count = theirs->firsts[bucket];
            theirs->firsts[bucket] = next;
            next += count;
        }
    }
    plan->bounds[plan->buckets] = next;
}

/* A bucket with more than half a thread's share of the keys gets all the threads that it can use.
 */
static part bucket_of(const split *plan, size_t index) {
    part bucket = plan->whole;
    bucket.begin = plan->bounds[index];
    bucket.count = plan->bounds[index + 1] - bucket.begin;
    bucket.side = plan->to;
    bucket.depth++;
    const bool large = bucket.count > plan->whole.count / (2 * (size_t)bucket.threads);
    bucket.threads = large ? duo_threads_for(bucket.count, bucket.threads) : 1;
    return bucket;
}

static void sort_part(part stretch);

/* Neighbours go to one thread, which prefetches each while it sorts the one before. */
static size_t buckets_per_task(const split *plan) {
    return duo_max(plan->buckets / (64 * (size_t)plan->whole.threads), 1);
}

static void sort_small_buckets(void *context, size_t task, unsigned worker) {
    const split *plan = context;
    const size_t end = duo_min((task + 1) * buckets_per_task(plan), plan->buckets);
    for (size_t index = task * buckets_per_task(plan); index < end; index++) {
        part bucket = bucket_of(plan, index);
        bucket.first_worker += worker;
        if (bucket.count > 0 && bucket.threads == 1) {
            sort_part(bucket);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH deep */
static void sort_part(part stretch) {
    if (stretch.count <= DUO_BUCKET_CAPACITY) {
        sort_in_cache(&stretch);
        return;
    }
    const duo_rank_range range = survey(&stretch);
    if (range.ascending) {
        duo_run_tasks(stretch.threads, stretch.threads, copy_share, &stretch);
        return;
    }

    const uint64_t spread = range.highest - range.lowest;
    split plan = {.whole = stretch,
                  .to = stretch.side == DUO_SPARE ? DUO_OUTPUT : DUO_SPARE,
                  .lowest = range.lowest,
                  .shift = duo_bit_width(spread / buckets_for(stretch.count)),
                  .bounds = ((workspace *)workspace_of(&stretch, 0))->bounds[stretch.depth]};
    plan.buckets = (size_t)(spread >> plan.shift) + 1;
    duo_run_tasks(stretch.threads, stretch.threads, count_share, &plan);
    sum_counts(&plan);
    duo_run_tasks(stretch.threads, stretch.threads, deal_share, &plan);

    if (plan.shift == 0) { /* a bucket holds one rank */
        stretch.side = plan.to;
        duo_run_tasks(stretch.threads, stretch.threads, copy_share, &stretch);
        return;
    }
    duo_run_tasks(stretch.threads, duo_divide_up(plan.buckets, buckets_per_task(&plan)),
                  sort_small_buckets, &plan);
    for (size_t index = 0; index < plan.buckets; index++) {
        const part bucket = bucket_of(&plan, index);
        if (bucket.threads > 1) {
            sort_part(bucket);
        }
    }
}

void duo_msd_sort(const duo_msd *sort) {
    sort_part(
        (part){.sort = sort, .count = sort->count, .side = DUO_INPUT, .threads = sort->threads});
}

unsigned duo_threads_for(size_t count, unsigned most) {
    return count <= DUO_BUCKET_CAPACITY ? 1 : (unsigned)duo_min(most, count / LEAST_SHARE);
}
