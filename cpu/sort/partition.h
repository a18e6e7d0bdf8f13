/* A partition scatters a part into buckets of blocks (partition.c), and then sorts the buckets into
 * the outputs (waves.c).
 *
 * A block lies in a *slot*. If the threads' pools have room for the whole part, all slots are
 * there. Otherwise the partition is *in place*: the outputs' own memory is cut into slots too, and
 * a block takes one whose elements have been read. */
#ifndef DUOSORT_PARTITION_H
#define DUOSORT_PARTITION_H

#include "cpu/sort/part.h"

/* The slots in a part's span of one output. */
typedef struct {
    char *start;
    size_t count;
    uint32_t *residents; /* for each: 1 + the number of the block that was put there, or 0 */
} duo_slots;

typedef struct {
    const duo_part *part;
    const duo_bucket_map *map;
    size_t block_length; /* elements in a full block, a power of two */
    size_t block_size;   /* in bytes */
    bool streams;        /* writes past the cache */
    size_t column_count; /* that have slots: 0 unless it is in place */
    duo_slots slots[DUO_MOST_COLUMNS];
    duo_block *blocks;         /* by bucket, and one more for the last one's end */
    const size_t *bucket_ends; /* within `blocks` */
} duo_partition;

static inline char *duo_pool_of(const duo_part *part, size_t thread) {
    return (char *)duo_scratch_of(part, thread) + part->sort->scratch_size;
}

/* The most that scattering in place puts in a pool: the last block of each bucket, and a few while
 * no slot is free. Those are a batch, and a slot at each end of each column. */
static inline size_t duo_pool_reserve(size_t buckets) {
    return (buckets + 2 * (size_t)DUO_MOST_COLUMNS + 2) * DUO_BLOCK_SIZE +
           (size_t)DUO_BATCH * DUO_MOST_ELEMENT;
}

/* How many of a column's slots start before the element at `position`. */
static inline size_t duo_slots_before(const duo_partition *partition, size_t c, size_t position) {
    const duo_column *column = &partition->part->sort->table.columns[c];
    const duo_slots *slots = &partition->slots[c];
    const char *const place = column->output + position * column->width;
    return place <= slots->start
               ? 0
               : duo_min(duo_divide_up((size_t)(place - slots->start), partition->block_size),
                         slots->count);
}

size_t duo_buckets_for(size_t count);

/* What partitions need of duo_sort: sizes in bytes, and the lengths of its arrays. */
typedef struct {
    size_t scratch_size;
    size_t pool_size;
    size_t flushes;
    size_t blocks;
    size_t residents;
} duo_partition_needs;

duo_partition_needs duo_needs_of_partition(const duo_sort *sort);

/* Sorts the part, but for buckets that are too large for a leaf. Those become pending. If the
 * outputs end within such a bucket, it returns false and has written none. */
bool duo_sort_by_partition(const duo_part *part, const duo_bucket_map *map);

bool duo_sort_buckets(const duo_partition *partition);

#endif
