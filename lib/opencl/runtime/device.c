/* Opens and describes a device, and checks the caller's objects against it. */
#include "lib/opencl/runtime/device.h"

#include "lib/opencl/runtime/programs.h"

#include <inttypes.h>
#include <stdlib.h>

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
    DUO_TRY(duo_resolve_target(&devices[index], NULL, &target));
    describe(&devices[index], &target, info);
    return DUOSORT_OK;
}

void duo_device_describe(const duo_device *device, duosort_device_info *info) {
    describe(&device->facts, &device->target, info);
}

bool duo_device_is_gpu(const duo_device *device) { return device->facts.is_gpu; }

const char *duo_device_name(const duo_device *device) { return device->facts.name; }

void duo_device_target(const duo_device *device, char text[DUO_TARGET_TEXT_SIZE]) {
    duo_target_print(&device->target, text);
}

double duo_device_capacity(const duo_device *device) {
    return (double)device->facts.units * (double)duo_max(device->facts.megahertz, 1);
}

static uint64_t within_limit(const duo_device *device, uint64_t size) {
    const size_t limit = device->settings->memory_limit;
    return limit > 0 && limit < size ? limit : size;
}

duosort_status duo_check_memory(const duo_device *device, const char *name, size_t size) {
    const uint64_t limit = within_limit(device, device->facts.memory_size);
    if (size > limit) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "%s needs %zu bytes, and %s allows %" PRIu64, name,
                        size, device->facts.name, limit);
    }
    return DUOSORT_OK;
}

/* An eighth of the memory is left to the driver and the rest of the program. */
bool duo_has_room(const duo_device *device, size_t total, size_t largest) {
    return total <= within_limit(device, device->facts.memory_size / 8 * 7) &&
           largest <= device->facts.largest_buffer;
}

static duosort_status wrap(cl_context context, const duo_device_facts *facts,
                           const duo_device_settings *settings, duo_device **device) {
    duo_target row;
    DUO_TRY(duo_resolve_target(facts, settings->target, &row));
    DUO_TRY(duo_check_not_inherited(context, facts->id));
    *device = malloc(sizeof **device);
    if (!*device) {
        return DUO_FAIL(DUOSORT_ERROR_NO_MEMORY, "no memory for a device");
    }
    **device = (duo_device){
        .context = context, .id = facts->id, .facts = *facts, .target = row, .settings = settings};
    pthread_mutex_init(&(*device)->lock, NULL);
    duo_cl.RetainContext(context);
    return DUOSORT_OK;
}

static duosort_status open_device(const duo_device_facts *facts,
                                  const duo_device_settings *settings, duo_device **device) {
    cl_int code;
    cl_context context =
        duo_cl.CreateContext(NULL, 1, (cl_device_id[]){facts->id}, NULL, NULL, &code);
    DUO_TRY(duo_cl_check(code, "clCreateContext"));
    const duosort_status status = wrap(context, facts, settings, device);
    if (!duo_cl_orphaned()) {
        duo_cl.ReleaseContext(context);
    }
    return status;
}

duosort_status duo_open_devices(const duo_device_settings *settings, bool gpus_only,
                                duo_device *devices[DUO_MAX_DEVICES], size_t *count) {
    const duo_device_facts *all;
    size_t all_count;
    uint64_t chosen;
    DUO_TRY(duo_list_devices(&all, &all_count));
    DUO_TRY(duo_choose_devices(settings->selector, all, all_count, &chosen));
    duosort_status status = DUOSORT_OK;
    for (*count = 0; chosen != 0 && *count < DUO_MAX_DEVICES && status == DUOSORT_OK;
         chosen &= chosen - 1) {
        const duo_device_facts *facts = &all[__builtin_ctzll(chosen)];
        status = gpus_only && !facts->is_gpu
                     ? DUO_FAIL(DUOSORT_ERROR_NO_DEVICE, "the OpenCL device %s is not a GPU",
                                facts->name)
                     : open_device(facts, settings, &devices[*count]);
        *count += status == DUOSORT_OK;
    }
    while (status != DUOSORT_OK && *count > 0) {
        duo_device_close(devices[--*count]);
    }
    return status;
}

duosort_status duo_device_adopt(cl_context context, cl_device_id id,
                                const duo_device_settings *settings, duo_device **device) {
    DUO_TRY(duo_cl_load());
    cl_uint members; /* asked only to refuse what is no context */
    DUO_TRY(DUO_CL_CALL(GetContextInfo, context, CL_CONTEXT_NUM_DEVICES, sizeof members, &members,
                        NULL));
    duo_device_facts facts;
    DUO_TRY(duo_learn_device(id, &facts));
    return wrap(context, &facts, settings, device);
}

void duo_device_close(duo_device *device) {
    /* A forked child leaks the device, as any call into the parent's driver could hang. */
    for (duo_device *next; device && !duo_cl_orphaned(); device = next) {
        next = device->sibling;
        duo_release_programs(device);
        duo_cl.ReleaseContext(device->context);
        pthread_mutex_destroy(&device->lock);
        free(device);
    }
}

static duosort_status find_sibling(duo_device *device, cl_device_id id, duo_device **found) {
    pthread_mutex_lock(&device->lock);
    duo_device **link = &device->sibling;
    while (*link && (*link)->facts.id != id) {
        link = &(*link)->sibling;
    }
    const duosort_status status =
        *link ? DUOSORT_OK : duo_device_adopt(device->context, id, device->settings, link);
    *found = *link;
    pthread_mutex_unlock(&device->lock);
    return status;
}

duosort_status duo_device_of_queue(duo_device *device, cl_command_queue queue, bool may_differ,
                                   duo_device **found) {
    cl_context context;
    cl_device_id id;
    DUO_TRY(duo_cl_load());
    if (!queue) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "queue is NULL");
    }
    DUO_TRY(DUO_CL_CALL(GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                        NULL));
    DUO_TRY(
        DUO_CL_CALL(GetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    if (context != device->context || (id != device->facts.id && !may_differ)) {
        return DUO_FAIL(DUOSORT_ERROR_INVALID, "queue belongs to another %s than the plan",
                        context != device->context ? "cl_context" : "device");
    }
    *found = device;
    return id == device->facts.id ? DUOSORT_OK : find_sibling(device, id, found);
}

static duosort_status ask_buffer(cl_mem buffer, cl_mem_info what, size_t size, void *result) {
    return DUO_CL_CALL(GetMemObjectInfo, buffer, what, size, result, NULL);
}

duosort_status duo_inspect_buffer(const duo_device *device, const char *name, cl_mem buffer,
                                  duo_buffer_facts *facts) {
    cl_context context;
    cl_mem_object_type type;
    cl_mem parent;
    DUO_TRY(duo_cl_load());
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
