/* An endpoint is what IN, OUT or --permutation refers to. Locate them all before opening anything,
 * or /dev/fd/N could refer to one of the command's own files. */
#ifndef DUOSORT_ENDPOINT_H
#define DUOSORT_ENDPOINT_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef enum {
    ENDPOINT_FILE,       /* a name in a folder, which holds a regular file or nothing yet */
    ENDPOINT_DESCRIPTOR, /* an inherited descriptor, used from its position */
    ENDPOINT_SPECIAL     /* anything else that can be opened, such as a FIFO or a device */
} endpoint_kind;

typedef struct {
    endpoint_kind kind;
    const char *name;      /* for messages */
    char path[PATH_MAX];   /* after symbolic links; empty for "-" */
    char folder[PATH_MAX]; /* the one that holds `path` */
    int descriptor;
    bool exists;
    struct stat facts; /* zero unless it exists */
} endpoint;

/* "-" is a standard stream. A failure ends the program with its cause. */
endpoint locate_input(const char *argument);
endpoint locate_output(const char *argument, const endpoint *input);

/* One that is closed does not exist. */
endpoint locate_standard_error(void);

/* The folder of the regular file that `output` is, or has open. False if there is none. */
bool find_folder(const endpoint *output, char folder[PATH_MAX]);

/* Whether writing `output` would replace, or mix with, what is written to `other`. */
bool outputs_collide(const endpoint *output, const endpoint *other);

/* Whether writing `output` would change what `input` holds. */
bool changes_input(const endpoint *output, const endpoint *input);

#endif
