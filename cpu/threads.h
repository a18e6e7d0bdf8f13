/* All that the CPU backend asks of OpenMP. */
#ifndef DUOSORT_THREADS_H
#define DUOSORT_THREADS_H

#include <stddef.h>

/* `worker` is below the number of threads, and no two tasks run with the same one at once. */
typedef void duo_task(void *context, size_t index, unsigned worker);

/* Runs tasks 0 to count - 1, each as a thread comes free. It is right with fewer threads than asked
 * for, as inside the caller's own parallel region. One thread needs no OpenMP, and is worker 0. */
void duo_run_tasks(unsigned threads, size_t count, duo_task *task, void *context);

/* The whole CPUs that a process's cgroups allow it, or 0 for no limit. The arguments are
 * /proc/self/cgroup and /sys/fs/cgroup, except in tests. */
unsigned duo_cgroup_cpus(const char *membership, const char *root);

/* Where part `index` of `parts` equal parts of `count` starts. */
static inline size_t duo_part_start(size_t count, size_t index, size_t parts) {
    return count / parts * index + count % parts * index / parts;
}

#endif
