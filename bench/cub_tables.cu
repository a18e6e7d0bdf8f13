// duosort's operations on tables on a GPU, each beside CUB's, whose top-k is new in 3.2.
// Outputs are verified. Arguments pick among top, unique, reduce, merge and keys.
#include "bench/cuda.cuh"

#include <cub/device/device_merge.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#if CUB_VERSION >= 300200
#include <cub/device/device_topk.cuh>
#endif

#include <numeric>

namespace {

using words = std::vector<uint32_t>;

words random_words(size_t count, uint64_t seed) {
    words made(count);
    make_keys(made.data(), DUOSORT_U32, count, PATTERN_BITS, seed);
    return made;
}

// Takes turns between the two. `theirs` is called as CUB's functions are: first for its scratch.
void beside_cub(const std::string &name, const char *yardstick, const gpu &device,
                const std::function<duosort_status()> &ours,
                const std::function<cudaError_t(void *, size_t &)> &theirs) {
    size_t scratch_size = 0;
    require_cuda(theirs(nullptr, scratch_size));
    const cuda_array scratch(scratch_size);
    report(name, yardstick, {warmed([&] { finish(device, ours()); }), warmed([&] {
                                 require_cuda(theirs(scratch.memory, scratch_size));
                                 require_cuda(cudaStreamSynchronize(nullptr));
                             })});
}

// An input that each library has a copy of, or an output that each writes into zeros.
struct twin_array {
    device_array ours;
    cuda_array theirs;

    twin_array(const gpu &device, const bytes &data) : ours(device, data), theirs(data) {}

    void require_equal(const std::string &name) const {
        require_same(ours.download(), theirs.download(), name);
    }
};

#if CUB_VERSION >= 300200
template <typename Key> void top(const gpu &device, const std::string &keys_name, size_t k) {
    const sort_case which(keys_name);
    const twin_array keys(device, which.keys()), first(device, bytes(k * sizeof(Key)));
    const owned_plan plan = make_device_plan(device, describe(which.kind, 0));
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;
    buffers.count = which.count;
    buffers.keys = keys.ours.memory;
    buffers.keys_out = first.ours.memory;
    const auto in_any_order = cuda::execution::require(cuda::execution::determinism::not_guaranteed,
                                                       cuda::execution::output_ordering::unsorted);
    const std::string name = "top-" + std::to_string(k) + "/" + which.name;
    beside_cub(
        name, "DeviceTopK", device,
        [&] { return duosort_cl_top(plan.get(), device.queue, &buffers, k, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            return cub::DeviceTopK::MinKeys(scratch, size, keys.theirs.as<Key>(),
                                            first.theirs.as<Key>(), static_cast<int>(which.count),
                                            static_cast<int>(k), in_any_order);
        });
    bytes theirs = first.theirs.download();
    std::sort(reinterpret_cast<Key *>(theirs.data()), reinterpret_cast<Key *>(theirs.data()) + k);
    require_same(first.ours.download(), theirs, name);
}

void tops(const gpu &device) {
    for (const std::string count : {"2^20", "2^26"}) {
        for (const size_t k : {1000, 100000}) {
            top<uint32_t>(device, "u32/uniform/" + count, k);
            top<uint32_t>(device, "u32/zipf/" + count, k);
            top<float>(device, "f32/normal/" + count, k);
        }
    }
}
#else
void tops(const gpu &) { std::puts("# This CUB has no top-k."); }
#endif

constexpr int long_count = 1 << 26;

// Ascending keys, each of which starts a group with a chance of one in `mean`.
words grouped_keys(uint32_t mean) {
    words keys = random_words(long_count, 1);
    for (uint32_t &key : keys) {
        key = key % mean == 0;
    }
    std::inclusive_scan(keys.begin(), keys.end(), keys.begin());
    return keys;
}

void unique(const gpu &device, uint32_t mean) {
    const bytes zeros(long_count * sizeof(uint32_t));
    const twin_array keys(device, as_bytes(grouped_keys(mean))), distinct(device, zeros),
        counts(device, zeros), total(device, bytes(sizeof(uint32_t)));
    const owned_plan plan = make_device_plan(device, DUOSORT_DESC_INIT);
    duosort_cl_unique_buffers buffers = DUOSORT_CL_UNIQUE_BUFFERS_INIT;
    buffers.count = long_count;
    buffers.keys = keys.ours.memory;
    buffers.keys_out = distinct.ours.memory;
    buffers.counts = counts.ours.memory;
    buffers.group_count = total.ours.memory;
    const std::string name = "unique/2^26/groups-of-" + std::to_string(mean);
    beside_cub(
        name, "DeviceRunLengthEncode", device,
        [&] { return duosort_cl_unique(plan.get(), device.queue, &buffers, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            return cub::DeviceRunLengthEncode::Encode(
                scratch, size, keys.theirs.as<uint32_t>(), distinct.theirs.as<uint32_t>(),
                counts.theirs.as<uint32_t>(), total.theirs.as<uint32_t>(), long_count);
        });
    for (const twin_array *output : {&distinct, &counts, &total}) {
        output->require_equal(name);
    }
}

// The floats are small integers, whose sums are exact in CUB's order of additions too.
void reduce(const gpu &device, uint32_t mean) {
    const words dice = random_words(long_count, 2);
    std::vector<float> masses(long_count);
    std::transform(dice.begin(), dice.end(), masses.begin(),
                   [](uint32_t die) { return static_cast<float>(die % 8); });
    const bytes zeros(long_count * sizeof(uint32_t));
    const twin_array keys(device, as_bytes(grouped_keys(mean))), input(device, as_bytes(masses)),
        distinct(device, zeros), sums(device, zeros), total(device, bytes(sizeof(uint32_t)));
    const owned_plan plan = make_device_plan(device, DUOSORT_DESC_INIT);
    duosort_cl_reduce_buffers buffers = DUOSORT_CL_REDUCE_BUFFERS_INIT;
    buffers.count = long_count;
    buffers.element_type = DUOSORT_F32;
    buffers.input = input.ours.memory;
    buffers.output = sums.ours.memory;
    buffers.keys = keys.ours.memory;
    buffers.keys_out = distinct.ours.memory;
    buffers.group_count = total.ours.memory;
    const std::string name = "reduce/2^26/groups-of-" + std::to_string(mean);
    beside_cub(
        name, "ReduceByKey", device,
        [&] { return duosort_cl_reduce(plan.get(), device.queue, &buffers, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            return cub::DeviceReduce::ReduceByKey(
                scratch, size, keys.theirs.as<uint32_t>(), distinct.theirs.as<uint32_t>(),
                input.theirs.as<float>(), sums.theirs.as<float>(), total.theirs.as<uint32_t>(),
                cuda::std::plus<>{}, long_count);
        });
    for (const twin_array *output : {&distinct, &sums, &total}) {
        output->require_equal(name);
    }
}

// CUB's merge does not promise to be stable, so each value follows from its key.
void merge(const gpu &device, bool pairs) {
    constexpr int half = long_count / 2;
    words halves = random_words(long_count, 1);
    require_ok(duosort_u32(halves.data(), half));
    require_ok(duosort_u32(halves.data() + half, half));
    words inverted(pairs ? long_count : 0);
    std::transform(halves.begin(), halves.begin() + inverted.size(), inverted.begin(),
                   std::bit_not<>());
    const twin_array keys(device, as_bytes(halves)), keys_out(device, bytes(keys.ours.size)),
        values(device, as_bytes(inverted)), values_out(device, bytes(values.ours.size));
    const device_array offsets(device, as_bytes(words{0, half, long_count}));
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.value_size = pairs ? sizeof(uint32_t) : 0;
    const owned_plan plan = make_device_plan(device, desc);
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;
    buffers.count = long_count;
    buffers.keys = keys.ours.memory;
    buffers.keys_out = keys_out.ours.memory;
    buffers.values = values.ours.memory;
    buffers.values_out = values_out.ours.memory;
    buffers.segment_count = 2;
    buffers.segment_offsets = offsets.memory;
    const std::string name = pairs ? "merge/u32+u32/2^26" : "merge/u32/2^26";
    beside_cub(
        name, "DeviceMerge", device,
        [&] { return duosort_cl_merge(plan.get(), device.queue, &buffers, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            const uint32_t *from = keys.theirs.as<uint32_t>();
            const uint32_t *carried = values.theirs.as<uint32_t>();
            uint32_t *to = keys_out.theirs.as<uint32_t>();
            return pairs ? cub::DeviceMerge::MergePairs(scratch, size, from, carried, half,
                                                        from + half, carried + half, half, to,
                                                        values_out.theirs.as<uint32_t>())
                         : cub::DeviceMerge::MergeKeys(scratch, size, from, half, from + half, half,
                                                       to);
        });
    keys_out.require_equal(name);
    values_out.require_equal(name);
}

constexpr int sorted_count = 1 << 25;

// With `high_bits` below 64, the high halves tie.
void wide_keys(const gpu &device, unsigned high_bits) {
    std::vector<uint64_t> halves(2 * size_t{sorted_count});
    make_keys(halves.data(), DUOSORT_U64, halves.size(), PATTERN_BITS, 1);
    for (size_t i = 1; i < halves.size(); i += 2) {
        halves[i] >>= 64 - high_bits;
    }
    const twin_array keys(device, as_bytes(halves)), keys_out(device, bytes(keys.ours.size));
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = DUOSORT_U128;
    const owned_plan plan = make_device_plan(device, desc);
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;
    buffers.count = sorted_count;
    buffers.keys = keys.ours.memory;
    buffers.keys_out = keys_out.ours.memory;
    const std::string name = "u128/" + std::to_string(64 + high_bits) + "-bits/2^25";
    beside_cub(
        name, "DeviceRadixSort", device,
        [&] { return duosort_cl_sort(plan.get(), device.queue, &buffers, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            return cub::DeviceRadixSort::SortKeys(scratch, size, keys.theirs.as<__uint128_t>(),
                                                  keys_out.theirs.as<__uint128_t>(), sorted_count);
        });
    keys_out.require_equal(name);
}

// CUB takes no columns, so it gets them packed into 64-bit keys, which is not timed.
void two_columns(const gpu &device) {
    const bytes first = as_bytes(random_words(sorted_count, 1));
    const bytes second = as_bytes(random_words(sorted_count, 2));
    const device_array major(device, first), minor(device, second), major_out(device, first),
        minor_out(device, second);
    const cuda_array packed(interleaved(second, first)), packed_out(packed.size);
    const duosort_later_key later = {DUOSORT_U32, DUOSORT_ASCENDING, 0, 0};
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.later_key_count = 1;
    desc.later_keys = &later;
    const owned_plan plan = make_device_plan(device, desc);
    const duosort_cl_column column = {minor.memory, minor_out.memory, 0, 0, 0};
    duosort_cl_buffers buffers = DUOSORT_CL_BUFFERS_INIT;
    buffers.count = sorted_count;
    buffers.keys = major.memory;
    buffers.keys_out = major_out.memory;
    buffers.later_keys = &column;
    const std::string name = "u32,u32/uniform/2^25";
    beside_cub(
        name, "DeviceRadixSort", device,
        [&] { return duosort_cl_sort(plan.get(), device.queue, &buffers, 0, nullptr, nullptr); },
        [&](void *scratch, size_t &size) {
            return cub::DeviceRadixSort::SortKeys(scratch, size, packed.as<uint64_t>(),
                                                  packed_out.as<uint64_t>(), sorted_count);
        });
    require_same(interleaved(minor_out.download(), major_out.download()), packed_out.download(),
                 name);
}

} // namespace

int main(int argc, char **argv) {
    const auto wanted = [&](const std::string &name) {
        return argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc;
    };
    const gpu device;
    start_report();
    if (wanted("top")) {
        tops(device);
    }
    for (const uint32_t mean : {1, 4, 30, 1000, 100000}) {
        if (wanted("unique")) {
            unique(device, mean);
        }
        if (wanted("reduce")) {
            reduce(device, mean);
        }
    }
    if (wanted("merge")) {
        merge(device, false);
        merge(device, true);
    }
    if (wanted("keys")) {
        wide_keys(device, 64);
        wide_keys(device, 16);
        two_columns(device);
    }
}
