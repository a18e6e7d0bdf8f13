#include "tools/files/descriptors.h"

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
    while ((got = read(descriptor, data, lesser(size, PIECE))) < 0) {
        await(descriptor, POLLIN, name);
    }
    progress_advance((size_t)got);
    return (size_t)got;
}

void write_all(int descriptor, const void *data, size_t size, const char *name) {
    for (size_t done = 0; done < size;) {
        const ssize_t put =
            write(descriptor, (const char *)data + done, lesser(size - done, PIECE));
        if (put < 0) {
            await(descriptor, POLLOUT, name);
        } else {
            done += (size_t)put;
            progress_advance((size_t)put);
        }
    }
}

void read_at(file_place place, uint64_t offset, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(place.descriptor, (char *)data + done, lesser(size - done, PIECE),
                                  (off_t)(place.offset + offset + done));
        if (got == 0) {
            fail("%s: it shrank while it was read", place.name);
        }
        require(got > 0 || errno == EINTR, place.name);
        done += got > 0 ? (size_t)got : 0;
    }
    progress_advance(size);
}

void write_at(file_place place, uint64_t offset, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t put = pwrite(place.descriptor, (const char *)data + done, size - done,
                                   (off_t)(place.offset + offset + done));
        require(put > 0 || errno == EINTR, place.name);
        done += put > 0 ? (size_t)put : 0;
    }
    progress_advance(size);
}
