// duosort's operations on tables on the CPU, each beside a yardstick: vqsort, or duosort's own full
// sort of random keys. Outputs are verified. DUOSORT_THREADS sets the threads. Arguments pick among
// long, columns, top, rows, select, merge and groups.
#include "bench/contest.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <numeric>

namespace {

constexpr size_t count = 10000000;

void report(const std::string &name, const char *yardstick, const std::vector<contestant> &field) {
    const std::vector<laps> times = race(field, 7);
    std::printf("%-30s %10.2f %10.2f %6.2f  %s\n", name.c_str(), median(times[0]) * 1e3,
                median(times[1]) * 1e3, median_ratio(times[1], times[0]), yardstick);
    std::fflush(stdout);
}

owned_plan plan_for(duosort_key_type type, const duosort_later_key *later = nullptr) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    desc.key_type = type;
    desc.later_keys = later;
    desc.later_key_count = later != nullptr ? 1 : 0;
    return make_host_plan(desc, DUOSORT_BACKEND_CPU, 0);
}

template <typename Key>
std::vector<Key> keys_of(duosort_key_type type, key_pattern pattern, uint64_t seed = 0) {
    std::vector<Key> keys(count);
    make_keys(keys.data(), type, count, pattern, seed * PATTERN_VARIANTS);
    return keys;
}

duosort_arrays from_to(const void *keys, void *keys_out) {
    duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
    arrays.count = count;
    arrays.keys = const_cast<void *>(keys);
    arrays.keys_out = keys_out;
    return arrays;
}

// Random keys, out of place like the operations that it is the yardstick for.
template <typename Key> struct full_sort {
    owned_plan plan;
    std::vector<Key> keys;
    std::vector<Key> sorted = std::vector<Key>(count);

    explicit full_sort(duosort_key_type type)
        : plan(plan_for(type)), keys(keys_of<Key>(type, PATTERN_UNIFORM)) {}

    contestant entry() {
        return {[] {},
                [this] {
                    const duosort_arrays arrays = from_to(keys.data(), sorted.data());
                    require_ok(duosort_sort(plan.get(), &arrays));
                }};
    }
};

void long_keys(key_pattern high_pattern) {
    const auto highs = keys_of<uint64_t>(DUOSORT_U64, high_pattern);
    const auto lows = keys_of<uint64_t>(DUOSORT_U64, PATTERN_UNIFORM, 1);
    std::vector<hwy::uint128_t> keys(count), ours, theirs;
    for (size_t i = 0; i < count; i++) {
        keys[i] = {lows[i], highs[i]};
    }
    const owned_plan plan = plan_for(DUOSORT_U128);
    const std::string name = std::string("u128/") + pattern_names[high_pattern];
    report(name, "vqsort",
           {{[&] { ours = keys; },
             [&] {
                 const duosort_arrays arrays = from_to(ours.data(), nullptr);
                 require_ok(duosort_sort(plan.get(), &arrays));
             }},
            {[&] { theirs = keys; },
             [&] { hwy::Sorter()(theirs.data(), count, hwy::SortAscending()); }}});
    require_same(as_bytes(ours), as_bytes(theirs), name);
}

void two_columns() {
    const auto first = keys_of<uint32_t>(DUOSORT_U32, PATTERN_CELLS);
    const auto second = keys_of<uint32_t>(DUOSORT_U32, PATTERN_UNIFORM);
    const duosort_later_key later = {DUOSORT_U32, DUOSORT_ASCENDING, 0, 0};
    const owned_plan plan = plan_for(DUOSORT_U32, &later);
    std::vector<uint32_t> ours[2] = {first, second}, theirs[2] = {first, second};
    const duosort_column column = {const_cast<uint32_t *>(second.data()), ours[1].data(), 0};
    duosort_arrays arrays = from_to(first.data(), ours[0].data());
    arrays.later_keys = &column;
    std::vector<uint64_t> packed(count);
    const auto pack_sort_unpack = [&] {
        for (size_t i = 0; i < count; i++) {
            packed[i] = uint64_t{first[i]} << 32 | second[i];
        }
        hwy::Sorter()(packed.data(), count, hwy::SortAscending());
        for (size_t i = 0; i < count; i++) {
            theirs[0][i] = static_cast<uint32_t>(packed[i] >> 32);
            theirs[1][i] = static_cast<uint32_t>(packed[i]);
        }
    };
    report("two u32 columns", "vqsort, packed in u64",
           {{[] {}, [&] { require_ok(duosort_sort(plan.get(), &arrays)); }},
            {[] {}, pack_sort_unpack}});
    for (size_t i = 0; i < 2; i++) {
        require_same(as_bytes(ours[i]), as_bytes(theirs[i]), "two columns");
    }
}

template <typename Key>
void top(const char *type_name, duosort_key_type type, key_pattern pattern,
         const std::vector<size_t> &ks) {
    full_sort<Key> yardstick(type);
    const auto keys = keys_of<Key>(type, pattern);
    std::vector<Key> sorted = keys;
    hwy::Sorter()(sorted.data(), count, hwy::SortAscending());
    for (const size_t k : ks) {
        std::vector<Key> first(k);
        const duosort_arrays arrays = from_to(keys.data(), first.data());
        const std::string name =
            "top-" + std::to_string(k) + "/" + type_name + "/" + pattern_names[pattern];
        report(name, "full sort",
               {{[] {}, [&] { require_ok(duosort_top(yardstick.plan.get(), &arrays, k)); }},
                yardstick.entry()});
        require_same(as_bytes(first), as_bytes(std::vector<Key>(sorted.data(), sorted.data() + k)),
                     name);
    }
}

void top_of_rows(size_t length, size_t k) {
    full_sort<float> all(DUOSORT_F32);
    const std::vector<uint32_t> offsets = segment_offsets(count, length);
    std::vector<float> first(count / length * k), wanted;
    duosort_arrays rows = from_to(all.keys.data(), all.sorted.data());
    rows.segment_count = offsets.size() - 1;
    rows.segment_offsets = offsets.data();
    duosort_arrays some = rows;
    some.keys_out = first.data();
    const std::string name = "top-" + std::to_string(k) + "/rows of " + std::to_string(length);
    report(name, "sort of each row",
           {{[] {}, [&] { require_ok(duosort_top(all.plan.get(), &some, k)); }},
            {[] {}, [&] { require_ok(duosort_sort(all.plan.get(), &rows)); }}});
    for (size_t i = 0; i < first.size(); i++) {
        wanted.push_back(all.sorted[i / k * length + i % k]);
    }
    require_same(as_bytes(first), as_bytes(wanted), name);
}

void select(uint32_t rank_count) {
    full_sort<float> yardstick(DUOSORT_F32);
    std::vector<uint32_t> ranks;
    for (size_t i = 1; i <= rank_count; i++) {
        ranks.push_back(static_cast<uint32_t>(i * count / (rank_count + 1)));
    }
    std::vector<float> found(rank_count), parted(count), wanted;
    duosort_arrays selection = from_to(yardstick.keys.data(), found.data());
    selection.rank_count = rank_count;
    selection.ranks = ranks.data();
    duosort_arrays partition = selection;
    partition.keys_out = parted.data();
    const std::string name = "/" + std::to_string(rank_count) + " ranks";
    report("select" + name, "full sort",
           {{[] {}, [&] { require_ok(duosort_select(yardstick.plan.get(), &selection)); }},
            yardstick.entry()});
    report("partition" + name, "full sort",
           {{[] {}, [&] { require_ok(duosort_partition(yardstick.plan.get(), &partition)); }},
            yardstick.entry()});
    size_t begin = 0;
    for (const uint32_t rank : ranks) {
        wanted.push_back(yardstick.sorted[rank]);
        hwy::Sorter()(&parted[begin], rank - begin, hwy::SortAscending());
        begin = rank + 1;
    }
    hwy::Sorter()(&parted[begin], count - begin, hwy::SortAscending());
    require_same(as_bytes(found), as_bytes(wanted), "select" + name);
    require_same(as_bytes(parted), as_bytes(yardstick.sorted), "partition" + name);
}

void merge(size_t segments) {
    full_sort<uint64_t> yardstick(DUOSORT_U64);
    const std::vector<uint32_t> offsets = segment_offsets(count, count / segments);
    std::vector<uint64_t> runs(count), merged(count);
    duosort_arrays arrays = from_to(yardstick.keys.data(), runs.data());
    arrays.segment_count = offsets.size() - 1;
    arrays.segment_offsets = offsets.data();
    require_ok(duosort_sort(yardstick.plan.get(), &arrays));
    arrays.keys = runs.data();
    arrays.keys_out = merged.data();
    const std::string name = "merge/u64/" + std::to_string(segments) + " segments";
    report(name, "full sort",
           {{[] {}, [&] { require_ok(duosort_merge(yardstick.plan.get(), &arrays)); }},
            yardstick.entry()});
    require_same(as_bytes(merged), as_bytes(yardstick.sorted), name);
}

void groups() {
    auto cells = keys_of<uint32_t>(DUOSORT_U32, PATTERN_CELLS);
    hwy::Sorter()(cells.data(), count, hwy::SortAscending());
    const auto addends = keys_of<uint32_t>(DUOSORT_U32, PATTERN_UNIFORM);
    const owned_plan plan = plan_for(DUOSORT_U32);
    std::vector<uint32_t> ours(count), theirs(count);
    uint32_t group_count = 0;
    duosort_reduce_arrays sums = DUOSORT_REDUCE_ARRAYS_INIT;
    sums.count = count;
    sums.element_type = DUOSORT_U32;
    sums.keys = cells.data();
    sums.input = addends.data();
    sums.output = ours.data();
    sums.group_count = &group_count;
    const auto sum_by_loop = [&] {
        uint32_t *sum = theirs.data();
        *sum = addends[0];
        for (size_t i = 1; i < count; i++) {
            const bool same = cells[i] == cells[i - 1];
            const uint32_t before = same ? *sum : 0;
            sum += same ? 0 : 1;
            *sum = before + addends[i];
        }
    };
    report("sum by key/cells", "plain loop",
           {{[] {}, [&] { require_ok(duosort_reduce(plan.get(), &sums)); }}, {[] {}, sum_by_loop}});
    require_same(as_bytes(ours), as_bytes(theirs), "sum by key");

    duosort_scan_arrays scan = DUOSORT_SCAN_ARRAYS_INIT;
    scan.count = count;
    scan.input = const_cast<uint32_t *>(addends.data());
    scan.output = ours.data();
    report("scan/u32", "std::exclusive_scan",
           {{[] {}, [&] { require_ok(duosort_scan(plan.get(), &scan)); }},
            {[] {},
             [&] { std::exclusive_scan(addends.begin(), addends.end(), theirs.begin(), 0U); }}});
    require_same(as_bytes(ours), as_bytes(theirs), "scan");
}

} // namespace

int main(int argc, char **argv) {
    const auto wanted = [&](const std::string &name) {
        return argc == 1 || std::find(argv + 1, argv + argc, name) != argv + argc;
    };
    std::printf("%-30s %10s %10s %6s\n", "# case; medians in ms", "duosort", "yardstick", "ratio");
    if (wanted("long")) {
        long_keys(PATTERN_UNIFORM);
        long_keys(PATTERN_CELLS);
        long_keys(PATTERN_SIXTEEN);
    }
    if (wanted("columns")) {
        two_columns();
    }
    if (wanted("top")) {
        const std::vector<size_t> ks = {1000,          count / 20,     count / 2,
                                        count / 4 * 3, count / 10 * 9, count - 1};
        top<uint32_t>("u32", DUOSORT_U32, PATTERN_UNIFORM, ks);
        top<uint32_t>("u32", DUOSORT_U32, PATTERN_SORTED, {count / 20, count - 1});
        top<uint32_t>("u32", DUOSORT_U32, PATTERN_REVERSED, {count / 20, count - 1});
        top<double>("f64", DUOSORT_F64, PATTERN_UNIFORM, {count / 20, count / 10 * 9});
    }
    if (wanted("rows")) {
        top_of_rows(100, 5);
        top_of_rows(50000, 50);
    }
    if (wanted("select")) {
        select(1);
        select(3);
    }
    for (const size_t segments : {2, 16, 100}) {
        if (wanted("merge")) {
            merge(segments);
        }
    }
    if (wanted("groups")) {
        groups();
    }
}
