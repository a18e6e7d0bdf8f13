/* duosort for C++17: stable sorts of contiguous ranges in one line, and owning handles for the
 * contexts and plans of duosort.h. A call that fails throws duosort::error, and leaves its ranges
 * as they were.
 *
 * SPDX-License-Identifier: MIT */
#ifndef DUOSORT_HPP
#define DUOSORT_HPP

#if __cplusplus < 201703L
#error "duosort.hpp needs C++17: compile with -std=c++17, or include duosort.h"
#else

#include "duosort.h"

#include <array>
#include <cstddef>
#include <iterator>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace duosort {

/* ---- Errors ---- */

class error : public std::runtime_error {
  public:
    error(duosort_status status, const std::string &cause)
        : std::runtime_error("duosort: " + cause), status_(status) {}

    [[nodiscard]] duosort_status status() const noexcept { return status_; }

  private:
    duosort_status status_;
};

/* Turns the failure of any C call into an exception. */
inline void check(duosort_status status) {
    if (status != DUOSORT_OK) {
        throw error(status, duosort_last_error());
    }
}

/* ---- Key types ---- */

namespace detail {

inline constexpr duosort_key_type not_a_key{};

constexpr duosort_key_type integer_type(std::size_t size, bool is_signed) {
    switch (size) {
    case 1:
        return is_signed ? DUOSORT_I8 : DUOSORT_U8;
    case 2:
        return is_signed ? DUOSORT_I16 : DUOSORT_U16;
    case 4:
        return is_signed ? DUOSORT_I32 : DUOSORT_U32;
    case 8:
        return is_signed ? DUOSORT_I64 : DUOSORT_U64;
    case 16:
        return is_signed ? DUOSORT_I128 : DUOSORT_U128;
    default:
        return not_a_key;
    }
}

constexpr duosort_key_type float_type(int significand_bits) {
    switch (significand_bits) {
    case 8:
        return DUOSORT_BF16;
    case 11:
        return DUOSORT_F16;
    case 24:
        return DUOSORT_F32;
    case 53:
        return DUOSORT_F64;
    default:
        return not_a_key;
    }
}

/* Signed bytes are left out: they are numbers, which memcmp would put in another order. */
template <class T>
inline constexpr bool is_byte =
    std::is_same_v<T, char> || std::is_same_v<T, unsigned char> || std::is_same_v<T, std::byte>;

template <class T> inline constexpr bool is_byte_string = false;
template <class T, std::size_t N> inline constexpr bool is_byte_string<T[N]> = is_byte<T>;
template <class T, std::size_t N>
inline constexpr bool is_byte_string<std::array<T, N>> = N > 0 && is_byte<T>;

template <class T> constexpr duosort_key_type deduce_key_type() {
    if constexpr (std::is_enum_v<T>) {
        return deduce_key_type<std::underlying_type_t<T>>();
    } else if constexpr (std::is_floating_point_v<T>) {
        return float_type(std::numeric_limits<T>::digits);
    } else if constexpr (std::is_integral_v<T>) {
        return integer_type(sizeof(T), std::is_signed_v<T>);
    } else {
        return is_byte_string<T> ? DUOSORT_BYTES : not_a_key;
    }
}

#ifdef __SIZEOF_INT128__ /* which std::is_integral denies under -std=c++17 */
template <> constexpr duosort_key_type deduce_key_type<__int128_t>() { return DUOSORT_I128; }
template <> constexpr duosort_key_type deduce_key_type<__uint128_t>() { return DUOSORT_U128; }
#endif

} // namespace detail

/* Specialize this for a type of your own that holds a key and nothing else, such as a half. */
template <class Key> inline constexpr duosort_key_type key_type = detail::deduce_key_type<Key>();

/* ---- Ranges ---- */

namespace detail {

using std::begin;
using std::end;

template <class Range, class = void> inline constexpr bool has_data = false;
template <class Range>
inline constexpr bool has_data<Range, std::void_t<decltype(*std::data(std::declval<Range &>())),
                                                  decltype(std::size(std::declval<Range &>()))>> =
    true;

template <class Range> using iterator = decltype(begin(std::declval<Range &>()));

template <class Range, class = void> inline constexpr bool has_contiguous_iterators = false;
template <class Range>
inline constexpr bool has_contiguous_iterators<Range, std::void_t<iterator<Range>>> =
#ifdef __cpp_lib_ranges
    std::contiguous_iterator<iterator<Range>>;
#else
    std::is_pointer_v<iterator<Range>>;
#endif

template <class Range> auto *data_of(Range &range) {
    if constexpr (has_data<Range>) {
        return std::data(range);
    } else {
        return begin(range) == end(range) ? nullptr : std::addressof(*begin(range));
    }
}

template <class Range> std::size_t size_of(Range &range) {
    if constexpr (has_data<Range>) {
        return static_cast<std::size_t>(std::size(range));
    } else {
        return static_cast<std::size_t>(end(range) - begin(range));
    }
}

template <class Range>
using element = std::remove_pointer_t<decltype(data_of(std::declval<Range &>()))>;

template <class Range> using value = std::remove_const_t<element<Range>>;

/* Each of these asserts one rule, and returns whether it holds. Callers compile nothing more after
 * a broken rule, so that a mistake gives one error. */

template <class Range> constexpr bool require_contiguous() {
    constexpr bool holds = has_data<Range> || has_contiguous_iterators<Range>;
    static_assert(holds, "duosort: pass a contiguous range, such as a vector, an array or a span");
    return holds;
}

template <class Key> constexpr bool require_key() {
    constexpr bool holds = key_type<Key> != not_a_key;
    static_assert(holds, "duosort: keys must be integers, enums, float, double or arrays of bytes");
    return holds;
}

template <class Range> constexpr bool require_keys() {
    if constexpr (require_contiguous<Range>()) {
        return require_key<value<Range>>();
    }
    return false;
}

template <class Range> constexpr bool require_movable() {
    if constexpr (require_contiguous<Range>()) {
        using T = std::remove_all_extents_t<element<Range>>;
        constexpr bool is_writable = !std::is_const_v<T>;
        /* Unlike std::is_trivially_copyable, this admits a std::pair of numbers. */
        constexpr bool is_trivial =
            std::is_trivially_move_constructible_v<T> && std::is_trivially_destructible_v<T>;
        static_assert(is_writable, "duosort: a range that is sorted in place cannot be const");
        static_assert(is_trivial || !is_writable,
                      "duosort: elements must be trivially copyable; for others, use argsort");
        return is_writable && is_trivial;
    }
    return false;
}

template <class Range> duosort_column column_of(Range &range) {
    return {static_cast<void *>(data_of(range)), nullptr, sizeof(element<Range>)};
}

inline void check_length(std::size_t number, std::size_t length, std::size_t key_count) {
    if (length != key_count) {
        throw error(DUOSORT_ERROR_INVALID, "value range " + std::to_string(number) + " has " +
                                               std::to_string(length) + " elements, but keys has " +
                                               std::to_string(key_count));
    }
}

inline void check_element_size(const char *field, std::size_t planned, std::size_t size) {
    if (size != planned) {
        throw error(DUOSORT_ERROR_INVALID, "elements have " + std::to_string(size) +
                                               " bytes, but the plan's " + field + " is " +
                                               std::to_string(planned));
    }
}

struct destroy {
    void operator()(duosort_context *handle) const noexcept { duosort_context_destroy(handle); }
    void operator()(duosort_plan *handle) const noexcept { duosort_plan_destroy(handle); }
};

} // namespace detail

/* ---- Handles. They can be moved but not copied, and get() gives what the C calls take. ---- */

class context {
  public:
    context() : context(duosort_config DUOSORT_CONFIG_INIT) {}

    explicit context(const duosort_config &config) {
        duosort_context *made = nullptr;
        check(duosort_context_create(&config, &made));
        handle_.reset(made);
    }

    /* Takes ownership, as of the result of duosort_cl_context_create. */
    explicit context(duosort_context *made) noexcept : handle_(made) {}

    [[nodiscard]] duosort_context *get() const noexcept { return handle_.get(); }

  private:
    std::unique_ptr<duosort_context, detail::destroy> handle_;
};

/* The description of a sort of such keys. Its other fields are yours to set. */
template <class Key> [[nodiscard]] duosort_desc desc_for(duosort_order order = DUOSORT_ASCENDING) {
    duosort_desc desc = DUOSORT_DESC_INIT;
    if constexpr (detail::require_key<Key>()) {
        desc.key_type = key_type<Key>;
        desc.key_size = sizeof(Key);
    }
    desc.order = order;
    return desc;
}

/* It keeps its scratch between calls, serves one thread at a time, and may outlive its context. */
class plan {
  public:
    plan(const context &where, const duosort_desc &desc) : desc_(desc) {
        duosort_plan *made = nullptr;
        check(duosort_plan_create(where.get(), &desc, &made));
        handle_.reset(made);
    }

    [[nodiscard]] duosort_plan *get() const noexcept { return handle_.get(); }

    /* Sorts keys or records in place, and moves the elements of each range of values with them.
     * If the plan has a value_size, that is of the first range. */
    template <class Keys, class... Values> void sort(Keys &&keys, Values &&...values) {
        if constexpr ((detail::require_movable<Keys>() && ... &&
                       detail::require_movable<Values>())) {
            if (desc_.flags & DUOSORT_KEEP_KEYS) {
                throw error(DUOSORT_ERROR_INVALID, "a plan with DUOSORT_KEEP_KEYS is for argsort");
            }
            duosort_arrays arrays = arrays_of(keys);
            [[maybe_unused]] std::size_t number = 0;
            (detail::check_length(++number, detail::size_of(values), arrays.count), ...);
            const std::array<duosort_column, sizeof...(Values)> columns{
                {detail::column_of(values)...}};
            add_values(arrays, columns.data(), columns.size());
            check(duosort_sort(get(), &arrays));
        }
    }

    /* The plan needs DUOSORT_KEEP_KEYS, and an index_size of sizeof(std::size_t). */
    template <class Keys> [[nodiscard]] std::vector<std::size_t> argsort(Keys &&keys) {
        std::vector<std::size_t> permutation;
        if constexpr (detail::require_contiguous<Keys>()) {
            if (!(desc_.flags & DUOSORT_KEEP_KEYS) || desc_.index_size != sizeof(std::size_t)) {
                throw error(DUOSORT_ERROR_INVALID, "a plan for argsort needs DUOSORT_KEEP_KEYS, "
                                                   "and an index_size of sizeof(size_t)");
            }
            duosort_arrays arrays = arrays_of(keys);
            permutation.resize(arrays.count);
            arrays.permutation = permutation.data();
            check(duosort_sort(get(), &arrays));
        }
        return permutation;
    }

  private:
    template <class Keys> duosort_arrays arrays_of(Keys &keys) const {
        check_keys(key_type<detail::value<Keys>>, sizeof(detail::value<Keys>));
        duosort_arrays arrays = DUOSORT_ARRAYS_INIT;
        arrays.count = detail::size_of(keys);
        /* Const keys come only from argsort, whose plan keeps them. */
        arrays.keys = const_cast<void *>(static_cast<const void *>(detail::data_of(keys)));
        return arrays;
    }

    void check_keys(duosort_key_type type, std::size_t size) const {
        if (desc_.record_size != 0) {
            detail::check_element_size("record_size", desc_.record_size, size);
        } else if (type != (desc_.key_type == detail::not_a_key ? DUOSORT_U32 : desc_.key_type)) {
            throw error(DUOSORT_ERROR_INVALID, "keys are not of the plan's key_type");
        } else if (desc_.key_size != 0) {
            detail::check_element_size("key_size", desc_.key_size, size);
        }
    }

    void add_values(duosort_arrays &arrays, const duosort_column *columns,
                    std::size_t count) const {
        std::size_t taken = 0;
        if (desc_.value_size != 0 && count > 0) {
            detail::check_element_size("value_size", desc_.value_size, columns[0].element_size);
            arrays.values = columns[0].input;
            taken = 1;
        }
        if (count > taken) {
            arrays.more_value_count = count - taken;
            arrays.more_values = columns + taken;
        }
    }

    std::unique_ptr<duosort_plan, detail::destroy> handle_;
    duosort_desc desc_;
};

/* ---- One-line calls. They are safe from any thread, and keep no scratch. ---- */

namespace detail {

/* It is never destroyed, so that static destructors and detached threads can still sort. */
inline const context &shared_context() {
    static const context *const shared = new context();
    return *shared;
}

/* Takes the ranges of values that have these numbers. */
template <class Keys, class Ranges, std::size_t... Numbers>
void sort_by_key(Keys &keys, const Ranges &ranges, std::index_sequence<Numbers...> /*unused*/,
                 duosort_order order) {
    using Values = std::tuple_element_t<0, Ranges>;
    if constexpr (require_keys<Keys>() && require_contiguous<Values>()) {
        duosort_desc desc = desc_for<value<Keys>>(order);
        desc.value_size = sizeof(element<Values>);
        plan(shared_context(), desc).sort(keys, std::get<Numbers>(ranges)...);
    }
}

} // namespace detail

template <class Keys> void sort(Keys &&keys, duosort_order order = DUOSORT_ASCENDING) {
    if constexpr (detail::require_keys<Keys>()) {
        plan(detail::shared_context(), desc_for<detail::value<Keys>>(order)).sort(keys);
    }
}

/* The i-th key of the order is keys[result[i]]. The keys stay as they are. */
template <class Keys>
[[nodiscard]] std::vector<std::size_t> argsort(Keys &&keys,
                                               duosort_order order = DUOSORT_ASCENDING) {
    if constexpr (detail::require_keys<Keys>()) {
        duosort_desc desc = desc_for<detail::value<Keys>>(order);
        desc.flags = DUOSORT_KEEP_KEYS;
        desc.index_size = sizeof(std::size_t);
        return plan(detail::shared_context(), desc).argsort(keys);
    }
    return {};
}

/* Sorts the keys, and moves the elements of each other range with them. A duosort_order may follow
 * the ranges. */
template <class Keys, class Values, class... More>
void sort_by_key(Keys &&keys, Values &&values, More &&...more) {
    constexpr std::size_t last = sizeof...(More);
    const auto all = std::tie(values, more...);
    if constexpr (std::is_same_v<std::decay_t<decltype(std::get<last>(all))>, duosort_order>) {
        detail::sort_by_key(keys, all, std::make_index_sequence<last>(), std::get<last>(all));
    } else {
        detail::sort_by_key(keys, all, std::make_index_sequence<last + 1>(), DUOSORT_ASCENDING);
    }
}

} // namespace duosort

#endif
#endif
