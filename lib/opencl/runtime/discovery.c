/* Finds the machine's OpenCL devices and learns their limits. */
#include "lib/opencl/runtime/device.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 };

enum { VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086 };

/* From cl_nv_device_attribute_query. */
enum { NV_CAPABILITY_MAJOR = 0x4000, NV_REGISTERS_PER_BLOCK = 0x4002 };

#define QUERY(id, what, result)                                                                    \
    DUO_CL_CALL(GetDeviceInfo, id, what, sizeof(result), &(result), NULL)

static bool has_extension(const char *extensions, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = strstr(extensions, name); at; at = strstr(at + length, name)) {
        if (at[length] == ' ' || at[length] == '\0') {
            return true;
        }
    }
    return false;
}

static duosort_status learn_lane_layers(cl_device_id id, duo_device_facts *facts) {
    size_t size;
    DUO_TRY(DUO_CL_CALL(GetDeviceInfo, id, CL_DEVICE_EXTENSIONS, 0, NULL, &size));
    char *extensions = calloc(size + 1, 1);
    if (!extensions) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a device's extensions");
    }
    const duosort_status status =
        DUO_CL_CALL(GetDeviceInfo, id, CL_DEVICE_EXTENSIONS, size, extensions, NULL);
    facts->has_subgroups = has_extension(extensions, "cl_khr_subgroup_ballot") &&
                           facts->opencl_major >= 2 && duo_cl.GetKernelSubGroupInfo;
    facts->can_require_lanes = has_extension(extensions, "cl_intel_required_subgroup_size");
    /* By extension, not vendor: other drivers for NVIDIA's cards take no inline PTX. */
    const bool nvidia_driver = has_extension(extensions, "cl_nv_compiler_options");
    free(extensions);

    cl_uint capability = 0;
    facts->has_ptx = nvidia_driver && QUERY(id, NV_CAPABILITY_MAJOR, capability) == DUOSORT_OK &&
                     capability >= 7 &&
                     QUERY(id, NV_REGISTERS_PER_BLOCK, facts->registers) == DUOSORT_OK;
    return status;
}

static duosort_status learn_version(cl_device_id id, duo_device_facts *facts) {
    const char *version = facts->version; /* "OpenCL MAJOR.MINOR ..." */
    cl_bool can_compile;
    cl_bool is_little_endian;
    DUO_TRY(QUERY(id, CL_DEVICE_VERSION, facts->version));
    DUO_TRY(QUERY(id, CL_DRIVER_VERSION, facts->driver));
    DUO_TRY(QUERY(id, CL_DEVICE_COMPILER_AVAILABLE, can_compile));
    DUO_TRY(QUERY(id, CL_DEVICE_ENDIAN_LITTLE, is_little_endian));
    if (strcmp(version, "OpenCL 1.2") < 0 || !can_compile) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "%s lacks OpenCL 1.2 or a compiler", facts->name);
    }
    if (!is_little_endian || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "%s or its host is big-endian", facts->name);
    }
    facts->opencl_major = (unsigned)strtoul(version + strlen("OpenCL "), NULL, 10);
    return DUOSORT_OK;
}

/* These versions miscount a kernel's users if its widest launch so far overlaps another, in any
 * context, and distributions' builds then abort. */
static bool is_fragile_pocl(const duo_device_facts *facts) {
    const unsigned long major = strtoul(facts->driver, NULL, 10);
    return strstr(facts->platform, "Portable Computing Language") && (major == 4 || major == 5);
}

static duo_row usual_row(const duo_device_facts *facts, cl_uint vendor) {
    if (facts->has_ptx) {
        return DUO_ROW_NVIDIA;
    }
    if (facts->is_gpu && vendor == VENDOR_AMD) {
        return DUO_ROW_AMD;
    }
    return facts->is_gpu && vendor == VENDOR_INTEL ? DUO_ROW_INTEL : DUO_ROW_PORTABLE;
}

duosort_status duo_learn_device(cl_device_id id, duo_device_facts *facts) {
    *facts = (duo_device_facts){.id = id};
    cl_platform_id platform;
    cl_device_type type;
    cl_uint vendor;
    size_t max_items[8] = {0};
    DUO_TRY(QUERY(id, CL_DEVICE_NAME, facts->name));
    DUO_TRY(learn_version(id, facts));
    DUO_TRY(DUO_CL_CALL(GetDeviceInfo, id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                        NULL));
    DUO_TRY(DUO_CL_CALL(GetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof facts->platform,
                        facts->platform, NULL));
    DUO_TRY(QUERY(id, CL_DEVICE_TYPE, type));
    DUO_TRY(QUERY(id, CL_DEVICE_VENDOR_ID, vendor));
    DUO_TRY(QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, facts->memory_size));
    DUO_TRY(QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, facts->largest_buffer));
    DUO_TRY(QUERY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, facts->megahertz));
    DUO_TRY(QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, facts->local_size));
    DUO_TRY(QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, facts->units));
    DUO_TRY(QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, facts->max_group));
    DUO_TRY(QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items));
    DUO_TRY(learn_lane_layers(id, facts));

    facts->max_group = duo_min(facts->max_group, max_items[0]);
    /* Simulators claim every type at once. */
    facts->is_gpu = (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
    /* With more, the compiler of Intel's CPU runtime may never finish. */
    facts->most_lanes = !facts->is_gpu && strstr(facts->platform, "Intel") ? 16 : 64;
    facts->takes_turns = !facts->is_gpu && is_fragile_pocl(facts);
    facts->row = usual_row(facts, vendor);
    return DUOSORT_OK;
}

static struct {
    duo_device_facts devices[MAX_DEVICES];
    size_t count;
    cl_uint platforms;
} machine;

/* One broken platform or device must not hide the others. */
static void search_platforms(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    if (duo_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &machine.platforms) != CL_SUCCESS) {
        machine.platforms = 0;
    }
    for (size_t p = 0; p < duo_min(machine.platforms, MAX_PLATFORMS); p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count;
        if (duo_cl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) !=
            CL_SUCCESS) {
            continue;
        }
        for (size_t d = 0; d < duo_min(count, MAX_DEVICES) && machine.count < MAX_DEVICES; d++) {
            if (duo_learn_device(ids[d], &machine.devices[machine.count]) == DUOSORT_OK) {
                machine.count++;
            } else {
                duo_log("passing over a device: %s", duosort_last_error());
            }
        }
    }
}

duosort_status duo_list_devices(const duo_device_facts **devices, size_t *count) {
    /* Once, also because some drivers' first calls are not thread-safe. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    DUO_TRY(duo_cl_load());
    pthread_once(&once, search_platforms);
    if (machine.count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, machine.platforms == 0
                                                     ? "no OpenCL platform is installed"
                                                     : "no OpenCL platform has a usable device");
    }
    *devices = machine.devices;
    *count = machine.count;
    return DUOSORT_OK;
}
