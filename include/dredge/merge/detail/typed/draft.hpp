#pragma once

#include <dredge/merge/detail/typed/ownership.hpp>
#include <dredge/merge/detail/typed/reflection.hpp>

#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

// Makes a record from the fields of two others. Every value is chosen before any is moved, because
// the rule for one field may read another.
namespace dredge::detail::merging {

/// A value that still lies in one of the two records.
template <class T>
struct Borrowed {
    const T* value;
};

/// The same, where the two records hold it in different types. One pointer is null.
template <class Left, class Right>
struct Either {
    Borrowed<Left> left;
    Borrowed<Right> right;
};

template <class Left, class Right>
constexpr Either<Left, Right> either(bool is_left, const Left& left, const Right& right) {
    return {{is_left ? std::addressof(left) : nullptr}, {is_left ? nullptr : std::addressof(right)}};
}

template <class T>
inline constexpr bool is_borrowed = false;
template <class Left, class Right>
inline constexpr bool is_borrowed<Either<Left, Right>> = true;
template <class T>
inline constexpr bool is_borrowed<Borrowed<T>> = true;

/// Whether `Record` has the field `Name` as a `T` with an address.
template <class Record, FieldName Name, class T>
concept Stores = has_field<std::remove_cvref_t<Record>, Name> &&
                 std::same_as<decltype(member<Name>(std::declval<const std::remove_cvref_t<Record>&>())), const T&>;

/// The same, where that may be moved from: the record is an rvalue, and the member is not constant.
template <class Record, FieldName Name, class T>
concept Yields =
    Stores<Record, Name, T> && Movable<Record> && std::same_as<decltype(member<Name>(std::declval<Record&>())), T&>;

template <FieldName Name, class Record, class T>
constexpr bool lies_in(const Record& record, Borrowed<T> borrowed) {
    if constexpr (Stores<Record, Name, T>) {
        return borrowed.value == std::addressof(member<Name>(record));
    } else {
        return false;
    }
}

template <FieldName Name, class Record, class Left, class Right>
constexpr bool lies_in(const Record& record, Either<Left, Right> borrowed) {
    return lies_in<Name>(record, borrowed.left) || lies_in<Name>(record, borrowed.right);
}

template <class Struct, FieldName Name, bool BorrowsNested, class Value>
constexpr auto drafted(Value&& value) {
    using Member = MemberType<Struct, Name>;
    using Given = std::remove_cvref_t<Value>;
    constexpr bool is_as_stored = std::same_as<Given, Member> || std::same_as<std::optional<Given>, Member>;
    if constexpr (is_borrowed<Given>) {
        return value;
    } else if constexpr (std::is_lvalue_reference_v<Value> && is_as_stored && (BorrowsNested || !is_dotted<Name>)) {
        return Borrowed<Given>{std::addressof(value)};
    } else {
        return converted<Member>(std::forward<Value>(value), Name.view());
    }
}

/// The chosen value of each of `Names`: the fields of `Struct`, then any fields of its nested structs.
template <class Struct, class Names, class... Values>
class Draft;
template <class Struct, FieldName... Names, class... Values>
class Draft<Struct, Fields<Names...>, Values...> {
public:
    constexpr explicit Draft(Values&&... values) : values_(std::move(values)...) {}

    /// False if a rule gave a reference to anything but the same field of one of the two.
    [[nodiscard]] constexpr bool borrows_only_from(const auto& first, const auto& second) {
        return (is_from<Names>(first, second) && ...);
    }

    /// The same draft, with each nested field taken out of its struct, before that is moved itself.
    template <class First, class Second>
    [[gnu::always_inline]] constexpr auto with_nested_taken(auto& first, auto& second) {
        const auto settled = [&]<FieldName Name>(Field<Name> /*name*/) {
            if constexpr (is_dotted<Name>) {
                return take<Name, First, Second>(this->template value<Name>(), first, second);
            } else {
                return std::move(this->template value<Name>());
            }
        };
        return Draft<Struct, Fields<Names...>, decltype(settled(field<Names>))...>{settled(field<Names>)...};
    }

    /// A new record. Members that Hana does not describe are those of `first`, if that is a `Struct`.
    template <class First, class Second>
    [[gnu::always_inline]] constexpr Struct make(First&& first, Second&& second) {
        if constexpr (!is_built_by_braces<Struct> && std::same_as<std::remove_cvref_t<First>, Struct>) {
            return patched(std::forward<First>(first), std::forward<Second>(second));
        } else if constexpr ((is_dotted<Names> || ...)) {
            return with_nested_fields<First, Second>(first, second);
        } else {
            return from_fields<First, Second>(first, second);
        }
    }

    /// Writes into `target`, which is or was made from one of the two records, what does not come from that one.
    template <class Other>
    [[gnu::always_inline]] constexpr void patch(Struct& target, Other&& other) {
        // Computed values go first, which frees their registers, and nested ones after their structs.
        ((!is_borrowed<Values> && !is_dotted<Names> ? patch_field<Names, Other>(target, other) : void()), ...);
        ((is_borrowed<Values> || is_dotted<Names> ? patch_field<Names, Other>(target, other) : void()), ...);
    }

private:
    template <FieldName Name>
    constexpr auto& value() {
        return std::get<position_of(Fields<Names...>::names, Name.view())>(values_);
    }

    template <FieldName Name>
    using ValueType = std::tuple_element_t<position_of(Fields<Names...>::names, Name.view()), std::tuple<Values...>>;

    template <FieldName Name>
    constexpr bool is_from([[maybe_unused]] const auto& first, [[maybe_unused]] const auto& second) {
        if constexpr (is_borrowed<ValueType<Name>>) {
            return lies_in<Name>(first, value<Name>()) || lies_in<Name>(second, value<Name>());
        } else {
            return true;
        }
    }

    template <FieldName Name, class Other>
    [[gnu::always_inline]] constexpr void patch_field(Struct& target, [[maybe_unused]] auto& other) {
        if constexpr (!is_borrowed<ValueType<Name>>) {
            set_member<Name>(target, std::move(value<Name>()));
        } else if constexpr (has_own_field<std::remove_cvref_t<Other>, Name>) {
            if (lies_in<Name>(other, value<Name>())) {
                set_member<Name>(target, give<Movable<Other>>(own_member<Name>(other)));
            }
        }
    }

    template <class First, class Second>
    constexpr Struct patched(First&& first, Second&& second) {
        Struct record(std::forward<First>(first));
        patch(record, std::forward<Second>(second));
        return record;
    }

    template <class First, class Second>
    constexpr Struct with_nested_fields(auto& first, auto& second) {
        Struct record = from_fields<First, Second>(first, second);
        const auto patch_if_nested = [&]<FieldName Name>(Field<Name> /*name*/) {
            if constexpr (is_dotted<Name>) {
                set_member<Name>(record, std::move(this->template value<Name>()));
            }
        };
        (patch_if_nested(field<Names>), ...);
        return record;
    }

    template <class First, class Second>
    [[gnu::always_inline]] constexpr Struct from_fields(auto& first, auto& second) {
        return build<Struct>([&]<FieldName Name>(Field<Name> /*name*/) {
            return this->template take<Name, First, Second>(this->template value<Name>(), first, second);
        });
    }

    template <FieldName Name, class First, class Second, class Value>
    static constexpr Value take(Value& value, auto& /*first*/, auto& /*second*/)
        requires(!is_borrowed<Value>)
    {
        return std::move(value);
    }

    template <FieldName Name, class First, class Second, class T>
    static constexpr auto take(Borrowed<T> borrowed, [[maybe_unused]] auto& first, [[maybe_unused]] auto& second) {
        using Member = MemberType<Struct, Name>;
        constexpr bool may_move = Yields<First, Name, T> || Yields<Second, Name, T>;
        constexpr bool may_copy =
            Stores<First, Name, T> != Yields<First, Name, T> || Stores<Second, Name, T> != Yields<Second, Name, T>;
        if constexpr (!may_move) {
            return Member(*borrowed.value);
        } else {
            if constexpr (may_copy) {
                if (Yields<First, Name, T> ? lies_in<Name>(second, borrowed) : lies_in<Name>(first, borrowed)) {
                    return Member(*borrowed.value);
                }
            }
            // Rules see constant rows, but the value lies in a record that is not constant.
            return Member(std::move(*const_cast<T*>(borrowed.value)));
        }
    }

    template <FieldName Name, class First, class Second, class Left, class Right>
    static constexpr auto take(Either<Left, Right> borrowed, auto& first, auto& second) {
        return borrowed.left.value != nullptr ? take<Name, First, Second>(borrowed.left, first, second)
                                              : take<Name, First, Second>(borrowed.right, first, second);
    }

    std::tuple<Values...> values_;
};

/// `value_of(field<name>)` gives a value, or a reference to the same field of one of the two records.
template <class Struct, bool BorrowsNested = false, class ValueOf, FieldName... Names>
constexpr auto draft(const ValueOf& value_of, Fields<Names...> /*names*/) {
    using Result =
        Draft<Struct, Fields<Names...>, decltype(drafted<Struct, Names, BorrowsNested>(value_of(field<Names>)))...>;
    return Result{drafted<Struct, Names, BorrowsNested>(value_of(field<Names>))...};
}

/// `value_of`, giving a copy of whatever it refers to outside the same field of the two records.
/// A field that has no copy must come from one of them.
template <class ValueOf>
constexpr auto with_copies(const ValueOf& value_of, const auto& first, const auto& second) {
    return [&]<FieldName Name>(Field<Name> name) -> decltype(auto) {
        using Value = std::remove_cvref_t<decltype(value_of(name))>;
        if constexpr (!std::is_reference_v<decltype(value_of(name))> || can_copy<Value, Doubt::trust>()) {
            return Value(value_of(name));
        } else {
            const Borrowed<Value> borrowed{std::addressof(value_of(name))};
            if (!lies_in<Name>(first, borrowed) && !lies_in<Name>(second, borrowed)) {
                fail(ErrorKind::invalid_argument,
                     "the field " + in_quotes(Name.view()) + " cannot be copied, so combine must give one side's own");
            }
            return *borrowed.value;
        }
    };
}

}  // namespace dredge::detail::merging
