/* The interface between the library's front and its two backends. A request is checked and resolved
 * once, into a job; backends trust it, and never call each other or upward. */
#ifndef DUOSORT_BACKEND_H
#define DUOSORT_BACKEND_H

#include "duosort.h"
#include "kernels/rules.h"

/* A checked duosort_desc. */
typedef struct {
    key_order order;
    size_t key_size;
    size_t record_size; /* of an element of the keys' array: key_size, unless the keys are in
                           records */
    size_t key_offset;
    size_t value_size;
    size_t index_size;
    unsigned index_base;
    unsigned rank_bits; /* the width of the bit range */
    bool is_float;
    bool keep_keys;
    bool in_slabs;
} duo_format;

typedef struct {
    void *memory;  /* a host address or a cl_mem; NULL if the array is absent */
    size_t offset; /* in bytes; 0 on the host */
} duo_array;

typedef enum {
    DUO_KEYS,
    DUO_KEYS_OUT,
    DUO_VALUES,
    DUO_VALUES_OUT,
    DUO_PERMUTATION,
    DUO_INVERSE,
    DUO_ROLES
} duo_role;

/* An output that is sorted in place equals its input. DUO_KEYS_OUT is absent only with keep_keys.
 * No other arrays overlap, and no size in bytes overflows. */
typedef struct {
    const duo_format *format;
    size_t count;
    size_t kept;         /* how many of the sorted keys the outputs take */
    size_t output_count; /* kept, or more if the outputs are padded */
    duo_array arrays[DUO_ROLES];
} duo_job;

static inline bool duo_is_output(duo_role role) { return role != DUO_KEYS && role != DUO_VALUES; }

static inline bool duo_same_array(duo_array a, duo_array b) {
    return a.memory == b.memory && a.offset == b.offset;
}

static inline size_t duo_element_size(const duo_format *format, duo_role role) {
    if (role >= DUO_PERMUTATION) {
        return format->index_size;
    }
    return role >= DUO_VALUES ? format->value_size : format->record_size;
}

/* The size of the indices that a sort carries. It exceeds the format's only where the caller takes
 * none: a job that asks for indices too narrow for its count is refused. */
static inline size_t duo_carried_index_size(const duo_format *format, size_t count) {
    const bool fits = (uint64_t)count + format->index_base <= (uint64_t)UINT32_MAX + 1;
    return fits ? format->index_size : sizeof(uint64_t);
}

/* ---- cpu/ ---- */

typedef enum { DUO_ISA_PORTABLE, DUO_ISA_AVX2, DUO_ISA_AVX512, DUO_ISAS } duo_isa;

extern const char *const duo_isa_names[DUO_ISAS];

/* The instruction set of that name, or for NULL the best that the processor has. */
duosort_status duo_cpu_choose_isa(const char *name, duo_isa *isa);

/* The threads that this build gives when asked for so many; for 0, what the process may use. */
unsigned duo_cpu_threads(unsigned wanted);

/* The CPU side of a plan. Its scratch starts as zeros, and is kept between calls. */
typedef struct {
    duo_isa isa;
    unsigned threads; /* at most */
    char *scratch;
    size_t scratch_size;
} duo_cpu_plan;

/* Reports the threads that it used in `run`. */
duosort_status duo_cpu_sort(duo_cpu_plan *plan, const duo_job *job, duosort_run *run);

void duo_cpu_release(duo_cpu_plan *plan);

/* memcpy on up to so many threads. */
void duo_cpu_copy(void *to, const void *from, size_t size, unsigned threads);

/* ---- lib/opencl/. The calls that need OpenCL's types are in opencl/interop.h. ---- */

typedef struct duo_device duo_device;
typedef struct duo_device_plan duo_device_plan;

/* What a job needs prepared, whatever its arrays are. */
typedef struct {
    size_t count;
    bool permutation;
    bool inverse;
} duo_demand;

duosort_status duo_target_check(const char *target);

/* The info's strings last until the thread's next call of either function. */
duosort_status duo_device_describe_nth(size_t index, duosort_device_info *info);
void duo_device_describe(const duo_device *device, duosort_device_info *info);

/* `selector` and `target` may be NULL. */
duosort_status duo_device_open(const char *selector, const char *target, bool gpu_only,
                               duo_device **device);
void duo_device_close(duo_device *device);
bool duo_device_is_gpu(const duo_device *device);
const char *duo_device_name(const duo_device *device);

/* The device and the format must outlive the plan. */
duosort_status duo_device_plan_create(duo_device *device, const duo_format *format,
                                      duo_device_plan **plan);
void duo_device_plan_destroy(duo_device_plan *plan);

/* Prepares for every job that asks no more than `most`. */
duosort_status duo_device_prepare(duo_device_plan *plan, duo_demand most);

/* Sorts host arrays, and reports the time on the device in `run`. */
duosort_status duo_device_sort(duo_device_plan *plan, const duo_job *job, duosort_run *run);

#endif
