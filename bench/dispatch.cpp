// AUTO beside both forced backends, on keys in host memory, with DUOSORT_THREADS threads. The loss
// is its time over the better one's. Arguments are cases, which share one context for each backend;
// or for cold starts "cold", and then counts of u32 keys.
#include "bench/contest.hpp"

#include <numeric>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr duosort_backend backends[] = {DUOSORT_BACKEND_AUTO, DUOSORT_BACKEND_CPU,
                                        DUOSORT_BACKEND_OPENCL};

void report(const sort_case &which, const std::vector<laps> &times) {
    const size_t better = median(times[1]) < median(times[2]) ? 1 : 2;
    std::printf("%-32s %12.2f %12.2f %12.2f %7.2f\n", which.name.c_str(), median(times[0]) * 1e6,
                median(times[1]) * 1e6, median(times[2]) * 1e6,
                median_ratio(times[0], times[better]));
    std::fflush(stdout);
}

// Each contestant's turn follows an untimed one, as the others have left the caches and the
// threads cold.
void warm(const sort_case &which, const std::vector<duosort_context *> &contexts) {
    std::vector<owned_plan> plans;
    for (duosort_context *context : contexts) {
        const duosort_desc desc = describe(which.kind, which.count);
        duosort_plan *plan = nullptr;
        require_ok(duosort_plan_create(context, &desc, &plan));
        require_ok(duosort_plan_prepare(plan));
        plans.emplace_back(plan, duosort_plan_destroy);
    }
    std::vector<uint32_t> permutation(which.kind.carries == payload::permutation ? which.count : 0);
    const size_t arrays = std::clamp<size_t>(10000 / which.count, 1, 100);
    const size_t size = which.count * key_size_of(which.kind.type);
    const bytes keys = which.keys(arrays);
    std::vector<bytes> sorted(plans.size());
    std::vector<contestant> field;
    for (size_t i = 0; i < plans.size(); i++) {
        const auto sort = [&, i] {
            duosort_arrays call = DUOSORT_ARRAYS_INIT;
            call.count = which.count;
            call.permutation = permutation.data();
            for (size_t array = 0; array < arrays; array++) {
                call.keys = &sorted[i][array * size];
                require_ok(duosort_sort(plans[i].get(), &call));
            }
        };
        const auto before = [&, i, sort] {
            if (which.count < 1 << 25) {
                sorted[i] = keys;
                sort();
            }
            sorted[i] = keys;
        };
        field.push_back({before, sort});
    }
    std::vector<laps> times = race(field, which.count < 1 << 25 ? 15 : 5);
    require_same(sorted[0], sorted[1], which.name);
    require_same(sorted[0], sorted[2], which.name);
    for (laps &own : times) {
        std::for_each(own.begin(), own.end(),
                      [&](double &lap) { lap /= static_cast<double>(arrays); });
    }
    report(which, times);
}

// From before the context to after the sort, in a new process.
double cold_seconds(const sort_case &which, const bytes &keys, duosort_backend backend) {
    int channel[2];
    double seconds = 0;
    if (pipe(channel) == 0 && fork() == 0) {
        bytes own = keys;
        const double start = now_seconds();
        const owned_plan plan = make_host_plan(describe(which.kind, 0), backend, 0);
        sort_in_place(plan, own, which.count);
        seconds = now_seconds() - start;
        const auto *first = reinterpret_cast<const uint32_t *>(own.data());
        const auto *input = reinterpret_cast<const uint32_t *>(keys.data());
        const bool right = std::is_sorted(first, first + which.count) &&
                           std::accumulate(first, first + which.count, 0ULL) ==
                               std::accumulate(input, input + which.count, 0ULL);
        _exit(right && write(channel[1], &seconds, sizeof seconds) > 0 ? 0 : 1);
    }
    close(channel[1]);
    if (read(channel[0], &seconds, sizeof seconds) != sizeof seconds) {
        fail(which.name + ": a cold start failed");
    }
    close(channel[0]);
    wait(nullptr);
    return seconds;
}

void cold(const sort_case &which) {
    const bytes keys = which.keys();
    std::vector<laps> times(3);
    const size_t rounds = which.count <= 1 << 20 ? 41 : which.count < 1 << 27 ? 9 : 3;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < (round == 0 ? 3 : 2); i++) {
            times[i].push_back(cold_seconds(which, keys, backends[i]));
        }
    }
    times[2].resize(times[0].size(), times[2][0]);
    report(which, times);
}

} // namespace

int main(int argc, char **argv) {
    std::printf("%-32s %12s %12s %12s %7s\n", "# medians in us", "auto", "cpu", "opencl", "loss");
    if (argc > 1 && std::string(argv[1]) == "cold") {
        std::for_each(argv + 2, argv + argc,
                      [](const std::string &count) { cold(sort_case("u32/uniform/" + count)); });
        return EXIT_SUCCESS;
    }
    std::vector<std::string> usual;
    for (const std::string count :
         {"/1000", "/2^14", "/2^16", "/2^18", "/2^20", "/2^22", "/2^24"}) {
        for (const std::string keys :
             {"u32/uniform", "u32/sorted", "u64/edges", "u64/sorted", "u64/times", "f64/long-tail",
              "f64/amounts", "u32+permutation/cells", "u32+permutation/time-step"}) {
            usual.push_back(keys + count);
        }
    }
    std::vector<duosort_context *> contexts;
    for (const duosort_backend backend : backends) {
        duosort_config config = DUOSORT_CONFIG_INIT;
        config.backend = backend;
        require_ok(duosort_context_create(&config, &contexts.emplace_back()));
    }
    for (const sort_case &which : choose_cases(argc, argv, usual)) {
        warm(which, contexts);
    }
    std::for_each(contexts.begin(), contexts.end(), duosort_context_destroy);
}
