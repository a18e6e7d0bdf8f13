/* The device backend of a build without OpenCL. No device opens, so the calls on one are never
 * reached. */
#include "lib/backend.h"
#include "lib/base.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static duosort_status absent(void) {
    return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "duosort was built without OpenCL");
}

duosort_status duo_target_check(const char *target) { return DUOSORT_OK; }

duosort_status duo_device_describe_nth(size_t index, duosort_device_info *info) { return absent(); }

void duo_device_describe(const duo_device *device, duosort_device_info *info) {}

duosort_status duo_device_open(const char *selector, const char *target, bool gpu_only,
                               duo_device **device) {
    return absent();
}

void duo_device_close(duo_device *device) {}

bool duo_device_is_gpu(const duo_device *device) { return false; }

const char *duo_device_name(const duo_device *device) { return ""; }

duosort_status duo_device_plan_create(duo_device *device, const duo_format *format,
                                      duo_device_plan **plan) {
    return absent();
}

void duo_device_plan_destroy(duo_device_plan *plan) {}

duosort_status duo_device_prepare(duo_device_plan *plan, duo_demand most) { return absent(); }

duosort_status duo_device_sort(duo_device_plan *plan, const duo_job *job, duosort_run *run) {
    return absent();
}
/* NOLINTEND(misc-unused-parameters) */
