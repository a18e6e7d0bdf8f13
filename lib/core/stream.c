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

void duo_end_streams(void) { _mm_sfence(); }

#else

void duo_stream(char *to, const char *from, size_t size) { memcpy(to, from, size); }

void duo_end_streams(void) {}

#endif
