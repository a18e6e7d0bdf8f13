#include "tools/descriptors.h"

#include "tools/command.h"
#include "tools/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* The most bytes in one call, so that the progress line moves even on a slow disk. */
enum { PIECE = 16 << 20 };

void reserve_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (!is_open(descriptor)) {
            disable_descriptor(descriptor);
        }
    }
}

void disable_descriptor(int descriptor) {
    const int placeholder = open("/dev/null", O_PATH);
    require(placeholder >= 0 && dup2(placeholder, descriptor) >= 0, "/dev/null");
    if (placeholder != descriptor) {
        close(placeholder);
    }
}

bool is_open(int descriptor) {
    const int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && !(flags & O_PATH);
}

/* Follows a read or write that failed. Returns only if it is time to try again. */
static void await(int descriptor, short event, const char *name) {
    require(errno == EAGAIN || errno == EINTR, name);
    poll(&(struct pollfd){.fd = descriptor, .events = event}, 1, -1);
}

size_t read_some(int descriptor, void *data, size_t size, const char *name) {
    ssize_t got;
    while ((got = read(descriptor, data, size < PIECE ? size : PIECE)) < 0) {
        await(descriptor, POLLIN, name);
    }
    progress_advance((size_t)got);
    return (size_t)got;
}

void write_all(int descriptor, const void *data, size_t size, const char *name) {
    for (size_t done = 0; done < size;) {
        const size_t left = size - done;
        const ssize_t put =
            write(descriptor, (const char *)data + done, left < PIECE ? left : PIECE);
        if (put < 0) {
            await(descriptor, POLLOUT, name);
        } else {
            done += (size_t)put;
            progress_advance((size_t)put);
        }
    }
}
