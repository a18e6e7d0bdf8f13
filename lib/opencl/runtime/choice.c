/* Which of the machine's devices a context gets. */
#include "lib/opencl/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* This process's number on its node. MPI libraries come before resource managers, whose variables
 * are also set, to the launcher's own number, when one starts the other. */
static size_t local_rank(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                            "MV2_COMM_WORLD_LOCAL_RANK",
                                            "MPI_LOCALRANKID",
                                            "PALS_LOCAL_RANKID",
                                            "PMI_LOCAL_RANK",
                                            "FLUX_TASK_LOCAL_ID",
                                            "SLURM_LOCALID"};
    for (size_t i = 0; i < DUO_LENGTH(variables); i++) {
        const char *text = duo_variable(variables[i]);
        if (text) {
            return strtoul(text, NULL, 10);
        }
    }
    return 0;
}

/* The devices that an index or a part of a name picks, with a bit for each. GPUs are preferred. */
static uint64_t matches(const char *name, const duo_device_facts *devices, size_t count) {
    char *end;
    const unsigned long number = strtoul(name, &end, 10);
    uint64_t all = 0;
    uint64_t gpus = 0;
    for (size_t i = 0; i < count; i++) {
        if (*name && *end == '\0'
                ? number == i
                : strcasestr(devices[i].name, name) || strcasestr(devices[i].platform, name)) {
            all |= UINT64_C(1) << i;
            gpus |= (uint64_t)devices[i].is_gpu << i;
        }
    }
    return gpus ? gpus : all;
}

/* Where several devices fit, the ranks of a node spread over them. */
static uint64_t own_of(uint64_t set) {
    for (size_t skipped = local_rank() % (size_t)__builtin_popcountll(set); skipped > 0;
         skipped--) {
        set &= set - 1;
    }
    return set & (0 - set);
}

duosort_status duo_choose_devices(const char *selector, const duo_device_facts *devices,
                                  size_t count, uint64_t *chosen) {
    *chosen = 0;
    if (selector && strcmp(selector, "all") == 0) {
        *chosen = matches("", devices, count);
        return DUOSORT_OK;
    }
    for (const char *part = selector ? selector : "";; part++) {
        char name[sizeof devices->name];
        const size_t length = strcspn(part, ",");
        snprintf(name, sizeof name, "%.*s", (int)duo_min(length, sizeof name), part);
        const uint64_t set = selector && length == 0 ? 0 : matches(name, devices, count);
        if (set == 0) {
            return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE,
                            "none of the %zu OpenCL devices matches \"%s\"", count, name);
        }
        *chosen |= own_of(set);
        part += length;
        if (*part == '\0') {
            return DUOSORT_OK;
        }
    }
}
