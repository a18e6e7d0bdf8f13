/* A job as a sequence of kernel launches. Planning one may build programs, but enqueues and
 * allocates nothing. */
#ifndef DUOSORT_STEPS_H
#define DUOSORT_STEPS_H

#include "kernels/common/ops_args.h"
#include "kernels/common/sort_args.h"
#include "lib/opencl/runtime/programs.h"

enum {
    DUO_MAX_KERNEL_ARRAYS = 7,
    DUO_MAX_SORT_STEPS = 3 + 2 * MAX_DIGITS + 3, /* survey, passes, finish */
    DUO_MAX_STEPS = 2 * DUO_MAX_SORT_STEPS + 20  /* a top-k, or the most merges of segments */
};

/* A kernel takes the arrays' buffers and then `args`. A utility kernel takes each one's offset too;
 * a sorting kernel finds them in `args`. */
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
    } args;
    const duo_program *program;
} duo_step;

typedef struct {
    duo_step steps[DUO_MAX_STEPS];
    size_t length;
    size_t scratch_size;
    unsigned clean_digits; /* see duo_planner */
} duo_sequence;

/* Stands for the plan's scratch in a step, as that may still have to grow. */
extern char duo_scratch_placeholder;

typedef enum {
    DUO_TO_RUN,     /* build programs, and put new ones through their self-check */
    DUO_TO_MEASURE, /* only build */
    DUO_TO_PEEK     /* fail rather than build */
} duo_purpose;

/* After a failure, the functions that take a planner do nothing more. */
typedef struct {
    duo_device *device;
    duo_purpose purpose;
    duo_sequence *sequence;
    duosort_status status;
    size_t taken; /* of the scratch. Setting it back frees what has been taken since. */
    uint32_t seed;
} duo_planner;

/* ---- steps.c ---- */

/* The scratch starts with a control block, which every radix sort leaves fit for the next. The
 * sequence keeps count of the digit tables in it that are so, from `clean_digits` on. */
duo_planner duo_start_planning(duo_device *device, duo_purpose purpose, const duo_format *format,
                               unsigned clean_digits, duo_sequence *sequence);

duo_array duo_take_scratch(duo_planner *planner, size_t size);

/* NULL on failure. */
const duo_program *duo_need_program(duo_planner *planner, const duo_variant *variant);

/* The shape of the utility program, or NULL on failure. */
const duo_shape *duo_ops_shape(duo_planner *planner);

void duo_add_step(duo_planner *planner, const duo_step *step);

/* Unless the step names its work-groups, it gets enough for so many work-items; and with none of
 * those it is left out. */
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
    bool finishes; /* the passes are followed by the launches of the finish */
} duo_route;

duo_key_format duo_key_format_of(const duo_format *format);

void duo_plan_sort(duo_planner *planner, const duo_sort_task *task);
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
void duo_plan_scan(duo_planner *planner, duo_array input, duo_array output, duo_array total,
                   scan_args args);

/* For a job that is neither a sort nor a top-k. */
void duo_plan_primitive(duo_planner *planner, const duo_job *job);

/* ---- jobs.c ---- */

void duo_plan_job(duo_planner *planner, const duo_job *job);

/* Completes a sort or a top-k from its sorted indices, which are absent if nothing needs them. */
void duo_plan_outputs(duo_planner *planner, const duo_job *job, duo_array order, bool gathers_keys);

/* ---- selfcheck.c ---- */

/* Sorts a known input by the route. For the utility program, it scatters one into order. */
duosort_status duo_self_check(duo_device *device, duo_route route, const duo_shape *shape);

#endif
