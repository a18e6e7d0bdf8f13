// duosort as a contestant on a GPU: data on the device, plan prepared, out of place.
#ifndef DUOSORT_DEVICE_SORT_HPP
#define DUOSORT_DEVICE_SORT_HPP

#include "bench/contest.hpp"
#include "duosort_cl.h"

inline void require_cl(cl_int code) {
    if (code != CL_SUCCESS) {
        fail("OpenCL error " + std::to_string(code));
    }
}

// The first GPU of any platform. It stays open until the program ends.
struct gpu {
    cl_device_id id = nullptr;
    cl_context cl = nullptr;
    cl_command_queue queue = nullptr;
    duosort_context *context = nullptr;

    gpu() {
        cl_platform_id platforms[16];
        cl_uint count = 0;
        clGetPlatformIDs(16, platforms, &count);
        for (cl_uint i = 0; i < count && i < 16 && id == nullptr; i++) {
            clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &id, nullptr);
        }
        if (id == nullptr) {
            fail("there is no OpenCL GPU");
        }
        cl_int code = CL_SUCCESS;
        cl = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &code);
        require_cl(code);
        queue = clCreateCommandQueue(cl, id, 0, &code);
        require_cl(code);
        require_ok(duosort_cl_context_create(cl, id, nullptr, &context));
        duosort_device_info info = DUOSORT_DEVICE_INFO_INIT;
        require_ok(duosort_context_device(context, &info));
        std::printf("# %s, %s\n", info.name, info.target);
    }
};

struct device_array {
    cl_command_queue queue;
    size_t size;
    cl_mem memory = nullptr; // for no bytes

    device_array(const gpu &device, const bytes &data) : queue(device.queue), size(data.size()) {
        if (size > 0) {
            cl_int code = CL_SUCCESS;
            memory = clCreateBuffer(device.cl, CL_MEM_READ_WRITE, size, nullptr, &code);
            require_cl(code);
            require_cl(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, size, data.data(), 0,
                                            nullptr, nullptr));
        }
    }

    device_array(const device_array &) = delete;
    device_array &operator=(const device_array &) = delete;

    ~device_array() {
        if (size > 0) {
            clReleaseMemObject(memory);
        }
    }

    bytes download() const {
        bytes data(size);
        require_cl(size == 0 ? CL_SUCCESS
                             : clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, data.data(), 0,
                                                   nullptr, nullptr));
        return data;
    }
};

inline owned_plan make_device_plan(const gpu &device, const duosort_desc &desc) {
    duosort_plan *plan = nullptr;
    require_ok(duosort_plan_create(device.context, &desc, &plan));
    return {plan, duosort_plan_destroy};
}

inline void finish(const gpu &device, duosort_status enqueued) {
    require_ok(enqueued);
    require_cl(clFinish(device.queue));
}

struct device_sort {
    const gpu &device;
    duosort_desc desc;
    device_array keys, keys_out, values, payload_out;
    owned_plan plan;
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;

    static duosort_desc describe_bits(const sort_case &which, unsigned end_bit) {
        duosort_desc desc = describe(which.kind, which.count);
        desc.end_bit = end_bit;
        return desc;
    }

    // `numbers` is empty unless the case has values or a permutation. Records come as `data`.
    device_sort(const gpu &on, const sort_case &which, const bytes &data, const bytes &numbers,
                unsigned end_bit = 0)
        : device(on), desc(describe_bits(which, end_bit)), keys(on, data), keys_out(on, data),
          values(on, desc.value_size > 0 ? numbers : bytes()), payload_out(on, numbers),
          plan(make_device_plan(on, desc)) {
        buffers.count = which.count;
        buffers.keys = keys.memory;
        buffers.keys_out = keys_out.memory;
        buffers.values = values.memory;
        (desc.value_size > 0 ? buffers.values_out : buffers.permutation) = payload_out.memory;
    }

    void run() const {
        finish(device, duosort_cl_sort(plan.get(), device.queue, &buffers, 0, nullptr, nullptr));
    }

    size_t scratch_size() const {
        size_t size = 0;
        require_ok(duosort_cl_scratch_size(device.context, &desc, &size));
        return size;
    }
};

#endif
