/* Opens a context's devices, and a plan's state on each, when they are first needed. */
#include "lib/dispatch/dispatch.h"

#include <stdio.h>

duosort_status duo_open_context_devices(duosort_context *context, bool gpus_only) {
    size_t count;
    DUO_TRY(duo_open_devices(&context->settings, gpus_only, context->devices, &count));
    context->device_count = count;
    return DUOSORT_OK;
}

bool duo_open_gpus(duosort_context *context) {
    duo_acquire(&context->lock);
    if (!context->no_gpu) {
        const bool opened =
            context->device_count > 0 || duo_open_context_devices(context, true) == DUOSORT_OK;
        if (!opened || !duo_device_is_gpu(context->devices[0])) {
            snprintf(context->no_gpu_reason, sizeof context->no_gpu_reason, "%s",
                     opened ? "the context's device is not a GPU" : duosort_last_error());
            context->no_gpu = true;
        }
    }
    duo_release(&context->lock);
    return !context->no_gpu;
}

duosort_status duo_plan_on_device(duosort_plan *plan, size_t device,
                                  duo_device_plan **device_plan) {
    if (!plan->devices[device]) {
        DUO_TRY(duo_device_plan_create(plan->context->devices[device], &plan->devices[device]));
    }
    *device_plan = plan->devices[device];
    return DUOSORT_OK;
}
