#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

// The means to state an interface so that it can grow, but not change. Pins are compiled and never
// linked, so what they use is only declared. They are inline, so that no code is generated for them.
namespace pin {

template <class T>
const T& given();

/// An argument of exactly this type, which may be a reference.
template <class T>
T an();

extern const std::string_view text;
extern const std::string string;
extern const std::size_t count;
extern const std::uint64_t bytes;
extern const std::int64_t number;
extern const bool flag;

/// The expression has exactly this type.
template <class Expected, class Actual>
    requires std::same_as<Expected, Actual>
void returns(Actual&& value);

/// `takes<T>({...})` needs a constructor that is not explicit.
template <class T>
void takes(const T& value);

void an_enumerator_has_changed_its_value();

/// An enum starts with these, in this order. Any others follow.
template <class Enum>
    requires std::is_enum_v<Enum>
consteval void enumerators(std::initializer_list<Enum> values) {
    std::size_t place = 0;
    for (const Enum value : values) {
        if (static_cast<std::size_t>(value) != place++) {
            an_enumerator_has_changed_its_value();  // It is not constexpr, so the compiler stops and names it.
        }
    }
}

/// Converts to `T` alone, so that it cannot initialise a field of another type.
template <class T>
struct Exactly {
    template <std::same_as<T> Wanted>
    operator Wanted() const;
};

template <class Released, class Actual, std::size_t Offset>
struct Member {
    static_assert(std::same_as<Released, Actual>, "a released field has changed its type");
    using Type = Released;
    static constexpr std::size_t offset = Offset;
};

/// Types alone would not show a field that was swapped with, or put before, another of its type.
template <class... Members>
consteval bool are_adjacent(std::size_t end) {
    const auto comes_next = [&]<class Type>(std::type_identity<Type>, std::size_t offset) {
        const bool only_padding_between = offset < end + alignof(Type);
        end = offset + sizeof(Type);  // NOLINT(bugprone-sizeof-expression): a field may be a pointer.
        return only_padding_between;
    };
    return (comes_next(std::type_identity<typename Members::Type>{}, Members::offset) && ...);
}

/// `Base` is void if there is none.
template <class Struct, class Base, class... Members>
consteval bool starts_with() {
    static_assert(std::is_aggregate_v<Struct>, "a released struct no longer takes designators");
    if constexpr (std::is_void_v<Base>) {
        static_assert(requires { Struct{Exactly<typename Members::Type>{}...}; }, "released fields must come first");
        static_assert(are_adjacent<Members...>(0), "released fields must keep their places");
    } else {
        static_assert(
            requires { Struct{Exactly<Base>{}, Exactly<typename Members::Type>{}...}; },
            "the released base and fields must come first");
        static_assert(are_adjacent<Members...>(sizeof(Base)), "released fields must keep their places");
    }
    if constexpr ((std::is_void_v<Base> || std::copyable<Base>) && (std::copyable<typename Members::Type> && ...)) {
        static_assert(std::copyable<Struct>, "a new field must not keep a released struct from being copied");
    }
    return true;
}

}  // namespace pin

/// An aggregate starts with these `FIELD`s, in this order. Any others follow, and may be left out.
#define PIN_FIELDS(Struct, ...) PIN_DERIVED_FIELDS(Struct, void, __VA_ARGS__)

#define PIN_DERIVED_FIELDS(Struct, Base, ...)                   \
    static_assert([] {                                          \
        using Pinned = Struct;                                  \
        return ::pin::starts_with<Pinned, Base, __VA_ARGS__>(); \
    }())

#define FIELD(name, ...) ::pin::Member<__VA_ARGS__, decltype(Pinned::name), offsetof(Pinned, name)>

/// The call, in brackets, has exactly the type that follows it.
#define PIN_CALL(call, ...) static_assert(std::same_as<decltype(call), __VA_ARGS__>)
#define PIN_ENUMERATOR(name, value) static_assert(static_cast<long>(name) == (value))
#define PIN_TYPE(...) static_assert(std::is_pointer_v<std::add_pointer_t<__VA_ARGS__>>)

/// Whatever it names, in a scope of its own.
#define PIN_NAME(name)      \
    static_assert([] {      \
        using dredge::name; \
        return true;        \
    }())
