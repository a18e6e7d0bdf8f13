/* The variables that the manual's C++ statements may use without declaring them. */
#include <duosort.hpp>

#include <cassert>
#include <cstdint>
#include <iostream>

struct particle {
    float x, y, z;
};

int main() try {
    const std::size_t count = 6;
    [[maybe_unused]] std::vector<float> keys{2.5F, -1, 0.25F, 2.5F, 9, -7};
    [[maybe_unused]] std::vector<float> depths{0.5F, 9, 0.25F, 4, 9, 1};
    [[maybe_unused]] std::vector<std::uint32_t> cells{7, 2, 7, 0, 2, 5};
    [[maybe_unused]] std::vector<double> masses{1, 2, 3, 4, 5, 6};
    [[maybe_unused]] std::vector<std::array<float, 3>> positions(count);
    [[maybe_unused]] std::vector<particle> particles(count);
    /* The page's statements go here. */
    std::cerr << duosort_last_error();
    return *duosort_last_error() == '\0' ? 0 : 1;
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
