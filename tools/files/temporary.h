/* Names that are removed when the program fails, or dies of any signal that can be caught. */
#ifndef DUOSORT_TEMPORARY_H
#define DUOSORT_TEMPORARY_H

#include <sys/types.h>

typedef struct temporary {
    struct temporary *next;
    char path[];
} temporary;

/* Picks a hidden name in `folder`, and creates nothing yet. */
temporary *temporary_name(const char *folder);

/* Create a file or a hard link at the name. They return as open and link do. */
int temporary_open(const temporary *name, mode_t mode);
int temporary_link(const temporary *name, const char *source);

/* Unlinks whatever is at the name, and frees it. NULL is allowed. */
void temporary_remove(temporary *name);

/* No signal but SIGKILL ends the program between these two. Only system calls belong there: a
 * handler that is waiting may have interrupted a thread inside malloc or stdio. */
void hold_signals(void);
void release_signals(void);

#endif
