// duosort as a contestant on a GPU: data on the device, plan prepared, out of place.
#ifndef DUOSORT_DEVICE_SORT_HPP
#define DUOSORT_DEVICE_SORT_HPP

#include "duosort_cl.h"
#include "tools/peers/contest.hpp"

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

class device_sort {
  public:
    // `values` is ignored unless the case has them.
    device_sort(const gpu &device, const sort_case &which, const bytes &keys, const bytes &values)
        : device_(device) {
        duosort_desc desc = DUOSORT_DESC_INIT;
        desc.key_type = which.kind.type;
        desc.max_count = buffers_.count = which.count();
        buffers_.keys = upload(keys);
        buffers_.keys_out = upload(keys);
        if (which.kind.carries == payload::values) {
            desc.value_size = sizeof(uint32_t);
            buffers_.values = upload(values);
            buffers_.values_out = upload(values);
        } else if (which.kind.carries == payload::permutation) {
            desc.flags = DUOSORT_PREPARE_PERMUTATION;
            buffers_.permutation = upload(values);
        }
        require_ok(duosort_cl_scratch_size(device.context, &desc, &scratch_size_));
        require_ok(duosort_plan_create(device.context, &desc, &plan_));
    }

    device_sort(const device_sort &) = delete;
    device_sort &operator=(const device_sort &) = delete;

    ~device_sort() {
        duosort_plan_destroy(plan_);
        for (cl_mem buffer : owned_) {
            clReleaseMemObject(buffer);
        }
    }

    void run() const {
        require_ok(duosort_cl_sort(plan_, device_.queue, &buffers_, 0, nullptr, nullptr));
        require_cl(clFinish(device_.queue));
    }

    size_t scratch_size() const { return scratch_size_; }

    bytes sorted_keys() const { return download(buffers_.keys_out); }

    bytes sorted_payload() const {
        return download(buffers_.values_out != nullptr ? buffers_.values_out
                                                       : buffers_.permutation);
    }

  private:
    cl_mem upload(const bytes &data) {
        cl_int code = CL_SUCCESS;
        owned_.push_back(
            clCreateBuffer(device_.cl, CL_MEM_READ_WRITE, data.size(), nullptr, &code));
        require_cl(code);
        require_cl(clEnqueueWriteBuffer(device_.queue, owned_.back(), CL_TRUE, 0, data.size(),
                                        data.data(), 0, nullptr, nullptr));
        return owned_.back();
    }

    bytes download(cl_mem buffer) const {
        size_t size = 0;
        require_cl(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr));
        bytes data(size);
        require_cl(clEnqueueReadBuffer(device_.queue, buffer, CL_TRUE, 0, size, data.data(), 0,
                                       nullptr, nullptr));
        return data;
    }

    const gpu &device_;
    duosort_plan *plan_ = nullptr;
    duosort_cl_buffers buffers_ = DUOSORT_CL_BUFFERS_INIT;
    std::vector<cl_mem> owned_;
    size_t scratch_size_ = 0;
};

#endif
