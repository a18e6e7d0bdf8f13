#include "tools/files/input.h"

#include "tools/command.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Files in /proc claim to be empty, so that size counts as unknown. */
static uint64_t size_from_here(int descriptor) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
        return UNKNOWN_SIZE;
    }
    const off_t here = lseek(descriptor, 0, SEEK_CUR);
    return here >= 0 && here < facts.st_size ? (uint64_t)(facts.st_size - here) : UNKNOWN_SIZE;
}

input input_open(const endpoint *origin) {
    const int descriptor = origin->kind == ENDPOINT_DESCRIPTOR
                               ? origin->descriptor
                               : open(origin->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    require(descriptor >= 0, origin->name);
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    return (input){.origin = origin, .descriptor = descriptor, .size = size_from_here(descriptor)};
}

void input_close(input *in) {
    if (in->origin->kind != ENDPOINT_DESCRIPTOR) {
        close(in->descriptor);
    }
    free(in->ahead);
}

static size_t read_descriptor(input *in, char *data, size_t size) {
    size_t done = 0;
    while (done < size && !in->has_ended) {
        const size_t got = read_some(in->descriptor, data + done, size - done, in->origin->name);
        in->has_ended = got == 0;
        done += got;
    }
    if (in->has_ended) {
        in->size = in->position + in->ahead_size + done;
    }
    return done;
}

size_t input_peek(input *in, size_t size) {
    if (size > in->ahead_size) {
        in->ahead = reallocate(in->ahead, size, 1);
        in->ahead_size += read_descriptor(in, in->ahead + in->ahead_size, size - in->ahead_size);
    }
    return lesser(size, in->ahead_size);
}

void input_skip(input *in, size_t size) {
    in->position += size;
    in->ahead_size -= size;
    memmove(in->ahead, in->ahead + size, in->ahead_size);
}

size_t input_read(input *in, void *data, size_t size) {
    const size_t peeked = lesser(size, in->ahead_size);
    if (peeked > 0) {
        memcpy(data, in->ahead, peeked);
        input_skip(in, peeked);
    }
    const size_t got = read_descriptor(in, (char *)data + peeked, size - peeked);
    in->position += got;
    return peeked + got;
}

file_place input_place(const input *in) {
    const off_t here = S_ISREG(in->origin->facts.st_mode) ? lseek(in->descriptor, 0, SEEK_CUR) : -1;
    if (here < 0 || in->size == UNKNOWN_SIZE) {
        return (file_place){0};
    }
    return (file_place){in->origin->name, in->descriptor, (uint64_t)here - in->ahead_size};
}
