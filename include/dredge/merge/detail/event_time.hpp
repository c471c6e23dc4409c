#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/merge/detail/typed/key_values.hpp>
#include <dredge/merge/detail/typed/unsealed.hpp>
#include <dredge/merge/policy.hpp>
#include <dredge/merge/record.hpp>

#include <concepts>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace dredge::detail::merging {

/// Hudi writes a 32-bit 0 as the ordering value of a delete that has none.
template <class T>
constexpr bool is_ordering_sentinel(const T& value) {
    if constexpr (requires { value.is_int32(); }) {
        return value.is_int32() && value == 0;
    } else if constexpr (std::same_as<NonNull<T>, std::int32_t>) {
        return value == 0;
    } else {
        return false;
    }
}

[[noreturn, gnu::cold]] inline void throw_null_ordering(std::string_view name) {
    fail(ErrorKind::invalid_argument,
         "the ordering field " + in_quotes(name) + " is null in the newer record; give it a value");
}

/// For these a bare comparison is the whole rule, and compiles best as one.
template <class... Values>
inline constexpr bool are_integers = (std::integral<std::remove_cvref_t<Values>> && ...);

template <class Policy, FieldName... Names>
struct EventTimeFacts {
    using Owner = Policy;

    /// An unconditional delete in an older run would be revived by a live record and not by a delete.
    template <class Row>
    static constexpr bool can_fold(const Row& older, const Row& newer) {
        constexpr bool may_be_null = (is_optional<std::remove_cvref_t<decltype(older[field<Names>])>> || ...);
        constexpr bool may_be_sentinel =
            sizeof...(Names) == 1 && (std::same_as<NonNull<decltype(older[field<Names>])>, std::int32_t> && ...);
        return !(may_be_null || may_be_sentinel) || (!older.is_delete() && !newer.is_delete());
    }
};

}  // namespace dredge::detail::merging
