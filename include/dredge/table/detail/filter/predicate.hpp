#pragma once

#include <dredge/table/detail/filter/constant.hpp>
#include <dredge/table/detail/filter/expression.hpp>
#include <dredge/table/sql/schema.hpp>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

// Binding a filter to a schema.
namespace dredge::sql::detail {

/// A filter with typed values and no NOT. What cannot be decided has become "true".
struct Predicate {
    Node node = Node::all;
    Op op = Op::in;
    /// The id of a column; after projection, the position of a partition field.
    std::int32_t subject = 0;
    Type type{};
    /// In order, for IN and NOT IN.
    std::vector<Value> values{};
    std::vector<Predicate> children{};

    [[nodiscard]] bool is_true() const { return node == Node::all && children.empty(); }
    [[nodiscard]] bool is_false() const { return node == Node::any && children.empty(); }

    template <class Visit>
    void for_each_test(Visit&& visit) const {
        if (node == Node::test) {
            visit(*this);
        }
        for (const Predicate& child : children) {
            child.for_each_test(visit);
        }
    }
};

/// Joins `children` with AND or OR, and folds constants away.
inline Predicate connect(Node node, std::vector<Predicate> children) {
    Predicate result{.node = node};
    for (Predicate& child : children) {
        if (node == Node::all ? child.is_false() : child.is_true()) {
            return std::move(child);
        }
        if (!child.is_true() && !child.is_false()) {
            result.children.push_back(std::move(child));
        }
    }
    return result.children.size() == 1 ? std::move(result.children[0]) : std::move(result);
}

[[noreturn]] inline void throw_unknown_column(const Name& name, const Schema& schema) {
    const std::string typed = joined(name.parts, ".").substr(0, 200);
    const auto nearest = std::ranges::min_element(schema.columns, {}, [&](const Column& column) {
        return std::min(edit_distance(typed, column.name()), edit_distance(typed, column.path.back()));
    });
    std::string problem = "there is no column " + in_quotes(typed);
    if (nearest != schema.columns.end()) {
        problem += "; did you mean " + in_quotes(nearest->name()) + "?";
        const bool may_be_text = name.place.text && edit_distance(typed, nearest->path.back()) > typed.size() / 2;
        problem += may_be_text ? " Text goes in single quotes." : "";
    }
    throw_filter_error(name.place, problem);
}

/// An exact match wins. Otherwise case is ignored, if that leaves one column.
inline const Column& find_column(const Name& name, const Schema& schema) {
    if (const auto exact = std::ranges::find(schema.columns, name.parts, &Column::path);
        exact != schema.columns.end()) {
        return *exact;
    }
    const std::string typed = joined(name.parts, ".");
    std::vector<const Column*> similar;
    for (const Column& column : schema.columns) {
        if (column.name() == typed) {
            return column;
        }
        if (lower_case(column.name()) == lower_case(typed)) {
            similar.push_back(&column);
        }
    }
    if (similar.empty()) {
        throw_unknown_column(name, schema);
    }
    if (similar.size() > 1) {
        throw_filter_error(name.place, in_quotes(typed) + " could be " + in_quotes(similar[0]->name()) + " or " +
                                           in_quotes(similar[1]->name()));
    }
    return *similar[0];
}

/// For a name that is not in a filter. `where` starts an error's message.
inline const Column& column_named(const std::string& name, const Schema& schema, const char* where) {
    return find_column({.parts = {std::string(trim(name))}, .place = {.where = where}}, schema);
}

inline void require_testable(const Expression& test, const Column& column) {
    const TextPlace& place = test.names[0].place;
    if (column.repeated) {
        throw_filter_error(place, in_quotes(column.name()) + " is inside a list or a map, so it has no single value");
    }
    if ((test.op == Op::is_nan || test.op == Op::not_nan) && !is_floating(column.type.kind)) {
        throw_filter_error(place, "IS NAN needs a float or a double, not " + described(column));
    }
    if ((test.op == Op::starts_with || test.op == Op::not_starts_with) && column.type.kind != TypeKind::string) {
        throw_filter_error(place, "LIKE needs a string, not " + described(column));
    }
}

/// Restates a test whose constant had to be rounded. Returns false if it can no longer prune.
inline bool allow_for_rounding(Predicate& test, const Constant& constant, const Column& column) {
    // Some engines round the constant to a float, and others widen the column. Both must be safe.
    const bool is_float = is_floating(column.type.kind);
    if (test.op == Op::less || test.op == Op::at_most) {
        test.op = Op::at_most;
    } else if (test.op == Op::greater || test.op == Op::at_least) {
        test.op = is_float ? Op::at_least : Op::greater;
    } else if (!is_float) {
        throw_filter_error(constant.place,
                           in_quotes(constant.text) + " is finer than any value of " + described(column));
    }
    return test.op != Op::not_in;
}

inline Predicate bind_test(const Expression& expression, const Column& column) {
    require_testable(expression, column);
    Predicate test{.node = Node::test, .op = expression.op, .subject = column.id, .type = column.type};
    bool can_prune = column.type.kind != TypeKind::other;
    for (const Constant& constant : expression.constants) {
        Converted converted = convert(constant, column);
        can_prune = (converted.is_exact || allow_for_rounding(test, constant, column)) && can_prune;
        test.values.push_back(std::move(converted.value));
    }
    std::sort(test.values.begin(), test.values.end());
    if ((test.op == Op::is_null && column.required) || (test.op == Op::in && test.values.empty())) {
        return {.node = Node::any};
    }
    return can_prune ? test : Predicate{};
}

/// Throws `invalid_argument` for an unknown column or a constant that does not fit. It sets
/// `has_computed_part` if the filter uses a column in a way that cannot prune.
inline Predicate bind_filter(const Expression& expression, const Schema& schema, bool& has_computed_part) {
    if (expression.node == Node::test) {
        return bind_test(expression, find_column(expression.names[0], schema));
    }
    if (expression.node == Node::opaque) {
        for (const Name& name : expression.names) {
            find_column(name, schema);
            has_computed_part = true;
        }
        return {};
    }
    std::vector<Predicate> children;
    children.reserve(expression.children.size());
    for (const Expression& child : expression.children) {
        children.push_back(bind_filter(child, schema, has_computed_part));
    }
    return connect(expression.node, std::move(children));
}

}  // namespace dredge::sql::detail
