/* OpenMP runtimes end the process when they cannot start a thread, and libgomp hangs after a fork.
 * This file starts teams so that neither happens. */
#include "lib/core/team.h"

#include "lib/core/base.h"
#include "lib/core/float_env.h"
#include "lib/core/process.h"

#ifdef _OPENMP

#include <ctype.h>
#include <omp.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MIN_STACK = 256 << 10,       /* what the manual says that a sort may need */
    TEAM_BYTES_PER_THREAD = 4096 /* libgomp allocates about 1.3 KB a team and 0.3 KB a thread */
};

/* ---- The runtime's thread pools ---- */

/* The runtime keeps idle workers for each thread that leads teams, and ends some whenever a smaller
 * team starts, also one of the caller's. So each worker is counted until its thread ends. */
typedef struct {
    atomic_uint members; /* the leader and its workers; the last to end frees this */
    unsigned latest_team;
    pid_t process;
} thread_pool;

static struct {
    pthread_key_t led_pool;
    pthread_key_t joined_pool;
    pthread_key_t has_proxy;
    bool have_keys;
    size_t stack_size; /* 0 for the default */
} runtime;

static void leave_pool(void *membership) {
    thread_pool *pool = membership;
    if (pool && atomic_fetch_sub(&pool->members, 1) == 1) {
        free(pool);
    }
}

static void join_pool(thread_pool *pool) {
    thread_pool *const previous = pthread_getspecific(runtime.joined_pool);
    if (previous != pool && pthread_setspecific(runtime.joined_pool, pool) == 0) {
        pool->members++;
        leave_pool(previous);
    }
}

/* NULL if there is no memory for it. */
static thread_pool *own_pool(void) {
    thread_pool *pool = pthread_getspecific(runtime.led_pool);
    if (!pool && (pool = malloc(sizeof *pool))) {
        *pool = (thread_pool){1, 1, getpid()};
        if (pthread_setspecific(runtime.led_pool, pool) != 0) {
            free(pool);
            return NULL;
        }
    }
    return pool;
}

/* OpenMP has no query for its stack size. The syntax is a number and a unit, which is K by default.
 * The result is 0 if there is no number. */
static size_t stack_size_in(const char *variable) {
    static const char units[] = "BKMG";
    const char *text = duo_variable(variable);
    char *end;
    const size_t number = strtoul(text ? text : "", &end, 10);
    end += strspn(end, " \t");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    return number << 10 * (unit ? unit - units : 1);
}

/* What to try a thread with, or 0 for the default stack. LLVM's workers allocate as soon as they
 * run, while the next are still to be started, and glibc maps 128 MiB to align a thread's arena. */
static size_t space_per_worker(void) {
#ifdef KMP_VERSION_MAJOR
    return kmp_get_stacksize_s() + (130 << 20);
#else
    return runtime.stack_size;
#endif
}

/* ---- Teams ---- */

typedef struct {
    const duo_task_list *list;
    const duo_float_env *callers_floats; /* may be NULL */
    unsigned size;                       /* the result */
} team_request;

static duo_lock growth_lock;

/* `unlocks` releases the growth lock once the threads are there. */
static void start_team(team_request *request, thread_pool *pool, unsigned size, bool unlocks) {
    const duo_task_list *list = request->list;
    /* New workers go on to serve the caller's own regions, so they must inherit its environment. */
    const duo_float_env own_floats = duo_hold_floats();
    duo_restore_floats(request->callers_floats ? request->callers_floats : &own_floats);
#pragma omp parallel num_threads((int)size)
    {
        const duo_float_env found = duo_hold_floats();
        const unsigned worker = (unsigned)omp_get_thread_num();
        if (worker > 0) {
            join_pool(pool);
        } else {
            request->size = (unsigned)omp_get_num_threads();
        }
        if (worker == 0 && unlocks) {
            duo_release(&growth_lock);
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t index = 0; index < list->count; index++) {
            list->task(list->context, index, worker);
        }
        duo_restore_floats(&found);
    }
    duo_restore_floats(&own_floats);
}

static bool can_allocate_team(unsigned size) {
    void *volatile block = malloc((size_t)size * TEAM_BYTES_PER_THREAD);
    const bool allocated = block;
    free(block);
    return allocated;
}

static void lead_team(team_request *request) {
    thread_pool *pool = own_pool();
    unsigned size = request->list->threads;
    if (!pool || !can_allocate_team(size)) {
        return;
    }
    /* A nested team gets new threads each time. */
    const bool is_nested = omp_get_level() > 0;
    const unsigned ready = is_nested ? 1 : (unsigned)duo_min(pool->latest_team, pool->members);
    const bool grows = size > ready;
    if (grows) {
        duo_acquire(&growth_lock); /* or two callers could count on the same room */
        size = ready + duo_room_for_threads(size - ready, space_per_worker());
    }
    if (size > 1) {
        start_team(request, pool, size, grows);
        pool->latest_team = is_nested ? 1 : request->size;
    } else {
        duo_release(&growth_lock);
    }
}

/* ---- After a fork ---- */

/* The thread that forked becomes the child's main thread, and libgomp would wait for ever on the
 * pool that it had in the parent. So another thread, the proxy, leads that thread's teams. */
static struct {
    pid_t process; /* in which the proxy runs */
    sem_t requested;
    sem_t done;
    team_request *request; /* NULL ends the proxy */
} proxy;

static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0) { /* a signal handler has run */
    }
}

static void *serve_requests(void *unused) {
    for (wait_for(&proxy.requested); proxy.request; wait_for(&proxy.requested)) {
        lead_team(proxy.request);
        sem_post(&proxy.done);
    }
    return unused;
}

/* When the main thread ends, so that the proxy does not keep the process alive. */
static void end_proxy(void *unused) {
    (void)unused;
    proxy.request = NULL;
    sem_post(&proxy.requested);
}

static bool start_proxy(void) {
    pthread_t thread;
    sem_init(&proxy.requested, 0, 0);
    sem_init(&proxy.done, 0, 0);
    if (pthread_setspecific(runtime.has_proxy, &proxy) != 0 ||
        pthread_create(&thread, NULL, serve_requests, NULL) != 0) {
        return false;
    }
    pthread_detach(thread);
    proxy.process = getpid();
    return true;
}

static void lead_by_proxy(team_request *request) {
    if (proxy.process == getpid() || start_proxy()) {
        proxy.request = request;
        sem_post(&proxy.requested);
        wait_for(&proxy.done);
    }
}

/* The child's own OpenMP code would hang on a pool that a sort has left, so that pool is ended.
 * LLVM's runtime looks after forks itself, and gcc has the call from version 9 on. */
static void end_pool_before_fork(void) {
#if __GNUC__ >= 9 && !defined KMP_VERSION_MAJOR
    thread_pool *pool = pthread_getspecific(runtime.led_pool);
    if (pool && pool->process == getpid() && pool->latest_team > 1 && omp_get_level() == 0) {
        omp_pause_resource(omp_pause_soft, omp_get_initial_device());
        pool->latest_team = 1;
    }
#endif
}

/* ---- The entry point ---- */

static void learn_runtime(void) {
    runtime.have_keys = pthread_key_create(&runtime.led_pool, leave_pool) == 0 &&
                        pthread_key_create(&runtime.joined_pool, leave_pool) == 0 &&
                        pthread_key_create(&runtime.has_proxy, end_proxy) == 0;
    runtime.stack_size = stack_size_in("OMP_STACKSIZE");
    runtime.stack_size = runtime.stack_size ? runtime.stack_size : stack_size_in("GOMP_STACKSIZE");
    if (runtime.have_keys) {
        pthread_atfork(end_pool_before_fork, NULL, NULL);
    }
}

unsigned duo_run_on_team(const duo_task_list *list) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_runtime);
    const bool stack_is_short = runtime.stack_size > 0 && runtime.stack_size < MIN_STACK;
    if (!runtime.have_keys || stack_is_short ||
        omp_get_active_level() >= omp_get_max_active_levels()) {
        return 0;
    }
    /* Other threads use this one's stack and locks, so it must not be cancelled while it waits. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    team_request request = {
        list, duo_current_call.depth > 0 ? &duo_current_call.callers_floats : NULL, 0};
    if (duo_is_forked() && syscall(SYS_gettid) == getpid()) {
        lead_by_proxy(&request);
    } else {
        lead_team(&request);
    }
    pthread_setcancelstate(cancel_state, NULL);
    return request.size;
}

static unsigned cpu_quota;

static void read_quota(void) { cpu_quota = duo_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup"); }

unsigned duo_usable_threads(unsigned wanted) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (wanted != 0) {
        return wanted;
    }
    pthread_once(&once, read_quota);
    const unsigned threads =
        (unsigned)duo_min((size_t)omp_get_max_threads(), (size_t)omp_get_thread_limit());
    return cpu_quota != 0 && cpu_quota < threads ? cpu_quota : threads;
}

#else

unsigned duo_run_on_team(const duo_task_list *list) {
    (void)list;
    return 0;
}

unsigned duo_usable_threads(unsigned wanted) {
    (void)wanted;
    return 1;
}

#endif
