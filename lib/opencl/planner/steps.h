/* The planner turns a job into a sequence of kernel launches and a size of scratch. It is pure: it
 * makes no OpenCL call and allocates nothing. */
#ifndef DUOSORT_STEPS_H
#define DUOSORT_STEPS_H

#include "lib/opencl/planner/kernels.h"

enum {
    DUO_MAX_KERNEL_ARRAYS = 7,
    DUO_MAX_SORT_STEPS = 3 + 2 * MAX_DIGITS + 3, /* histogram, passes, local sort */
    DUO_MAX_STEPS = 2 * DUO_MAX_SORT_STEPS + 20  /* a top-k, or the most merges of segments */
};

/* One launch. The manifest says how the kernel takes the arrays, which `args` follows. */
typedef struct {
    duo_kernel_id kernel;
    size_t groups;
    duo_array arrays[DUO_MAX_KERNEL_ARRAYS];
    union {
        sort_args sort;
        column_args column;
        reorder_args reorder;
        scan_args scan;
        search_args search;
        top_args top;
        uint32_t rounds;
    } args;
    const duo_program *program;
} duo_step;

typedef struct {
    duo_step steps[DUO_MAX_STEPS];
    size_t length;
    size_t scratch_size;
    /* The scratch starts with a control block, which each radix sort leaves ready for the next.
     * This many of its digit tables are so: before the sequence when planning starts, and then
     * after. */
    unsigned clean_digits;
} duo_sequence;

/* Its address stands for the plan's scratch in a step, as that may not be allocated yet. */
extern char duo_scratch_placeholder;

/* The caller sets the first group of fields. Programs are needed for their shapes: at the first one
 * that the list lacks, planning stops, and the caller is to build it and plan again. */
typedef struct {
    const duo_target *target;
    const duo_program *programs;
    unsigned units;       /* compute units to launch work-groups for */
    bool has_short_loops; /* no work-group may be left with much of the data */
    uint32_t seed;        /* of the histogram's sample */

    duo_sequence *sequence;
    size_t taken; /* of the scratch. Setting it back frees what has been taken since. */
    bool lacks_program;
    duo_variant lacking;
} duo_planner;

/* ---- steps.c ---- */

void duo_start_sequence(duo_planner *planner, const duo_format *format, unsigned clean_digits,
                        duo_sequence *sequence);

duo_array duo_take_scratch(duo_planner *planner, size_t size);

/* These two return NULL if this program, or an earlier one, is lacking. */
const duo_program *duo_need_program(duo_planner *planner, const duo_variant *variant);
const duo_program *duo_need_ops(duo_planner *planner);

void duo_add_step(duo_planner *planner, const duo_step *step);

/* Adds a step of the ops program. Unless it has a number of work-groups, it gets enough for so many
 * work-items, and is left out if that is none. */
void duo_add_ops_step(duo_planner *planner, size_t items, duo_step step);

/* The widest word, up to 8 bytes, that an element of this size consists of. An absent one gets
 * the narrowest, so as to take no room from the keys in a tile. */
static inline size_t duo_word_size(size_t element_size) {
    return element_size == 0 ? 1 : (size_t)1 << __builtin_ctzl(element_size | 8);
}

/* ---- routes.c: one sort of keys and a payload ---- */

typedef struct {
    key_order order;
    unsigned radix_bits;
    duo_key_shape shape;
} duo_key_format;

typedef struct {
    duo_key_format key;
    size_t count;
    duo_array keys;
    duo_array keys_out;
    size_t payload_size;
    duo_array payload; /* absent: each key's position plus index_base */
    duo_array payload_out;
    duo_array payload_alternate; /* optional: an array that may be overwritten instead of scratch */
    size_t index_base;
    duo_array offsets;
    size_t offset_size;
    size_t segment_count;
} duo_sort_task;

typedef struct {
    duo_variant variant;
    bool sorts_locally; /* the launches of the local sort follow the passes */
} duo_route;

duo_key_format duo_key_format_of(const duo_format *format);

/* The first picks the route. */
void duo_plan_task(duo_planner *planner, const duo_sort_task *task);
void duo_plan_route(duo_planner *planner, duo_route route, const duo_sort_task *task);

/* ---- primitives.c: the other operations, and the moves that complete a sort ---- */

typedef struct {
    duo_array indices;
    size_t index_size;
    size_t index_base;
    size_t count;
    size_t range;
} duo_device_indexing;

void duo_plan_copy(duo_planner *planner, duo_array from, duo_array to, size_t count, size_t size);
void duo_plan_move(duo_planner *planner, duo_operation operation, const duo_device_indexing *by,
                   duo_array from, duo_array to, size_t size);
void duo_plan_invert(duo_planner *planner, const duo_device_indexing *by, duo_array to,
                     bool in_slabs);
void duo_plan_extract(duo_planner *planner, const duo_format *format, duo_array records,
                      duo_array keys, size_t count);

/* `total` may be absent. */
void duo_plan_prefix_sums(duo_planner *planner, duo_array input, duo_array output, duo_array total,
                          scan_args args);

/* ---- jobs.c ---- */

/* A function for each entry of the operation table. */
#define DUO_DECLARE_PLAN_FUNCTION(id, name)                                                        \
    void duo_plan_##name(duo_planner *planner, const duo_job *job);
DUO_FOR_EACH_OPERATION(DUO_DECLARE_PLAN_FUNCTION)

void duo_plan_job(duo_planner *planner, const duo_job *job);

/* Completes a sort or a top-k from its sorted indices, which are absent if nothing needs them. */
void duo_plan_outputs(duo_planner *planner, const duo_job *job, duo_array order, bool gathers_keys);

#endif
