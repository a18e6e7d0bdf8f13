// duosort's CPU backend beside Highway's vqsort, which has one thread. Both sort in place, with all
// memory allocated. Run it with OMP_PROC_BIND=true.
#include "tools/peers/contest.hpp"

#include <hwy/contrib/sort/vqsort.h>

namespace {

template <typename Key> void compare(const sort_case &which) {
    const bytes keys = which.keys();
    std::vector<bytes> outputs(3, keys);
    duosort_plan *plans[] = {make_cpu_plan(which.kind.type, 1), make_cpu_plan(which.kind.type, 2)};
    const hwy::Sorter vqsort;

    std::vector<contestant> field;
    for (size_t i = 0; i < outputs.size(); i++) {
        const auto sort = [&, i] {
            if (i == 2) {
                vqsort(reinterpret_cast<Key *>(outputs[i].data()), which.count(),
                       hwy::SortAscending());
            } else {
                sort_in_place(plans[i], outputs[i], which.count());
            }
        };
        field.push_back({[&, i] { outputs[i] = keys; }, sort});
    }
    const std::vector<double> seconds = race(field, 15);
    for (size_t i = 0; i < 2; i++) {
        require_same(outputs[i], outputs[2], which);
        duosort_plan_destroy(plans[i]);
    }
    const double millions = static_cast<double>(which.count()) / 1e6;
    std::printf("%-24s %9.0f %9.0f %9.0f %8.2f %8.2f\n", which.name().c_str(),
                millions / seconds[0], millions / seconds[1], millions / seconds[2],
                seconds[2] / seconds[0], seconds[2] / seconds[1]);
}

std::vector<sort_case> usual_cases() {
    std::vector<sort_case> cases;
    for (const sort_kind &kind : {u32_keys, u64_keys, f32_keys, f64_keys}) {
        for (const unsigned log_count : {10, 16, 20, 24}) {
            cases.push_back({kind, PATTERN_UNIFORM, log_count});
        }
    }
    for (const key_pattern pattern :
         {PATTERN_SIXTEEN, PATTERN_SORTED, PATTERN_ZIPF, PATTERN_AND3, PATTERN_MORTON}) {
        cases.push_back({u32_keys, pattern, 24});
    }
    return cases;
}

} // namespace

int main(int argc, char **argv) {
    const std::vector<sort_case> cases = choose_cases(argc, argv, usual_cases());
    std::printf("# Medians in millions of keys a second, and ratios to vqsort.\n");
    std::printf("%-24s %9s %9s %9s %8s %8s\n", "# case", "1 thread", "2 threads", "vqsort",
                "ratio 1", "ratio 2");
    for (const sort_case &which : cases) {
        if (which.kind.carries != payload::none) {
            fail(which.name() + ": this benchmark takes keys alone");
        }
        switch (which.kind.type) {
        case DUOSORT_U32:
            compare<uint32_t>(which);
            break;
        case DUOSORT_F32:
            compare<float>(which);
            break;
        case DUOSORT_U64:
            compare<uint64_t>(which);
            break;
        default:
            compare<double>(which);
        }
    }
}
