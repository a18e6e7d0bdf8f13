/* Reads a container's CPU quota, which OpenMP does not: it would start a thread for every CPU of
 * the host, and have them throttled. */
#include "lib/core/process.h"

#include "lib/core/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PATH_SIZE = 1024 };

/* Leaves `line` empty if the file cannot be read. */
static void read_line(const char *root, const char *group, const char *name, char line[64]) {
    char path[2 * PATH_SIZE];
    snprintf(path, sizeof path, "%s%s/%s", root, group, name);
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, 64, file)) {
        line[0] = '\0';
    }
    if (file) {
        fclose(file);
    }
}

/* Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. No limit is "max" or -1.
 */
static size_t quota_of(const char *root, const char *group, bool unified) {
    char line[64];
    char *rest;
    read_line(root, group, unified ? "cpu.max" : "cpu.cfs_quota_us", line);
    const long quota = strtol(line, &rest, 10);
    if (!unified) {
        read_line(root, group, "cpu.cfs_period_us", line);
    }
    const long period = strtol(unified ? rest : line, NULL, 10);
    return quota > 0 && period > 0 ? duo_divide_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* A limit on any ancestor counts too. Shortens `group` as it climbs. */
static size_t least_quota(const char *root, char *group, bool unified) {
    size_t least = quota_of(root, group, unified);
    for (char *slash = strrchr(group, '/'); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        least = duo_min(least, quota_of(root, group, unified));
    }
    return least;
}

unsigned duo_cgroup_cpus(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file) {
        return 0;
    }
    char legacy_root[PATH_SIZE];
    snprintf(legacy_root, sizeof legacy_root, "%s/cpu", root);

    size_t least = SIZE_MAX;
    char line[PATH_SIZE]; /* "ID:CONTROLLERS:GROUP" */
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        const bool unified = strncmp(line, "0::", 3) == 0;
        char *group = strchr(line, '/');
        if (group && (unified || strstr(line, ":cpu,") || strstr(line, "cpu:"))) {
            least = duo_min(least, least_quota(unified ? root : legacy_root, group, unified));
        }
    }
    fclose(file);
    return least > UINT16_MAX ? 0 : (unsigned)least;
}
