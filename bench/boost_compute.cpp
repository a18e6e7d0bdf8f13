// duosort beside Boost.Compute's sort, on one OpenCL queue with the data on the device.
#include "bench/device_sort.hpp"

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>

namespace {

namespace compute = boost::compute;

template <typename Key> void compare(const gpu &device, const sort_case &which) {
    const bytes keys = which.keys();
    const device_sort ours(device, which, keys, {});

    compute::command_queue queue(device.queue);
    const auto *first = reinterpret_cast<const Key *>(keys.data());
    const compute::vector<Key> input(first, first + which.count, queue);
    compute::vector<Key> sorted(which.count, queue.get_context());
    const auto restore = [&] {
        compute::copy(input.begin(), input.end(), sorted.begin(), queue);
        queue.finish();
    };
    const auto sort = [&] {
        compute::sort(sorted.begin(), sorted.end(), queue);
        queue.finish();
    };

    const std::vector<laps> times = race({{[] {}, [&] { ours.run(); }}, {restore, sort}}, 11);
    bytes theirs(keys.size());
    queue.enqueue_read_buffer(sorted.get_buffer(), 0, theirs.size(), theirs.data());
    require_same(ours.keys_out.download(), theirs, which.name);
    std::printf("%-28s %10.1f %10.1f %6.2f\n", which.name.c_str(), median(times[0]) * 1e6,
                median(times[1]) * 1e6, median_ratio(times[1], times[0]));
}

} // namespace

int main(int argc, char **argv) try {
    const std::vector<sort_case> cases =
        choose_cases(argc, argv, {"u32/uniform/2^24", "u32/uniform/2^28", "u64/uniform/2^24"});
    const gpu device;
    std::printf("# Boost %s. Medians in microseconds.\n", BOOST_LIB_VERSION);
    std::printf("%-28s %10s %10s %6s\n", "# case", "duosort", "Boost", "ratio");
    for (const sort_case &which : cases) {
        if (which.kind.carries != payload::none || which.kind.type >= DUOSORT_F32) {
            fail(which.name + ": this benchmark takes u32 and u64 keys alone");
        }
        (which.kind.type == DUOSORT_U32 ? compare<cl_uint> : compare<cl_ulong>)(device, which);
    }
} catch (const std::exception &error) {
    fail(error.what());
}
