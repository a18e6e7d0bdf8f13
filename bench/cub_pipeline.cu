// duosort's other operations on a GPU, each beside a yardstick: CUB, a device copy of as many bytes
// as the operation must read and write, or duosort's own full sort. Outputs are verified. Arguments
// pick among bounds, scan, segments, top and host.
#include "bench/cuda.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_sort.cuh>

#include <numeric>

namespace {

using words = std::vector<uint32_t>;

void beside_copy(const std::string &name, size_t moved, const std::function<void()> &run) {
    const cuda_array from(moved / 2), to(moved / 2);
    report(name, "copy", {warmed(run), warmed([&] { copy_and_wait(to, from); })});
}

void bounds(const gpu &device, int key_power, int bin_power) {
    const size_t count = size_t{1} << key_power;
    words keys(count), lower(size_t{1} << bin_power), upper(lower.size());
    make_keys(keys.data(), DUOSORT_U32, count, PATTERN_BITS, 1);
    for (uint32_t &key : keys) {
        upper[key >>= 32 - bin_power]++;
    }
    std::exclusive_scan(upper.begin(), upper.end(), lower.begin(), 0U);
    std::inclusive_scan(upper.begin(), upper.end(), upper.begin());
    require_ok(duosort_u32(keys.data(), count));

    const bytes blank(lower.size() * sizeof(uint32_t));
    const device_array sorted(device, as_bytes(keys)), our_lower(device, blank),
        our_upper(device, blank);
    const owned_plan plan = make_device_plan(device, DUOSORT_DESC_INIT);
    duosort_cl_bounds_buffers buffers = DUOSORT_CL_BOUNDS_BUFFERS_INIT;
    buffers.count = count;
    buffers.bin_count = lower.size();
    buffers.keys = sorted.memory;
    buffers.lower = our_lower.memory;
    buffers.upper = our_upper.memory;
    const std::string name =
        "bounds/2^" + std::to_string(key_power) + "/2^" + std::to_string(bin_power) + "-bins";
    beside_copy(name, sorted.size + 2 * blank.size(), [&] {
        finish(device, duosort_cl_bounds(plan.get(), device.queue, &buffers, 0, nullptr, nullptr));
    });
    require_same(our_lower.download(), as_bytes(lower), name);
    require_same(our_upper.download(), as_bytes(upper), name);
}

template <typename Word> void scan(const gpu &device, int power) {
    std::vector<Word> numbers(size_t{1} << power);
    make_keys(numbers.data(), sizeof(Word) == 4 ? DUOSORT_U32 : DUOSORT_U64, numbers.size(),
              PATTERN_BITS, 1);
    const device_array input(device, as_bytes(numbers)), output(device, bytes(input.size));
    const owned_plan plan = make_device_plan(device, DUOSORT_DESC_INIT);
    duosort_cl_scan_buffers buffers = DUOSORT_CL_SCAN_BUFFERS_INIT;
    buffers.count = numbers.size();
    buffers.element_size = sizeof(Word);
    buffers.input = input.memory;
    buffers.output = output.memory;
    const std::string name =
        "scan/u" + std::to_string(8 * sizeof(Word)) + "/2^" + std::to_string(power);
    const cuda_array their_input(as_bytes(numbers)), their_output(input.size);
    size_t scratch_size = 0;
    const auto cub_scan = [&](void *scratch) {
        require_cuda(cub::DeviceScan::ExclusiveSum(scratch, scratch_size, their_input.as<Word>(),
                                                   their_output.as<Word>(),
                                                   static_cast<int>(numbers.size())));
        require_cuda(cudaStreamSynchronize(nullptr));
    };
    cub_scan(nullptr);
    const cuda_array scratch(scratch_size);
    const auto ours = [&] {
        finish(device, duosort_cl_scan(plan.get(), device.queue, &buffers, 0, nullptr, nullptr));
    };
    report(name, "DeviceScan", {warmed(ours), warmed([&] { cub_scan(scratch.memory); })});
    std::exclusive_scan(numbers.begin(), numbers.end(), numbers.begin(), Word{0});
    require_same(output.download(), as_bytes(numbers), name);
}

// Lengths from half to one and a half times the mean; or for 0, a power law.
words varied_offsets(size_t count, size_t mean) {
    words offsets = segment_offsets(count, mean);
    words dice(offsets.size());
    make_keys(dice.data(), DUOSORT_U32, dice.size(), PATTERN_BITS, 2);
    for (size_t i = 1; mean > 0 && i + 1 < offsets.size(); i++) {
        offsets[i] -= dice[i] % (mean / 2 + 1);
    }
    return offsets;
}

// Each key ends its segment with the same chance, so a few are many times as long as the mean.
words geometric_offsets(size_t count, size_t mean) {
    words dice(count), offsets = {0};
    make_keys(dice.data(), DUOSORT_U32, count, PATTERN_BITS, 2);
    for (size_t i = 1; i <= count; i++) {
        if (i == count || dice[i] % mean == 0) {
            offsets.push_back(static_cast<uint32_t>(i));
        }
    }
    return offsets;
}

void segments(const gpu &device, size_t mean, bool geometric, bool pairs) {
    const sort_case which(pairs ? "u32+u32/uniform/2^24" : "u32/uniform/2^24");
    const bytes keys = which.keys();
    const bytes values = numbered(pairs ? which.count : 0, which.count);
    const words offsets = (geometric ? geometric_offsets : varied_offsets)(which.count, mean);
    const device_array our_offsets(device, as_bytes(offsets));
    device_sort ours(device, which, keys, values);
    ours.buffers.segment_count = offsets.size() - 1;
    ours.buffers.segment_offsets = our_offsets.memory;

    const cuda_array input(keys), output(keys.size()), values_in(values), values_out(values.size()),
        cuts(as_bytes(offsets));
    size_t scratch_size = 0;
    const auto cub_sort = [&](void *scratch) {
        require_cuda(pairs ? cub::DeviceSegmentedSort::StableSortPairs(
                                 scratch, scratch_size, input.as<uint32_t>(), output.as<uint32_t>(),
                                 values_in.as<uint32_t>(), values_out.as<uint32_t>(), which.count,
                                 offsets.size() - 1, cuts.as<int>(), cuts.as<int>() + 1)
                           : cub::DeviceSegmentedSort::SortKeys(
                                 scratch, scratch_size, input.as<uint32_t>(), output.as<uint32_t>(),
                                 which.count, offsets.size() - 1, cuts.as<int>(),
                                 cuts.as<int>() + 1));
        require_cuda(cudaStreamSynchronize(nullptr));
    };
    cub_sort(nullptr);
    const cuda_array scratch(scratch_size);
    const std::string name = std::string("segments/") + which.kind.name + "/" +
                             (mean > 0 ? std::to_string(mean) : "power-law") +
                             (geometric ? "-geometric" : "");
    report(name, "DeviceSegmentedSort",
           {warmed([&] { ours.run(); }), warmed([&] { cub_sort(scratch.memory); })});
    require_same(ours.keys_out.download(), output.download(), name);
    require_same(ours.payload_out.download(), values_out.download(), name);
}

void top(const gpu &device, const sort_case &which) {
    constexpr size_t k = 1000;
    const device_sort full(device, which, which.keys(), {});
    const device_array first(device, bytes(k * key_size_of(which.kind.type)));
    duosort_cl_buffers buffers = full.buffers;
    buffers.keys_out = first.memory;
    const auto select = [&] {
        finish(device,
               duosort_cl_top(full.plan.get(), device.queue, &buffers, k, 0, nullptr, nullptr));
    };
    report("top-1000/" + which.name, "full sort", {warmed(select), warmed([&] { full.run(); })});
    bytes right = full.keys_out.download();
    right.resize(first.size);
    require_same(first.download(), right, which.name);
}

// In place, from and to memory that malloc gave, beside only moving the keys through pinned memory.
void host_to_host() {
    const sort_case which("u32/uniform/2^28");
    const bytes keys = which.keys();
    bytes ours, right = keys;
    const owned_plan plan =
        make_host_plan(describe(which.kind, which.count), DUOSORT_BACKEND_OPENCL, 0);
    const cuda_array on_device(keys.size());
    void *pinned = nullptr;
    require_cuda(cudaMallocHost(&pinned, keys.size()));
    const auto round_trip = [&] {
        require_cuda(cudaMemcpy(on_device.memory, pinned, keys.size(), cudaMemcpyHostToDevice));
        require_cuda(cudaMemcpy(pinned, on_device.memory, keys.size(), cudaMemcpyDeviceToHost));
    };
    report("host/" + which.name, "pinned copy there and back",
           {{[&] { ours = keys; }, [&] { sort_in_place(plan, ours, which.count); }},
            {[] {}, round_trip}});
    require_cuda(cudaFreeHost(pinned));
    require_ok(duosort_u32(reinterpret_cast<uint32_t *>(right.data()), which.count));
    require_same(ours, right, which.name);
}

} // namespace

int main(int argc, char **argv) {
    const auto wanted = [&](const std::string &name) {
        return argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc;
    };
    const gpu device;
    start_report();
    if (wanted("bounds")) {
        for (const int bin_power : {10, 16, 20, 22, 23, 24, 26}) {
            bounds(device, 26, bin_power);
        }
        bounds(device, 24, 21);
        bounds(device, 10, 26);
    }
    for (int power = 20; power <= 26 && wanted("scan"); power += 3) {
        scan<uint32_t>(device, power);
        scan<uint64_t>(device, power);
    }
    if (wanted("segments")) {
        for (const size_t length : {4, 8, 12, 16, 20, 32, 100, 300, 1000, 10000, 1000000, 0}) {
            segments(device, length, false, false);
            segments(device, length, false, true);
        }
        for (const size_t length : {4, 8, 12}) {
            segments(device, length, true, false);
            segments(device, length, true, true);
        }
    }
    if (wanted("top")) {
        for (const char *name : {"u32/uniform/2^26", "u32/zipf/2^26", "f32/uniform/2^26"}) {
            top(device, sort_case(name));
        }
    }
    if (wanted("host")) {
        host_to_host();
    }
}
