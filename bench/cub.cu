// duosort beside CUB's DeviceRadixSort. Both are timed by the host's clock from enqueue to finish,
// with the data on the device and all memory allocated, and their outputs must be the same bytes.
#include "bench/cuda.cuh"

#include <cub/device/device_radix_sort.cuh>

#include <numeric>

namespace {

bytes sorted_on_cpu(const sort_case &which) {
    bytes keys = which.keys();
    sort_in_place(make_host_plan(describe(which.kind, 0), DUOSORT_BACKEND_CPU, 0), keys,
                  which.count);
    return keys;
}

// A particle code knows how many cells it has, so both sorts are told the bits of those keys.
template <typename Key> unsigned bits_told(const sort_case &which, const bytes &keys) {
    unsigned bits = 8 * sizeof(Key);
    if (which.pattern == PATTERN_CELLS || which.pattern == PATTERN_TIME_STEP ||
        which.pattern == PATTERN_BROKEN_ORDER) {
        const Key *first = reinterpret_cast<const Key *>(keys.data());
        const auto highest = static_cast<uint64_t>(*std::max_element(first, first + which.count));
        bits = 64 - __builtin_clzll(highest | 1);
    }
    return bits;
}

// CUB sorts records as separate arrays, and numbered values serve as its permutation. Making either
// is not timed.
template <typename Key, typename Value = uint32_t>
void compare(const gpu &device, const sort_case &which) {
    const int count = static_cast<int>(which.count);
    const bool pairs = which.kind.carries != payload::none;
    const bool records = which.kind.carries == payload::in_record;
    const bytes keys = which.keys();
    const unsigned bits = bits_told<Key>(which, keys);
    std::vector<Value> numbers(pairs ? which.count : 0);
    std::iota(numbers.begin(), numbers.end(), 0);
    const bytes values = as_bytes(numbers);

    const device_sort ours(device, which, records ? interleaved(keys, values) : keys,
                           records ? bytes() : values, bits);
    const cuda_array keys_in(keys), keys_out(keys.size()), values_in(values),
        values_out(values.size());
    size_t scratch_size = 0;
    const auto cub_sort = [&](void *scratch) {
        require_cuda(
            pairs ? cub::DeviceRadixSort::SortPairs(scratch, scratch_size, keys_in.as<Key>(),
                                                    keys_out.as<Key>(), values_in.as<Value>(),
                                                    values_out.as<Value>(), count, 0, bits)
                  : cub::DeviceRadixSort::SortKeys(scratch, scratch_size, keys_in.as<Key>(),
                                                   keys_out.as<Key>(), count, 0, bits));
        require_cuda(cudaStreamSynchronize(nullptr));
    };
    cub_sort(nullptr);
    const cuda_array scratch(scratch_size);
    const auto copy = [&] { copy_and_wait(scratch, keys_in); };

    const std::vector<laps> times =
        race({warmed([&] { ours.run(); }), warmed([&] { cub_sort(scratch.memory); }), warmed(copy)},
             which.count <= 1 << 22 ? 41 : 15);
    // CUB puts negative NaNs first, so keys with NaNs are held against the CPU backend.
    const bool has_nans =
        which.kind.type >= DUOSORT_F32 && which.pattern != PATTERN_UNIFORM && !pairs;
    const bytes right = has_nans ? sorted_on_cpu(which) : keys_out.download();
    require_same(ours.keys_out.download(),
                 records ? interleaved(right, values_out.download()) : right, which.name);
    require_same(ours.payload_out.download(), records ? bytes() : values_out.download(),
                 which.name);
    std::printf("%-28s %10.1f %10.1f %6.2f %9.1f %8.3f\n", which.name.c_str(),
                median(times[0]) * 1e6, median(times[1]) * 1e6, median_ratio(times[1], times[0]),
                median(times[2]) * 1e6,
                static_cast<double>(ours.scratch_size()) /
                    static_cast<double>(keys.size() + values.size()));
    std::fflush(stdout);
}

std::vector<std::string> usual_cases() {
    const std::string main_kinds[] = {"u32", "u64", "u32+u32"};
    std::vector<std::string> cases;
    for (const std::string field :
         {"u64/file", "u32/file", "u64/edges", "u64+u64/edges", "u32+permutation/cells",
          "u32+permutation/time-step", "f32+u64/normal", "f32+u32/activations", "f64+u32/amounts",
          "f64/long-tail", "u64+u32/times", "u16/uniform"}) {
        for (const std::string count : {"/2^17", "/2^20", "/2^22", "/2^25"}) {
            if (std::getenv("KEYS") != nullptr || field.find("file") == std::string::npos) {
                cases.push_back(field + count);
            }
        }
    }
    for (const std::string &kind : main_kinds) {
        for (int power = 8; power <= 28; power++) {
            cases.push_back(kind + "/uniform/2^" + std::to_string(power));
        }
    }
    for (const std::string kind :
         {"f32/uniform", "f32/bits", "f64/uniform", "f64/bits", "u32+permutation/uniform",
          "u32+record/uniform", "u64+u32/uniform"}) {
        cases.push_back(kind + "/2^24");
        cases.push_back(kind + "/2^28");
    }
    for (int pattern = PATTERN_EQUAL; pattern <= PATTERN_FEW_HIGHS; pattern++) {
        for (const std::string &kind : main_kinds) {
            cases.push_back(kind + "/" + pattern_names[pattern] + "/2^24");
        }
    }
    for (const std::string pattern : {"/clumps", "/copies", "/long-buckets", "/stray-bits"}) {
        for (const std::string &kind : main_kinds) {
            cases.push_back(kind + pattern + "/2^25");
        }
    }
    cases.emplace_back("u32+permutation/broken-order/2^25");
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
        const bool wide_values = which.kind.payload_size == sizeof(uint64_t);
        switch (which.kind.type) {
        case DUOSORT_U16:
            compare<uint16_t>(device, which);
            break;
        case DUOSORT_U32:
            compare<uint32_t>(device, which);
            break;
        case DUOSORT_F32:
            (wide_values ? compare<float, uint64_t> : compare<float>)(device, which);
            break;
        case DUOSORT_U64:
            (wide_values ? compare<uint64_t, uint64_t> : compare<uint64_t>)(device, which);
            break;
        default:
            compare<double>(device, which);
        }
    }
}
