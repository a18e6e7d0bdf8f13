// duosort's other operations on the CPU, each beside a yardstick: loops of vqsort calls, or
// duosort's own plain sort. Outputs are verified. Run it with OMP_PROC_BIND=true. Arguments pick
// among segments, records and scaling.
#include "bench/contest.hpp"

#include <hwy/contrib/sort/vqsort.h>

namespace {

void report(const std::string &name, const char *yardstick, const std::vector<contestant> &field,
            size_t rounds = 11) {
    const std::vector<laps> times = race(field, rounds);
    std::printf("%-30s %10.2f %10.2f %6.2f  %s\n", name.c_str(), median(times[0]) * 1e3,
                median(times[1]) * 1e3, median_ratio(times[1], times[0]), yardstick);
    std::fflush(stdout);
}

owned_plan cpu_plan(sort_kind kind, unsigned threads = 0) {
    return make_host_plan(describe(kind, 0), DUOSORT_BACKEND_CPU, threads);
}

duosort_arrays arrays_of(bytes &keys, size_t count) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = keys.data();
    arrays.count = count;
    return arrays;
}

void vqsort_segments(bytes &keys, const std::vector<uint32_t> &offsets, bool threaded) {
#pragma omp parallel if (threaded)
    {
        const hwy::Sorter vqsort;
#pragma omp for schedule(dynamic, 64)
        for (size_t i = 1; i < offsets.size(); i++) {
            vqsort(reinterpret_cast<uint32_t *>(keys.data()) + offsets[i - 1],
                   offsets[i] - offsets[i - 1], hwy::SortAscending());
        }
    }
}

void segments(size_t length, bool threaded) {
    const sort_case which("u32/uniform/2^24");
    const bytes keys = which.keys();
    const std::vector<uint32_t> offsets = segment_offsets(which.count, length);
    const owned_plan plan = cpu_plan(which.kind);
    bytes ours = keys, theirs;
    duosort_arrays arrays = arrays_of(ours, which.count);
    arrays.segment_count = offsets.size() - 1;
    arrays.segment_offsets = offsets.data();
    const std::string name = "segments/2^24/" + (length > 0 ? std::to_string(length) : "power-law");
    report(name, threaded ? "vqsort loop on all threads" : "vqsort loop",
           {{[&] { ours = keys; }, [&] { require_ok(duosort_sort(plan.get(), &arrays)); }},
            {[&] { theirs = keys; }, [&] { vqsort_segments(theirs, offsets, threaded); }}});
    require_same(ours, theirs, name);
}

void records() {
    const sort_case which("u32+record/uniform/2^24");
    const bytes keys = which.keys(), values = numbered(which.count, which.count);
    const bytes pairs = interleaved(keys, values);
    const owned_plan together = cpu_plan(which.kind);
    const owned_plan apart = cpu_plan({"", DUOSORT_U32, payload::values});
    bytes our_pairs, our_keys = keys, our_values = values;
    duosort_arrays arrays = arrays_of(our_keys, which.count);
    arrays.values = our_values.data();
    const auto restore = [&] {
        our_keys = keys;
        our_values = values;
    };
    report(which.name, "separate arrays",
           {{[&] { our_pairs = pairs; }, [&] { sort_in_place(together, our_pairs, which.count); }},
            {restore, [&] { require_ok(duosort_sort(apart.get(), &arrays)); }}});
    require_same(our_pairs, interleaved(our_keys, our_values), which.name);
}

void scaling(const sort_case &which) {
    const bytes keys = which.keys();
    const owned_plan all = cpu_plan(which.kind), one = cpu_plan(which.kind, 1);
    bytes by_all, by_one;
    report("scaling/" + which.name, "one thread",
           {{[&] { by_all = keys; }, [&] { sort_in_place(all, by_all, which.count); }},
            {[&] { by_one = keys; }, [&] { sort_in_place(one, by_one, which.count); }}},
           3);
    require_same(by_all, by_one, which.name);
}

} // namespace

int main(int argc, char **argv) {
    const auto wanted = [&](const std::string &name) {
        return argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc;
    };
    std::printf("%-30s %10s %10s %6s\n", "# case; medians in ms", "duosort", "yardstick", "ratio");
    for (const size_t length : {100, 10000, 0}) {
        for (int threaded = 0; threaded <= 1 && wanted("segments"); threaded++) {
            segments(length, threaded != 0);
        }
    }
    if (wanted("records")) {
        records();
    }
    if (wanted("scaling")) {
        for (const std::string pattern : {"uniform", "zipf", "narrow", "and3"}) {
            scaling(sort_case("u32/" + pattern + "/2^28"));
        }
    }
}
