#include "lib/opencl/planner/shape.h"

#include "kernels/common/sort_args.h"

enum {
    LEAST_LOCAL_SIZE = 16 * 1024,
    LOCAL_ODDMENTS = 256 /* flags and alignment, and what a driver keeps for itself */
};

static unsigned power_of_two_within(size_t limit) { return 1U << duo_bit_width(limit / 2); }

static size_t teams_of(const duo_shape *shape) { return shape->group / duo_max(shape->lanes, 1); }

duo_limits duo_initial_limits(const duo_device *device) {
    return (duo_limits){.group = duo_min(device->target.group, device->facts.max_group),
                        .local_size = (size_t)device->facts.local_size,
                        .layer = device->target.layer,
                        .lanes = device->target.lanes};
}

static void fit_lanes(const duo_limits *limits, duo_shape *shape) {
    const bool native = limits->lanes <= shape->group &&
                        (limits->layer == DUO_LAYER_SUBGROUP || limits->lanes == 32);
    shape->layer = native ? limits->layer : DUO_LAYER_LOCAL;
    shape->lanes = shape->layer == DUO_LAYER_LOCAL
                       ? (unsigned)duo_min(duo_min(limits->lanes, 32), shape->group)
                       : limits->lanes;
}

/* The local memory of group_memory in kernels/group/group.cl. */
static size_t group_overhead(const duo_shape *shape) {
    const size_t teams = teams_of(shape);
    const size_t emulation = shape->layer == DUO_LAYER_LOCAL ? teams * RADIX + shape->group : 0;
    return (emulation + teams) * sizeof(cl_uint) + LOCAL_ODDMENTS;
}

/* That of tile_memory in kernels/radix/rank.cl, but for its stage. */
static size_t tile_overhead(const duo_shape *shape) {
    const size_t teams = teams_of(shape);
    return group_overhead(shape) + RADIX * (teams * sizeof(cl_uint) + sizeof(cl_ulong));
}

/* For programs in which a work-item holds consecutive rows, whose number is then best odd. */
static unsigned odd_rows(size_t most, size_t local_size, size_t row_size) {
    const size_t rows = duo_min(most, local_size / row_size);
    return (unsigned)(rows - 1 + rows % 2);
}

duosort_status duo_fit_shape(const duo_target *target, const duo_variant *variant,
                             const duo_limits *limits, duo_shape *shape) {
    const size_t local_size = limits->local_size;
    if (local_size < LEAST_LOCAL_SIZE || limits->group == 0) {
        return DUO_FAIL(DUOSORT_ERROR_NO_DEVICE,
                        "the device leaves the kernels %zu bytes of local memory; they need %d",
                        local_size, LEAST_LOCAL_SIZE);
    }
    /* Every team has counters of its own. Leave at least half the local memory to the keys. */
    for (shape->group = power_of_two_within(limits->group);; shape->group /= 2) {
        fit_lanes(limits, shape);
        if (shape->group == 1 || tile_overhead(shape) <= local_size / 2) {
            break;
        }
    }

    const size_t group = shape->group;
    const size_t word_size = duo_max(variant->key.key_size, sizeof(cl_uint));
    const size_t stage_width = duo_max(duo_max(word_size, variant->key.size), variant->word_size);
    shape->tile_rows =
        (unsigned)duo_min(duo_divide_up(target->keys * sizeof(cl_uint), stage_width),
                          (local_size - tile_overhead(shape)) / (group * stage_width));
    shape->batch_rows = (unsigned)duo_min(target->finish, (local_size - group_overhead(shape)) /
                                                              (group * sizeof(cl_ulong)));
    shape->chunk = power_of_two_within(duo_min(target->single, (local_size - 2048) / word_size));
    shape->copies =
        power_of_two_within(duo_min(32, (local_size - 2048) / (RADIX * sizeof(cl_uint))));

    /* A link holds 30 bits of count; and for lone bytes the links would be a ninth of the data. */
    const bool chained = variant->kind == DUO_PROGRAM_RADIX && !variant->wide &&
                         variant->key.size + variant->words > 1;
    shape->lookback = chained ? target->lookback : 0;
    /* A pass holds keys and payload in registers at once; the finish takes them in turn. */
    const bool heavy =
        variant->key.key_size > 4 || (variant->words > 0 && variant->kind == DUO_PROGRAM_RADIX);
    shape->resident = heavy ? target->heavy_resident : target->resident;

    if (variant->kind == DUO_PROGRAM_SEGMENTS) {
        const size_t staged = variant->key.size + (variant->words > 0 ? sizeof(cl_ushort) : 0);
        shape->batch_rows = odd_rows(target->finish > 0 ? target->finish : 7,
                                     local_size - group_overhead(shape) - 1280,
                                     group * duo_max(staged, sizeof(cl_ulong)));
    } else if (variant->kind == DUO_PROGRAM_OPS) {
        /* It has no use for lanes, only for what comes with PTX: prefetches and a register limit.
         */
        shape->layer = shape->layer == DUO_LAYER_PTX ? DUO_LAYER_PTX : DUO_LAYER_LOCAL;
        shape->lanes = 1;
        shape->resident = target->resident;
        shape->tile_rows =
            odd_rows(duo_min(target->keys, 11), local_size - 4096, group * sizeof(cl_ulong));
    }
    return DUOSORT_OK;
}
