#include "tools/stream.h"

#include "tools/command.h"
#include "tools/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_WRONLY | O_NOCTTY | O_CLOEXEC };

/* The writer reports a failure, since exiting now could interrupt a driver on the main thread. */
static void *await_reader(void *argument) {
    stream *out = argument;
    do {
        out->descriptor = open(out->destination->path, OPEN_FLAGS);
    } while (out->descriptor < 0 && errno == EINTR);
    return NULL;
}

/* A reader that is already waiting is connected at once, so it sees an end if the sort fails. */
void stream_open(stream *out, const endpoint *destination) {
    *out = (stream){.destination = destination, .descriptor = destination->descriptor};
    if (destination->kind == ENDPOINT_DESCRIPTOR) {
        return;
    }
    const bool is_fifo = S_ISFIFO(destination->facts.st_mode);
    /* A regular file here is one that another process has open, and may be adding to. */
    const int append = S_ISREG(destination->facts.st_mode) ? O_APPEND : 0;
    out->descriptor = open(destination->path, OPEN_FLAGS | (is_fifo ? O_NONBLOCK : append));
    if (out->descriptor < 0) {
        require(is_fifo && errno == ENXIO, destination->name);
        out->has_opener = pthread_create(&out->opener, NULL, await_reader, out) == 0;
    }
}

static void *write_and_close(void *argument) {
    stream *out = argument;
    const char *name = out->destination->name;
    if (out->has_opener) {
        pthread_join(out->opener, NULL);
    }
    if (out->descriptor < 0) {
        await_reader(out);
        require(out->descriptor >= 0, name);
    }
    write_all(out->descriptor, out->data, out->size, name);
    /* A reader may wait for this stream's end before it turns to the other. */
    require(out->descriptor == STDERR_FILENO || close(out->descriptor) == 0, name);
    return NULL;
}

/* Where no thread can be had, as under `ulimit -u`, streams are written one after the other. */
void stream_start(stream *out, const void *data, size_t size) {
    out->data = data;
    out->size = size;
    out->has_writer = pthread_create(&out->writer, NULL, write_and_close, out) == 0;
    if (!out->has_writer) {
        write_and_close(out);
    }
}

void stream_wait(const stream *out) {
    if (out->has_writer) {
        pthread_join(out->writer, NULL);
    }
}
