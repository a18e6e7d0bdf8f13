/* Builds programs on demand, and keeps them in their device's list. */
#ifndef DUOSORT_PROGRAMS_H
#define DUOSORT_PROGRAMS_H

#include "lib/opencl/planner/kernels.h"
#include "lib/opencl/planner/source.h"
#include "lib/opencl/runtime/device.h"

/* It lasts as long as the device. Once it is in the list, only `is_checked` changes. */
typedef struct {
    duo_program program;
    cl_program handle;
    atomic_bool is_checked; /* it has passed its self-check */
} duo_built_program;

/* For a program of a device's list. */
static inline duo_built_program *duo_built(const duo_program *program) {
    return (duo_built_program *)program;
}

/* Adds the program to the list, unless it is there. Safe from any thread. */
duosort_status duo_build_program(duo_device *device, const duo_variant *variant);

void duo_release_programs(duo_device *device);

/* Kernel objects hold their arguments, so threads cannot share them. Those that the program lacks
 * are NULL. */
duosort_status duo_create_kernels(const duo_program *program, cl_kernel kernels[DUO_KERNELS]);
void duo_release_kernels(cl_kernel kernels[DUO_KERNELS]);

/* ---- cache.c: both do nothing unless the user has named a folder ---- */

/* A built program, or NULL. */
cl_program duo_load_cached(const duo_device *device, const duo_source *source);

void duo_store_cached(const duo_device *device, const duo_source *source, cl_program program);

#endif
