#pragma once

#include <dredge/codec/detail/column_view.hpp>
#include <dredge/merge/detail/cell.hpp>
#include <dredge/merge/field.hpp>

#include <arrow/util/decimal.h>

#include <compare>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace dredge {

/// What a rule reads from an Arrow row: a value whose type is known only at run time. It compares
/// and adds as the same field of a struct would. Dates and times are integers in their column's unit.
/// Text is viewed, not owned.
class ArrowValue {
    using Cell = detail::columnar::Cell;
    using Decimal = detail::columnar::Decimal;

public:
    /// A `Cell` here is a struct, a list or a map.
    using Data =
        std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string_view, Decimal, Cell>;

    ArrowValue() = default;
    ArrowValue(std::nullopt_t /*null*/) {}

    template <class T>
        requires std::is_arithmetic_v<T> || std::convertible_to<const T&, std::string_view>
    ArrowValue(const T& value) {
        if constexpr (detail::columnar::Integer<T>) {
            data_.emplace<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value);
        } else if constexpr (std::is_arithmetic_v<T>) {
            data_.emplace<std::conditional_t<std::floating_point<T>, double, bool>>(value);
        } else {
            data_.emplace<std::string_view>(value);
        }
    }

    template <class T>
        requires std::is_enum_v<T>
    ArrowValue(const T& value) : ArrowValue(+static_cast<std::underlying_type_t<T>>(value)) {}

    template <class T>
    ArrowValue(const std::optional<T>& value) : ArrowValue(value ? ArrowValue(*value) : ArrowValue()) {}

    explicit ArrowValue(Cell cell) : source_(cell) {
        using Kind = detail::ColumnView::Kind;
        switch (cell.is_null() ? Kind::null : cell.column->kind) {
            case Kind::null: break;
            case Kind::boolean: data_ = cell.column->boolean(cell.row); break;
            case Kind::signed_integer: data_ = cell.column->signed_integer(cell.row); break;
            case Kind::unsigned_integer: data_ = cell.column->unsigned_integer(cell.row); break;
            case Kind::floating: data_ = cell.column->floating(cell.row); break;
            case Kind::decimal: data_ = detail::columnar::read_decimal(*cell.column, cell.row); break;
            case Kind::fixed_bytes:
            case Kind::bytes: data_ = cell.column->bytes(cell.row); break;
            default: data_ = cell;
        }
    }

    [[nodiscard]] bool has_value() const { return data_.index() != 0; }
    [[nodiscard]] const Data& data() const { return data_; }
    /// Where it was read from. A computed value has no column.
    [[nodiscard]] Cell source() const { return source_; }

    [[nodiscard]] bool is_int32() const {
        return has_value() && source_.column != nullptr && source_.column->data->type->id() == arrow::Type::INT32;
    }

    /// The value as a number, `bool`, text, or an optional of one. Throws if it is not that or does not fit.
    template <class T>
    [[nodiscard]] T as() const {
        if constexpr (detail::merging::is_optional<T>) {
            return has_value() ? T(as<typename T::value_type>()) : T();
        } else if constexpr (std::is_enum_v<T>) {
            return static_cast<T>(as<std::underlying_type_t<T>>());
        } else {
            return std::visit([](const auto& value) { return convert<T>(value); }, data_);
        }
    }

    friend std::weak_ordering operator<=>(const ArrowValue& left, const ArrowValue& right) {
        if (std::holds_alternative<std::int64_t>(left.data_) && std::holds_alternative<std::int64_t>(right.data_)) {
            return std::get<std::int64_t>(left.data_) <=> std::get<std::int64_t>(right.data_);
        }
        return compare(left, right);
    }

    friend bool operator==(const ArrowValue& left, const ArrowValue& right) { return std::is_eq(left <=> right); }

    /// A null counts for nothing.
    friend ArrowValue operator+(const ArrowValue& left, const ArrowValue& right) { return add(left, right); }

private:
    template <class T, class Stored>
    static T convert(const Stored& value) {
        using detail::columnar::Integer;
        if constexpr (Integer<T> && Integer<Stored>) {
            if (std::in_range<T>(value)) {
                return static_cast<T>(value);
            }
            throw Error(ErrorKind::limit_exceeded, "",
                        std::to_string(value) + " does not fit its type; use a wider type");
        } else if constexpr (std::floating_point<T> && std::same_as<Stored, Decimal>) {
            return detail::merging::converted<T>(value.unscaled.ToDouble(value.scale));
        } else if constexpr (std::floating_point<T> && std::same_as<Stored, double>) {
            return detail::merging::converted<T>(value);
        } else if constexpr ((std::floating_point<T> && Integer<Stored>) || std::same_as<T, Stored> ||
                             (std::same_as<T, std::string> && std::same_as<Stored, std::string_view>)) {
            return static_cast<T>(value);
        } else {
            detail::columnar::throw_wrong_type("convert a value that is null or of another type");
        }
    }

    template <class T>
    [[nodiscard]] bool holds() const {
        return std::holds_alternative<T>(data_);
    }

    [[nodiscard]] bool is_integer() const { return holds<std::int64_t>() || holds<std::uint64_t>(); }
    [[nodiscard]] bool is_number() const { return is_integer() || holds<double>() || holds<Decimal>(); }

    [[nodiscard]] bool is_exact() const { return is_integer() || holds<Decimal>(); }
    [[nodiscard]] std::int32_t scale() const { return holds<Decimal>() ? std::get<Decimal>(data_).scale : 0; }

    /// An integer or a decimal, in units of ten to the minus `wanted_scale`, which is at least its own.
    [[nodiscard]] arrow::Decimal256 unscaled(std::int32_t wanted_scale) const {
        arrow::Decimal256 number = holds<Decimal>()        ? std::get<Decimal>(data_).unscaled
                                   : holds<std::int64_t>() ? arrow::Decimal256(std::get<std::int64_t>(data_))
                                                           : arrow::Decimal256(std::get<std::uint64_t>(data_));
        return number.IncreaseScaleBy(wanted_scale - scale());
    }

    static std::weak_ordering compare(const ArrowValue& left, const ArrowValue& right) {
        if (!left.has_value() || !right.has_value()) {
            return left.has_value() <=> right.has_value();
        }
        if (left.is_exact() && right.is_exact()) {
            const std::int32_t scale = std::max(left.scale(), right.scale());
            return std::compare_weak_order_fallback(left.unscaled(scale), right.unscaled(scale));
        }
        if (left.is_number() && right.is_number()) {
            return compare_values(left.as<double>(), right.as<double>());
        }
        if (left.data_.index() != right.data_.index()) {
            detail::columnar::throw_wrong_type("compare values of different types");
        }
        if (left.holds<Cell>()) {
            return compare_nested(left.source_, right.source_);
        }
        return left.holds<bool>() ? left.as<bool>() <=> right.as<bool>()
                                  : left.as<std::string_view>() <=> right.as<std::string_view>();
    }

    /// Structs compare field by field, and lists item by item.
    static std::weak_ordering compare_nested(Cell left, Cell right) {
        using Kind = detail::ColumnView::Kind;
        if (left.column->kind != right.column->kind || left.column->kind == Kind::other) {
            detail::columnar::throw_wrong_type("compare values of these types");
        }
        const auto size = [](Cell cell) {
            return cell.column->kind == Kind::list ? cell.column->offset(cell.row + 1) - cell.column->offset(cell.row)
                                                   : std::ssize(cell.column->children);
        };
        const auto item = [](Cell cell, std::int64_t i) {
            const bool is_list = cell.column->kind == Kind::list;
            return ArrowValue(is_list ? Cell{cell.column->children.data(), cell.column->offset(cell.row) + i}
                                      : cell.child(static_cast<std::size_t>(i)));
        };
        for (std::int64_t i = 0; i < std::min(size(left), size(right)); ++i) {
            if (const auto order = item(left, i) <=> item(right, i); std::is_neq(order)) {
                return order;
            }
        }
        return size(left) <=> size(right);
    }

    static ArrowValue add(const ArrowValue& left, const ArrowValue& right) {
        if (!left.has_value() || !right.has_value()) {
            return left.has_value() ? left : right;
        }
        if (!left.is_number() || !right.is_number()) {
            detail::columnar::throw_wrong_type("add values that are not numbers");
        }
        if (left.holds<std::uint64_t>() && right.holds<std::uint64_t>()) {
            return add_values(left.as<std::uint64_t>(), right.as<std::uint64_t>());
        }
        if (left.is_integer() && right.is_integer()) {
            return add_values(left.as<std::int64_t>(), right.as<std::int64_t>());
        }
        if (!left.is_exact() || !right.is_exact()) {
            return left.as<double>() + right.as<double>();
        }
        const std::int32_t scale = std::max(left.scale(), right.scale());
        ArrowValue sum;
        sum.data_ = Decimal{left.unscaled(scale) + right.unscaled(scale), scale};
        return sum;
    }

    Data data_;
    Cell source_;
};

}  // namespace dredge
