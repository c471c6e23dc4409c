#pragma once

#include <dredge/merge/detail/typed/markers.hpp>
#include <dredge/merge/record.hpp>

#include <type_traits>
#include <utility>

namespace dredge::detail::merging {

template <class T>
inline constexpr bool is_partial = false;
template <class Struct>
inline constexpr bool is_partial<Partial<Struct>> = true;

/// The struct that is, or is in, `record`: an rvalue if that is one.
template <class Record>
constexpr auto&& values_of(Record&& record) {
    if constexpr (is_partial<std::remove_cvref_t<Record>>) {
        return std::forward<Record>(record).values;
    } else {
        return std::forward<Record>(record);
    }
}

template <class Record>
using StructOf = std::remove_cvref_t<decltype(values_of(std::declval<Record>()))>;

template <FieldName First, FieldName... Rest>
auto first_field(Fields<First, Rest...>) -> Field<First>;
auto first_field(Fields<>) -> Field<"">;

/// The accessor through which a rule reads a struct or a `Partial`. What `own` lacks is read from
/// `other`, and what both lack is blank.
template <class Policy, class Reader, class Own = Reader, class Other = Own>
class StructRow {
public:
    using SomeName = decltype(first_field(FieldsOf<StructOf<Own>>{}));
    static constexpr RecordType record_type = RecordType::hana_struct;

    constexpr StructRow(const Own& own, const Other& other) : own_(own), other_(other) {}

    template <FieldName Name>
    [[nodiscard]] constexpr bool has(Field<Name> /*name*/) const {
        if constexpr (is_partial<Own>) {
            return own_.template has<Name>();
        } else {
            return has_field<Own, Name>;
        }
    }

    template <FieldName Name>
    constexpr decltype(auto) operator[](Field<Name> name) const {
        if constexpr (!has_field<Reader, Name>) {
            return NoSuchField<Name, Reader>{};
        } else if constexpr (is_partial<Own>) {
            return member<Name>(has(name) ? own_.values : other_.values);
        } else if constexpr (has_field<Own, Name>) {
            return member<Name>(own_);
        } else if constexpr (has_field<Other, Name>) {
            return member<Name>(other_);
        } else {
            return blank<Name>();
        }
    }

    [[nodiscard]] constexpr bool is_delete() const {
        return any_marker<Policy>(
            [this]<class Marker>(Marker /*marker*/) { return this->template is_marked<Marker>(); });
    }

private:
    /// A live record must not turn into a delete for lack of a marker.
    template <FieldName Name, class Value = MemberType<Reader, Name>>
    static constexpr Value blank() {
        if constexpr (Countable<Value>) {
            const auto marks_zero = []<class Marker>(Marker /*marker*/) {
                if constexpr (Marker::name.view() == Name.view()) {
                    return Marker::matches(Value{});
                }
                return false;
            };
            if (any_marker<Policy>(marks_zero)) {
                if constexpr (std::same_as<Value, bool>) {
                    return true;
                }
                fail(ErrorKind::invalid_argument, "a live record lacks the field " + in_quotes(Name.view()) +
                                                      ", whose zero would mark it as a delete");
            }
        }
        return Value{};
    }

    template <class Marker>
    [[nodiscard]] constexpr bool is_marked() const {
        if constexpr (has_field<StructOf<Own>, Marker::name>) {
            return has(field<Marker::name>) && Marker::matches(member<Marker::name>(values_of(own_)));
        } else {
            return false;
        }
    }

    const Own& own_;
    const Other& other_;
};

template <class Policy, class Reader, class Own, class Other>
constexpr auto row_of(const Own& own, const Other& other) {
    return StructRow<Policy, Reader, Own, Other>(own, other);
}

template <class Policy, class Record>
constexpr auto row_of(const Record& record) {
    return StructRow<Policy, StructOf<Record>, Record>(record, record);
}

template <class Policy, class Record>
constexpr KeyState state_of(const Record& record) {
    return row_of<Policy>(record).is_delete() ? KeyState::deleted : KeyState::live;
}

}  // namespace dredge::detail::merging
