#include "tools/files/stream.h"

#include "tools/command.h"
#include "tools/files/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { OPEN_FLAGS = O_WRONLY | O_NOCTTY | O_CLOEXEC };

/* The first write tries again after a failure, and reports it. */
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

void stream_write(stream *out, const void *data, size_t size) {
    if (out->has_opener) {
        pthread_join(out->opener, NULL);
        out->has_opener = false;
    }
    if (out->descriptor < 0) {
        await_reader(out);
        require(out->descriptor >= 0, out->destination->name);
    }
    write_all(out->descriptor, data, size, out->destination->name);
}

void stream_close(const stream *out) {
    require(out->descriptor == STDERR_FILENO || close(out->descriptor) == 0,
            out->destination->name);
}
