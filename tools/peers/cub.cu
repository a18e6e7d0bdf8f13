// duosort beside CUB's DeviceRadixSort. Both are timed by the host's clock from enqueue to finish,
// with the data on the device and all memory allocated, and their outputs must be the same bytes.
#include "tools/peers/device_sort.hpp"

#include <cub/device/device_radix_sort.cuh>

#include <numeric>

namespace {

void require_cuda(cudaError_t code) {
    if (code != cudaSuccess) {
        fail(cudaGetErrorString(code));
    }
}

struct cuda_array {
    void *memory = nullptr;
    size_t size;

    explicit cuda_array(size_t bytes) : size(bytes) { require_cuda(cudaMalloc(&memory, size)); }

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

// Switching between the CUDA and the OpenCL context delays the next launch, so each timed sort
// follows an untimed one of its own.
contestant warmed(const std::function<void()> &sort) { return {sort, sort}; }

bytes sorted_on_cpu(const sort_case &which) {
    bytes keys = which.keys();
    duosort_plan *plan = make_cpu_plan(which.kind.type, 0);
    sort_in_place(plan, keys, which.count());
    duosort_plan_destroy(plan);
    return keys;
}

template <typename Key> void compare(const gpu &device, const sort_case &which) {
    const int count = static_cast<int>(which.count());
    const bool pairs = which.kind.carries != payload::none;
    const bytes keys = which.keys();
    // Numbered values serve as CUB's permutation too. Numbering them is not timed.
    bytes values(pairs ? which.count() * sizeof(uint32_t) : 0);
    auto *numbers = reinterpret_cast<uint32_t *>(values.data());
    std::iota(numbers, numbers + values.size() / sizeof(uint32_t), 0);

    const device_sort ours(device, which, keys, values);
    const cuda_array keys_in(keys), keys_out(keys.size()), values_in(values),
        values_out(values.size());
    size_t scratch_size = 0;
    const auto cub_sort = [&](void *scratch) {
        require_cuda(
            pairs ? cub::DeviceRadixSort::SortPairs(scratch, scratch_size, keys_in.as<Key>(),
                                                    keys_out.as<Key>(), values_in.as<uint32_t>(),
                                                    values_out.as<uint32_t>(), count)
                  : cub::DeviceRadixSort::SortKeys(scratch, scratch_size, keys_in.as<Key>(),
                                                   keys_out.as<Key>(), count));
        require_cuda(cudaStreamSynchronize(nullptr));
    };
    cub_sort(nullptr);
    const cuda_array scratch(scratch_size);
    const auto copy = [&] {
        require_cuda(cudaMemcpyAsync(scratch.memory, keys_in.memory,
                                     std::min(keys.size(), scratch_size),
                                     cudaMemcpyDeviceToDevice));
        require_cuda(cudaStreamSynchronize(nullptr));
    };

    const std::vector<double> seconds =
        race({warmed([&] { ours.run(); }), warmed([&] { cub_sort(scratch.memory); }), warmed(copy)},
             which.log_count <= 22 ? 41 : 15);
    // CUB puts negative NaNs first, so keys with NaNs are held against the CPU backend.
    const bool has_nans = which.kind.type >= DUOSORT_F32 && which.pattern != PATTERN_UNIFORM;
    require_same(ours.sorted_keys(), has_nans ? sorted_on_cpu(which) : keys_out.download(), which);
    if (pairs) {
        require_same(ours.sorted_payload(), values_out.download(), which);
    }
    std::printf("%-28s %10.1f %10.1f %6.2f %9.1f %8.3f\n", which.name().c_str(), seconds[0] * 1e6,
                seconds[1] * 1e6, seconds[1] / seconds[0], seconds[2] * 1e6,
                static_cast<double>(ours.scratch_size()) /
                    static_cast<double>(keys.size() + values.size()));
    std::fflush(stdout);
}

std::vector<sort_case> usual_cases() {
    std::vector<sort_case> cases;
    for (const sort_kind &kind : {u32_keys, u64_keys, u32_pairs}) {
        for (unsigned log_count = 8; log_count <= 28; log_count++) {
            cases.push_back({kind, PATTERN_UNIFORM, log_count});
        }
    }
    for (const unsigned log_count : {24, 28}) {
        for (const sort_kind &kind : {f32_keys, f64_keys, u32_permutation, u64_pairs}) {
            cases.push_back({kind, PATTERN_UNIFORM, log_count});
        }
        cases.push_back({f32_keys, PATTERN_BITS, log_count});
        cases.push_back({f64_keys, PATTERN_BITS, log_count});
    }
    for (int pattern = PATTERN_EQUAL; pattern < PATTERNS; pattern++) {
        for (const sort_kind &kind : {u32_keys, u64_keys, u32_pairs}) {
            cases.push_back({kind, static_cast<key_pattern>(pattern), 26});
        }
    }
    return cases;
}

} // namespace

int main(int argc, char **argv) {
    const std::vector<sort_case> cases = choose_cases(argc, argv, usual_cases());
    const gpu device;
    std::printf(
        "# CUB %d.%d.%d. Medians in microseconds; copy is of the keys; scratch is over the data.\n",
        CUB_MAJOR_VERSION, CUB_MINOR_VERSION, CUB_SUBMINOR_VERSION);
    std::printf("%-28s %10s %10s %6s %9s %8s\n", "# case", "duosort", "CUB", "ratio", "copy",
                "scratch");
    for (const sort_case &which : cases) {
        switch (which.kind.type) {
        case DUOSORT_U32:
            compare<uint32_t>(device, which);
            break;
        case DUOSORT_F32:
            compare<float>(device, which);
            break;
        case DUOSORT_U64:
            compare<uint64_t>(device, which);
            break;
        default:
            compare<double>(device, which);
        }
    }
}
