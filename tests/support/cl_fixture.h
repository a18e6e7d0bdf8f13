/* An OpenCL context and queue of the tests' own, as a caller of duosort_cl.h has. */
#ifndef DUOSORT_CL_FIXTURE_H
#define DUOSORT_CL_FIXTURE_H

#include "duosort_cl.h"
#include "kernels/common/sort_args.h"
#include "lib/opencl/planner/shape.h"
#include "tests/support/trial.h"

#define ASSERT_CL(call) assert_cl(call, #call)

/* Unlike Check's assertions, it allocates nothing when it holds. */
void assert_cl(cl_int code, const char *call_text);

typedef struct {
    cl_device_id device; /* the one that the OpenCL backend would choose */
    cl_context context;
    cl_command_queue queue;
    const cl_command_queue *split_queues;
    cl_uint split_count;
} opencl_fixture;

extern opencl_fixture cl_fixture;

/* Points the fixture at buffers on the OpenCL fixture, under a target that may be NULL. */
void use_buffers(const char *target);

/* From here on the fixture's sorts are split over these queues, whose events must all complete. */
void split_over(const cl_command_queue *queues, cl_uint count);

cl_command_queue make_queue(cl_device_id device, bool out_of_order);

/* `contents` may be NULL. */
cl_mem make_buffer(cl_mem_flags flags, size_t size, const void *contents);

void read_buffer(cl_mem buffer, size_t size, void *contents);

/* Adds segments past a count in a buffer, whose offsets are junk. */
void add_unused_segments(call *what, size_t unused);

/* What the plan's latest sort decided on the device, and the rare paths that its sorts have taken.
 */
sort_control control_of(const duosort_plan *plan);

/* The shape of the program that the plan took up last, of those that sort. */
duo_shape shape_of(const duosort_plan *plan);

#endif
