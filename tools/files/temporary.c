#include "tools/files/temporary.h"

#include "tools/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A handler may run on any thread, and cannot take a mutex. The flag guards the two below it. */
static atomic_flag held = ATOMIC_FLAG_INIT;
static temporary *names;
static sigset_t mask_before_hold;

void hold_signals(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    while (atomic_flag_test_and_set(&held)) {
        poll(NULL, 0, 1); /* the shortest sleep that a handler may take */
    }
    mask_before_hold = before;
}

void release_signals(void) {
    const int cause = errno;
    const sigset_t before = mask_before_hold;
    atomic_flag_clear(&held);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
}

/* Never releases the hold, so that no thread creates another name before the program ends. */
static void remove_all(void) {
    hold_signals();
    for (const temporary *name = names; name; name = name->next) {
        unlink(name->path);
    }
}

/* Restores the default action only after the names are gone, as a second signal may be pending. */
static void die_of(int number) {
    remove_all();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container survives its own signals */
}

/* Leaves out signals that are ignored, as under nohup, or that a sanitizer or profiler handles. */
static sigset_t fatal_signals(void) {
    static const int others[] = {SIGKILL, SIGSTOP, SIGCHLD, SIGCONT, SIGTSTP,
                                 SIGTTIN, SIGTTOU, SIGURG,  SIGWINCH};
    sigset_t fatal;
    sigemptyset(&fatal);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            sigaddset(&fatal, number);
        }
    }
    for (size_t i = 0; i < LENGTH(others); i++) {
        sigdelset(&fatal, others[i]);
    }
    return fatal;
}

/* Sets the handlers on each call, because an OpenCL driver's compiler may have set its own. */
static void guard_names(void) {
    static bool started;
    static sigset_t fatal;
    if (!started) {
        started = true;
        fatal = fatal_signals();
        at_quick_exit(remove_all);
    }
    struct sigaction action = {.sa_handler = die_of};
    sigfillset(&action.sa_mask);
    for (int number = 1; number < NSIG; number++) {
        if (sigismember(&fatal, number) == 1) {
            sigaction(number, &action, NULL);
        }
    }
}

temporary *temporary_name(const char *folder) {
    static unsigned serial;
    /* Hosts that share a folder repeat process ids, so the name also holds the time. */
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t room = strlen(folder) + sizeof "/.duosort-ffffffff-ffffffff-ffffffff";
    temporary *name = allocate(1, sizeof *name + room);
    snprintf(name->path, room, "%s/.duosort-%x-%x-%x", folder, (unsigned)getpid(),
             (unsigned)now.tv_nsec, serial++);

    guard_names();
    hold_signals();
    name->next = names;
    names = name;
    release_signals();
    return name;
}

int temporary_open(const temporary *name, mode_t mode) {
    hold_signals();
    const int descriptor = open(name->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    release_signals();
    return descriptor;
}

int temporary_link(const temporary *name, const char *source) {
    hold_signals();
    const int result = linkat(AT_FDCWD, source, AT_FDCWD, name->path, AT_SYMLINK_FOLLOW);
    release_signals();
    return result;
}

void temporary_remove(temporary *name) {
    hold_signals();
    for (temporary **at = &names; *at; at = &(*at)->next) {
        if (*at == name) {
            unlink(name->path);
            *at = name->next;
            break;
        }
    }
    release_signals();
    free(name);
}
