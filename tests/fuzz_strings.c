/* A libFuzzer target for the text that the library parses: its variables, target rows, device
 * selectors and cgroup files. */
#include "lib/core/process.h"
#include "lib/opencl/planner/shape.h"
#include "lib/opencl/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void try_variable(const char *variable, const char *text) {
    duosort_context *context;
    const duosort_config config = {sizeof config, .backend = strcmp(text, "opencl") == 0
                                                                 ? DUOSORT_BACKEND_CPU
                                                                 : DUOSORT_BACKEND_AUTO};
    setenv(variable, text, 1);
    const duosort_status status = duosort_context_create(&config, &context);
    require(status == DUOSORT_OK ? duosort_context_threads(context) > 0
                                 : strstr(duosort_last_error(), variable) != NULL);
    duosort_context_destroy(context);
    unsetenv(variable);
}

/* A row that is accepted prints as itself, and can be cut to the smallest device. */
static void try_target(const char *text) {
    duo_target target;
    duo_target again;
    char printed[DUO_TARGET_TEXT_SIZE];
    if (duo_target_parse(text, DUO_ROW_PORTABLE, &target) != DUOSORT_OK) {
        return;
    }
    duo_target_print(&target, printed);
    require(duo_target_parse(printed, DUO_ROW_INTEL, &again) == DUOSORT_OK &&
            memcmp(&target, &again, sizeof target) == 0);
    const duo_limits limits = {target.group, 16384, target.layer, target.lanes};
    for (duo_program_kind kind = DUO_PROGRAM_MERGE; kind <= DUO_PROGRAM_OPS; kind++) {
        duo_program program = {.variant = {kind, false, {8, 8, 0, false}, 8, 1}};
        require(duo_fit_shape(&target, &limits, &program) == DUOSORT_OK);
        const duo_shape shape = program.shape;
        require(shape.tile_rows >= 1 && shape.tile_rows <= 64 && shape.batch_rows <= 32 &&
                shape.lanes >= 1 && shape.group % shape.lanes == 0);
    }
}

static void try_selector(const char *text) {
    static const duo_device_facts machine[] = {
        {.name = "host"}, {.name = "card, 2", .is_gpu = true}, {.name = "card", .is_gpu = true}};
    uint64_t chosen;
    setenv("SLURM_LOCALID", text, 1);
    require(duo_choose_devices(text, machine, 3, &chosen) != DUOSORT_OK ||
            (chosen > 0 && chosen < 8));
}

/* The lines of one text serve as every file. */
static void try_cgroup(const char *text) {
    static const char *const files[] = {"fuzz-cgroup/membership", "fuzz-cgroup/cpu.max",
                                        "fuzz-cgroup/cpu/cpu.cfs_quota_us",
                                        "fuzz-cgroup/cpu/cpu.cfs_period_us"};
    mkdir("fuzz-cgroup", 0700);
    mkdir("fuzz-cgroup/cpu", 0700);
    for (size_t i = 0; i < DUO_LENGTH(files); i++) {
        FILE *file = fopen(files[i], "w");
        require(file && fputs(text, file) >= 0 && fclose(file) == 0);
        text += strcspn(text, "\n");
        text += *text != '\0';
    }
    duo_cgroup_cpus(files[0], "fuzz-cgroup");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *const variables[] = {"DUOSORT_BACKEND", "DUOSORT_THREADS", "DUOSORT_ISA",
                                            "DUOSORT_DEVICE_MEMORY"};
    if (size == 0) {
        return 0;
    }
    char *text = strndup((const char *)bytes + 1, size - 1);
    const size_t kind = bytes[0] % 8;
    if (kind < DUO_LENGTH(variables)) {
        try_variable(variables[kind], text);
    } else if (kind == 4) {
        try_selector(text);
    } else if (kind == 5) {
        try_cgroup(text);
    } else {
        try_target(text);
    }
    free(text);
    return 0;
}
