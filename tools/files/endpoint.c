#include "tools/files/endpoint.h"

#include "tools/command.h"
#include "tools/files/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 }; /* as many as Linux follows */

/* ---- Paths ---- */

static const char *last_component(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Takes `target` from the folder of the present path, as a symbolic link there would. */
static void move_to(endpoint *end, const char *target) {
    const size_t kept = *target == '/' ? 0 : (size_t)(last_component(end->path) - end->path);
    errno = ENAMETOOLONG;
    require(kept + strlen(target) + sizeof "." <= PATH_MAX, end->name);
    memcpy(end->path + kept, target, strlen(target) + 1);
    const size_t prefix = (size_t)(last_component(end->path) - end->path);
    memcpy(end->folder, end->path, prefix);
    memcpy(end->folder + prefix, ".", sizeof ".");
}

/* False if the path is no link. */
static bool follow_link(endpoint *end) {
    char target[PATH_MAX] = "";
    const bool is_link = readlink(end->path, target, sizeof target - 1) > 0;
    if (is_link) {
        move_to(end, target);
    }
    return is_link;
}

/* The links in /proc stand for open files, and their text is only a description. */
static bool is_in_proc(const endpoint *end) {
    struct statfs system;
    return statfs(end->folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static bool same_real_path(const char *first, const char *second) {
    char a[PATH_MAX];
    char b[PATH_MAX];
    return realpath(first, a) && realpath(second, b) && strcmp(a, b) == 0;
}

static bool names_own_descriptor(const endpoint *end) {
    const char *number = last_component(end->path);
    return *number && number[strspn(number, "0123456789")] == '\0' &&
           (same_real_path(end->folder, "/proc/self/fd") ||
            same_real_path(end->folder, "/proc/thread-self/fd"));
}

/* ---- Identity ---- */

static bool same_inode(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_entry(const endpoint *a, const endpoint *b) {
    struct stat folder_a;
    struct stat folder_b;
    return strcmp(last_component(a->path), last_component(b->path)) == 0 &&
           stat(a->folder, &folder_a) == 0 && stat(b->folder, &folder_b) == 0 &&
           same_inode(&folder_a, &folder_b);
}

/* Hard links count as separate files, because replacing one leaves the others as they were. */
static bool same_file(const endpoint *a, const endpoint *b) {
    if (a->kind == ENDPOINT_FILE && b->kind == ENDPOINT_FILE && a->facts.st_nlink != 1) {
        return same_entry(a, b);
    }
    return a->exists && b->exists && same_inode(&a->facts, &b->facts);
}

/* A terminal or /dev/null stores nothing that could be lost. */
bool outputs_collide(const endpoint *output, const endpoint *other) {
    return same_file(output, other) && !S_ISCHR(output->facts.st_mode);
}

/* The two directions of a socket are independent. */
bool changes_input(const endpoint *output, const endpoint *input) {
    return outputs_collide(output, input) && !S_ISSOCK(input->facts.st_mode);
}

/* ---- Locating ---- */

static endpoint locate_descriptor(int descriptor, const char *name) {
    endpoint end = {.kind = ENDPOINT_DESCRIPTOR, .name = name, .descriptor = descriptor};
    end.exists = is_open(descriptor) && fstat(descriptor, &end.facts) == 0;
    return end;
}

static endpoint locate_path(const char *path) {
    endpoint end = {.name = path};
    end.exists = stat(path, &end.facts) == 0;
    require(end.exists || (errno == ENOENT && *last_component(path)), path);
    move_to(&end, path);
    for (int links = 0; !is_in_proc(&end) && follow_link(&end); links++) {
        errno = ELOOP;
        require(links < MAX_LINKS, path);
    }
    if (names_own_descriptor(&end)) {
        end.kind = ENDPOINT_DESCRIPTOR;
        end.descriptor = (int)strtol(last_component(end.path), NULL, 10);
    } else if (is_in_proc(&end) || (end.exists && !S_ISREG(end.facts.st_mode))) {
        end.kind = ENDPOINT_SPECIAL;
    }
    return end;
}

static endpoint locate(const char *argument, int standard, const char *standard_name) {
    const endpoint end = strcmp(argument, "-") == 0 ? locate_descriptor(standard, standard_name)
                                                    : locate_path(argument);
    if (end.kind == ENDPOINT_DESCRIPTOR && !(end.exists && is_open(end.descriptor))) {
        fail("%s: the descriptor is closed", end.name);
    }
    return end;
}

endpoint locate_input(const char *argument) {
    endpoint input = locate(argument, STDIN_FILENO, "standard input");
    /* As in other programs on Linux, /dev/fd/N reads a stored file from its start. */
    const bool is_stored = S_ISREG(input.facts.st_mode) || S_ISBLK(input.facts.st_mode);
    if (input.kind == ENDPOINT_DESCRIPTOR && *input.path && is_stored) {
        input.kind = ENDPOINT_SPECIAL;
    }
    return input;
}

static bool is_writable_descriptor(const endpoint *end) {
    return end->kind == ENDPOINT_DESCRIPTOR &&
           (fcntl(end->descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool writes_at_start(int descriptor) {
    return !(fcntl(descriptor, F_GETFL) & O_APPEND) && lseek(descriptor, 0, SEEK_CUR) == 0;
}

/* For a path in /proc to a regular file that holds data. Writing over its start would leave old
 * bytes after the new, so the file is replaced if it has a name. A descriptor that the command
 * cannot write to permits that only for a sort in place. */
static endpoint locate_open_file(const endpoint *output, const endpoint *input) {
    const bool replaces = is_writable_descriptor(output) ? writes_at_start(output->descriptor)
                                                         : same_file(output, input);
    endpoint file = *output;
    if (replaces && follow_link(&file) && lstat(file.path, &file.facts) == 0 &&
        same_inode(&file.facts, &output->facts)) {
        file.kind = ENDPOINT_FILE;
        return file;
    }
    if (output->kind == ENDPOINT_SPECIAL) {
        fail("%s: another process has this file open, and it is not empty", output->name);
    }
    return *output;
}

endpoint locate_output(const char *argument, const endpoint *input) {
    endpoint output = locate(argument, STDOUT_FILENO, "standard output");
    if (output.kind != ENDPOINT_FILE && *output.path && S_ISREG(output.facts.st_mode) &&
        output.facts.st_size > 0) {
        output = locate_open_file(&output, input);
    }
    if (output.kind == ENDPOINT_DESCRIPTOR && !is_writable_descriptor(&output)) {
        fail("%s: the descriptor is not open for writing", output.name);
    }
    return output;
}

endpoint locate_standard_error(void) { return locate_descriptor(STDERR_FILENO, "standard error"); }

bool find_folder(const endpoint *output, char folder[PATH_MAX]) {
    endpoint file = *output;
    if (file.kind == ENDPOINT_DESCRIPTOR) {
        snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    }
    const bool found =
        file.kind == ENDPOINT_FILE || (S_ISREG(file.facts.st_mode) && follow_link(&file) &&
                                       file.facts.st_nlink > 0 && access(file.folder, W_OK) == 0);
    memcpy(folder, file.folder, PATH_MAX);
    return found;
}
