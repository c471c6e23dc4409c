#pragma once

#include <dredge/merge/detail/typed/reflection.hpp>

#include <concepts>
#include <cstddef>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>

// What may be moved from, and what can be copied.
namespace dredge::detail::merging {

/// Whether an argument deduced as `T&&` may be moved from.
template <class T>
concept Movable = !std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;

/// `value` as an rvalue if `Moves`, and otherwise as a constant.
template <bool Moves, class T>
constexpr decltype(auto) give(T& value) {
    if constexpr (Moves) {
        return std::move(value);
    } else {
        return std::as_const(value);
    }
}

template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };

/// A container that was given as an rvalue. A span or a view is not one: its items are someone else's.
template <class Range>
concept GivenUp =
    Movable<Range> && !std::ranges::view<std::remove_cvref_t<Range>> &&
    (requires { typename std::remove_cvref_t<Range>::allocator_type; } || TupleLike<std::remove_cvref_t<Range>>);

/// Whether the items of a range deduced as `Range&&` may be moved from.
template <class Range>
concept GivesItems = Movable<std::ranges::range_reference_t<Range>> ||
                     (GivenUp<Range> && Movable<std::remove_reference_t<std::ranges::range_reference_t<Range>>>);

/// What to say of a class that claims to be copyable, and whose members cannot be seen.
enum class Doubt { trust, refuse };

/// Looks inside containers and structs, since a vector claims to be copyable whatever it holds.
template <class T, Doubt InDoubt, class... Outer>
constexpr bool can_copy() {
    if constexpr (std::is_nothrow_copy_constructible_v<T> || (std::same_as<T, Outer> || ...)) {
        return true;
    } else if constexpr (!std::is_copy_constructible_v<T>) {
        return false;
    } else if constexpr (Described<T>) {
        const auto all_fields = []<FieldName... Names>(Fields<Names...>) {
            return (can_copy<MemberType<T, Names>, InDoubt, T, Outer...>() && ...);
        };
        return all_fields(FieldsOf<T>{}) && (InDoubt == Doubt::trust || !has_hidden_members<T>);
    } else if constexpr (requires { typename T::mapped_type; }) {
        return can_copy<typename T::mapped_type, InDoubt, T, Outer...>();
    } else if constexpr (is_optional<T> || requires { typename T::allocator_type; }) {
        return can_copy<typename T::value_type, InDoubt, T, Outer...>();
    } else if constexpr (TupleLike<T>) {
        const auto all_parts = []<std::size_t... Index>(std::index_sequence<Index...>) {
            return (can_copy<std::tuple_element_t<Index, T>, InDoubt, T, Outer...>() && ...);
        };
        return all_parts(std::make_index_sequence<std::tuple_size_v<T>>{});
    } else {
        return InDoubt == Doubt::trust;
    }
}

}  // namespace dredge::detail::merging
