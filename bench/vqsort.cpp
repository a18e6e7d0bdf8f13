// duosort's CPU backend beside Highway's vqsort, which has one thread. Both sort in place, with all
// memory allocated. Run it with OMP_PROC_BIND=true. DUOSORT_ISA=avx2 holds both to AVX2.
#include "bench/contest.hpp"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <cstring>
#include <numeric>

namespace {

// One array of a small count would teach the branch predictor its order, so many take turns.
constexpr size_t least_keys = 1 << 18;

struct workload {
    sort_case which;
    size_t arrays = std::max<size_t>(least_keys / which.count, 1);
    size_t total = arrays * which.count;
    bytes keys = which.keys(arrays);
    bytes numbers = numbered(which.kind.carries == payload::none ? 0 : total, which.count);
};

template <typename Key> struct duosort_side {
    const workload &work;
    owned_plan plan;
    bytes keys, numbers;

    duosort_side(const workload &given, unsigned threads)
        : work(given),
          plan(make_host_plan(describe(given.which.kind, 0), DUOSORT_BACKEND_CPU, threads)) {}

    void reset() {
        keys = work.keys;
        numbers = work.numbers;
    }

    void sort(bool with_plan) {
        const size_t count = work.which.count;
        duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
        arrays.count = count;
        void *&carried =
            work.which.kind.carries == payload::values ? arrays.values : arrays.permutation;
        for (size_t first = 0; first < work.total; first += count) {
            Key *start = reinterpret_cast<Key *>(keys.data()) + first;
            arrays.keys = start;
            carried = numbers.empty() ? nullptr : &numbers[first * sizeof(uint32_t)];
            require_ok(with_plan || !numbers.empty() ? duosort_sort(plan.get(), &arrays)
                                                     : one_line(start, count));
        }
    }

    static duosort_status one_line(uint16_t * /*start*/, size_t /*count*/) {
        fail("there is no one-line call for u16");
    }
    static duosort_status one_line(uint32_t *start, size_t count) {
        return duosort_u32(start, count);
    }
    static duosort_status one_line(uint64_t *start, size_t count) {
        return duosort_u64(start, count);
    }
    static duosort_status one_line(float *start, size_t count) { return duosort_f32(start, count); }
    static duosort_status one_line(double *start, size_t count) {
        return duosort_f64(start, count);
    }
};

template <typename Element> void vqsort_each(const workload &work, bytes &data) {
    static const hwy::Sorter vqsort;
    for (size_t first = 0; first < work.total; first += work.which.count) {
        vqsort(reinterpret_cast<Element *>(data.data()) + first, work.which.count,
               hwy::SortAscending());
    }
}

template <typename Key, typename Element = Key> void compare(const sort_case &which) {
    const workload work{which};
    const bool pairs = !work.numbers.empty();
    // vqsort's pairs are one array of words, each a key above its value. Making it is not timed.
    const bytes their_input = pairs ? interleaved(work.numbers, work.keys) : work.keys;
    bytes theirs;
    duosort_side<Key> ours[] = {{work, 1}, {work, 0}, {work, 0}};
    std::vector<contestant> field = {
        {[&] { theirs = their_input; }, [&] { vqsort_each<Element>(work, theirs); }}};
    for (size_t i = 0; i < (pairs || sizeof(Key) == 2 ? 2 : 3); i++) {
        field.push_back({[&, i] { ours[i].reset(); }, [&, i] { ours[i].sort(i < 2); }});
    }
    const std::vector<laps> times = race(field, which.count > 1 << 25   ? 3
                                                : which.count > 1 << 21 ? 7
                                                                        : 15);

    if (pairs) { // whole words give the stable order
        vqsort_each<uint64_t>(work, theirs);
    }
    std::printf("%-32s %7.0f", which.name.c_str(),
                static_cast<double>(work.total) / 1e6 / median(times[0]));
    for (size_t i = 1; i < times.size(); i++) {
        const duosort_side<Key> &side = ours[i - 1];
        require_same(pairs ? interleaved(side.numbers, side.keys) : side.keys, theirs, which.name);
        std::printf(" %9.2f", median_ratio(times[0], times[i]));
    }
    std::printf("\n");
    std::fflush(stdout);
}

std::vector<std::string> usual_cases() {
    std::vector<std::string> cases;
    const auto add = [&](std::initializer_list<const char *> kinds,
                         std::initializer_list<const char *> counts) {
        for (const char *kind : kinds) {
            for (const char *count : counts) {
                cases.push_back(std::string(kind) + "/" + count);
            }
        }
    };
    const auto field_counts = {"1000000", "15000000"};
    if (std::getenv("KEYS") != nullptr) {
        add({"u32/file", "u64/file"}, field_counts);
    }
    if (std::getenv("KEYS2") != nullptr) {
        add({"u32/file2", "u64/file2"}, field_counts);
    }
    add({"u64/edges", "f64/amounts", "f32/activations", "u16/uniform", "f64/long-tail", "u64/times",
         "u32+permutation/cells", "u32+permutation/time-step"},
        field_counts);
    add({"u32/sorted", "u32/reversed", "u32/appended", "u32+permutation/sorted",
         "u32+permutation/reversed", "u32+permutation/appended", "u32/16-distinct", "u32/zipf",
         "u32/and3", "u32/morton"},
        field_counts);
    add({"u32/uniform", "u64/uniform", "u32+u32/uniform", "u32+permutation/uniform", "f32/normal",
         "f64/normal"},
        {"100", "1000", "10000", "100000", "1000000", "15000000", "100000000"});
    return cases;
}

} // namespace

int main(int argc, char **argv) {
    const char *isa = std::getenv("DUOSORT_ISA");
    if (isa != nullptr && std::strcmp(isa, "avx2") == 0) {
        hwy::DisableTargets(HWY_AVX2 - 1);
    }
    std::printf(
        "# vqsort in millions of keys a second; then duosort's throughput over vqsort's.\n");
    std::printf("%-32s %7s %9s %9s %9s\n", "# case", "vqsort", "1-thread", "all", "one-line");
    for (const sort_case &which : choose_cases(argc, argv, usual_cases())) {
        if (which.kind.carries == payload::in_record ||
            (which.kind.carries != payload::none && which.kind.type != DUOSORT_U32)) {
            fail(which.name + ": vqsort has no such pairs");
        } else if (which.kind.carries == payload::values) {
            compare<uint32_t, hwy::K32V32>(which);
        } else if (which.kind.carries == payload::permutation) {
            compare<uint32_t, uint64_t>(which);
        } else if (which.kind.type == DUOSORT_U16) {
            compare<uint16_t>(which);
        } else if (which.kind.type == DUOSORT_U32) {
            compare<uint32_t>(which);
        } else if (which.kind.type == DUOSORT_F32) {
            compare<float>(which);
        } else if (which.kind.type == DUOSORT_U64) {
            compare<uint64_t>(which);
        } else {
            compare<double>(which);
        }
    }
}
