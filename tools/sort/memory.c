#include "tools/sort/memory.h"

#include "tools/command.h"

#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number after `label` on the first line that starts so, or UINT64_MAX. */
static uint64_t read_number(const char *path, const char *label) {
    uint64_t number = UINT64_MAX;
    FILE *file = fopen(path, "re");
    for (char line[256]; file && number == UINT64_MAX && fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) == 0) {
            char *end;
            const uint64_t found = strtoull(line + strlen(label), &end, 10);
            number = end > line + strlen(label) ? found : UINT64_MAX; /* else it is "max" */
        }
    }
    if (file) {
        fclose(file);
    }
    return number;
}

/* Shortens `group` as it climbs. In a container, only the root may be there. */
static uint64_t least_limit(const char *root, const char *controller, char *group,
                            const char *name) {
    uint64_t limit = UINT64_MAX;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", root, controller, group, name);
        limit = lesser(limit, read_number(path, ""));
    }
    return limit;
}

uint64_t cgroup_memory(const char *membership, const char *root) {
    uint64_t limit = UINT64_MAX;
    FILE *file = fopen(membership, "re");
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) { /* ID:CONTROLLERS:GROUP */
        line[strcspn(line, "\n")] = '\0';
        char *group = strchr(line, '/');
        if (group && strncmp(line, "0::", 3) == 0) {
            char copy[PATH_MAX];
            memcpy(copy, group, strlen(group) + 1);
            limit = lesser(limit, least_limit(root, "", group, "memory.max"));
            limit = lesser(limit, least_limit(root, "", copy, "memory.high"));
        } else if (group && (strstr(line, "memory:/") || strstr(line, "memory,"))) {
            limit = lesser(limit, least_limit(root, "/memory", group, "memory.limit_in_bytes"));
        }
    }
    if (file) {
        fclose(file);
    }
    return limit;
}

static uint64_t machine_memory(void) {
    const uint64_t available = read_number("/proc/meminfo", "MemAvailable:");
    return available != UINT64_MAX
               ? available << 10
               : (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* The other half is for the page cache, thread stacks, an OpenCL driver and other processes. */
size_t default_memory(void) {
    enum {
        FIXED_ADDRESSES = 64 << 20
    }; /* the program, its stacks and its pools took up to 55 MB */
    struct rlimit space = {.rlim_cur = RLIM_INFINITY};
    struct rlimit data = space;
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    const uint64_t addresses = lesser(space.rlim_cur, data.rlim_cur);
    const uint64_t limit = lesser(cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup"),
                                  addresses - lesser(FIXED_ADDRESSES, addresses / 8 * 7));
    return lesser(lesser(machine_memory(), limit), SIZE_MAX / 2) / 2;
}

/* glibc would keep freed blocks of up to 32 MiB, and reserve 64 MiB for each thread's arena. */
void limit_allocator(void) {
#ifdef M_ARENA_MAX
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    mallopt(M_ARENA_MAX, 1);
#endif
}
