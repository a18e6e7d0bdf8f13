/* A stream is an output that is written directly. Each is opened on a thread of its own, so that
 * another process may open FIFOs in any order. Every failure ends the program with its cause. */
#ifndef DUOSORT_STREAM_H
#define DUOSORT_STREAM_H

#include "tools/files/endpoint.h"

#include <pthread.h>
#include <stddef.h>

/* It must not move while it is open. */
typedef struct {
    const endpoint *destination;
    int descriptor;
    bool has_opener;
    pthread_t opener;
} stream;

/* Does not wait for a FIFO's reader, as the first write does. */
void stream_open(stream *out, const endpoint *destination);
void stream_write(stream *out, const void *data, size_t size);

/* Follows at least one write, which may be empty. */
void stream_close(const stream *out);

#endif
