/* Sorts depths far to near in an OpenCL buffer, between two commands of the caller's queue. */
#include <duosort_cl.h>

#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 5, SKIPPED = 77 };

static void require(duosort_status status) {
    if (status != DUOSORT_OK) {
        fprintf(stderr, "%s: %s\n", duosort_strerror(status), duosort_last_error());
        exit(EXIT_FAILURE);
    }
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        puts("Skipped: there is no OpenCL device");
        return SKIPPED;
    }
    cl_context cl = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(cl, device, 0, NULL);

    /* Once: this builds the kernels and allocates the scratch. */
    duosort_context *context;
    require(duosort_cl_context_create(cl, device, NULL, &context));
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = DUOSORT_F32;
    desc.order = DUOSORT_DESCENDING;
    desc.max_count = COUNT;
    desc.flags = DUOSORT_KEEP_KEYS | DUOSORT_PREPARE_PERMUTATION;
    duosort_plan *plan;
    require(duosort_plan_create(context, &desc, &plan));

    const float depths[COUNT] = {0.5F, 9.0F, 0.25F, 4.0F, 9.0F};
    cl_uint order[COUNT] = {0};
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;
    buffers.count = COUNT;
    buffers.keys = clCreateBuffer(cl, CL_MEM_READ_ONLY, sizeof depths, NULL, NULL);
    buffers.permutation = clCreateBuffer(cl, CL_MEM_READ_WRITE, sizeof order, NULL, NULL);

    /* Each frame: only the last of these waits. */
    cl_event written;
    cl_event sorted;
    clEnqueueWriteBuffer(queue, buffers.keys, CL_FALSE, 0, sizeof depths, depths, 0, NULL,
                         &written);
    require(duosort_cl_sort(plan, queue, &buffers, 1, &written, &sorted));
    clEnqueueReadBuffer(queue, buffers.permutation, CL_TRUE, 0, sizeof order, order, 1, &sorted,
                        NULL);

    clReleaseEvent(written);
    clReleaseEvent(sorted);
    clReleaseMemObject(buffers.keys);
    clReleaseMemObject(buffers.permutation);
    duosort_plan_destroy(plan);
    duosort_context_destroy(context);
    clReleaseCommandQueue(queue);
    clReleaseContext(cl);

    static const cl_uint expected[COUNT] = {1, 4, 3, 0, 2};
    int wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        printf("draw %u\n", order[i]);
        wrong |= order[i] != expected[i];
    }
    return wrong;
}
