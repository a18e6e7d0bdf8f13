/* What some real GPUs report, for the planner to work with where there is none. */
#ifndef DUOSORT_TEST_DEVICES_H
#define DUOSORT_TEST_DEVICES_H

#include "lib/opencl/planner/facts.h"

#define MODEL_GPU .is_gpu = true, .max_group = 256

static const duo_device_facts model_devices[] = {
    {.name = "h100",
     MODEL_GPU,
     .row = DUO_ROW_NVIDIA,
     .local_size = 48 << 10,
     .units = 132,
     .registers = 65536,
     .has_ptx = true},
    {.name = "gfx906",
     MODEL_GPU,
     .row = DUO_ROW_AMD,
     .local_size = 64 << 10,
     .units = 60,
     .has_amdgcn = true,
     .lane_widths = 64},
    {.name = "gfx1030",
     MODEL_GPU,
     .row = DUO_ROW_AMD,
     .local_size = 64 << 10,
     .units = 40,
     .has_amdgcn = true,
     .lane_widths = 32},
    {.name = "tgllp",
     MODEL_GPU,
     .row = DUO_ROW_INTEL,
     .local_size = 64 << 10,
     .units = 96,
     .opencl_major = 3,
     .has_subgroups = true,
     .can_require_lanes = true,
     .lane_widths = 8 + 16 + 32},
    {.name = "acm-g10",
     MODEL_GPU,
     .row = DUO_ROW_INTEL,
     .local_size = 64 << 10,
     .units = 512,
     .opencl_major = 3,
     .has_subgroups = true,
     .can_require_lanes = true,
     .lane_widths = 8 + 16 + 32},
    {.name = "unknown", MODEL_GPU, .row = DUO_ROW_PORTABLE, .local_size = 16 << 10, .units = 4},
};

#endif
