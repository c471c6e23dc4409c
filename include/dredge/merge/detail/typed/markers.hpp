#pragma once

#include <dredge/merge/detail/typed/reflection.hpp>
#include <dredge/merge/policy.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

// A policy's delete markers, and how a struct's field is matched against one.
namespace dredge::detail::merging {

template <class T>
concept Countable = std::is_integral_v<T> || std::is_enum_v<T>;

/// A marker's value as a template argument: text, a letter, a bool, an integer or an enumerator.
template <std::size_t Size>
struct MarkerValue {
    char letters[Size]{};
    std::size_t length = Size - 1;
    bool is_number = false;

    constexpr MarkerValue(const char (&literal)[Size]) { std::copy_n(literal, Size, letters); }
    constexpr MarkerValue(const FieldName<Size>& name) : MarkerValue(name.letters) {}

    template <Countable Value>
    constexpr MarkerValue(Value value) : length(0) {
        if constexpr (std::same_as<Value, bool>) {
            append(value ? "true" : "false");
        } else if constexpr (std::same_as<Value, char>) {
            append({&value, 1});
        } else if constexpr (std::is_enum_v<Value>) {
            append_number(+static_cast<std::underlying_type_t<Value>>(value));
        } else {
            append_number(+value);
        }
    }

    [[nodiscard]] constexpr std::string_view view() const { return {letters, length}; }

private:
    constexpr void append(std::string_view text) {
        for (const char letter : text) {
            letters[length++] = letter;
        }
    }

    constexpr void append_number(std::integral auto number) {
        is_number = true;
        const bool is_negative = std::cmp_less(number, 0);
        auto rest = is_negative ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
        do {
            letters[length++] = static_cast<char>('0' + (rest % 10));
            rest /= 10;
        } while (rest != 0);
        append(is_negative ? "-" : "");
        std::reverse(letters, letters + length);
    }
};

template <Countable Value>
MarkerValue(Value) -> MarkerValue<21>;

template <std::size_t Left, std::size_t Right>
constexpr auto joined(const std::array<DeleteMarker, Left>& left, const std::array<DeleteMarker, Right>& right) {
    std::array<DeleteMarker, Left + Right> both{};
    std::ranges::copy(right, std::ranges::copy(left, both.begin()).out);
    return both;
}

template <class Policy>
concept HasDeleteMarker = requires { Policy::delete_marker; };

/// Those of the policies that `Policy` wraps.
template <class Policy>
inline constexpr auto inner_markers = std::array<DeleteMarker, 0>{};
template <class Policy>
    requires requires { Policy::inner_markers; }
inline constexpr auto inner_markers<Policy> = Policy::inner_markers;

template <class Policy>
inline constexpr auto own_markers = inner_markers<Policy>;
template <HasDeleteMarker Policy>
inline constexpr auto own_markers<Policy> =
    joined(inner_markers<Policy>, std::array<DeleteMarker, 1>{Policy::delete_marker});

/// The fields whose markers were given as numbers. In a `char`, the number 1 is not the letter '1'.
template <class Policy>
struct NumberMarked : std::type_identity<Fields<>> {};
template <class Policy>
    requires requires { typename Policy::NumberMarkedFields; }
struct NumberMarked<Policy> : std::type_identity<typename Policy::NumberMarkedFields> {};

inline constexpr std::array<DeleteMarker, 2> hudi_markers{{{"_hoodie_is_deleted", ""}, {"_hoodie_operation", "D"}}};

template <class Policy>
inline constexpr auto delete_markers = joined(hudi_markers, own_markers<Policy>);

/// The number in decimal `text`, in two's complement.
constexpr std::optional<std::uint64_t> number_in(std::string_view text) {
    const bool is_negative = !text.empty() && text.front() == '-';
    const std::string_view digits = text.substr(is_negative ? 1 : 0);
    std::uint64_t number = 0;
    for (const char digit : digits) {
        if (digit < '0' || digit > '9') {
            return std::nullopt;
        }
        number = (number * 10) + static_cast<std::uint64_t>(digit - '0');
    }
    return digits.empty() ? std::nullopt : std::optional(is_negative ? 0 - number : number);
}

/// Never defined, so that the compiler's error names the field. An enum's marker is an enumerator.
template <FieldName Name, class Found>
struct MarkerDoesNotFitField;

/// One of `delete_markers<Policy>`, at compile time.
template <class Policy, std::size_t Index>
struct MarkerAt {
    static constexpr DeleteMarker marker = delete_markers<Policy>[Index];
    static constexpr auto name = name_from<marker.field.size()>(marker.field);
    static constexpr std::string_view text = marker.value.empty() ? "true" : marker.value;
    static constexpr bool is_own = Index >= hudi_markers.size();
    static constexpr bool is_number = lists<typename NumberMarked<Policy>::type, Field<name>>;

    /// What a field of this type holds in a delete. The result is void if it can hold no such thing.
    template <class Type>
    static constexpr auto mark() {
        constexpr std::optional<std::uint64_t> number = number_in(text);
        if constexpr (std::same_as<Type, bool>) {
            return text != "false" && text != "0";
        } else if constexpr (std::same_as<Type, char> && text.size() == 1 && !(is_number && number.has_value())) {
            return text.front();
        } else if constexpr (Countable<Type> && number.has_value()) {
            using Integer = typename std::conditional_t<std::is_enum_v<Type>, std::underlying_type<Type>,
                                                        std::type_identity<Type>>::type;
            if constexpr (static_cast<std::uint64_t>(static_cast<Integer>(*number)) == *number) {
                return static_cast<Type>(static_cast<Integer>(*number));
            }
        } else if constexpr (std::constructible_from<std::string_view, const Type&>) {
            return text;
        }
    }

    template <class Type>
    static constexpr bool suits = !std::is_void_v<decltype(mark<Type>())>;

    template <class Value>
    static constexpr bool matches(const Value& value) {
        using Type = NonNull<Value>;
        if constexpr (suits<Type>) {
            using Mark = decltype(mark<Type>());
            return !is_null(value) && Mark(non_null(value)) == mark<Type>();
        } else {
            MarkerDoesNotFitField<name, Type>{};
            return false;
        }
    }
};

/// Calls `test(MarkerAt<Policy, i>{})` on each marker until one gives true.
template <class Policy, class Test>
constexpr bool any_marker(const Test& test) {
    const auto any_of = [&]<std::size_t... Index>(std::index_sequence<Index...>) {
        return (test(MarkerAt<Policy, Index>{}) || ...);
    };
    return any_of(std::make_index_sequence<delete_markers<Policy>.size()>{});
}

template <class Policy, std::size_t... Index>
auto marker_fields(std::index_sequence<Index...>) -> UnionOf<Fields<MarkerAt<Policy, Index>::name>...>;

template <class Policy>
using MarkerFields = decltype(marker_fields<Policy>(std::make_index_sequence<delete_markers<Policy>.size()>{}));

}  // namespace dredge::detail::merging
