#include "lib/core/threads.h"

#include "lib/core/base.h"

#include <pthread.h>
#include <string.h>

typedef struct {
    unsigned threads;
    size_t count;
    duo_task *task;
    void *context;
} task_list;

static void run_alone(const task_list *list) {
    for (size_t index = 0; index < list->count; index++) {
        list->task(list->context, index, 0);
    }
}

#ifdef _OPENMP

#include <omp.h>

static void *run_team(void *tasks) {
    const task_list *list = tasks;
#pragma omp parallel for schedule(dynamic) num_threads((int)list->threads)
    for (size_t index = 0; index < list->count; index++) {
        list->task(list->context, index, (unsigned)omp_get_thread_num());
    }
    return NULL;
}

/* After a fork, libgomp waits for ever on the pool that the forking thread had in the parent. A new
 * thread has no pool yet. */
static void run_together(task_list *list) {
    pthread_t leader;
    if (!duo_forked()) {
        run_team(list);
    } else if (pthread_create(&leader, NULL, run_team, list) == 0) {
        pthread_join(leader, NULL);
    } else {
        run_alone(list);
    }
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

static void run_together(task_list *list) { run_alone(list); }

unsigned duo_usable_threads(unsigned wanted) {
    (void)wanted;
    return 1;
}

#endif

void duo_run_tasks(unsigned threads, size_t count, duo_task *task, void *context) {
    task_list list = {threads, count, task, context};
    if (threads > 1) {
        run_together(&list);
    } else {
        run_alone(&list);
    }
}

typedef struct {
    duo_range_task *task;
    const void *context;
    size_t count;
    size_t shares;
} sharing;

static void run_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const sharing *all = context;
    all->task(all->context, duo_part_start(all->count, share, all->shares),
              duo_part_start(all->count, share + 1, all->shares), share);
}

void duo_run_shares(unsigned threads, size_t count, duo_range_task *task, const void *context) {
    duo_run_tasks(threads, threads, run_share, &(sharing){task, context, count, threads});
}

typedef struct {
    char *to;
    const char *from;
} copying;

static void copy_share(const void *context, size_t begin, size_t end, size_t share) {
    (void)share;
    const copying *copy = context;
    memcpy(copy->to + begin, copy->from + begin, end - begin);
}

void duo_copy(void *to, const void *from, size_t size, unsigned threads) {
    duo_run_shares(duo_threads_within(threads, size, 128 << 10), size, copy_share,
                   &(copying){to, from});
}
