/* The serial code that moves data without looking at it. The caller's arrays are *columns*. While
 * they are being sorted, a key and all that moves with it are packed into one *element*. */
#ifndef DUOSORT_ELEMENTS_H
#define DUOSORT_ELEMENTS_H

#include "cpu/simd/unroll.h"
#include "lib/core/backend.h"
#include "lib/core/stream.h"

#include <string.h>

enum {
    DUO_BATCH = 256,       /* elements that are worked on at a time, to stay in L1 */
    DUO_MOST_ELEMENT = 32, /* bytes; anything wider is gathered afterwards, through indices */
    DUO_MOST_COLUMNS = 3,  /* keys, values and indices */
    DUO_BLOCK_SIZE = 512   /* bytes at most; the buffers of 2048 buckets fill 1 MiB of L2 */
};

typedef struct {
    const duo_format *format;
    size_t size;
    size_t key_offset;
} duo_element;

/* Whether the key is all there is to an element. */
INLINE bool duo_is_bare(const duo_element *element) {
    return element->size == element->format->key_size;
}

typedef struct {
    size_t width;
    const char *input; /* NULL for indices, which are counted out */
    size_t input_stride;
    char *output; /* NULL for keys that are looked up again through the last column's indices */
} duo_column;

typedef struct {
    duo_element element;
    duo_column columns[DUO_MOST_COLUMNS];
    size_t column_count;
    bool streams; /* the outputs are too large for the cache, so they are written past it */
} duo_table;

/* Elements of one bucket that lie together. They have the places from `position` in the outputs up
 * to the next block's. */
typedef struct {
    char *elements;
    size_t position;
} duo_block;

typedef struct {
    const char *start;
    size_t size;
    size_t prefetched;
} duo_upcoming_output;

/* The blocks that a thread will read next, and the outputs that it will write. A leaf prefetches
 * them a little at a time while it computes, as a long burst would stall it. */
typedef struct {
    const duo_block *next;
    const duo_block *end;
    size_t offset; /* within the next */
    duo_upcoming_output outputs[DUO_MOST_COLUMNS];
    size_t output_count;
} duo_upcoming;

/* The address may lie past an array, so it is not worked out as a pointer. */
INLINE void duo_prefetch(const char *array, size_t offset, size_t size) {
#pragma GCC unroll 8
    for (size_t at = 0; at < size; at += 64) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __builtin_prefetch((const void *)((uintptr_t)array + offset + at), 0, 2);
    }
}

/* Intel's cores seem to take the misses of scattered stores nearly one at a time, unless their
 * cache lines are asked for beforehand. Asking made a Xeon's partitions 10% to 25% faster. On AMD's
 * cores it only costs time. */
INLINE bool duo_prefetches_stores(void) {
#ifdef HAVE_X86_LEAVES
    return __builtin_cpu_is("intel");
#else
    return false;
#endif
}

/* The element may lie past the array. */
INLINE void duo_prefetch_element(const void *array, size_t index, size_t size) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)array + index * size));
}

/* `size` is a multiple of 64. */
INLINE void duo_prefetch_upcoming(duo_upcoming *upcoming, size_t size) {
    if (upcoming->output_count > 0) {
        duo_upcoming_output *const output = &upcoming->outputs[upcoming->output_count - 1];
        duo_prefetch(output->start, output->prefetched, size);
        output->prefetched += size;
        upcoming->output_count -= output->prefetched >= output->size;
    }
    const size_t step = size < DUO_BLOCK_SIZE ? size : DUO_BLOCK_SIZE;
    for (size_t done = 0; done < size && upcoming->next != upcoming->end; done += step) {
        duo_prefetch(upcoming->next->elements, upcoming->offset, step);
        upcoming->offset = (upcoming->offset + step) % DUO_BLOCK_SIZE;
        upcoming->next += upcoming->offset < step;
    }
}

/* Processors forward a counter from a store to the next load soonest if its address has no index.
 * This keeps the compiler from folding one back in. */
INLINE void *duo_plainly_addressed(void *counter) {
    __asm__("" : "+r"(counter));
    return counter;
}

/* Keeps a loop from being vectorized, which for loads by index takes more instructions. */
INLINE size_t duo_scalar(size_t index) {
    __asm__("" : "+r"(index));
    return index;
}

/* Numbers of 1, 2, 4 or 8 bytes, at any alignment. */
INLINE uint64_t duo_load(const char *from, size_t size) {
    uint8_t byte;
    uint16_t half;
    uint32_t narrow;
    uint64_t wide;
    switch (size) {
    case sizeof byte:
        memcpy(&byte, from, sizeof byte);
        return byte;
    case sizeof half:
        memcpy(&half, from, sizeof half);
        return half;
    case sizeof narrow:
        memcpy(&narrow, from, sizeof narrow);
        return narrow;
    default:
        memcpy(&wide, from, sizeof wide);
        return wide;
    }
}

INLINE void duo_store(char *to, size_t size, uint64_t number) {
    switch (size) {
    case sizeof(uint8_t):
        memcpy(to, &(uint8_t){(uint8_t)number}, sizeof(uint8_t));
        break;
    case sizeof(uint16_t):
        memcpy(to, &(uint16_t){(uint16_t)number}, sizeof(uint16_t));
        break;
    case sizeof(uint32_t):
        memcpy(to, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
        break;
    default:
        memcpy(to, &number, sizeof number);
    }
}

/* Copies `size` bytes as one or two moves of the constant `unit`, which may overlap. */
INLINE void duo_move(char *restrict to, const char *restrict from, size_t size, size_t unit) {
    memcpy(to, from, unit);
    if (!__builtin_constant_p(size) || size != unit) {
        memcpy(to + size - unit, from + size - unit, unit);
    }
}

/* memcpy, without a call for the usual sizes of a key. */
INLINE void duo_copy_element(char *restrict to, const char *restrict from, size_t size) {
    if (size == 4 || size == 8) {
        duo_store(to, size, duo_load(from, size));
    } else {
        memcpy(to, from, size);
    }
}

/* Calls function(arguments..., size, unit) with constants for duo_move, which serve sizes up to
 * DUO_MOST_ELEMENT. */
#define DUO_FOR_SIZE(size, function, ...)                                                          \
    ((size) == 4   ? function(__VA_ARGS__, 4, 4)                                                   \
     : (size) == 8 ? function(__VA_ARGS__, 8, 8)                                                   \
     : (size) == 1 ? function(__VA_ARGS__, 1, 1)                                                   \
     : (size) < 4  ? function(__VA_ARGS__, size, 2)                                                \
     : (size) < 8  ? function(__VA_ARGS__, size, 4)                                                \
     : (size) < 16 ? function(__VA_ARGS__, size, 8)                                                \
                   : function(__VA_ARGS__, size, 16))

/* The elements from `first` on, read from the inputs or else from the outputs. They are packed
 * into `room`, unless they lie so already. */
const char *duo_pack(const duo_table *table, bool from_inputs, size_t first, size_t count,
                     char *room);

/* Prefetches what duo_pack will read. */
void duo_prefetch_columns(const duo_table *table, bool from_inputs, size_t first, size_t count);

/* Writes elements to the outputs: a batch at most, if they have several columns. */
void duo_unpack(const duo_table *table, const char *elements, size_t first, size_t count);

/* Gives the outputs what the inputs hold, in the same order. */
void duo_copy_columns(const duo_table *table, size_t first, size_t count);

/* to[i] = from[indices[i] & mask], for elements of any size */
void duo_gather(char *to, const char *from, size_t size, const uint32_t *indices, uint32_t mask,
                size_t count);

#endif
