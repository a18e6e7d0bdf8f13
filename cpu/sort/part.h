/* What the steps of the CPU's sort share: the sort's memory, and the part of it being worked on. */
#ifndef DUOSORT_PART_H
#define DUOSORT_PART_H

#include "cpu/leaves/leaves.h"
#include "lib/core/threads.h"

enum {
    DUO_LEAST_PART = 32768, /* a part has more keys than this; fewer go straight to a leaf */
    DUO_LEAST_SHARE = 32768 /* keys that repay a thread */
};

/* A span that is still to be sorted. At depth 0 it lies in the inputs, then in the outputs. */
typedef struct {
    size_t begin;
    size_t count;
    unsigned depth;
} duo_span;

typedef struct {
    duo_table table;
    const duo_leaves *leaves;
    size_t count;
    unsigned threads;
    const void *offsets;
    size_t segment_count; /* 0 without segments */
    /* These are as long as the data, and a part uses only its own span of each. */
    char *pool;
    uint16_t *owners; /* the bucket of each block in the pool */
    duo_block *blocks;
    duo_span *pending;  /* indexed by begin / DUO_LEAST_PART */
    char *thread_areas; /* one for each thread */
    size_t thread_area_size;
} duo_sort;

/* A span, and the threads that sort it. */
typedef struct {
    const duo_sort *sort;
    duo_span span;
    unsigned first_worker;
    unsigned threads;
} duo_part;

/* A thread area starts with what a thread tells the others in a partition. The rest is its
 * *scratch*, which each step uses in its own way. */
typedef struct {
    size_t
        keys[DUO_MOST_BUCKETS + 1]; /* how many it scattered to each bucket; then where they go */
    size_t blocks[DUO_MOST_BUCKETS + 1]; /* the same for its blocks */
    duo_key_range range;
} duo_report;

enum { DUO_SCRATCH_OFFSET = (sizeof(duo_report) + 4095) / 4096 * 4096 };

static inline duo_report *duo_report_of(const duo_part *part, size_t thread) {
    const duo_sort *sort = part->sort;
    return (void *)(sort->thread_areas + (part->first_worker + thread) * sort->thread_area_size);
}

static inline void *duo_scratch_of(const duo_part *part, size_t thread) {
    return (char *)duo_report_of(part, thread) + DUO_SCRATCH_OFFSET;
}

static inline duo_span duo_share_of(const duo_part *part, size_t thread) {
    const duo_span whole = part->span;
    const size_t begin = duo_part_start(whole.count, thread, part->threads);
    return (duo_span){whole.begin + begin,
                      duo_part_start(whole.count, thread + 1, part->threads) - begin, whole.depth};
}

/* Reads a span a batch at a time. */
typedef struct {
    const duo_table *table;
    duo_span left;
    size_t first; /* of the latest batch */
    size_t count;
    const char *elements;
    _Alignas(64) char room[DUO_BATCH * DUO_MOST_ELEMENT];
} duo_reader;

static inline void duo_open_reader(duo_reader *reader, const duo_table *table, duo_span span) {
    reader->table = table;
    reader->left = span;
}

static inline bool duo_read_batch(duo_reader *reader) {
    duo_span *left = &reader->left;
    if (left->count == 0) {
        return false;
    }
    reader->first = left->begin;
    reader->count = left->count < DUO_BATCH ? left->count : DUO_BATCH;
    reader->elements =
        duo_pack(reader->table, left->depth == 0, reader->first, reader->count, reader->room);
    /* The processor's own prefetcher stops while a batch is being worked on. */
    duo_prefetch_columns(reader->table, left->depth == 0, left->begin + 4 * (size_t)DUO_BATCH,
                         DUO_BATCH);
    left->begin += reader->count;
    left->count -= reader->count;
    return true;
}

/* ---- local_sort.c: the leaves' work ---- */

size_t duo_cached_scratch_size(const duo_sort *sort, size_t count);

/* Sorts at most DUO_BUCKET_CAPACITY keys of the inputs. */
void duo_sort_cached(const duo_sort *sort, size_t begin, size_t count, char *scratch);

/* Sorts the elements of consecutive blocks, as many at most, and prefetches those that follow. */
void duo_sort_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     const duo_block *last_to_prefetch, char *scratch);

/* Writes any number of them to the outputs as they are. */
void duo_copy_blocks(const duo_sort *sort, const duo_block *first, const duo_block *end,
                     char *scratch);

/* ---- partition.c ---- */

size_t duo_buckets_for(size_t count);

/* The lengths of the arrays in duo_sort that a partition uses, and the size of its scratch. */
typedef struct {
    size_t pool;
    size_t owners;
    size_t blocks;
    size_t scratch;
} duo_partition_needs;

duo_partition_needs duo_needs_of_partition(const duo_sort *sort);

/* Scatters a part into buckets and sorts them, but for those too large for a leaf. They become
 * pending.
 */
void duo_partition(const duo_part *part, const duo_bucket_map *map);

/* ---- counting.c ---- */

size_t duo_counting_scratch_size(void);

/* Sorts keys that carry nothing and take few values, as `sample` suggests, by counting each. If
 * they turn out otherwise it returns false, and has written nothing. */
bool duo_sort_by_counting(const duo_part *part, const uint64_t *sample, size_t sample_size);

#endif
