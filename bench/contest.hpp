// What the peer benchmarks share: cases, interleaved timing and the result table.
#ifndef DUOSORT_CONTEST_HPP
#define DUOSORT_CONTEST_HPP

#include "duosort.h"
#include "tools/workload.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <memory>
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

enum class payload { none, values, permutation, in_record };

struct sort_kind {
    const char *name;
    duosort_key_type type;
    payload carries;
    size_t payload_size = sizeof(uint32_t);
};

constexpr sort_kind sort_kinds[] = {{"u16", DUOSORT_U16, payload::none},
                                    {"u32", DUOSORT_U32, payload::none},
                                    {"f32", DUOSORT_F32, payload::none},
                                    {"u64", DUOSORT_U64, payload::none},
                                    {"f64", DUOSORT_F64, payload::none},
                                    {"u32+u32", DUOSORT_U32, payload::values},
                                    {"u64+u32", DUOSORT_U64, payload::values},
                                    {"f32+u32", DUOSORT_F32, payload::values},
                                    {"f64+u32", DUOSORT_F64, payload::values},
                                    {"f32+u64", DUOSORT_F32, payload::values, sizeof(uint64_t)},
                                    {"u64+u64", DUOSORT_U64, payload::values, sizeof(uint64_t)},
                                    {"u32+record", DUOSORT_U32, payload::in_record},
                                    {"u32+permutation", DUOSORT_U32, payload::permutation}};

// KIND/PATTERN/COUNT, such as u32/uniform/2^24. The patterns "file" and "file2" read the files that
// KEYS and KEYS2 name. VARIANT, from 0 to 2, picks the parameters of the field keys.
struct sort_case {
    std::string name;
    sort_kind kind{};
    key_pattern pattern = PATTERNS; // for a file
    std::string file_variable;
    size_t count = 0;

    explicit sort_case(const std::string &text) : name(text) {
        const size_t first = text.find('/');
        const size_t last = text.rfind('/');
        const std::string middle = text.substr(first + 1, last - first - 1);
        for (const sort_kind &known : sort_kinds) {
            kind = text.substr(0, first) == known.name ? known : kind;
        }
        pattern = static_cast<key_pattern>(
            std::find(pattern_names, pattern_names + PATTERNS, middle) - pattern_names);
        file_variable = middle == "file" ? "KEYS" : middle == "file2" ? "KEYS2" : "";
        const bool is_power = text.compare(last + 1, 2, "2^") == 0;
        const size_t number = std::strtoul(text.c_str() + last + (is_power ? 3 : 1), nullptr, 10);
        count = is_power ? size_t{number <= 30} << number % 32 : number;
        if (kind.name == nullptr || (pattern == PATTERNS && file_variable.empty()) || count == 0) {
            fail(text + " is not a case such as u32/uniform/2^24");
        }
    }

    bytes keys(size_t arrays = 1) const {
        const size_t size = count * key_size_of(kind.type);
        const char *chosen = std::getenv("VARIANT");
        const size_t variant = chosen != nullptr ? std::strtoul(chosen, nullptr, 10) : 0;
        bytes made(arrays * size);
        for (size_t i = 0; i < arrays && pattern != PATTERNS; i++) {
            make_keys(&made[i * size], kind.type, count, pattern,
                      (count + i) * PATTERN_VARIANTS + variant);
        }
        const char *path = std::getenv(file_variable.c_str());
        if (pattern == PATTERNS && !std::ifstream(path != nullptr ? path : "", std::ios::binary)
                                        .read(reinterpret_cast<char *>(made.data()),
                                              static_cast<std::streamsize>(made.size()))) {
            fail(file_variable + " must name a file of " + std::to_string(made.size()) +
                 " bytes or more");
        }
        return made;
    }
};

inline std::vector<sort_case> choose_cases(int argc, char **argv,
                                           const std::vector<std::string> &usual) {
    return argc > 1 ? std::vector<sort_case>(argv + 1, argv + argc)
                    : std::vector<sort_case>(usual.begin(), usual.end());
}

// 32-bit values that count up to `period`, again and again. Sorted along, they are the permutation.
inline bytes numbered(size_t count, size_t period) {
    bytes values(count * sizeof(uint32_t));
    for (size_t i = 0; i < count; i++) {
        reinterpret_cast<uint32_t *>(values.data())[i] = static_cast<uint32_t>(i % period);
    }
    return values;
}

// Records of two 4-byte fields.
inline bytes interleaved(const bytes &first, const bytes &second) {
    bytes pairs(2 * first.size());
    for (size_t at = 0; at < first.size(); at += sizeof(uint32_t)) {
        std::memcpy(&pairs[2 * at], &first[at], sizeof(uint32_t));
        std::memcpy(&pairs[2 * at + sizeof(uint32_t)], &second[at], sizeof(uint32_t));
    }
    return pairs;
}

// The offsets of segments of one length; or for 0 of a power law, under which one in L is L or
// longer.
inline std::vector<uint32_t> segment_offsets(size_t count, size_t length) {
    std::vector<uint32_t> dice(length > 0 ? 0 : count);
    make_keys(dice.data(), DUOSORT_U32, dice.size(), PATTERN_BITS, 1);
    std::vector<uint32_t> offsets = {0};
    while (offsets.back() < count) {
        const size_t next = length > 0 ? length : UINT32_MAX / (dice[offsets.size() - 1] | 1);
        offsets.push_back(static_cast<uint32_t>(std::min(offsets.back() + next, count)));
    }
    return offsets;
}

inline duosort_desc describe(sort_kind kind, size_t max_count, uint64_t flags = 0) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = kind.type;
    desc.max_count = max_count;
    desc.value_size = kind.carries == payload::values ? kind.payload_size : 0;
    desc.record_size = kind.carries == payload::in_record ? 2 * sizeof(uint32_t) : 0;
    desc.flags = flags | (kind.carries == payload::permutation ? DUOSORT_PREPARE_PERMUTATION : 0);
    return desc;
}

using owned_plan = std::unique_ptr<duosort_plan, void (*)(duosort_plan *)>;

inline owned_plan make_host_plan(const duosort_desc &desc, duosort_backend backend,
                                 unsigned threads) {
    duosort_config config = DUOSORT_CONFIG_INIT;
    config.backend = backend;
    config.threads = threads;
    duosort_context *context = nullptr;
    duosort_plan *plan = nullptr;
    require_ok(duosort_context_create(&config, &context));
    require_ok(duosort_plan_create(context, &desc, &plan));
    duosort_context_destroy(context);
    return {plan, duosort_plan_destroy};
}

inline void sort_in_place(const owned_plan &plan, bytes &keys, size_t count) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.keys = keys.data();
    arrays.count = count;
    require_ok(duosort_sort(plan.get(), &arrays));
}

struct contestant {
    std::function<void()> before; // not timed
    std::function<void()> sort;
};

using laps = std::vector<double>; // seconds in each round

// They take turns, so that a drifting machine treats all alike. One more round first warms up.
inline std::vector<laps> race(const std::vector<contestant> &field, size_t rounds) {
    std::vector<laps> times(field.size(), laps(rounds));
    for (size_t turn = 0; turn <= rounds; turn++) {
        for (size_t i = 0; i < field.size(); i++) {
            field[i].before();
            const double start = now_seconds();
            field[i].sort();
            times[i][turn > 0 ? turn - 1 : 0] = now_seconds() - start;
        }
    }
    return times;
}

inline double median(laps times) { return median_of(times.data(), times.size()); }

inline double median_ratio(laps above, const laps &below) {
    std::transform(above.begin(), above.end(), below.begin(), above.begin(), std::divides<>());
    return median(above);
}

inline void require_same(const bytes &ours, const bytes &theirs, const std::string &name) {
    if (ours != theirs) {
        fail(name + ": the outputs differ");
    }
}

template <typename Element> bytes as_bytes(const std::vector<Element> &elements) {
    const auto *first = reinterpret_cast<const unsigned char *>(elements.data());
    return {first, first + elements.size() * sizeof(Element)};
}

#endif
