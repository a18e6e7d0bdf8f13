/* OpenCL devices: what they can do, and an open one with its program cache. */
#ifndef DUOSORT_DEVICE_H
#define DUOSORT_DEVICE_H

#include "lib/core/backend_cl.h"
#include "lib/opencl/planner/shape.h"
#include "lib/opencl/runtime/loader.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum { DUO_LOOPS_UNKNOWN, DUO_LOOPS_UNLIMITED, DUO_LOOPS_SHORT } duo_loop_support;

struct duo_device {
    cl_context context;
    cl_device_id id;
    duo_device_facts facts;
    duo_target target;
    const duo_device_settings *settings;
    _Atomic duo_loop_support loops; /* as the first self-check finds them */
    pthread_mutex_t lock;           /* for adding to either list */
    _Atomic(const duo_program *) programs;
    duo_device *sibling; /* the next of the other devices of its cl_context that queues were on */
};

/* ---- device.c ---- */

/* Refuses a queue of another cl_context, or unless `may_differ` of another device. */
duosort_status duo_device_of_queue(duo_device *device, cl_command_queue queue, bool may_differ,
                                   duo_device **found);

/* Refuses more bytes than the device has, or than the user allows. */
duosort_status duo_check_memory(const duo_device *device, const char *name, size_t size);

/* Whether buffers of this total, and with this largest one, can be counted on. */
bool duo_has_room(const duo_device *device, size_t total, size_t largest);

/* ---- choice.c ---- */

/* Sets a bit of `chosen` for each device that a selector picks. It may be NULL. */
duosort_status duo_choose_devices(const char *selector, const duo_device_facts *devices,
                                  size_t count, uint64_t *chosen);

/* ---- inherited.c ---- */

/* Fails, rather than hangs, if the driver was started by a parent of this process. */
duosort_status duo_check_not_inherited(cl_context context, cl_device_id id);

/* ---- discovery.c ---- */

/* Fails for a device that cannot run the kernels. */
duosort_status duo_learn_device(cl_device_id id, duo_device_facts *facts);

/* The usable devices of all platforms: at least one, or a failure that says why not. */
duosort_status duo_list_devices(const duo_device_facts **devices, size_t *count);

#endif
