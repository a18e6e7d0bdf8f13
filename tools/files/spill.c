#include "tools/files/spill.h"

#include "tools/command.h"
#include "tools/files/descriptors.h"
#include "tools/files/temporary.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void create(spill *file) {
    require(asprintf(&file->name, "a temporary file in %s (see --temp-folder)", file->folder) >= 0,
            file->folder);
    file->descriptor = open(file->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->descriptor < 0) { /* as on NFS */
        temporary *name = temporary_name(file->folder);
        file->descriptor = temporary_open(name, S_IRUSR | S_IWUSR);
        require(file->descriptor >= 0, file->name);
        temporary_remove(name);
    }
}

void spill_append(spill *file, const void *data, size_t size) {
    if (!file->name) {
        create(file);
    }
    write_all(file->descriptor, data, size, file->name);
    file->size += size;
}

void spill_read(const spill *file, uint64_t offset, void *data, size_t size) {
    read_at((file_place){file->name, file->descriptor, 0}, offset, data, size);
}

void spill_discard(spill *file) {
    if (file->name) {
        close(file->descriptor);
        free(file->name);
    }
    *file = (spill){.folder = file->folder};
}

void spill_check(const char *folder) {
    spill file = {.folder = folder};
    create(&file);
    spill_discard(&file);
}
