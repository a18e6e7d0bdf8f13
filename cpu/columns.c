#include "cpu/columns.h"

#include "kernels/rules.h"
#include "lib/base.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    STEP = 8, /* elements to a prefetch */
    PREFETCH_DISTANCE = 8192
};

/* The processor's own prefetcher stops while a block is being worked on. The address may lie past
 * the array, so it is not worked out as a pointer. */
INLINE void prefetch_ahead(const char *array, size_t offset) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)array + offset + PREFETCH_DISTANCE), 0, 2);
}

void duo_count(size_t *counts, const uint16_t *buckets, size_t count, const char *keys,
               size_t width) {
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        prefetch_ahead(keys, i * width);
#pragma GCC unroll 8
        for (size_t j = 0; j < STEP; j++) {
            counts[buckets[i + j]]++;
        }
    }
    for (; i < count; i++) {
        counts[buckets[i]]++;
    }
}

/* Lines follow the alignment of the destination, as far as whole elements allow. */
static size_t lead_of(const duo_dealer *dealer) {
    return (uintptr_t)dealer->to % DUO_LINE_SIZE & (0 - dealer->width);
}

INLINE void stream_line(char *to, const char *line) {
#ifdef __SSE2__
    if ((uintptr_t)to % sizeof(__m128i) == 0) {
        for (size_t i = 0; i < DUO_LINE_SIZE; i += sizeof(__m128i)) {
            _mm_stream_si128((void *)(to + i), _mm_load_si128((const void *)(line + i)));
        }
        return;
    }
#endif
    memcpy(to, line, DUO_LINE_SIZE);
}

/* Writes a bucket's line from `start` up to its cursor. Before the thread's first element lie those
 * of another bucket or thread. */
static void write_line(const duo_dealer *dealer, size_t bucket, size_t start) {
    const char *line = dealer->lines + bucket * DUO_LINE_SIZE;
    const size_t lead = lead_of(dealer);
    const size_t begin = duo_max(start, dealer->firsts[bucket] * dealer->width + lead);
    const size_t size = dealer->cursors[bucket] - begin;
    if (size == DUO_LINE_SIZE) {
        stream_line(dealer->to + (begin - lead), line);
    } else {
        memcpy(dealer->to + (begin - lead), line + (begin - start), size);
    }
}

void duo_open_dealer(const duo_dealer *dealer) {
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++) {
        dealer->cursors[bucket] = dealer->firsts[bucket] * dealer->width + lead_of(dealer);
    }
}

INLINE void deal_one(const duo_dealer *dealer, size_t *cursors, char *lines, size_t bucket,
                     const char *element, size_t width) {
    const size_t cursor = cursors[bucket];
    cursors[bucket] = cursor + width;
    memcpy(lines + bucket * DUO_LINE_SIZE + cursor % DUO_LINE_SIZE, element, width);
    if (__builtin_expect((cursor + width) % DUO_LINE_SIZE == 0, 0)) {
        write_line(dealer, bucket, cursor + width - DUO_LINE_SIZE);
    }
}

INLINE void deal_as(const duo_dealer *dealer, const char *from, const uint16_t *buckets,
                    size_t count, size_t width) {
    size_t *const cursors = dealer->cursors;
    char *const lines = dealer->lines;
    size_t i = 0;
    for (; i + STEP <= count; i += STEP) {
        prefetch_ahead(from, i * width);
#pragma GCC unroll 8
        for (size_t j = 0; j < STEP; j++) {
            deal_one(dealer, cursors, lines, buckets[i + j], from + (i + j) * width, width);
        }
    }
    for (; i < count; i++) {
        deal_one(dealer, cursors, lines, buckets[i], from + i * width, width);
    }
}

void duo_deal(const duo_dealer *dealer, const char *from, const uint16_t *buckets, size_t count) {
    switch (dealer->width) {
    case 1:
        deal_as(dealer, from, buckets, count, 1);
        break;
    case 2:
        deal_as(dealer, from, buckets, count, 2);
        break;
    case 4:
        deal_as(dealer, from, buckets, count, 4);
        break;
    default:
        deal_as(dealer, from, buckets, count, 8);
    }
}

void duo_close_dealer(const duo_dealer *dealer) {
    for (size_t bucket = 0; bucket < dealer->buckets; bucket++) {
        write_line(dealer, bucket, dealer->cursors[bucket] / DUO_LINE_SIZE * DUO_LINE_SIZE);
    }
#ifdef __SSE2__
    _mm_sfence(); /* streamed stores are not ordered by the threads' barrier */
#endif
}

INLINE void gather_as(char *restrict to, const char *restrict from, size_t width,
                      const uint16_t *order, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy(to + i * width, from + order[i] * width, width);
    }
}

void duo_gather(char *to, const char *from, size_t width, const uint16_t *order, size_t count) {
    switch (width) {
    case 1:
        gather_as(to, from, 1, order, count);
        break;
    case 2:
        gather_as(to, from, 2, order, count);
        break;
    case 4:
        gather_as(to, from, 4, order, count);
        break;
    default:
        gather_as(to, from, 8, order, count);
    }
}
