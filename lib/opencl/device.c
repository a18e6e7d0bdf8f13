/* Chooses, opens and describes a device, and checks the caller's objects against it. */
#include "lib/opencl/device.h"

#include "lib/opencl/programs.h"

#include <stdlib.h>
#include <string.h>

/* A forced row keeps its algorithms on a device without its lane layer: the lanes are emulated. */
static duosort_status resolve_target(const duo_device_facts *facts, const char *text,
                                     duo_target *target) {
    DUO_TRY(duo_target_parse(text, facts->row, target));
    if ((target->layer == DUO_LAYER_PTX && !facts->has_ptx) ||
        (target->layer == DUO_LAYER_SUBGROUP && !facts->has_subgroups)) {
        target->layer = DUO_LAYER_LOCAL;
    }
    return DUOSORT_OK;
}

static void describe(const duo_device_facts *facts, const duo_target *target,
                     duosort_device_info *info) {
    static _Thread_local duo_device_facts kept;
    static _Thread_local char row[DUO_TARGET_TEXT_SIZE];
    kept = *facts;
    duo_target_print(target, row);
    info->name = kept.name;
    info->platform = kept.platform;
    info->target = row;
    info->memory_size = facts->memory_size;
    info->compute_units = facts->units;
    info->is_gpu = facts->is_gpu;
}

duosort_status duo_device_describe_nth(size_t index, duosort_device_info *info) {
    const duo_device_facts *devices;
    size_t count;
    DUO_TRY(duo_list_devices(&devices, &count));
    if (index >= count) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "there is no device %zu; the last is %zu", index,
                        count - 1);
    }
    duo_target target;
    DUO_TRY(resolve_target(&devices[index], NULL, &target));
    describe(&devices[index], &target, info);
    return DUOSORT_OK;
}

void duo_device_describe(const duo_device *device, duosort_device_info *info) {
    describe(&device->facts, &device->target, info);
}

bool duo_device_is_gpu(const duo_device *device) { return device->facts.is_gpu; }

const char *duo_device_name(const duo_device *device) { return device->facts.name; }

static bool is_selected(const char *selector, size_t index, const duo_device_facts *facts) {
    if (!selector) {
        return true;
    }
    char *end;
    const unsigned long number = strtoul(selector, &end, 10);
    return *end == '\0'
               ? number == index
               : strcasestr(facts->name, selector) || strcasestr(facts->platform, selector);
}

static duosort_status choose(const char *selector, bool gpu_only, const duo_device_facts **chosen) {
    const duo_device_facts *devices;
    size_t count;
    DUO_TRY(duo_list_devices(&devices, &count));
    *chosen = NULL;
    for (const duo_device_facts *device = devices; device < devices + count; device++) {
        if (is_selected(selector, (size_t)(device - devices), device) &&
            (!*chosen || (device->is_gpu && !(*chosen)->is_gpu))) {
            *chosen = device;
        }
    }
    if (!*chosen) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "none of the %zu OpenCL devices matches \"%s\"",
                        count, selector);
    }
    if (gpu_only && !(*chosen)->is_gpu) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "the OpenCL device %s is not a GPU",
                        (*chosen)->name);
    }
    return DUOSORT_OK;
}

static duosort_status wrap(cl_context context, const duo_device_facts *facts, const char *target,
                           duo_device **device) {
    duo_target row;
    DUO_TRY(resolve_target(facts, target, &row));
    *device = malloc(sizeof **device);
    if (!*device) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a device");
    }
    **device = (duo_device){.context = context, .facts = *facts, .target = row};
    pthread_mutex_init(&(*device)->programs_lock, NULL);
    duo_cl.RetainContext(context);
    return DUOSORT_OK;
}

duosort_status duo_device_open(const char *selector, const char *target, bool gpu_only,
                               duo_device **device) {
    const duo_device_facts *facts;
    DUO_TRY(choose(selector, gpu_only, &facts));
    cl_int code;
    cl_context context = duo_cl.CreateContext(NULL, 1, &facts->id, NULL, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateContext"));
    const duosort_status status = wrap(context, facts, target, device);
    duo_cl.ReleaseContext(context);
    return status;
}

duosort_status duo_device_adopt(cl_context context, cl_device_id id, const char *target,
                                duo_device **device) {
    DUO_TRY(duo_cl_load());
    cl_uint members;
    DUO_TRY(DUO_CL_CALL(GetContextInfo, context, CL_CONTEXT_NUM_DEVICES, sizeof members, &members,
                        NULL));
    duo_device_facts facts;
    DUO_TRY(duo_learn_device(id, &facts));
    return wrap(context, &facts, target, device);
}

void duo_device_close(duo_device *device) {
    /* A forked child leaks the device, as any call into the parent's driver could hang. */
    if (!device || duo_cl_orphaned()) {
        return;
    }
    duo_release_programs(device);
    duo_cl.ReleaseContext(device->context);
    pthread_mutex_destroy(&device->programs_lock);
    free(device);
}

duosort_status duo_check_queue(const duo_device *device, cl_command_queue queue) {
    cl_context context;
    cl_device_id id;
    DUO_TRY(duo_cl_load());
    DUO_TRY(DUO_CL_CALL(GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                        NULL));
    DUO_TRY(
        DUO_CL_CALL(GetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    if (context != device->context || id != device->facts.id) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "queue belongs to another %s than the plan",
                        context != device->context ? "cl_context" : "device");
    }
    return DUOSORT_OK;
}

static duosort_status ask_buffer(cl_mem buffer, cl_mem_info what, size_t size, void *result) {
    return DUO_CL_CALL(GetMemObjectInfo, buffer, what, size, result, NULL);
}

duosort_status duo_inspect_buffer(const duo_device *device, const char *name, cl_mem buffer,
                                  duo_buffer_facts *facts) {
    cl_context context;
    cl_mem_object_type type;
    cl_mem parent;
    DUO_TRY(ask_buffer(buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context));
    DUO_TRY(ask_buffer(buffer, CL_MEM_TYPE, sizeof type, &type));
    if (context != device->context || type != CL_MEM_OBJECT_BUFFER) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "%s is not a buffer of the plan's cl_context", name);
    }
    DUO_TRY(ask_buffer(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent));
    DUO_TRY(ask_buffer(buffer, CL_MEM_OFFSET, sizeof facts->origin, &facts->origin));
    DUO_TRY(ask_buffer(buffer, CL_MEM_SIZE, sizeof facts->size, &facts->size));
    DUO_TRY(ask_buffer(buffer, CL_MEM_FLAGS, sizeof facts->flags, &facts->flags));
    facts->root = parent ? parent : buffer;
    return DUOSORT_OK;
}
