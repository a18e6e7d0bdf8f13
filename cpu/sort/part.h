/* What the steps of the CPU's sort share: the sort's memory, and the part of it being worked on. */
#ifndef DUOSORT_PART_H
#define DUOSORT_PART_H

#include "cpu/leaves/leaves.h"
#include "lib/core/threads.h"

enum {
    DUO_LEAST_SPLIT = 32768, /* a part has more keys than this; fewer go straight to a leaf */
    DUO_LEAST_SHARE = 32768  /* keys that repay a thread */
};

/* A stretch that is still to be sorted. At depth 0 it lies in the inputs, then in the outputs. */
typedef struct {
    size_t begin;
    size_t count;
    unsigned depth;
} duo_stretch;

typedef struct {
    duo_table table;
    const duo_leaves *leaves;
    size_t count;
    unsigned threads;
    const void *offsets;
    size_t segment_count; /* 0 without segments */
    /* These are as long as the data, and a part uses only its own stretch of each. */
    char *pool;
    uint16_t *owners; /* the bucket of each line in the pool */
    duo_piece *pieces;
    duo_stretch *pending; /* indexed by begin / DUO_LEAST_SPLIT */
    char *workspaces;     /* one for each thread */
    size_t workspace_size;
} duo_sort;

/* A stretch, and the threads that sort it. */
typedef struct {
    const duo_sort *sort;
    duo_stretch stretch;
    unsigned first_worker;
    unsigned threads;
} duo_part;

/* A workspace starts with what a thread tells the others in a split. The rest is its *desk*, which
 * each step uses in its own way. */
typedef struct {
    size_t keys[DUO_MOST_BUCKETS + 1];   /* how many it dealt to each bucket; then where they go */
    size_t pieces[DUO_MOST_BUCKETS + 1]; /* the same for its pieces */
    duo_rank_range range;
} duo_report;

enum { DUO_DESK_OFFSET = (sizeof(duo_report) + 4095) / 4096 * 4096 };

static inline duo_report *duo_report_of(const duo_part *part, size_t thread) {
    const duo_sort *sort = part->sort;
    return (void *)(sort->workspaces + (part->first_worker + thread) * sort->workspace_size);
}

static inline void *duo_desk_of(const duo_part *part, size_t thread) {
    return (char *)duo_report_of(part, thread) + DUO_DESK_OFFSET;
}

static inline duo_stretch duo_share_of(const duo_part *part, size_t thread) {
    const duo_stretch whole = part->stretch;
    const size_t begin = duo_part_start(whole.count, thread, part->threads);
    return (duo_stretch){whole.begin + begin,
                         duo_part_start(whole.count, thread + 1, part->threads) - begin,
                         whole.depth};
}

/* Reads a stretch a block at a time. */
typedef struct {
    const duo_table *table;
    duo_stretch left;
    size_t first; /* of the latest block */
    size_t count;
    const char *elements;
    _Alignas(64) char room[DUO_BLOCK * DUO_MOST_ELEMENT];
} duo_reader;

static inline void duo_open_reader(duo_reader *reader, const duo_table *table,
                                   duo_stretch stretch) {
    reader->table = table;
    reader->left = stretch;
}

static inline bool duo_read_block(duo_reader *reader) {
    duo_stretch *left = &reader->left;
    if (left->count == 0) {
        return false;
    }
    reader->first = left->begin;
    reader->count = left->count < DUO_BLOCK ? left->count : DUO_BLOCK;
    reader->elements =
        duo_pack(reader->table, left->depth == 0, reader->first, reader->count, reader->room);
    /* The processor's own prefetcher stops while a block is being worked on. */
    duo_fetch_columns(reader->table, left->depth == 0, left->begin + 4 * (size_t)DUO_BLOCK,
                      DUO_BLOCK);
    left->begin += reader->count;
    left->count -= reader->count;
    return true;
}

/* ---- cached.c: the leaves' work ---- */

size_t duo_cached_desk_size(const duo_sort *sort, size_t count);

/* Sorts at most DUO_BUCKET_CAPACITY keys of the inputs. */
void duo_sort_cached(const duo_sort *sort, size_t begin, size_t count, char *desk);

/* Sorts the elements of consecutive pieces, as many at most, and fetches those that follow. */
void duo_sort_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                     const duo_piece *last_to_fetch, char *desk);

/* Writes any number of them to the outputs as they are. */
void duo_copy_pieces(const duo_sort *sort, const duo_piece *first, const duo_piece *end,
                     char *desk);

/* ---- split.c ---- */

size_t duo_buckets_for(size_t count);

/* The lengths of the arrays in duo_sort that a split uses, and the size of its desk. */
typedef struct {
    size_t pool;
    size_t owners;
    size_t pieces;
    size_t desk;
} duo_split_needs;

duo_split_needs duo_needs_of_split(const duo_sort *sort);

/* Deals a part into buckets and sorts them, but for those too large for a leaf. They become
 * pending.
 */
void duo_split(const duo_part *part, const duo_bucket_map *map);

/* ---- tally.c ---- */

size_t duo_tally_desk_size(void);

/* Sorts keys that carry nothing and take few values, as `sample` suggests, by counting each. If
 * they turn out otherwise it returns false, and has written nothing. */
bool duo_sort_by_tally(const duo_part *part, const uint64_t *sample, size_t sample_size);

#endif
