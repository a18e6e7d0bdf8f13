/* The device backend of a build without OpenCL. No device opens, so the calls on one are never
 * reached. */
#include "lib/core/backend.h"
#include "lib/core/base.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static duosort_status absent(void) {
    return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "duosort was built without OpenCL");
}

duosort_status duo_target_check(const char *target) { return DUOSORT_OK; }

duosort_status duo_device_describe_nth(size_t index, duosort_device_info *info) { return absent(); }

void duo_device_describe(const duo_device *device, duosort_device_info *info) {}

duosort_status duo_open_devices(const duo_device_settings *settings, bool gpus_only,
                                duo_device *devices[DUO_MAX_DEVICES], size_t *count) {
    return absent();
}

void duo_device_close(duo_device *device) {}

bool duo_device_is_gpu(const duo_device *device) { return false; }

const char *duo_device_name(const duo_device *device) { return ""; }

void duo_device_target(const duo_device *device, char text[DUO_TARGET_TEXT_SIZE]) {}

double duo_device_capacity(const duo_device *device) { return 0; }

duosort_status duo_device_plan_create(duo_device *device, duo_device_plan **plan) {
    return absent();
}

void duo_device_plan_destroy(duo_device_plan *plan) {}

duosort_status duo_device_prepare(duo_device_plan *plan, const duo_format *format,
                                  duo_workload most, bool host_arrays) {
    return absent();
}

bool duo_device_is_ready(duo_device *device, const duo_job *job) { return false; }

duosort_status duo_device_outline(duo_device_plan *plan, const duo_job *job, duo_outline *outline) {
    return absent();
}

duosort_status duo_device_fits(duo_device_plan *plan, const duo_job *job, bool *fits) {
    return absent();
}

duosort_status duo_device_run(duo_device_plan *plan, const duo_job *job, unsigned threads,
                              duo_seconds_spent *spent) {
    return absent();
}

/* ---- duosort_cl.h, which cannot be included without OpenCL's headers. Its handles are pointers.
 */

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

DUOSORT_API duosort_status duosort_cl_context_create(void *cl, void *device,
                                                     const duosort_config *config,
                                                     duosort_context **context) {
    if (context) {
        *context = NULL;
    }
    return absent();
}

DUOSORT_API duosort_status duosort_cl_scratch_size(duosort_context *context,
                                                   const duosort_desc *desc, size_t *bytes) {
    return absent();
}

DUOSORT_API duosort_status duosort_cl_sort_split(duosort_plan *plan, uint32_t queue_count,
                                                 const void *queues, const void *buffers,
                                                 uint32_t wait_count, const void *wait_list,
                                                 void *events) {
    return absent();
}

DUOSORT_API duosort_status duosort_cl_top(duosort_plan *plan, void *queue, const void *buffers,
                                          size_t k, uint32_t wait_count, const void *wait_list,
                                          void *event) {
    return absent();
}

#define OPERATION_PARAMETERS                                                                       \
    duosort_plan *plan, void *queue, const void *buffers, uint32_t wait_count,                     \
        const void *wait_list, void *event

DUOSORT_API duosort_status duosort_cl_sort(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_select(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_partition(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_merge(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_unique(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_reduce(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_bounds(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_search(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_scan(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_gather(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_scatter(OPERATION_PARAMETERS) { return absent(); }
DUOSORT_API duosort_status duosort_cl_invert(OPERATION_PARAMETERS) { return absent(); }
/* NOLINTEND(misc-unused-parameters) */
