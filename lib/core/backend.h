/* The interface between the dispatcher and the two backends, which never call each other or
 * upward. */
#ifndef DUOSORT_BACKEND_H
#define DUOSORT_BACKEND_H

#include "lib/core/job.h"

enum { DUO_STEPS_TEXT_SIZE = 1024 };

/* How a backend would do a job. */
typedef struct {
    size_t scratch_size;
    char steps[DUO_STEPS_TEXT_SIZE];
} duo_outline;

/* ---- cpu/ ---- */

typedef enum { DUO_ISA_PORTABLE, DUO_ISA_NEON, DUO_ISA_AVX2, DUO_ISA_AVX512, DUO_ISAS } duo_isa;

extern const char *const duo_isa_names[DUO_ISAS];

/* The instruction set of that name, or for NULL the best that the processor has. */
duosort_status duo_cpu_choose_isa(const char *name, duo_isa *isa);

/* The CPU side of a plan. */
typedef struct {
    duo_isa isa;
    unsigned threads; /* at most */
    duo_scratch scratch;
    duo_scratch candidates; /* of a selection; or the order of any operation's elements */
    duo_scratch columns;    /* their order, and a copy of one */
    duo_scratch slices;     /* of keys that are not simple */
} duo_cpu_plan;

duosort_status duo_cpu_run(duo_cpu_plan *plan, const duo_job *job);

/* Sorts a few bare keys in place, with values or else 4-byte indices from 0, or returns false.
 * Making a job of them would take as long as sorting them. */
bool duo_cpu_sort_few(const duo_cpu_plan *plan, const duo_format *format,
                      const duosort_arrays *arrays);

void duo_cpu_outline(const duo_cpu_plan *plan, const duo_job *job, duo_outline *outline);

typedef duosort_status duo_job_runner(void *context, const duo_job *job);

/* Sorts keys that are not simple, and has another backend do the first and largest step: a sort of
 * simple keys that the CPU derives from them. */
duosort_status duo_cpu_sort_through(duo_cpu_plan *plan, const duo_job *job, duo_job_runner *sorter,
                                    void *context);

/* Has `runner` do the job without its columns but with the indices of its order, and then gathers
 * the columns by those. `seconds` gets the time of that. */
duosort_status duo_cpu_run_with_columns(duo_cpu_plan *plan, const duo_job *job,
                                        duo_job_runner *runner, void *context, double *seconds);

/* A *piece*: consecutive elements of a job that a device has sorted on their own, segment by
 * segment. */
typedef struct {
    size_t begin;
    size_t count;
    size_t kept;
    char *keys;
    uint32_t *permutation; /* within the piece; NULL if the job has only keys */
} duo_sorted_piece;

/* Completes a sort or a top-k from its pieces, which follow each other. */
duosort_status duo_cpu_join_pieces(duo_cpu_plan *plan, const duo_job *job,
                                   const duo_sorted_piece *pieces, size_t piece_count);

/* ---- lib/opencl/runtime/. The calls that need OpenCL's types are in backend_cl.h. ---- */

enum { DUO_MAX_DEVICES = 16, DUO_TARGET_TEXT_SIZE = 256 };

typedef struct duo_device duo_device;
typedef struct duo_device_plan duo_device_plan;

/* From a duosort_config. The strings may be NULL, and must outlive the devices. */
typedef struct {
    char *selector;
    char *target;
    char *cache_folder;
    size_t memory_limit;
} duo_device_settings;

duosort_status duo_target_check(const char *target);

/* The info's strings last until the thread's next call of either function. */
duosort_status duo_device_describe_nth(size_t index, duosort_device_info *info);
void duo_device_describe(const duo_device *device, duosort_device_info *info);

/* Opens one device or more, or fails. */
duosort_status duo_open_devices(const duo_device_settings *settings, bool gpus_only,
                                duo_device *devices[DUO_MAX_DEVICES], size_t *count);
void duo_device_close(duo_device *device);
bool duo_device_is_gpu(const duo_device *device);
const char *duo_device_name(const duo_device *device);

void duo_device_target(const duo_device *device, char text[DUO_TARGET_TEXT_SIZE]);

/* A rough measure of its speed, to compare with other devices. */
double duo_device_capacity(const duo_device *device);

/* The device must outlive the plan. */
duosort_status duo_device_plan_create(duo_device *device, duo_device_plan **plan);
void duo_device_plan_destroy(duo_device_plan *plan);

/* Prepares for every job that asks no more than `most`. If those may come as host arrays, which can
 * be sorted in pieces, a count too large for the device is no failure. */
duosort_status duo_device_prepare(duo_device_plan *plan, const duo_format *format,
                                  duo_workload most, bool host_arrays);

/* Whether the job's programs are built already. */
bool duo_device_is_ready(duo_device *device, const duo_job *job);

/* These two may build programs, on whose limits the answers depend. */
duosort_status duo_device_outline(duo_device_plan *plan, const duo_job *job, duo_outline *outline);
duosort_status duo_device_fits(duo_device_plan *plan, const duo_job *job, bool *fits);

typedef struct {
    double working; /* on the device */
    double moving;  /* the arrays there and back */
} duo_seconds_spent;

/* Does a job on host arrays, which `threads` help to copy. A failure leaves the inputs whole. */
duosort_status duo_device_run(duo_device_plan *plan, const duo_job *job, unsigned threads,
                              duo_seconds_spent *spent);

#endif
