/* The planner turns a job into a sequence of kernel launches and a size of scratch. It is pure: it
 * makes no OpenCL call and allocates nothing. */
#ifndef DUOSORT_STEPS_H
#define DUOSORT_STEPS_H

#include "lib/opencl/planner/kernels.h"

enum {
    DUO_MAX_KERNEL_ARRAYS = 8,
    DUO_USUAL_STEPS = 64 /* more are needed only for many columns, long keys or several ranks */
};

typedef struct {
    void *buffers[KEY_ENTRIES]; /* a cl_mem or NULL for each entry */
    key_layout layout;
} duo_key_arguments;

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
        pad_args pad;
        prefix_args prefix;
        group_args group;
        select_args select;
        rank_args rank;
        number_args number;
        uint32_t rounds;
    } args;
    const duo_program *program;
    const duo_key_arguments *keys; /* one of its sequence's, if the kernel takes keys */
} duo_step;

typedef struct {
    duo_step *steps;
    size_t room;
    size_t length; /* if it exceeds the room, the caller is to make more and plan again */
    size_t scratch_size;
    /* The scratch starts with a control block, which each sort leaves ready for the next.
     * Whether it is so: before the sequence when planning starts, and then after. */
    bool is_clean;
    duo_key_arguments input_keys;
    duo_key_arguments output_keys;
    duo_step usual_steps[DUO_USUAL_STEPS];
} duo_sequence;

static inline void duo_init_sequence(duo_sequence *sequence) {
    sequence->steps = sequence->usual_steps;
    sequence->room = DUO_USUAL_STEPS;
}

/* Its address stands for the plan's scratch in a step, as that may not be allocated yet. */
extern char duo_scratch_placeholder;

/* The caller sets the first group of fields. Programs are needed for their shapes: at the first one
 * that the list lacks, planning stops, and the caller is to build it and plan again. */
typedef struct {
    const duo_target *target;
    const duo_program *programs;
    unsigned units;         /* compute units to launch work-groups for */
    bool has_short_loops;   /* no work-group may be left with much of the data */
    uint32_t seed;          /* of the histogram's sample */
    size_t scratch_at_hand; /* what the plan has already */
    bool is_prepared;       /* it has promised to take no more */

    duo_sequence *sequence;
    size_t taken; /* of the scratch. Setting it back frees what has been taken since. */
    bool lacks_program;
    duo_variant lacking;
} duo_planner;

/* Whether so many elements outgrow the cache, so that a read of them costs more than a few
 * launches. On NVIDIA's row that is from 2^23 on. */
static inline bool duo_is_large(const duo_planner *planner, size_t count) {
    enum { LARGE_OVER_SMALL = 128 };
    return count / LARGE_OVER_SMALL >= planner->target->small;
}

/* ---- steps.c ---- */

void duo_start_sequence(duo_planner *planner, bool is_clean, duo_sequence *sequence);

duo_array duo_take_scratch(duo_planner *planner, size_t size);

/* These two return NULL if this program, or an earlier one, is lacking. */
const duo_program *duo_need_program(duo_planner *planner, const duo_variant *variant);
const duo_program *duo_need_generic(duo_planner *planner, duo_program_kind kind);

void duo_add_step(duo_planner *planner, const duo_step *step);

/* Adds a step of a generic program, which it need name only for numbers. Unless it has a number of
 * work-groups, it gets enough for so many work-items, and is left out if that is none. */
void duo_add_generic_step(duo_planner *planner, size_t items, duo_step step);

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
    duo_array offsets; /* absent without segments */
    duo_array groups;  /* optional: a number of segments, which counts if it is below `count` */
    size_t offset_size;
    size_t count;
} duo_segments;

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
    duo_segments segments;
    bool merges; /* the segments are sorted, and are to become one */
} duo_sort_task;

typedef struct {
    duo_variant variant;
    bool sorts_locally; /* the launches of the local sort follow the passes */
    /* Which of the other ways to fewer passes the device may choose. */
    bool seeks_branches; /* only with sorts_locally */
    bool maps_floats;    /* the same */
    bool seeks_order;
    unsigned min_saved_passes; /* for the local sort to be chosen */
    bool seeks_short_segments;
} duo_route;

duo_key_format duo_key_format_of(const duo_format *format);

/* The last counts before the radix route changes its programs. The local sort has one for three,
 * four and five digits; for more it is past any memory. */
enum { DUO_RADIX_LIMITS = 5 };
void duo_list_radix_limits(const duo_target *target, size_t limits[DUO_RADIX_LIMITS]);

/* The first picks the route. */
void duo_plan_task(duo_planner *planner, const duo_sort_task *task);
void duo_plan_route(duo_planner *planner, duo_route route, const duo_sort_task *task);

/* ---- primitives.c: the other operations, and the moves that complete a sort ---- */

/* Unless `groups` is absent, only the elements of the number of groups that it holds count. */
typedef struct {
    duo_array groups;
    group_limit args;
} duo_group_limit;

static inline duo_group_limit duo_limit_of(const duo_job *job, size_t elements_each) {
    return (duo_group_limit){job->arrays[DUO_GROUP_COUNT],
                             {elements_each, (uint32_t)job->format->index_size, 0}};
}

typedef struct {
    duo_array indices; /* if absent, each element keeps its place */
    size_t index_size;
    size_t index_base;
    size_t count;
    size_t range;
    duo_group_limit limit;
} duo_device_indexing;

/* The same bytes of each element of an array. */
typedef struct {
    duo_array first;
    size_t stride;
} duo_slices;

void duo_plan_clear(duo_planner *planner, duo_array array, size_t size); /* a multiple of 4 */
void duo_plan_copy(duo_planner *planner, duo_array from, duo_array to, size_t count, size_t size);
void duo_plan_move(duo_planner *planner, duo_operation operation, const duo_device_indexing *by,
                   duo_array from, duo_array to, size_t size);
void duo_plan_slices(duo_planner *planner, const duo_device_indexing *by, duo_slices from,
                     duo_slices to, size_t size); /* a gather */
void duo_plan_invert(duo_planner *planner, const duo_device_indexing *by, duo_array to,
                     bool in_slabs);
void duo_plan_extract(duo_planner *planner, const duo_format *format, duo_array records,
                      duo_array keys, size_t count);

/* ---- outputs.c ---- */

/* Gathers the job's columns, or without `with_keys` those that hold values. */
void duo_plan_columns(duo_planner *planner, const duo_job *job, const duo_device_indexing *by,
                      bool with_keys);

/* Completes a job that orders elements from their indices, which are absent if nothing needs them.
 */
void duo_plan_outputs(duo_planner *planner, const duo_job *job, duo_array order, bool gathers_keys);

/* ---- keys.c: keys of any format, by way of their prefixes ---- */

const duo_key_arguments *duo_input_keys(duo_planner *planner, const duo_job *job);

/* The compared bits of all keys of an element. */
size_t duo_key_bits(const duo_format *format);

bool duo_prefixes_may_tie(const duo_format *format);

/* Whether duo_plan_unpack can write the keys. */
bool duo_prefixes_hold_keys(const duo_format *format);

/* Gives the task its keys, which stay in the scratch, and sorts. The payload must be the indices if
 * prefixes may tie. With `listed`, it is a list of indices in any order, whose length is in that
 * buffer, in 4 bytes. */
void duo_plan_prefix_sort(duo_planner *planner, const duo_job *job, duo_sort_task *task,
                          duo_array listed);

void duo_plan_unpack(duo_planner *planner, const duo_job *job, const duo_sort_task *task);
void duo_plan_search_by_parts(duo_planner *planner, const duo_job *job);

/* ---- groups.c ---- */

void duo_plan_ordered_scan(duo_planner *planner, const duo_job *job);

/* ---- selection.c ---- */

enum {
    DUO_MIN_SELECTED_COUNT = 8192, /* fewer keys are sorted in fewer launches than a select has */
    DUO_COUNT_OVER_SELECTED = 4    /* with a larger k, the candidates take as much as a full sort */
};

/* ---- jobs.c ---- */

duo_segments duo_segments_of(const duo_job *job);

/* The job's permutation, or else scratch for as many indices. */
duo_array duo_take_order(duo_planner *planner, const duo_job *job);

/* Sorts the job's keys, in its segments, only for their indices. Those stay in the scratch. */
duo_array duo_plan_sorted_indices(duo_planner *planner, const duo_job *job);

/* A function for each entry of the operation table. */
#define DUO_DECLARE_PLAN_FUNCTION(id, name)                                                        \
    void duo_plan_##name(duo_planner *planner, const duo_job *job);
DUO_FOR_EACH_OPERATION(DUO_DECLARE_PLAN_FUNCTION)

void duo_plan_job(duo_planner *planner, const duo_job *job);

#endif
