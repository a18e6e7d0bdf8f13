#include "tools/input.h"

#include "tools/command.h"
#include "tools/descriptors.h"
#include "tools/progress.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Room past the expected size, so that neither a file's end nor a short stream needs a realloc. */
enum { SPARE = 16 << 20 };

static void check_length(const char *name, size_t size, size_t key_size) {
    if (size % key_size != 0) {
        fail("%s: its %zu bytes are not a multiple of the key size, %zu", name, size, key_size);
    }
}

static void *read_to_end(int descriptor, const char *name, size_t expected, size_t *size) {
    char *data = NULL;
    size_t room = 0;
    *size = 0;
    for (size_t got = 1; got != 0; *size += got) {
        if (*size == room) {
            room = room == 0 ? expected + SPARE : room + room / 2;
            /* NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): failure exits */
            data = realloc(data, room);
            require(data != NULL, name);
        }
        got = read_some(descriptor, data + *size, room - *size, name);
    }
    return data;
}

void *read_keys(const endpoint *input, size_t key_size, size_t *count) {
    const bool inherited = input->kind == ENDPOINT_DESCRIPTOR;
    const int descriptor =
        inherited ? input->descriptor : open(input->path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    require(descriptor >= 0, input->name);
    const size_t expected =
        S_ISREG(input->facts.st_mode) && !inherited ? (size_t)input->facts.st_size : 0;
    check_length(input->name, expected, key_size);

    progress_stage("reading", expected);
    size_t size;
    void *keys = read_to_end(descriptor, input->name, expected, &size);
    if (!inherited) {
        close(descriptor);
    }
    check_length(input->name, size, key_size);
    *count = size / key_size;
    return keys;
}
