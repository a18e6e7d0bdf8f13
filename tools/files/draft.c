#include "tools/files/draft.h"

#include "tools/command.h"
#include "tools/files/access.h"
#include "tools/files/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* ---- Writing ---- */

/* A file without a name leaves nothing behind, even after SIGKILL. Naming it later needs /proc. */
static int open_unnamed(const char *folder, mode_t mode) {
    return access("/proc/self/fd", F_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
                                              : -1;
}

draft draft_open(const endpoint *destination) {
    draft file = {.destination = destination, .replaces = access(destination->path, F_OK) == 0};
    /* A replacement is private until it is finished. The kernel cuts the mode of a new file by the
     * umask or the folder's default ACL. */
    const mode_t mode = file.replaces ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    file.descriptor = open_unnamed(destination->folder, mode);
    if (file.descriptor < 0) { /* as on NFS */
        file.name = temporary_name(destination->folder);
        file.descriptor = temporary_open(file.name, mode);
    }
    require(file.descriptor >= 0, destination->name);
    return file;
}

/* The disk starts on each piece once it is full, so that the final sync has little to wait for. */
void draft_append(draft *file, const void *data, size_t size) {
    enum { PIECE = 8 << 20 };
    for (size_t done = 0, count; done < size; done += count) {
        count = lesser(size - done, PIECE - file->size % PIECE);
        write_all(file->descriptor, (const char *)data + done, count, file->destination->name);
        file->size += count;
        if (file->size % PIECE == 0) {
            sync_file_range(file->descriptor, (off_t)(file->size - PIECE), PIECE,
                            SYNC_FILE_RANGE_WRITE);
        }
    }
}

void draft_finish(const draft *file) {
    if (file->replaces) {
        copy_access(file->destination, file->descriptor);
    }
    /* The draft may replace the only copy of the input, so it must be on the disk first. */
    require(fsync(file->descriptor) == 0, file->destination->name);
}

static void draft_close(const draft *file) {
    close(file->descriptor);
    temporary_remove(file->name);
    temporary_remove(file->backup);
}

/* In a sticky folder, a file is replaced only by its owner, the folder's owner or root. The first
 * and the last have given the draft the same owner. */
static void check_sticky_folder(const draft *file) {
    const endpoint *destination = file->destination;
    struct stat folder;
    struct stat own;
    require(stat(destination->folder, &folder) == 0 && fstat(file->descriptor, &own) == 0,
            destination->name);
    if ((folder.st_mode & S_ISVTX) && folder.st_uid != geteuid() &&
        own.st_uid != destination->facts.st_uid) {
        fail("%s: cannot replace another user's file in a sticky folder", destination->name);
    }
}

void draft_check(const endpoint *destination) {
    const draft file = draft_open(destination);
    if (destination->exists) {
        require(access(destination->path, W_OK) == 0, destination->name);
        copy_access(destination, file.descriptor);
        check_sticky_folder(&file);
    }
    draft_close(&file);
}

/* ---- Committing ---- */

static void give_name(draft *file) {
    char source[sizeof "/proc/self/fd/-2147483648"];
    snprintf(source, sizeof source, "/proc/self/fd/%d", file->descriptor);
    file->name = temporary_name(file->destination->folder);
    require(temporary_link(file->name, source) == 0, file->destination->name);
}

/* A file system without hard links goes without: there restore() finds nothing to put back. */
static void back_up(draft *file) {
    file->backup = temporary_name(file->destination->folder);
    temporary_link(file->backup, file->destination->path);
}

static void restore(const draft *file) {
    if (file->replaces) {
        rename(file->backup->path, file->destination->path);
    } else {
        unlink(file->destination->path);
    }
}

static void rename_all(const draft *files, size_t count) {
    hold_signals();
    size_t left = count;
    while (left > 0 && rename(files[left - 1].name->path, files[left - 1].destination->path) == 0) {
        left--;
    }
    const int cause = errno;
    for (size_t i = left; left > 0 && i < count; i++) {
        restore(&files[i]);
    }
    release_signals();
    if (left > 0) {
        errno = cause;
        require(false, files[left - 1].destination->name);
    }
}

/* A rename survives a power cut only once its folder is synced. A folder that cannot be read is
 * synced with its whole file system. EINVAL is from one that has no such operation. */
static void sync_folder(const draft *file) {
    const int folder = open(file->destination->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int result = folder >= 0 ? fsync(folder) : syncfs(file->descriptor);
    require(result == 0 || errno == EINVAL, file->destination->name);
    if (folder >= 0) {
        close(folder);
    }
}

void drafts_commit(draft *files, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!files[i].name) {
            give_name(&files[i]);
        }
        if (i > 0 && files[i].replaces) {
            back_up(&files[i]);
        }
    }
    rename_all(files, count);
    for (size_t i = 0; i < count; i++) {
        sync_folder(&files[i]);
        draft_close(&files[i]);
    }
}
