/* Finds the machine's OpenCL devices and learns their limits. */
#include "lib/core/process.h"
#include "lib/opencl/runtime/device.h"
#include "lib/opencl/runtime/pocl.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64 }; /* a set of devices is a 64-bit mask */

enum { DRIVER_ROOM = 512 << 20 }; /* pocl and its compiler map about 300 MiB */

enum { VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086 };

/* Queries from the vendors' extensions. */
enum {
    NV_CAPABILITY_MAJOR = 0x4000,
    NV_REGISTERS_PER_BLOCK = 0x4002,
    AMD_WAVEFRONT_WIDTH = 0x4043,
    INTEL_SUB_GROUP_SIZES = 0x4108
};

enum {
    MIN_PTX_CAPABILITY = 7,    /* the first with the synchronising warp instructions */
    ANY_LANE_WIDTH = 127,      /* the sum of the powers of two up to 64 */
    INTEL_CPU_LANE_WIDTHS = 31 /* with more than 16 lanes, its compiler may never finish */
};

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

static uint32_t lane_widths_of(cl_device_id id, const duo_device_facts *facts) {
    size_t sizes[8] = {0};
    cl_uint widths = 0;
    if (facts->has_amdgcn) {
        return QUERY(id, AMD_WAVEFRONT_WIDTH, widths) == DUOSORT_OK ? widths : 0;
    }
    if (!facts->can_require_lanes || QUERY(id, INTEL_SUB_GROUP_SIZES, sizes) != DUOSORT_OK) {
        return ANY_LANE_WIDTH;
    }
    for (size_t i = 0; i < DUO_LENGTH(sizes); i++) {
        widths |= (cl_uint)sizes[i];
    }
    return widths & (!facts->is_gpu && strstr(facts->platform, "Intel") ? INTEL_CPU_LANE_WIDTHS
                                                                        : ANY_LANE_WIDTH);
}

static const char *lack_for_sums(cl_device_id id, cl_device_info what) {
    cl_device_fp_config config = 0;
    duo_cl.GetDeviceInfo(id, what, sizeof config, &config, NULL);
    return !(config & CL_FP_DENORM)             ? "denormals (CL_FP_DENORM)"
           : !(config & CL_FP_ROUND_TO_NEAREST) ? "rounding to nearest (CL_FP_ROUND_TO_NEAREST)"
           : !(config & CL_FP_INF_NAN)          ? "infinities and NaNs (CL_FP_INF_NAN)"
                                                : NULL;
}

static duosort_status learn_extensions(cl_device_id id, duo_device_facts *facts) {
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
    /* AMD's older drivers, which had another compiler, name their devices by family. */
    facts->has_amdgcn = has_extension(extensions, "cl_amd_device_attribute_query") &&
                        strncmp(facts->name, "gfx", 3) == 0;
    facts->lack_for_sums[0] = lack_for_sums(id, CL_DEVICE_SINGLE_FP_CONFIG);
    facts->lack_for_sums[1] = has_extension(extensions, "cl_khr_fp64")
                                  ? lack_for_sums(id, CL_DEVICE_DOUBLE_FP_CONFIG)
                                  : "doubles (cl_khr_fp64)";
    free(extensions);
    facts->lane_widths = lane_widths_of(id, facts);

    cl_uint capability = 0;
    facts->has_ptx = nvidia_driver && QUERY(id, NV_CAPABILITY_MAJOR, capability) == DUOSORT_OK &&
                     capability >= MIN_PTX_CAPABILITY &&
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
    cl_bool shares_memory;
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
    DUO_TRY(QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory));

    facts->max_group = duo_min(facts->max_group, max_items[0]);
    /* Simulators claim every type at once. */
    facts->is_gpu = (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU;
    facts->is_pocl = duo_is_pocl(facts->platform);
    /* Intel's driver gives a discrete GPU its own copy of each pinned buffer. */
    facts->holds_staging = shares_memory || vendor == VENDOR_INTEL;
    DUO_TRY(learn_extensions(id, facts));
    facts->row = usual_row(facts, vendor);
    return DUOSORT_OK;
}

static struct {
    duo_device_facts devices[MAX_DEVICES];
    size_t count;
    cl_uint platforms;
    bool searched;
    duo_lock lock; /* some drivers' first calls are not thread-safe */
} machine;

/* Returns false if the driver could not be started within the process's limits. */
static bool search_platform(cl_platform_id platform) {
    char name[sizeof machine.devices->platform] = "";
    duo_cl.GetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (duo_is_pocl(name) && !duo_pocl_can_start()) {
        duo_log("passing over %s: the process has no room for its threads", name);
        return false;
    }
    cl_device_id ids[MAX_DEVICES];
    cl_uint count;
    if (duo_cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count) != CL_SUCCESS) {
        count = 0;
    }
    for (size_t d = 0; d < duo_min(count, MAX_DEVICES) && machine.count < MAX_DEVICES; d++) {
        if (duo_learn_device(ids[d], &machine.devices[machine.count]) == DUOSORT_OK) {
            machine.count++;
        } else {
            duo_log("passing over a device: %s", duosort_last_error());
        }
    }
    return true;
}

/* One broken platform or device must not hide the others. If limits left no device, the next call
 * searches again. */
static duosort_status search_platforms(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    bool started_all = true;
    if (duo_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &machine.platforms) != CL_SUCCESS) {
        machine.platforms = 0;
    }
    for (size_t p = 0; p < duo_min(machine.platforms, MAX_PLATFORMS); p++) {
        started_all &= search_platform(platforms[p]);
    }
    /* The loader silently leaves out a driver that it has no room to map. */
    machine.searched = machine.count > 0 || (started_all && duo_has_address_space(DRIVER_ROOM));
    return machine.searched
               ? DUOSORT_OK
               : DUO_FAIL(DUOSORT_ERROR_NO_MEMORY,
                          "the limits on threads or address space leave no room to start OpenCL");
}

duosort_status duo_list_devices(const duo_device_facts **devices, size_t *count) {
    DUO_TRY(duo_cl_load());
    duo_acquire(&machine.lock);
    const duosort_status status = machine.searched ? DUOSORT_OK : search_platforms();
    *devices = machine.devices;
    *count = machine.count;
    const bool has_platforms = machine.platforms > 0;
    duo_release(&machine.lock);
    DUO_TRY(status);
    if (*count == 0) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, has_platforms
                                                     ? "no OpenCL platform has a usable device"
                                                     : "no OpenCL platform is installed");
    }
    return DUOSORT_OK;
}
