#pragma once

#include <dredge/table/detail/filter/expression.hpp>
#include <dredge/table/detail/filter/sql_parser.hpp>
#include <dredge/table/sql/value.hpp>

#include <chrono>
#include <concepts>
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

private:
    friend class ColumnTerm;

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
    [[nodiscard]] Filter between(const Literal& low, const Literal& high) const {
        return *this >= low && *this <= high;
    }
    [[nodiscard]] Filter starts_with(std::string_view prefix) const { return compare(Op::starts_with, {prefix}); }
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
