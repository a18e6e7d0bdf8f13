/* The serial code that moves data without looking at it. A column is an array of elements that are
 * 1, 2, 4 or 8 bytes wide: the keys, the values or the indices. */
#ifndef DUOSORT_COLUMNS_H
#define DUOSORT_COLUMNS_H

#include <stddef.h>
#include <stdint.h>

enum { DUO_LINE_SIZE = 256 };

/* Counts a block of bucket numbers, and meanwhile prefetches the keys that follow the block's. */
void duo_count(size_t *counts, const uint16_t *buckets, size_t count, const char *keys,
               size_t width);

/* Deals one thread's share of a column into buckets. Each bucket's elements gather in a line, which
 * is written out whole and past the cache: the buckets are too many for the cache to follow. */
typedef struct {
    char *to;
    size_t width;
    size_t buckets;
    const size_t *firsts; /* where this thread's part of each bucket starts, in elements */
    size_t *cursors;      /* and where it goes on, in bytes from the line boundary before `to` */
    char *lines;          /* DUO_LINE_SIZE bytes for each bucket */
} duo_dealer;

void duo_open_dealer(const duo_dealer *dealer);
void duo_deal(const duo_dealer *dealer, const char *from, const uint16_t *buckets, size_t count);
void duo_close_dealer(const duo_dealer *dealer);

/* to[i] = from[order[i]] */
void duo_gather(char *to, const char *from, size_t width, const uint16_t *order, size_t count);

#endif
