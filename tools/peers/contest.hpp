// What the peer benchmarks share: cases, interleaved timing and the result table.
#ifndef DUOSORT_CONTEST_HPP
#define DUOSORT_CONTEST_HPP

#include "duosort.h"
#include "tools/workload.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

using bytes = std::vector<unsigned char>;

[[noreturn]] inline void fail(const std::string &cause) {
    std::fprintf(stderr, "%s\n", cause.c_str());
    std::exit(EXIT_FAILURE);
}

inline void require_ok(duosort_status status) {
    if (status != DUOSORT_OK) {
        fail(duosort_last_error());
    }
}

enum class payload { none, values, permutation };

struct sort_kind {
    const char *name;
    duosort_key_type type;
    payload carries; // 4 bytes for each key
};

constexpr sort_kind u32_keys{"u32", DUOSORT_U32, payload::none};
constexpr sort_kind f32_keys{"f32", DUOSORT_F32, payload::none};
constexpr sort_kind u64_keys{"u64", DUOSORT_U64, payload::none};
constexpr sort_kind f64_keys{"f64", DUOSORT_F64, payload::none};
constexpr sort_kind u32_pairs{"u32+u32", DUOSORT_U32, payload::values};
constexpr sort_kind u64_pairs{"u64+u32", DUOSORT_U64, payload::values};
constexpr sort_kind u32_permutation{"u32+permutation", DUOSORT_U32, payload::permutation};

struct sort_case {
    sort_kind kind;
    key_pattern pattern;
    unsigned log_count;

    size_t count() const { return size_t{1} << log_count; }

    std::string name() const {
        return std::string(kind.name) + "/" + pattern_names[pattern] + "/" +
               std::to_string(log_count);
    }

    bytes keys() const {
        bytes made(count() * key_size_of(kind.type));
        make_keys(made.data(), kind.type, count(), pattern, log_count);
        return made;
    }
};

// The cases that the arguments name, such as u32/uniform/24, or else `usual`.
inline std::vector<sort_case> choose_cases(int argc, char **argv,
                                           const std::vector<sort_case> &usual) {
    std::vector<sort_case> possible;
    for (const sort_kind &kind :
         {u32_keys, f32_keys, u64_keys, f64_keys, u32_pairs, u64_pairs, u32_permutation}) {
        for (int pattern = 0; pattern < PATTERNS; pattern++) {
            for (unsigned log_count = 0; log_count <= 30; log_count++) {
                possible.push_back({kind, static_cast<key_pattern>(pattern), log_count});
            }
        }
    }
    std::vector<sort_case> chosen;
    for (int i = 1; i < argc; i++) {
        const auto found = std::find_if(possible.begin(), possible.end(),
                                        [&](const sort_case &c) { return c.name() == argv[i]; });
        if (found == possible.end()) {
            fail(std::string(argv[i]) + " is not a case such as u32/uniform/24");
        }
        chosen.push_back(*found);
    }
    return chosen.empty() ? usual : chosen;
}

inline duosort_plan *make_cpu_plan(duosort_key_type type, unsigned threads) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = DUOSORT_BACKEND_CPU;
    config.threads = threads;
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = type;
    duosort_context *context = nullptr;
    duosort_plan *plan = nullptr;
    require_ok(duosort_context_create(&config, &context));
    require_ok(duosort_plan_create(context, &desc, &plan));
    duosort_context_destroy(context);
    return plan;
}

inline void sort_in_place(duosort_plan *plan, bytes &keys, size_t count) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = keys.data();
    arrays.count = count;
    require_ok(duosort_sort(plan, &arrays));
}

struct contestant {
    std::function<void()> before; // not timed
    std::function<void()> sort;
};

// Median seconds for each. They take turns, so that a drifting machine treats all alike.
inline std::vector<double> race(const std::vector<contestant> &field, size_t rounds) {
    std::vector<std::vector<double>> samples(field.size());
    for (size_t round = 0; round <= rounds; round++) {
        for (size_t i = 0; i < field.size(); i++) {
            field[i].before();
            const double start = now_seconds();
            field[i].sort();
            samples[i].push_back(now_seconds() - start);
        }
    }
    std::vector<double> medians;
    medians.reserve(samples.size());
    for (std::vector<double> &times : samples) {
        medians.push_back(median_of(times.data() + 1, rounds)); // the first round only warms up
    }
    return medians;
}

inline void require_same(const bytes &ours, const bytes &theirs, const sort_case &which) {
    if (ours != theirs) {
        fail(which.name() + ": the outputs differ");
    }
}

#endif
