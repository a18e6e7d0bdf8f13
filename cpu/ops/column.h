/* Keys of any type, one part at a time, for the operations that are not worth a leaf. */
#ifndef DUOSORT_COLUMN_H
#define DUOSORT_COLUMN_H

#include "cpu/leaves/leaves.h"
#include "cpu/sort/reorder.h"

typedef uint64_t word;

#include "kernels/common/order.h"

INLINE uint64_t duo_radix_key_at(const key_column *column, const char *elements, size_t i) {
    return to_wide_radix_key(load_key_part(column, elements, i), column->order, column->is_float);
}

/* The first position from `low` to `high` whose radix key is at least `radix_key`, or with `past`
 * above it. */
INLINE size_t duo_bound(const key_column *column, const char *elements, size_t low, size_t high,
                        uint64_t radix_key, bool past) {
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const uint64_t found = duo_radix_key_at(column, elements, middle);
        if (found < radix_key || (past && found == radix_key)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* One part of one of a job's keys. */
typedef struct {
    key_column column;
    const char *elements;
} duo_key_part;

/* Goes through the parts of all keys, from the most significant. It starts as zeros. */
typedef struct {
    unsigned key;
    unsigned part;
} duo_part_cursor;

static inline bool duo_has_part(const duo_job *job, duo_part_cursor cursor) {
    return cursor.key < job->format->key_count;
}

duo_key_part duo_part_at(const duo_job *job, duo_part_cursor cursor);
duo_part_cursor duo_next_part(const duo_job *job, duo_part_cursor cursor);

/* The radix keys of a batch: of the elements at so many indices from number `first` on, or without
 * indices of the elements from `first` on. */
void duo_read_part(const duo_key_part *part, const duo_indexing *by, size_t first, size_t count,
                   uint64_t *radix_keys);

/* Hands batches of the first part to the leaves, which know only simple keys. */
typedef struct {
    const duo_leaves *leaves;
    duo_element element;
    duo_key_part part;
    bool converts;
    duo_format converted; /* the element's format if so, so the reader must stay where it is */
} duo_first_part;

void duo_open_first_part(duo_first_part *reader, duo_isa isa, const duo_job *job);

/* The elements for a leaf: in the caller's array, or converted into `room`. */
const char *duo_read_first_part(const duo_first_part *reader, size_t first, size_t count,
                                uint64_t *room);

#endif
