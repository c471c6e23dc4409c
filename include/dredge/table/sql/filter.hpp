#pragma once

#include <dredge/table/detail/filter/expression.hpp>
#include <dredge/table/detail/filter/sql_parser.hpp>
#include <dredge/table/detail/filter/sql_text.hpp>
#include <dredge/table/sql/value.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::sql {

/// A condition on rows, with SQL's meaning. It names columns, and is checked against a table's
/// schema when a scan is planned.
///
///     column("day") >= "2025-03-01" && !column("status").in({"draft", "void"})
class Filter {
public:
    /// Matches every row.
    Filter() = default;
    explicit Filter(detail::Expression expression) : expression_(std::move(expression)) {}

    [[nodiscard]] const detail::Expression& expression() const { return expression_; }

    /// Whether it matches every row, as it stands.
    [[nodiscard]] bool is_true() const { return expression_.node == detail::Node::all && expression_.children.empty(); }

    /// What `parse_filter` reads back. Throws `invalid_argument` if it holds a `Value` or a `Decimal`, whose unit only
    /// a column gives; a scan's residuals hold none.
    [[nodiscard]] std::string sql() const { return detail::sql_of(expression_); }

    friend Filter operator&&(Filter left, Filter right) {
        return Filter(detail::combine(detail::Node::all, std::move(left.expression_), std::move(right.expression_)));
    }
    friend Filter operator||(Filter left, Filter right) {
        return Filter(detail::combine(detail::Node::any, std::move(left.expression_), std::move(right.expression_)));
    }
    friend Filter operator!(Filter filter) { return Filter(detail::negate(std::move(filter.expression_))); }

private:
    detail::Expression expression_;
};

/// Reads the text of a WHERE clause. Throws `invalid_argument`, pointing at the mistake, or
/// `limit_exceeded` past 16 MiB or 100 levels of nesting.
[[nodiscard]] inline Filter parse_filter(std::string_view sql) { return Filter(detail::SqlParser(sql).parse()); }

/// A constant in a filter. It takes the type of the column that it meets, so text also stands for a
/// date, a time, a decimal or a UUID.
class Literal {
    using Kind = detail::Constant::Kind;

public:
    Literal(const char* text) : constant_{Kind::text, text} {}
    Literal(std::string text) : constant_{Kind::text, std::move(text)} {}
    Literal(std::string_view text) : constant_{Kind::text, std::string(text)} {}
    Literal(double number) : constant_{Kind::number, detail::format_floating(number)} {}

    template <std::integral Integer>
    Literal(Integer number)
        : constant_{std::same_as<Integer, bool> ? Kind::boolean : Kind::number, std::to_string(number)} {}

    template <class Unit>
    Literal(std::chrono::sys_time<Unit> time) : constant_{Kind::temporal, ""} {
        const auto day = std::chrono::floor<std::chrono::days>(time);
        const std::chrono::nanoseconds rest = time - day;
        constant_.text = detail::format_date(day) + "T" + detail::format_time_of_day(rest.count());
    }

    Literal(std::chrono::year_month_day day) : Literal(valid_day(day)) {}

    /// These two are in the column's own unit, as bounds and partition values are.
    Literal(Decimal number) : constant_{Kind::unscaled, detail::format_decimal(number.unscaled, 0)} {}
    template <std::same_as<Value> Exactly>
    Literal(const Exactly& value) : constant_(constant_of(value)) {}

    /// Nothing equals null; use `is_null`.
    Literal(std::nullptr_t) = delete;

private:
    friend class ColumnTerm;

    static std::chrono::sys_days valid_day(std::chrono::year_month_day day) {
        if (!day.ok()) {
            detail::throw_filter_error({}, "a date is not in the calendar");
        }
        return day;
    }

    static detail::Constant constant_of(const Value& value) {
        if (const auto* ticks = std::get_if<std::int64_t>(&value)) {
            return {Kind::ticks, std::to_string(*ticks)};
        }
        if (const auto* bytes = std::get_if<std::string>(&value)) {
            return {Kind::stored, *bytes};
        }
        if (detail::is_null(value)) {
            detail::throw_filter_error({}, "a comparison with null is never true; use `is_null`");
        }
        const auto* decimal = std::get_if<Decimal>(&value);
        return (decimal != nullptr ? Literal(*decimal) : Literal(std::get<double>(value))).constant_;
    }

    detail::Constant constant_;
};

/// The left side of a comparison. `column` makes one.
class ColumnTerm {
    using Op = detail::Op;

public:
    explicit ColumnTerm(std::string_view name) : name_{.parts = {std::string(name)}} {}

    Filter operator==(const Literal& value) const { return compare(Op::in, {value}); }
    Filter operator!=(const Literal& value) const { return compare(Op::not_in, {value}); }
    Filter operator<(const Literal& value) const { return compare(Op::less, {value}); }
    Filter operator<=(const Literal& value) const { return compare(Op::at_most, {value}); }
    Filter operator>(const Literal& value) const { return compare(Op::greater, {value}); }
    Filter operator>=(const Literal& value) const { return compare(Op::at_least, {value}); }

    [[nodiscard]] Filter in(const std::vector<Literal>& values) const { return compare(Op::in, values); }
    template <std::ranges::common_range Range>
        requires std::convertible_to<std::ranges::range_reference_t<const Range>, Literal> &&
                 (!std::convertible_to<Range, std::string_view>)
    [[nodiscard]] Filter in(const Range& values) const {
        return in(std::vector<Literal>(std::ranges::begin(values), std::ranges::end(values)));
    }
    [[nodiscard]] Filter between(const Literal& low, const Literal& high) const {
        return *this >= low && *this <= high;
    }
    [[nodiscard]] Filter starts_with(std::string_view prefix) const { return compare(Op::starts_with, {prefix}); }
    [[nodiscard]] Filter starts_with(std::nullptr_t) const = delete;
    [[nodiscard]] Filter is_null() const { return compare(Op::is_null, {}); }
    [[nodiscard]] Filter is_nan() const { return compare(Op::is_nan, {}); }

private:
    [[nodiscard]] Filter compare(Op op, const std::vector<Literal>& values) const {
        detail::Expression test{.node = detail::Node::test, .op = op, .names = {name_}};
        for (const Literal& value : values) {
            test.constants.push_back(value.constant_);
        }
        return Filter(std::move(test));
    }

    detail::Name name_;
};

/// `name` has dots between nested fields. Case matters only where two columns differ by it alone.
[[nodiscard]] inline ColumnTerm column(std::string_view name) { return ColumnTerm(name); }

}  // namespace dredge::sql
