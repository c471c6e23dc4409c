#pragma once

#include <dredge/table/detail/filter/predicate.hpp>

#include <algorithm>
#include <string>
#include <vector>

// Deciding a filter for a row. Pruning may keep too much; this may not.
namespace dredge::sql::detail {

inline Predicate bind_row_test(const Expression& expression, Column column) {
    require_testable(expression, column);
    // As in Spark, a float is widened to meet a constant.
    column.type.kind = is_floating(column.type.kind) ? TypeKind::float64 : column.type.kind;
    Predicate test{.node = Node::test, .op = expression.op, .subject = column.id, .type = column.type};
    for (const Constant& constant : expression.constants) {
        Converted converted = convert(constant, column);
        if (!converted.is_exact) {
            allow_for_rounding(test, constant, column);
        }
        test.values.push_back(std::move(converted.value));
    }
    std::sort(test.values.begin(), test.values.end());
    return test;
}

/// Throws `invalid_argument` for any part that it could not decide.
inline Predicate bind_for_rows(const Expression& expression, const Schema& schema) {
    if (expression.node == Node::test) {
        return bind_row_test(expression, find_column(expression.names[0], schema));
    }
    if (expression.node == Node::opaque) {
        throw_filter_error(expression.names.empty() ? TextPlace{} : expression.names[0].place,
                           "rows are chosen only by comparing a column with constants, and LIKE only by a prefix");
    }
    std::vector<Predicate> children;
    children.reserve(expression.children.size());
    for (const Expression& child : expression.children) {
        children.push_back(bind_for_rows(child, schema));
    }
    return connect(expression.node, std::move(children));
}

/// Null passes no comparison, and NaN is above every number.
inline bool passes(const Predicate& test, const Value& value) {
    if (is_null(value)) {
        return test.op == Op::is_null || test.op == Op::not_nan;
    }
    const auto is_below = [&] { return !is_nan(value) && value < test.values[0]; };
    const auto is_above = [&] { return is_nan(value) || value > test.values[0]; };
    const auto is_among = [&] {
        return !is_nan(value) && std::binary_search(test.values.begin(), test.values.end(), value);
    };
    const auto has_prefix = [&] {
        return std::get<std::string>(value).starts_with(std::get<std::string>(test.values[0]));
    };
    switch (test.op) {
        case Op::less: return is_below();
        case Op::at_least: return !is_below();
        case Op::greater: return is_above();
        case Op::at_most: return !is_above();
        case Op::in: return is_among();
        case Op::not_in: return !is_among();
        case Op::is_null: return false;
        case Op::not_null: return true;
        case Op::is_nan: return is_nan(value);
        case Op::not_nan: return !is_nan(value);
        case Op::starts_with: return has_prefix();
        case Op::not_starts_with: return !has_prefix();
    }
    return false;
}

}  // namespace dredge::sql::detail
