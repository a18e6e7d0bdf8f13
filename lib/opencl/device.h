/* OpenCL devices: what they can do, and an open one with its program cache. */
#ifndef DUOSORT_DEVICE_H
#define DUOSORT_DEVICE_H

#include "lib/opencl/interop.h"
#include "lib/opencl/loader.h"
#include "lib/opencl/target.h"

#include <pthread.h>

typedef struct {
    cl_device_id id;
    char name[256];
    char platform[256];
    cl_ulong memory_size;
    cl_ulong local_size;
    size_t max_group;
    cl_uint units;
    cl_uint registers; /* of a compute unit; known only with PTX */
    duo_row row;
    unsigned opencl_major;
    bool is_gpu;
    bool has_ptx;
    bool has_subgroups;     /* with ballots */
    bool can_require_lanes; /* a kernel may choose its sub-group size */
} duo_device_facts;

struct duo_device {
    cl_context context;
    duo_device_facts facts;
    duo_target target;
    pthread_mutex_t programs_lock;
    struct duo_program *programs;
};

/* ---- discovery.c ---- */

/* Fails for a device that cannot run the kernels. */
duosort_status duo_learn_device(cl_device_id id, duo_device_facts *facts);

/* The usable devices of all platforms: at least one, or a failure that says why not. */
duosort_status duo_list_devices(const duo_device_facts **devices, size_t *count);

#endif
