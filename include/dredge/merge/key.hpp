#pragma once

#include <dredge/core/detail/short_text.hpp>
#include <dredge/merge/detail/typed/key_values.hpp>
#include <dredge/merge/record.hpp>

#include <compare>
#include <concepts>
#include <type_traits>

namespace dredge {

/// Projects a record to its key: the one named field, or a tuple of several. Nothing is copied.
template <FieldName First, FieldName... Rest>
struct KeyOf {
    using Names = Fields<First, Rest...>;

    template <HanaRecord Record>
    [[nodiscard]] constexpr decltype(auto) operator()(const Record& record) const {
        using namespace detail::merging;
        if constexpr (!has_fields<Record, Names>) {
            return MissingField<Record, Names>{};
        } else if constexpr (sizeof...(Rest) == 0) {
            return member<First>(record);
        } else {
            return fields_as_tuple(record, Names{});
        }
    }
};

template <FieldName... Names>
inline constexpr KeyOf<Names...> key_of{};

/// The order of keys: their own, with null lowest, and NaN a key of its own above all numbers.
/// A Hana struct that has no `<` is ordered field by field.
struct KeyLess {
    template <class Left, class Right>
    [[nodiscard]] constexpr bool operator()(const Left& left, const Right& right) const {
        if constexpr (std::is_integral_v<Left>) {
            return left < right;
        } else if constexpr (detail::merging::Text<Left> && detail::merging::Text<Right>) {
            return detail::text_less(left, right);
        } else {
            return std::is_lt(detail::merging::compare_keys(left, right));
        }
    }
};

}  // namespace dredge
