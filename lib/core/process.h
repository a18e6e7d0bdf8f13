/* What the library must know of the process that hosts it: forks, unloading and resource limits. */
#ifndef DUOSORT_PROCESS_H
#define DUOSORT_PROCESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* Whether this process may have been forked without an exec, before or after it loaded the library.
 * Such a process inherits the state of OpenMP and of OpenCL drivers, but not their threads. */
bool duo_is_forked(void);

/* Makes dlclose leave this code and its libraries mapped, as OpenMP's idle threads go on running in
 * them. It also works where the static library is part of a plug-in. */
void duo_stay_loaded(void);

/* How many of `count` more threads the process can run at once, found by starting them. They have
 * ended when it returns. A `stack_size` of 0 is the default one. */
unsigned duo_room_for_threads(unsigned count, size_t stack_size);

bool duo_has_address_space(size_t size);

/* A lock that a forked child finds free, even if a thread of its parent held it. It starts as 0. */
typedef _Atomic pid_t duo_lock;

void duo_acquire(duo_lock *lock);

static inline void duo_release(duo_lock *lock) { *lock = 0; }

/* The whole CPUs that a process's cgroups allow it, or 0 for no limit. The arguments are
 * /proc/self/cgroup and /sys/fs/cgroup, except in tests. */
unsigned duo_cgroup_cpus(const char *membership, const char *root);

#endif
