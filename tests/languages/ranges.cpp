/* duosort.hpp, against std::stable_sort. */
#include <duosort.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <valarray>
#if __cplusplus >= 202002L
#include <span>
#endif

#define EXPECT(...) expect((__VA_ARGS__), #__VA_ARGS__, __LINE__)

struct half {
    std::uint16_t bits;
};
template <> inline constexpr duosort_key_type duosort::key_type<half> = DUOSORT_F16;

namespace {

using indices = std::vector<std::size_t>;
enum class side : short { left = -1, right = 1 };

static_assert(duosort::key_type<bool> == DUOSORT_U8);
static_assert(duosort::key_type<char> == (std::is_signed_v<char> ? DUOSORT_I8 : DUOSORT_U8));
static_assert(duosort::key_type<std::byte> == DUOSORT_U8);
static_assert(duosort::key_type<char16_t> == DUOSORT_U16);
static_assert(duosort::key_type<side> == DUOSORT_I16);
static_assert(duosort::key_type<unsigned> == DUOSORT_U32);
static_assert(duosort::key_type<long> == (sizeof(long) == 8 ? DUOSORT_I64 : DUOSORT_I32));
static_assert(duosort::key_type<unsigned long long> == DUOSORT_U64);
static_assert(!std::is_copy_constructible_v<duosort::plan>);
static_assert(std::is_nothrow_move_assignable_v<duosort::plan>);
static_assert(std::is_nothrow_move_assignable_v<duosort::context>);

void expect(bool holds, const char *what, int line) {
    if (!holds) {
        std::printf("ranges.cpp:%d: %s\n", line, what);
        std::exit(EXIT_FAILURE);
    }
}

template <class Call> bool refuses(const char *cause, Call call) {
    try {
        call();
    } catch (const duosort::error &failure) {
        std::puts(failure.what());
        return failure.status() == DUOSORT_ERROR_INVALID && std::strstr(failure.what(), cause);
    }
    return false;
}

/* Of both signs, with many ties, and too many for the CPU's path for few keys. */
std::vector<int> numbers() {
    std::vector<int> made(5000);
    std::uint32_t random = 1;
    for (int &number : made) {
        random = random * 1664525 + 1013904223;
        number = static_cast<int>(random >> 24) - 128;
    }
    return made;
}

/* Through a function pointer, so that std::stable_sort is compiled once. */
indices stable_order(const void *keys, std::size_t count,
                     bool (*precedes)(const void *, std::size_t, std::size_t)) {
    indices order(count);
    for (std::size_t i = 0; i < count; i++) {
        order[i] = i;
    }
    std::stable_sort(order.begin(), order.end(),
                     [=](std::size_t a, std::size_t b) { return precedes(keys, a, b); });
    return order;
}

template <class Key> bool less(const void *keys, std::size_t a, std::size_t b) {
    return static_cast<const Key *>(keys)[a] < static_cast<const Key *>(keys)[b];
}

template <class Key> bool greater(const void *keys, std::size_t a, std::size_t b) {
    return less<Key>(keys, b, a);
}

template <class T>
bool is_reordered(const std::vector<T> &got, const std::vector<T> &input, const indices &order) {
    bool same = true;
    for (std::size_t i = 0; i < order.size(); i++) {
        same = same && got[i] == input[order[i]];
    }
    return same;
}

template <class Key> void test_keys(const std::vector<Key> &input) {
    const indices rising = stable_order(input.data(), input.size(), less<Key>);
    const indices falling = stable_order(input.data(), input.size(), greater<Key>);
    EXPECT(duosort::argsort(input) == rising);
    EXPECT(duosort::argsort(input, DUOSORT_DESCENDING) == falling);
    std::vector<Key> keys = input;
    duosort::sort(keys);
    EXPECT(is_reordered(keys, input, rising));
    duosort::sort(keys, DUOSORT_DESCENDING);
    EXPECT(is_reordered(keys, input, falling));
}

template <class Key> void test_numbers() {
    std::vector<Key> keys;
    for (const int number : numbers()) {
        keys.push_back(static_cast<Key>(number));
    }
    test_keys(keys);
}

void test_other_keys() {
    std::vector<std::array<unsigned char, 11>> strings;
    for (const int number : numbers()) {
        strings.push_back({static_cast<unsigned char>(number & 0x81)});
        strings.back().back() = static_cast<unsigned char>(number);
    }
    test_keys(strings);

    char names[3][4] = {"owl", "ant", "ox"};
    duosort::sort(names);
    EXPECT(std::memcmp(names, "ant\0owl\0ox\0", sizeof names) == 0);

    const half one_minus_two_zero[] = {{0x3C00}, {0xC000}, {0}};
    EXPECT(duosort::argsort(one_minus_two_zero) == indices{1, 2, 0});
}

struct pointers {
    int *first, *last;
    [[nodiscard]] int *begin() const { return first; }
    [[nodiscard]] int *end() const { return last; }
};

void test_ranges() {
    int plain[] = {9, 3, -1, 2, 0};
    duosort::sort(pointers{plain + 1, plain + 4});
    EXPECT(std::vector<int>(plain, plain + 5) == std::vector<int>{9, -1, 2, 3, 0});
    duosort::sort(pointers{nullptr, nullptr});

    std::string letters = "sorted";
    std::valarray<int> places{0, 1, 2, 3, 4, 5};
    duosort::sort_by_key(letters, places);
    EXPECT(letters == "deorst" && places[0] == 5 && places[5] == 3);
    EXPECT(duosort::argsort(std::string_view("cab")) == indices{1, 2, 0});
    EXPECT(duosort::argsort(std::array<bool, 3>{true, false, true}) == indices{1, 0, 2});

    std::vector<int> none;
    duosort::sort_by_key(none, std::vector<char>(), std::vector<float>());
    EXPECT(duosort::argsort(none).empty());
#if __cplusplus >= 202002L
    duosort::sort(std::span(plain).first(2));
    EXPECT(plain[0] == -1 && plain[1] == 9);
#endif
}

void test_values() {
    const std::vector<int> input = numbers();
    const indices order = stable_order(input.data(), input.size(), less<int>);
    std::vector<std::array<float, 3>> positions;
    std::vector<std::pair<short, char>> pairs;
    indices places;
    for (std::size_t i = 0; i < input.size(); i++) {
        positions.push_back({static_cast<float>(i), 1, 2});
        pairs.emplace_back(static_cast<short>(i), 'p');
        places.push_back(i);
    }
    auto keys = input;
    auto moved_positions = positions;
    auto moved_pairs = pairs;
    duosort::sort_by_key(keys, moved_positions, moved_pairs, places);
    EXPECT(is_reordered(keys, input, order) && places == order);
    EXPECT(is_reordered(moved_positions, positions, order));
    EXPECT(is_reordered(moved_pairs, pairs, order));

    const indices falling = stable_order(input.data(), input.size(), greater<int>);
    keys = input;
    moved_positions = positions;
    moved_pairs = pairs;
    duosort::sort_by_key(keys, moved_positions, moved_pairs, DUOSORT_DESCENDING);
    EXPECT(is_reordered(keys, input, falling));
    EXPECT(is_reordered(moved_positions, positions, falling));
    EXPECT(is_reordered(moved_pairs, pairs, falling));
}

void test_plans() {
    struct record {
        char name;
        float depth;
    };
    duosort_desc desc = duosort::desc_for<float>(DUOSORT_DESCENDING);
    desc.record_size = sizeof(record);
    desc.key_offset = offsetof(record, depth);
    duosort::plan first(duosort::context(), desc);
    duosort::plan plan = std::move(first);
    record records[] = {{'a', 1}, {'b', 3}, {'c', 2}};
    int places[] = {0, 1, 2};
    plan.sort(records, places);
    EXPECT(records[0].name == 'b' && records[1].name == 'c' && places[0] == 1 && places[2] == 0);
    EXPECT(refuses("elements have 4 bytes, but the plan's record_size is 8",
                   [&] { plan.sort(places); }));
}

void test_mistakes() {
    const std::vector<int> input{3, 1, 2};
    std::vector<int> keys = input;
    std::vector<float> three(3);
    std::vector<float> two(2);
    EXPECT(refuses("duosort: value range 2 has 2 elements, but keys has 3",
                   [&] { duosort::sort_by_key(keys, three, two); }));
    EXPECT(refuses("overlaps", [&] { duosort::sort_by_key(keys, keys); }));

    duosort_desc desc = duosort::desc_for<int>();
    desc.value_size = 8;
    duosort::plan plan(duosort::context(), desc);
    EXPECT(refuses("not of the plan's key_type", [&] { plan.sort(three); }));
    EXPECT(refuses("the plan's value_size is 8", [&] { plan.sort(keys, three); }));
    EXPECT(refuses("values is NULL", [&] { plan.sort(keys); }));
    EXPECT(refuses("DUOSORT_KEEP_KEYS", [&] { return plan.argsort(keys); }));
    desc.flags = DUOSORT_KEEP_KEYS;
    plan = duosort::plan(duosort::context(), desc);
    EXPECT(refuses("is for argsort", [&] { plan.sort(keys, std::vector<double>(3)); }));
    EXPECT(keys == input);

    char names[2][3] = {};
    plan = duosort::plan(duosort::context(), duosort::desc_for<char[4]>());
    EXPECT(refuses("the plan's key_size is 4", [&] { plan.sort(names); }));
    desc.index_size = 3;
    EXPECT(refuses("index_size", [&] { return duosort::plan(duosort::context(), desc); }));
    EXPECT(refuses("struct_size", [] { return duosort::context(duosort_config{}); }));
}

} // namespace

int main() try {
    test_numbers<char>();
    test_numbers<long long>();
    test_numbers<float>();
    test_numbers<double>();
#ifdef __SIZEOF_INT128__
    test_numbers<__int128_t>();
    static_assert(duosort::key_type<__uint128_t> == DUOSORT_U128);
#endif
    test_other_keys();
    test_ranges();
    test_values();
    test_plans();
    test_mistakes();
} catch (const std::exception &failure) {
    std::puts(failure.what());
    return EXIT_FAILURE;
}
