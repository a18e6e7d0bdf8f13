#include "tools/files.h"

#include "tools/command.h"
#include "tools/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIECE = 16 << 20 }; /* bytes between updates of the progress line */

static bool is_stream_name(const char *path) { return strcmp(path, "-") == 0; }

static void require(bool succeeded, const char *name) {
    if (!succeeded) {
        fail("%s: %s", name, strerror(errno));
    }
}

/* ---- Input ---- */

static void check_length(const char *name, size_t size, size_t key_size) {
    if (size % key_size != 0) {
        fail("%s: its %zu bytes are not a multiple of the key size, %zu", name, size, key_size);
    }
}

void *read_keys(const char *path, size_t key_size, size_t *count) {
    const char *name = is_stream_name(path) ? "standard input" : path;
    const int file = is_stream_name(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat facts;
    require(file >= 0 && fstat(file, &facts) == 0, name);
    const size_t expected =
        S_ISREG(facts.st_mode) && file != STDIN_FILENO ? (size_t)facts.st_size : 0;
    check_length(name, expected, key_size);
    progress_stage("reading", expected);

    char *data = NULL;
    size_t size = 0;
    size_t room = 0;
    for (ssize_t got = 1; got != 0;) {
        if (size == room) {
            room = room == 0 ? expected + PIECE : room + room / 2;
            data =
                realloc(data, room); /* NOLINT(bugprone-suspicious-realloc-usage): failure exits */
            require(data != NULL, name);
        }
        got = read(file, data + size, room - size < PIECE ? room - size : PIECE);
        require(got >= 0, name);
        size += (size_t)got;
        progress_advance((size_t)got);
    }
    close(file);
    check_length(name, size, key_size);
    *count = size / key_size;
    return data;
}

/* ---- Output ---- */

/* The absolute path that writing to `path` would fill, or NULL. Links are followed, also to a file
 * that does not exist yet. The caller frees it. */
static char *resolve(const char *path) {
    char current[PATH_MAX];
    errno = ENAMETOOLONG;
    bool fits = snprintf(current, sizeof current, "%s", path) < PATH_MAX;
    for (int links = 0; fits && links < 40; links++) {
        char name[PATH_MAX];
        char folder[PATH_MAX];
        char target[PATH_MAX];
        memcpy(name, current, sizeof name);
        const ssize_t length = readlink(current, target, sizeof target - 1);
        if (!realpath(dirname(current), folder)) {
            return NULL;
        }
        if (length < 0) {
            char *resolved;
            return asprintf(&resolved, "%s/%s", folder, basename(name)) < 0 ? NULL : resolved;
        }
        target[length] = '\0';
        fits = snprintf(current, sizeof current, "%s/%s", *target == '/' ? "" : folder, target) <
               PATH_MAX;
        errno = fits ? ELOOP : ENAMETOOLONG;
    }
    return NULL;
}

bool same_file(const char *first, const char *second) {
    if (is_stream_name(first) || is_stream_name(second)) {
        return strcmp(first, second) == 0;
    }
    char *a = resolve(first);
    char *b = resolve(second);
    const bool same = a && b && strcmp(a, b) == 0;
    free(a);
    free(b);
    return same;
}

static char *volatile drafts[MAX_OUTPUTS];
static size_t draft_count;

static void remove_drafts(void) {
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        if (drafts[i]) {
            unlink(drafts[i]);
        }
    }
}

static void die_of(int signal_number) {
    remove_drafts();
    raise(signal_number);
}

static void guard_drafts(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
    atexit(remove_drafts);
    for (size_t i = 0; i < LENGTH(fatal); i++) {
        struct sigaction action;
        sigaction(fatal[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) { /* as under nohup */
            action = (struct sigaction){.sa_handler = die_of, .sa_flags = (int)SA_RESETHAND};
            sigaction(fatal[i], &action, NULL);
        }
    }
}

/* `replaced` is NULL for a new file. */
static void open_draft(output_file *output, const struct stat *replaced) {
    output->destination = resolve(output->name);
    require(output->destination != NULL, output->name);
    const int folder = (int)(strrchr(output->destination, '/') - output->destination);
    require(asprintf(&output->draft, "%.*s/.duosort-XXXXXX", folder, output->destination) >= 0,
            output->name);
    if (draft_count == 0) {
        guard_drafts();
    }
    output->descriptor = mkostemp(output->draft, O_CLOEXEC);
    require(output->descriptor >= 0, output->name);
    drafts[draft_count++] = output->draft;

    /* Owner and mode are kept as far as the user and the file system allow. */
    const mode_t mask = umask(0);
    umask(mask);
    const bool kept_owner =
        replaced && fchown(output->descriptor, replaced->st_uid, replaced->st_gid) == 0;
    fchmod(output->descriptor,
           replaced ? replaced->st_mode & (kept_owner ? 07777 : 0777) : 0666 & ~mask);
}

output_file open_output(const char *path) {
    if (is_stream_name(path)) {
        return (output_file){.name = "standard output", .descriptor = STDOUT_FILENO};
    }
    output_file output = {.name = path};
    struct stat facts;
    const bool exists = stat(path, &facts) == 0;
    require(exists ? access(path, W_OK) == 0
                   : errno == ENOENT && *path && path[strlen(path) - 1] != '/',
            path);
    if (exists && !S_ISREG(facts.st_mode)) {
        output.descriptor = open(path, O_WRONLY | O_CLOEXEC);
        require(output.descriptor >= 0, path);
    } else {
        open_draft(&output, exists ? &facts : NULL);
    }
    return output;
}

static void write_output(const output_file *output) {
    progress_stage("writing", output->size);
    for (size_t done = 0; done < output->size;) {
        const size_t left = output->size - done;
        const ssize_t put = write(output->descriptor, (const char *)output->data + done,
                                  left < PIECE ? left : PIECE);
        require(put >= 0, output->name);
        done += (size_t)put;
        progress_advance((size_t)put);
    }
    /* The draft may replace the only copy of the input, so it must be on the disk first. */
    require(!output->draft || fsync(output->descriptor) == 0, output->name);
    require(close(output->descriptor) == 0, output->name);
}

void write_outputs(output_file *outputs, size_t count) {
    signal(SIGXFSZ, SIG_IGN); /* past `ulimit -f`, have write fail instead */
    /* Streams come second, because what they have taken cannot be taken back. */
    for (int streams = 0; streams <= 1; streams++) {
        for (size_t i = 0; i < count; i++) {
            if ((outputs[i].draft == NULL) == streams) {
                write_output(&outputs[i]);
            }
        }
    }
    /* The first output comes last: it may replace the input. */
    for (size_t i = count; i-- > 0;) {
        require(!outputs[i].draft || rename(outputs[i].draft, outputs[i].destination) == 0,
                outputs[i].name);
    }
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        drafts[i] = NULL;
    }
    for (size_t i = 0; i < count; i++) {
        free(outputs[i].draft);
        free(outputs[i].destination);
    }
}
