// What the benchmarks against CUB share.
#ifndef DUOSORT_CUDA_CUH
#define DUOSORT_CUDA_CUH

#include "bench/device_sort.hpp"

#include <cub/version.cuh>

inline void require_cuda(cudaError_t code) {
    if (code != cudaSuccess) {
        fail(cudaGetErrorString(code));
    }
}

struct cuda_array {
    void *memory = nullptr;
    size_t size;

    explicit cuda_array(size_t length) : size(length) { require_cuda(cudaMalloc(&memory, size)); }

    explicit cuda_array(const bytes &data) : cuda_array(data.size()) {
        require_cuda(cudaMemcpy(memory, data.data(), size, cudaMemcpyHostToDevice));
    }

    cuda_array(const cuda_array &) = delete;

    ~cuda_array() { cudaFree(memory); }

    bytes download() const {
        bytes data(size);
        require_cuda(cudaMemcpy(data.data(), memory, size, cudaMemcpyDeviceToHost));
        return data;
    }

    template <typename T> T *as() const { return static_cast<T *>(memory); }
};

// Switching between the CUDA and the OpenCL context delays the next launch, so each timed run
// follows an untimed one of its own.
inline contestant warmed(const std::function<void()> &run) { return {run, run}; }

inline void copy_and_wait(const cuda_array &to, const cuda_array &from) {
    require_cuda(cudaMemcpyAsync(to.memory, from.memory, std::min(to.size, from.size),
                                 cudaMemcpyDeviceToDevice));
    require_cuda(cudaStreamSynchronize(nullptr));
}

inline void start_report() {
    std::printf("# CUB %d.%d.%d. Medians in microseconds.\n", CUB_MAJOR_VERSION, CUB_MINOR_VERSION,
                CUB_SUBMINOR_VERSION);
    std::printf("%-30s %10s %10s %6s\n", "# case", "duosort", "yardstick", "ratio");
}

// A line for duosort, which is the first of the two, beside a yardstick.
inline void report(const std::string &name, const char *yardstick,
                   const std::vector<contestant> &field) {
    const std::vector<laps> times = race(field, 15);
    std::printf("%-30s %10.1f %10.1f %6.2f  %s\n", name.c_str(), median(times[0]) * 1e6,
                median(times[1]) * 1e6, median_ratio(times[1], times[0]), yardstick);
    std::fflush(stdout);
}

#endif
