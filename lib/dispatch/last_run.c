/* What ran each thread's latest operation, and why. */
#include "lib/dispatch/dispatch.h"

#include <string.h>

static _Thread_local duosort_run last_run;

const char *duo_keep_device(const char *name) {
    static _Thread_local char kept[256];
    return strncpy(kept, name, sizeof kept - 1);
}

const char *duo_keep_reason(const char *reason) {
    static _Thread_local char kept[512];
    return strncpy(kept, reason, sizeof kept - 1);
}

void duo_record_run(const duosort_run *run) {
    last_run = *run;
    if (duo_verbosity() > 0) {
        duo_log("ran on %s: %s", run->backend == DUOSORT_BACKEND_CPU ? "the CPU" : run->device,
                run->reason);
    }
}

const duosort_run *duo_last_run(void) { return &last_run; }
