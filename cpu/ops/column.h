/* Single keys of any type, for the operations that are not worth a leaf. */
#ifndef DUOSORT_COLUMN_H
#define DUOSORT_COLUMN_H

#include "cpu/leaves/elements.h"

typedef uint64_t word;

#include "kernels/common/order.h"

INLINE uint64_t duo_radix_key_at(const key_column *column, const char *elements, size_t i) {
    return to_wide_radix_key(duo_load(elements + i * column->stride + column->offset, column->size),
                             column->order, column->is_float);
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

#endif
