/* The command's default memory follows a container's limit. The control groups here are made up. */
#include "tools/sort/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* A folder has no text. */
static const struct {
    const char *path;
    const char *text;
} tree[] = {{"job", NULL},
            {"job/memory.max", "5000\n"},
            {"job/step", NULL},
            {"job/step/memory.max", "max\n"},
            {"soft", NULL},
            {"soft/memory.max", "5000\n"},
            {"soft/memory.high", "4000\n"},
            {"memory", NULL},
            {"memory/memory.limit_in_bytes", "7000\n"},
            {"memory/old", NULL},
            {"memory/old/memory.limit_in_bytes", "3000\n"},
            {"membership", ""}};

static const struct {
    const char *membership;
    uint64_t limit;
} cases[] = {{"0::/job/step\n", 5000},
             {"0::/soft\n", 4000},
             {"0::/\n", UINT64_MAX},
             {"5:cpu:/job\n4:memory:/old\n0::/\n", 3000},
             {"4:memory:/docker/as-the-host-names-it\n", 7000},
             {"", UINT64_MAX}};

static int write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    return !file || fputs(text, file) < 0 || fclose(file) != 0;
}

int main(void) {
    char root[] = "cgroups-XXXXXX";
    if (!mkdtemp(root) || chdir(root) != 0) {
        return EXIT_FAILURE;
    }
    int failures = 0;
    for (size_t i = 0; i < LENGTH(tree); i++) {
        failures += tree[i].text ? write_file(tree[i].path, tree[i].text)
                                 : mkdir(tree[i].path, S_IRWXU) != 0;
    }
    for (size_t i = 0; i < LENGTH(cases); i++) {
        failures += write_file("membership", cases[i].membership);
        const uint64_t limit = cgroup_memory("membership", ".");
        printf("case %zu: %" PRIu64 ", and %" PRIu64 " is right\n", i, limit, cases[i].limit);
        failures += limit != cases[i].limit;
    }
    for (size_t i = LENGTH(tree); i-- > 0;) {
        remove(tree[i].path);
    }
    return chdir("..") == 0 && rmdir(root) == 0 && failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
