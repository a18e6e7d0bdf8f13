/* A plan's state on one device: its kernels, its buffers, and the last command that it enqueued.
 * The files below are in order: each calls only those before it. */
#ifndef DUOSORT_DEVICE_PLAN_H
#define DUOSORT_DEVICE_PLAN_H

#include "lib/opencl/planner/steps.h"
#include "lib/opencl/runtime/programs.h"

typedef struct {
    cl_mem memory;
    size_t size;
} duo_buffer;

typedef struct {
    duo_buffer buffer;
    char *mapped;
} duo_pinned;

/* A host array's copy on the device, and the pinned memory through which it goes there. */
typedef struct {
    duo_buffer copy;
    duo_pinned staging;
} duo_device_array;

/* A plan's own kernel objects for one program. */
typedef struct duo_kernel_set {
    struct duo_kernel_set *next;
    const duo_program *program;
    cl_kernel kernels[DUO_KERNELS];
} duo_kernel_set;

/* The next use of the scratch must wait for this. */
typedef struct {
    cl_event event;         /* NULL once it has been seen to end */
    cl_command_queue queue; /* stays retained, as a release flushes it, which is slow */
    bool may_fail;          /* it waits for an event of the caller's, directly or not */
} duo_last_command;

enum { DUO_PIECE_KEYS, DUO_PIECE_INDICES, DUO_PIECE_RANKS, DUO_PIECE_BUFFERS };

struct duo_device_plan {
    duo_device *device;
    cl_command_queue queue; /* for allocations, and for host arrays */
    duo_kernel_set *kernel_sets;
    duo_buffer scratch;
    size_t prepared_size; /* of the scratch, which it regains if it is replaced */
    bool is_clean;        /* see duo_sequence */
    uint32_t calls;
    bool is_self_check; /* its little memory does not count against the limit */
    duo_last_command last;
    duo_device_array device_arrays[DUO_MAX_ARRAYS];
    duo_pinned ring; /* through which results come back */

    /* A split has a plan for each further queue. Each plan holds its queue's piece. */
    duo_device_plan *helpers[DUO_MAX_DEVICES];
    duo_buffer piece[DUO_PIECE_BUFFERS];
};

/* ---- plan.c ---- */

/* Makes the buffer at least `size` bytes long. Its contents are lost if it grows. */
duosort_status duo_grow_buffer(const duo_device_plan *plan, const char *name, duo_buffer *buffer,
                               size_t size);
void duo_release_buffer(duo_buffer *buffer);

duosort_status duo_grow_device_scratch(duo_device_plan *plan, size_t size);

/* Leaves the scratch and the piece to the commands that may still use them. The next call allocates
 * others, and waits for nothing. */
void duo_abandon_scratch(duo_device_plan *plan);

void duo_release_pinned(const duo_device_plan *plan, duo_pinned *pinned);
void duo_release_device_arrays(duo_device_plan *plan);

/* Gives the plan kernel objects for the sequence's programs. */
duosort_status duo_create_plan_kernels(duo_device_plan *plan, const duo_sequence *sequence);

/* NULL if the plan has none for the program yet. */
const duo_kernel_set *duo_kernels_for(const duo_device_plan *plan, const duo_program *program);

/* ---- executor.c ---- */

/* Each call starts with this, before it plans. A command that has failed no longer stands for those
 * before it, which may still run, and has not left the control block clean. */
void duo_review_last_command(duo_device_plan *plan);

/* Enqueues the steps behind the wait list and the plan's last command. */
duosort_status duo_submit(duo_device_plan *plan, const duo_sequence *sequence,
                          const duo_submission *submission);

/* Submits to the plan's own queue, and waits. */
duosort_status duo_submit_and_wait(duo_device_plan *plan, const duo_sequence *sequence);

/* ---- planning.c ---- */

/* Declares a sequence that duo_make_sequence may lengthen. */
#define DUO_SEQUENCE(name)                                                                         \
    __attribute__((cleanup(duo_free_sequence))) duo_sequence name;                                 \
    duo_init_sequence(&(name))

void duo_free_sequence(duo_sequence *sequence);

/* Some work for the planner. */
typedef struct {
    void (*add_steps)(duo_planner *planner, const void *context);
    const void *context;
    const duo_format *format;
    size_t longest_array; /* in elements */
    duo_operation operation;
    size_t segment_count;
    size_t scratch_at_hand;
    bool is_prepared;
} duo_work;

duo_work duo_work_of(const duo_job *job);

/* Plans the work, and builds the programs that it needs. */
duosort_status duo_make_sequence(duo_device *device, duo_work work, bool is_clean, uint32_t seed,
                                 duo_sequence *sequence);

/* ---- self_check.c ---- */

/* The same, and it puts each new program through its self-check. */
duosort_status duo_make_checked_sequence(duo_device *device, duo_work work, bool is_clean,
                                         uint32_t seed, duo_sequence *sequence);

/* The longest array that the device's loops allow, once a program has been checked. */
size_t duo_longest_array(const duo_device *device, duo_work work);

/* ---- prepare.c ---- */

/* Refuses a float sum whose bits the device cannot promise. */
duosort_status duo_check_sums(const duo_device *device, const duo_job *job);

/* Plans the work, and gives the plan all that it lacks to run it. */
duosort_status duo_prepare_sequence(duo_device_plan *plan, duo_work work, duo_sequence *sequence);

#endif
