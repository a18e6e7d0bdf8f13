#include "lib/core/process.h"

#include "lib/core/float_env.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Thread_local duo_library_call duo_current_call;

/* ---- Forks and unloading ---- */

static pid_t loading_process;
static bool was_forked_before_loading;

__attribute__((constructor)) static void note_loading_process(void) { loading_process = getpid(); }

/* Linux marks such a process in its flags, the seventh field after the command's name. If they
 * cannot be read, a fork is assumed, which costs only time. */
static void read_fork_flag(void) {
    enum { PF_FORKNOEXEC = 0x40, FLAGS_FIELD = 7 };
    char line[256];
    FILE *file = fopen("/proc/self/stat", "re");
    const char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    for (int i = 0; field && i < FLAGS_FIELD; i++) {
        field = strchr(field + 1, ' ');
    }
    was_forked_before_loading = !field || strtoul(field, NULL, 10) & PF_FORKNOEXEC;
    if (file) {
        fclose(file);
    }
}

bool duo_is_forked(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_fork_flag);
    return was_forked_before_loading || getpid() != loading_process;
}

void duo_stay_loaded(void) {
    static atomic_flag done = ATOMIC_FLAG_INIT;
    Dl_info own;
    if (!atomic_flag_test_and_set(&done) && dladdr(&done, &own) &&
        !dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) {
        dlerror(); /* the code is in the program itself; the caller is not to see an error */
    }
}

void duo_acquire(duo_lock *lock) {
    /* The lock is held while threads or a driver start, which takes far longer than this. */
    static const struct timespec pause = {.tv_nsec = 20000};
    const pid_t own = getpid();
    while (atomic_exchange(lock, own) == own) {
        nanosleep(&pause, NULL);
    }
}

/* ---- Limits ---- */

typedef struct {
    pthread_t thread;
    long id;
    pthread_mutex_t *all_started;
} probe_thread;

static void *wait_for_others(void *argument) {
    probe_thread *self = argument;
    self->id = syscall(SYS_gettid);
    pthread_mutex_lock(self->all_started);
    pthread_mutex_unlock(self->all_started);
    return NULL;
}

/* A thread still counts against the limits for a moment after it has been joined. */
static void wait_until_gone(probe_thread *probe) {
    pthread_join(probe->thread, NULL);
    while (syscall(SYS_tgkill, getpid(), probe->id, 0) == 0) {
        sched_yield();
    }
}

unsigned duo_room_for_threads(unsigned count, size_t stack_size) {
    /* Whoever starts the real threads allocates a little too, and malloc grows by up to 1 MiB. */
    enum { MARGIN = 2 << 20 };
    probe_thread *probes = calloc(count, sizeof *probes);
    pthread_mutex_t all_started = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    if (stack_size > 0) {
        pthread_attr_setstacksize(&attributes, stack_size);
    }
    unsigned started = 0;
    pthread_mutex_lock(&all_started);
    for (; probes && started < count; started++) {
        probe_thread *next = &probes[started];
        next->all_started = &all_started;
        if (pthread_create(&next->thread, &attributes, wait_for_others, next) != 0) {
            break;
        }
    }
    const bool has_margin = duo_has_address_space(MARGIN);
    pthread_mutex_unlock(&all_started);
    for (unsigned i = 0; i < started; i++) {
        wait_until_gone(&probes[i]);
    }
    pthread_attr_destroy(&attributes);
    free(probes);
    return has_margin || started == 0 ? started : started - 1;
}

/* Writable, so that a limit on the data segment counts too. No page is touched. */
bool duo_has_address_space(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory != MAP_FAILED && munmap(memory, size) == 0;
}
