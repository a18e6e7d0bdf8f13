#include "lib/core/stream.h"

#include "lib/core/base.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

void duo_stream(char *to, const char *from, size_t size) {
    const size_t head = duo_min(size, (0 - (uintptr_t)to) % sizeof(__m128i));
    const size_t end = size - (size - head) % sizeof(__m128i);
#pragma GCC unroll 4
    for (size_t at = head; at < end; at += sizeof(__m128i)) {
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
    }
    if (head > 0 || end < size) {
        memcpy(to, from, head);
        memcpy(to + end, from + end, size - end);
    }
}

/* A core's prefetcher runs ahead within a page only, so this reads several at a time. */
void duo_stream_from_memory(char *to, const char *from, size_t size) {
    enum { LINE = 64, AHEAD = 4 * LINE, PAGE = 4096, STRIPE = 4 * PAGE };
    size_t done = duo_min(size, (0 - (uintptr_t)to) % LINE);
    memcpy(to, from, done);
    for (; size - done >= STRIPE + AHEAD; done += STRIPE) {
        for (size_t line = done; line < done + PAGE; line += LINE) {
            for (size_t at = line; at < done + STRIPE; at += PAGE) {
                __builtin_prefetch(from + at + AHEAD);
#pragma GCC unroll 4
                for (size_t i = at; i < at + LINE; i += sizeof(__m128i)) {
                    _mm_stream_si128((void *)(to + i), _mm_loadu_si128((const void *)(from + i)));
                }
            }
        }
    }
    duo_stream(to + done, from + done, size - done);
}

void duo_end_streams(void) { _mm_sfence(); }

#else

void duo_stream(char *to, const char *from, size_t size) { memcpy(to, from, size); }

void duo_stream_from_memory(char *to, const char *from, size_t size) { memcpy(to, from, size); }

void duo_end_streams(void) {}

#endif
