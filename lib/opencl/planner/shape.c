#include "lib/opencl/planner/shape.h"

#include "lib/opencl/planner/kernels.h"

#include <string.h>

enum {
    MIN_LOCAL_SIZE = 16 * 1024, /* the histogram needs 9 KiB, a column for each byte of a key */
    DRIVER_RESERVE = 128,       /* of local memory, which drivers take for a kernel's arguments */
    MAX_EMULATED_LANES = 32,    /* their masks are updated by 32-bit atomics */
    PTX_LANES = 32,
    MAX_COPIES = 32,          /* one for each bank of local memory */
    SHORT_TILE_LOOKBACKS = 4, /* times the row's; they have the registers for it */
    MAX_OPS_ROWS = 11,        /* a scan holds twice as many in registers, as 64-bit sums */
    MAX_NUMBER_BYTES = 64,    /* for each work-item of a reduction; enough to hide the latency */
    USUAL_BATCH_ROWS = 7      /* for segments, under a row that has the local sort turned off */
};

const duo_program *duo_find_program(const duo_program *list, const duo_variant *variant) {
    while (list && memcmp(&list->variant, variant, sizeof *variant) != 0) {
        list = list->next;
    }
    return list;
}

duo_limits duo_initial_limits(const duo_device_facts *facts, const duo_target *target) {
    return (duo_limits){.group = duo_min(target->group, facts->max_group),
                        .local_size = (size_t)facts->local_size,
                        .layer = target->layer,
                        .lanes = target->lanes};
}

static void fit_lanes(const duo_limits *limits, duo_shape *shape) {
    const bool native = limits->lanes <= shape->group &&
                        (limits->layer == DUO_LAYER_SUBGROUP || limits->lanes == PTX_LANES);
    shape->layer = native ? limits->layer : DUO_LAYER_LOCAL;
    shape->lanes = shape->layer == DUO_LAYER_LOCAL
                       ? (unsigned)duo_min(duo_min(limits->lanes, MAX_EMULATED_LANES), shape->group)
                       : limits->lanes;
}

/* Each sub-group has digit counters of its own, so the work-group is halved until they leave half
 * the local memory to the keys. This is the same for every variant. */
static duo_shape fit_group(const duo_limits *limits, size_t local_size) {
    duo_program keyless = {.variant.wide = true};
    duo_shape *shape = &keyless.shape;
    for (shape->group = 1U << duo_bit_width(limits->group / 2);; shape->group /= 2) {
        fit_lanes(limits, shape);
        if (shape->group == 1 || duo_local_memory(&keyless, DUO_KERNEL_scatter) <= local_size / 2) {
            return *shape;
        }
    }
}

static unsigned odd_within(size_t rows) { return (unsigned)(rows - 1 + rows % 2); }

/* A power of two, for the order of the additions; and not 1, so that a scan's levels shorten. */
static unsigned number_rows(const duo_target *target, const duo_variant *variant) {
    const size_t most = duo_min(target->keys, MAX_NUMBER_BYTES / variant->key.size);
    return 1U << duo_max(duo_bit_width(most / 2), 1);
}

static unsigned resident_groups(const duo_target *target, const duo_variant *variant) {
    const bool has_wide_words = variant->word_size == 8;
    bool heavy = variant->key.key_size > 4;
    switch (variant->kind) {
    case DUO_PROGRAM_RADIX: /* it holds keys and payload in registers at once */
        /* Passes on the map's buckets wait for its entries, which more work-groups hide. */
        heavy &= !variant->key.is_float;
        heavy |= variant->short_tiles ? has_wide_words : variant->words > 0;
        break;
    case DUO_PROGRAM_LOCAL_SORT:
        heavy |= has_wide_words;
        break;
    case DUO_PROGRAM_SHORT_SEGMENTS: /* each batch waits for its offsets, and then for its keys */
        heavy |= has_wide_words || variant->key.size == 8;
        return 2 * (heavy ? target->heavy_resident : target->resident);
    case DUO_PROGRAM_OPS: /* a chained scan waits for other tiles, and more work-groups hide that */
        return target->resident * 4 / 3;
    case DUO_PROGRAM_NUMBERS: /* so they do where few work-items complete a reduction's segments */
        return variant->key.size == 4 ? target->resident * 5 / 3 : target->resident;
    default:
        heavy &= variant->kind < DUO_PROGRAM_OPS;
    }
    return heavy ? target->heavy_resident : target->resident;
}

/* The shape that the row asks for, whatever the local memory. */
static void apply_row(const duo_target *target, const duo_variant *variant, duo_shape *shape) {
    /* 8-byte keys take twice the local memory, and 8-byte words of a payload a third more
     * registers. */
    const unsigned quarters = variant->key.size == 8 || variant->short_tiles ? 2
                              : variant->word_size == 8                      ? 3
                                                                             : 4;
    shape->tile_rows = (unsigned)duo_divide_up((size_t)target->keys * quarters, 4);
    shape->batch_rows = target->finish;
    shape->chunk = target->single;
    shape->copies = MAX_COPIES;
    shape->atomic_rank = target->rank == DUO_RANK_ATOMIC;

    /* A tile's status holds 30 bits of count, and for one-byte keys alone the statuses would be a
     * ninth of the data. */
    const bool may_look_back = variant->kind == DUO_PROGRAM_RADIX && !variant->wide &&
                               variant->key.size + variant->words > 1;
    shape->lookback = may_look_back || variant->kind == DUO_PROGRAM_OPS ? target->lookback : 0;
    /* Short tiles all start at once, so they look far back. */
    shape->lookback *= variant->short_tiles ? SHORT_TILE_LOOKBACKS : 1;
    shape->resident = resident_groups(target, variant);

    const unsigned segment_rows = target->finish > 0 ? target->finish : USUAL_BATCH_ROWS;
    if (variant->kind == DUO_PROGRAM_SHORT_SEGMENTS) {
        /* A key takes up to 10 bytes of local memory here, and 8 in other batches. */
        shape->batch_rows = (unsigned)duo_divide_up((size_t)segment_rows * 3, 4);
    } else if (variant->kind == DUO_PROGRAM_SEGMENTS || variant->kind == DUO_PROGRAM_MERGE_PATH) {
        /* A work-item reads consecutive rows, and an odd number avoids bank conflicts. */
        shape->batch_rows = odd_within(segment_rows);
    } else if (variant->kind >= DUO_PROGRAM_OPS) { /* so it does in a scan */
        shape->tile_rows = variant->kind == DUO_PROGRAM_NUMBERS
                               ? number_rows(target, variant)
                               : odd_within(duo_min(target->keys, MAX_OPS_ROWS));
        /* They use no lane operations, but PTX also brings prefetches and a register limit. */
        shape->layer = shape->layer == DUO_LAYER_PTX ? DUO_LAYER_PTX : DUO_LAYER_LOCAL;
        shape->lanes = 1;
    }
}

/* Lowers whichever constant the kernel's local memory depends on. Returns false if none does. */
static bool shrink(duo_program *program, duo_kernel_id kernel) {
    duo_shape *shape = &program->shape;
    const unsigned step = program->variant.kind >= DUO_PROGRAM_SEGMENTS ? 2 : 1;
    const size_t size = duo_local_memory(program, kernel);
    unsigned *const constants[] = {&shape->tile_rows, &shape->batch_rows, &shape->chunk,
                                   &shape->copies};
    const bool halves = program->variant.kind == DUO_PROGRAM_NUMBERS;
    const unsigned cuts[] = {halves ? shape->tile_rows / 2 : step, step, shape->chunk / 2,
                             shape->copies / 2};
    for (size_t i = 0; i < DUO_LENGTH(constants); i++) {
        const unsigned cut = cuts[i] < *constants[i] ? cuts[i] : 0;
        *constants[i] -= cut;
        if (duo_local_memory(program, kernel) < size) {
            return true;
        }
        *constants[i] += cut;
    }
    return false;
}

duosort_status duo_fit_shape(const duo_target *target, const duo_limits *limits,
                             duo_program *program) {
    bool fits = limits->local_size >= MIN_LOCAL_SIZE && limits->group > 0;
    const size_t room = limits->local_size - DRIVER_RESERVE - SCALAR_FIELDS;
    if (fits) {
        program->shape = fit_group(limits, room);
        apply_row(target, &program->variant, &program->shape);
    }
    for (duo_kernel_id kernel = 0; kernel < DUO_KERNELS; kernel++) {
        while (fits && duo_has_kernel(program, kernel) &&
               duo_local_memory(program, kernel) > room) {
            fits = shrink(program, kernel);
        }
    }
    return fits ? DUOSORT_OK
                : DUO_FAIL(DUOSORT_ERROR_NO_DEVICE,
                           "the device leaves the kernels %zu bytes of local memory; they need %d",
                           limits->local_size, MIN_LOCAL_SIZE);
}
