/* What a device reports about itself. The runtime fills it in, and tests make up their own. */
#ifndef DUOSORT_FACTS_H
#define DUOSORT_FACTS_H

#include "lib/opencl/planner/target.h"

typedef struct {
    void *id; /* the cl_device_id */
    char name[256];
    char platform[256];
    char version[256];
    char driver[256];
    uint64_t memory_size;
    uint64_t largest_buffer;
    uint64_t local_size;
    size_t max_group;
    uint32_t units;
    uint32_t megahertz;
    uint32_t registers;   /* of a compute unit; known only with PTX */
    uint32_t lane_widths; /* the sum of the sub-group widths that kernels may have */
    /* What keeps its sums of floats, and of doubles, from having IEEE 754's bits; or NULL. */
    const char *lack_for_sums[2];
    duo_row row;
    unsigned opencl_major;
    bool is_gpu;
    bool is_pocl;
    bool holds_staging; /* pinned host memory takes up the device's memory too */
    bool has_ptx;
    bool has_amdgcn;        /* ROCm's compiler, with its built-in lane operations */
    bool has_subgroups;     /* the Khronos ones, with ballots */
    bool can_require_lanes; /* a kernel may choose its sub-group width */
} duo_device_facts;

static inline const char *duo_lack_for_sums(const duo_device_facts *facts, size_t number_size) {
    return facts->lack_for_sums[number_size == sizeof(double)];
}

/* The row that `text` gives, or the device's usual one for NULL, cut to the device's lanes. */
duosort_status duo_resolve_target(const duo_device_facts *facts, const char *text,
                                  duo_target *target);

#endif
