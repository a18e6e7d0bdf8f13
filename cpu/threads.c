#include "cpu/threads.h"

#include "lib/backend.h"
#include "lib/base.h"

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

unsigned duo_cpu_threads(unsigned wanted) {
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

unsigned duo_cpu_threads(unsigned wanted) {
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
    char *to;
    const char *from;
    size_t size;
    size_t shares;
} copying;

static void copy_share(void *context, size_t share, unsigned worker) {
    (void)worker;
    const copying *copy = context;
    const size_t begin = duo_part_start(copy->size, share, copy->shares);
    memcpy(copy->to + begin, copy->from + begin,
           duo_part_start(copy->size, share + 1, copy->shares) - begin);
}

void duo_cpu_copy(void *to, const void *from, size_t size, unsigned threads) {
    threads = (unsigned)duo_min(threads, size / (256 << 10) + 1);
    duo_run_tasks(threads, threads, copy_share, &(copying){to, from, size, threads});
}
