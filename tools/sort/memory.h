/* How much memory the command may use. */
#ifndef DUOSORT_MEMORY_H
#define DUOSORT_MEMORY_H

#include <stddef.h>
#include <stdint.h>

/* The default of --memory. */
size_t default_memory(void);

/* The least limit of a process's control groups and their ancestors, or UINT64_MAX. The arguments
 * are /proc/self/cgroup and /sys/fs/cgroup, except in tests. */
uint64_t cgroup_memory(const char *membership, const char *root);

/* Has the allocator hold little more than what is in use. */
void limit_allocator(void);

#endif
