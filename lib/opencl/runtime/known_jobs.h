/* The self-check's jobs for the generic programs, other than the ops program. */
#ifndef DUOSORT_KNOWN_JOBS_H
#define DUOSORT_KNOWN_JOBS_H

#include "lib/opencl/planner/steps.h"

/* It has the same layout on the host and on the device. */
typedef struct {
    uint32_t input[DUO_MIN_SELECTED_COUNT];
    uint32_t output[DUO_MIN_SELECTED_COUNT / 2];
    uint32_t total[4];
} duo_known_image;

typedef struct {
    duo_format format;
    duo_job jobs[2];
    size_t job_count;
    duo_known_image given;
    duo_known_image expected;
} duo_known_jobs;

/* For an image in this cl_mem. `known` starts as zeros. */
void duo_make_known_jobs(const duo_device_facts *facts, const duo_variant *variant, void *buffer,
                         duo_known_jobs *known);

#endif
