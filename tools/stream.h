/* A stream is an output that is written directly. Each is opened and written on a thread of its
 * own, so that another process may open and read FIFOs in any order. Every failure ends the program
 * with its cause. */
#ifndef DUOSORT_STREAM_H
#define DUOSORT_STREAM_H

#include "tools/endpoint.h"

#include <pthread.h>
#include <stddef.h>

/* It must not move while it is open. */
typedef struct {
    const endpoint *destination;
    int descriptor;
    bool has_opener;
    bool has_writer;
    pthread_t opener;
    pthread_t writer;
    const void *data;
    size_t size;
} stream;

/* Does not wait for a FIFO's reader. */
void stream_open(stream *out, const endpoint *destination);

/* Starts to write the data and close the stream. stream_wait returns when that is done. */
void stream_start(stream *out, const void *data, size_t size);
void stream_wait(const stream *out);

#endif
