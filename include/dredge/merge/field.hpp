#pragma once

#include <dredge/core/error.hpp>
#include <dredge/merge/detail/typed/convert.hpp>

#include <algorithm>
#include <array>
#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

// How a merge rule names fields and handles their values, whatever holds the record.
namespace dredge {

/// A string literal as a template argument.
template <std::size_t Size>
struct FieldName {
    char letters[Size]{};

    constexpr FieldName(const char (&literal)[Size]) { std::copy_n(literal, Size, letters); }

    [[nodiscard]] constexpr std::string_view view() const { return {letters, Size - 1}; }
};

template <FieldName Name>
struct Field {
    static constexpr std::string_view name = Name.view();
};

/// Names a field of a row: `newer[field<"ts">]`. A name like "origin.epoch" reaches into a nested struct.
template <FieldName Name>
inline constexpr Field<Name> field{};

/// The fields that a policy reads by name.
template <FieldName... Names>
struct Fields {
    static constexpr std::array<std::string_view, sizeof...(Names)> names{Field<Names>::name...};
};

namespace detail::merging {

/// The value of a field that is not null.
template <class T>
constexpr const auto& non_null(const T& value) {
    if constexpr (is_optional<T>) {
        return *value;
    } else {
        return value;
    }
}

template <class T>
using NonNull = std::remove_cvref_t<decltype(non_null(std::declval<T>()))>;

/// The position of `name`, or the number of names.
template <std::size_t Size>
constexpr std::size_t position_of(const std::array<std::string_view, Size>& names, std::string_view name) {
    return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
}

template <class List, class Tag>
inline constexpr bool lists = false;
template <class List, FieldName Name>
inline constexpr bool lists<List, Field<Name>> = position_of(List::names, Name.view()) < List::names.size();

/// Whether one name lies inside another, as "a.b" does in "a".
template <std::size_t Size>
constexpr bool has_overlap(const std::array<std::string_view, Size>& names) {
    return std::ranges::any_of(names, [&](std::string_view outer) {
        return std::ranges::any_of(names, [&](std::string_view name) {
            return name.size() > outer.size() && name.starts_with(outer) && name[outer.size()] == '.';
        });
    });
}

/// The first `Count` letters of `text`, as a name.
template <std::size_t Count>
constexpr FieldName<Count + 1> name_from(std::string_view text) {
    char letters[Count + 1]{};
    std::copy_n(text.begin(), Count, letters);
    return letters;
}

/// A dotted name is its head, a dot and its tail. Any other name is its own head.
template <FieldName Name>
inline constexpr auto head_size =
    static_cast<std::size_t>(std::find(Name.letters, Name.letters + Name.view().size(), '.') - Name.letters);
template <FieldName Name>
inline constexpr bool is_dotted = head_size<Name> < Name.view().size();
template <FieldName Name>
inline constexpr auto head_of = name_from<head_size<Name>>(Name.view());
template <FieldName Name>
inline constexpr auto tail_of =
    name_from<Name.view().size() - head_size<Name> - 1>(Name.view().substr(head_size<Name> + 1));

/// The names of all `Lists`, each once, in order of first appearance.
template <class Done, class... Lists>
struct Union {
    using type = Done;
};
template <class Done, class... Rest>
struct Union<Done, Fields<>, Rest...> : Union<Done, Rest...> {};
template <FieldName... Done, FieldName Next, FieldName... Later, class... Rest>
struct Union<Fields<Done...>, Fields<Next, Later...>, Rest...>
    : Union<std::conditional_t<lists<Fields<Done...>, Field<Next>>, Fields<Done...>, Fields<Done..., Next>>,
            Fields<Later...>, Rest...> {};

template <class... Lists>
using UnionOf = typename Union<Fields<>, Lists...>::type;

[[noreturn, gnu::cold]] inline void throw_sum_overflow() {
    fail(ErrorKind::limit_exceeded, "a sum does not fit its field's type; use a wider type");
}

}  // namespace detail::merging

/// Whether a field's value is null. In a struct, a nullable field is a `std::optional`.
template <class T>
[[nodiscard]] constexpr bool is_null(const T& value) {
    if constexpr (requires { value.has_value(); }) {
        return !value.has_value();
    } else {
        return false;
    }
}

/// Orders two values of a field. Null is lowest and NaN highest, so the order is total.
template <class Left, class Right>
[[nodiscard]] constexpr std::weak_ordering compare_values(const Left& left, const Right& right) {
    using detail::merging::is_optional;
    if constexpr (is_optional<Left> || is_optional<Right>) {
        if (is_null(left) || is_null(right)) {
            return is_null(right) <=> is_null(left);
        }
        return compare_values(detail::merging::non_null(left), detail::merging::non_null(right));
    } else if constexpr (std::is_arithmetic_v<Left>) {
        // Unlike <=>, this becomes a single comparison when the caller asks only for "greater".
        if (left > right) {
            return std::weak_ordering::greater;
        }
        if constexpr (std::floating_point<Left>) {
            if (__builtin_isnan(left) || __builtin_isnan(right)) {
                return (__builtin_isnan(left) != 0) <=> (__builtin_isnan(right) != 0);
            }
        }
        return left < right ? std::weak_ordering::less : std::weak_ordering::equivalent;
    } else {
        return std::compare_weak_order_fallback(left, right);
    }
}

/// The sum of two values of a field, in which a null counts for nothing. Throws `limit_exceeded` on overflow.
template <class Left, class Right>
[[nodiscard]] constexpr auto add_values(const Left& left, const Right& right) {
    using detail::merging::is_optional;
    using Number = detail::merging::NonNull<Left>;
    if constexpr (is_optional<Left> || is_optional<Right>) {
        using Sum = std::optional<Number>;
        if (is_null(left) || is_null(right)) {
            return is_null(left) ? detail::merging::converted<Sum>(right) : Sum(left);
        }
        return Sum(add_values(detail::merging::non_null(left), detail::merging::non_null(right)));
    } else if constexpr (detail::merging::WholeNumber<Number>) {
        Number sum{};
        if (__builtin_add_overflow(left, right, &sum)) {
            detail::merging::throw_sum_overflow();
        }
        return sum;
    } else if constexpr (detail::merging::CountsTicks<Number> && requires { left.count(); }) {
        return Number(add_values(left.count(), detail::merging::converted<Number>(right).count()));
    } else {
        return Number(left + right);
    }
}

}  // namespace dredge
