/* Non-temporal stores, where the processor has them. */
#ifndef DUOSORT_STREAM_H
#define DUOSORT_STREAM_H

#include <stddef.h>

/* memcpy past the cache. Before another thread may read the result, call duo_end_streams. */
void duo_stream(char *to, const char *from, size_t size);
void duo_stream_from_memory(char *to, const char *from, size_t size); /* `from` is in no cache */
void duo_end_streams(void);

#endif
