#pragma once

#include <dredge/core/detail/fail.hpp>
#include <dredge/core/detail/text.hpp>

#include <concepts>
#include <limits>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

// Gives a computed value its field's type, and never another value by doing so.
namespace dredge::detail::merging {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// Without GNU extensions, the standard concepts leave out 128-bit integers.
template <class T>
concept WholeNumber = std::integral<T> || std::same_as<T, Int128> || std::same_as<T, Uint128>;
template <class T>
concept Arithmetic = WholeNumber<T> || std::floating_point<T>;

/// A duration or a time point of <chrono>, in whole ticks.
template <class T>
concept CountsTicks = std::integral<typename T::rep> && requires { typename T::period; };

/// Whether `To` holds `value`. A floating-point value may round to a narrower floating-point type.
template <class To, class From>
constexpr bool fits(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::same_as<To, From> || std::same_as<From, bool>) {
        return true;
    } else if constexpr (std::floating_point<To> && std::floating_point<From>) {
        const long double wide = value;
        return !__builtin_isfinite(value) || (wide >= Limits::lowest() && wide <= Limits::max());
    } else if constexpr (std::floating_point<To>) {
        const auto rounded = static_cast<To>(value);
        return fits<From>(rounded) && static_cast<From>(rounded) == value;
    } else if constexpr (std::floating_point<From>) {
        // The greatest integer may have no exact `From`, but the power of two above it has.
        constexpr To half_of_end = (Limits::max() / 2) + 1;
        const bool is_in_range =
            value >= static_cast<From>(Limits::min()) && value < static_cast<From>(half_of_end) * 2;
        return is_in_range && static_cast<From>(static_cast<To>(value)) == value;
    } else {
        const auto cut = static_cast<To>(value);
        return static_cast<From>(cut) == value && (cut > To{}) == (value > From{});
    }
}

[[noreturn, gnu::cold]] inline void fail_to_fit(std::string_view field) {
    const std::string place = field.empty() ? "its field" : "the field " + in_quotes(field);
    fail(ErrorKind::limit_exceeded, "a result does not fit " + place + "; use a wider type");
}

/// `value` as a `To`. Throws `limit_exceeded`, naming `field`, if it does not fit.
template <class To, class From>
constexpr To converted(From&& value, std::string_view field = {}) {
    using Given = std::remove_cvref_t<From>;
    if constexpr (std::same_as<Given, To>) {
        return static_cast<To>(std::forward<From>(value));
    } else if constexpr (is_optional<To> && is_optional<Given>) {
        return value ? converted<To>(*std::forward<From>(value), field) : To();
    } else if constexpr (is_optional<To> && (Arithmetic<Given> || CountsTicks<Given>)) {
        return To(converted<typename To::value_type>(value, field));
    } else if constexpr ((Arithmetic<To> || CountsTicks<To>) && is_optional<Given>) {
        if (!value) {
            fail_to_fit(field);
        }
        return converted<To>(*value, field);
    } else {
        if constexpr (Arithmetic<To> && Arithmetic<Given>) {
            if (!fits<To>(value)) {
                fail_to_fit(field);
            }
        } else if constexpr (CountsTicks<To> && CountsTicks<Given>) {
            if (static_cast<To>(value) != value) {
                fail_to_fit(field);
            }
        } else if constexpr (std::is_enum_v<To> && Arithmetic<Given>) {
            (void)converted<std::underlying_type_t<To>>(value, field);
        }
        return static_cast<To>(std::forward<From>(value));
    }
}

}  // namespace dredge::detail::merging
