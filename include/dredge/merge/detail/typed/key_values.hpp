#pragma once

#include <dredge/merge/detail/typed/reflection.hpp>

#include <algorithm>
#include <compare>
#include <concepts>
#include <ranges>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

// Compares keys as their own types do, except that NaN is one value, above all numbers.
namespace dredge::detail::merging {

template <class T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

/// Its own `<=>` leaves some values unordered, so its parts must be compared instead.
template <class T>
concept PartlyOrdered = requires(const T& value) {
    { value <=> value } -> std::same_as<std::partial_ordering>;
};

template <class T>
concept HasLess = requires(const T& value) { value < value; };

template <class Struct, FieldName... Names>
constexpr auto fields_as_tuple(const Struct& record, Fields<Names...> /*names*/) {
    return std::tuple<decltype(member<Names>(record))...>(member<Names>(record)...);
}

template <class Left, class Right>
constexpr std::weak_ordering compare_keys(const Left& left, const Right& right);

template <class Left, class Right, std::size_t... Index>
constexpr std::weak_ordering compare_parts(const Left& left, const Right& right,
                                           std::index_sequence<Index...> /*parts*/) {
    std::weak_ordering order = std::weak_ordering::equivalent;
    (void)(std::is_eq(order = compare_keys(std::get<Index>(left), std::get<Index>(right))) && ...);
    return order;
}

template <class Key>
constexpr std::weak_ordering compare_fields(const Key& left, const Key& right) {
    if constexpr (Described<Key>) {
        return compare_keys(fields_as_tuple(left, FieldsOf<Key>{}), fields_as_tuple(right, FieldsOf<Key>{}));
    } else {
        fail(ErrorKind::invalid_argument, "two keys have no order, as if one held a NaN; describe their type to Hana");
    }
}

template <class Left, class Right>
constexpr std::weak_ordering compare_keys(const Left& left, const Right& right) {
    if constexpr (is_optional<Left> || is_optional<Right>) {
        if (is_null(left) || is_null(right)) {
            return is_null(right) <=> is_null(left);
        }
        return compare_keys(non_null(left), non_null(right));
    } else if constexpr (std::is_arithmetic_v<Left> || Text<Left>) {
        return compare_values(left, right);
    } else if constexpr (is_tuple<Left>) {
        return compare_parts(left, right, std::make_index_sequence<std::tuple_size_v<Left>>{});
    } else if constexpr (std::ranges::forward_range<Left> && PartlyOrdered<Left>) {
        const auto compare_items = [](const auto& first, const auto& second) { return compare_keys(first, second); };
        return std::lexicographical_compare_three_way(left.begin(), left.end(), right.begin(), right.end(),
                                                      compare_items);
    } else if constexpr (Described<Left> && !HasLess<Left>) {
        return compare_fields(left, right);
    } else if constexpr (PartlyOrdered<Left>) {
        const std::partial_ordering order = left <=> right;
        return order == std::partial_ordering::unordered ? compare_fields(left, right)
                                                         : std::is_gt(order) <=> std::is_lt(order);
    } else {
        return static_cast<bool>(right < left) <=> static_cast<bool>(left < right);
    }
}

template <class Left, class Right>
constexpr bool same_key(const Left& left, const Right& right) {
    if constexpr (is_tuple<Left>) {
        const auto all_same = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
            return (same_key(std::get<Index>(left), std::get<Index>(right)) && ...);
        };
        return all_same(std::make_index_sequence<std::tuple_size_v<Left>>{});
    } else if constexpr (std::is_integral_v<Left> || Text<Left> || (std::equality_comparable<Left> && !HasLess<Left>)) {
        return left == right;
    } else {
        return std::is_eq(compare_keys(left, right));
    }
}

}  // namespace dredge::detail::merging
