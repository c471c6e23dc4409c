#pragma once

#include <dredge/table/detail/filter/expression.hpp>
#include <dredge/table/sql/value.hpp>

#include <array>
#include <string>
#include <vector>

// Spelling a filter so that the parser reads it back.
namespace dredge::sql::detail {

inline std::string between_marks(std::string_view text, const std::string& mark) {
    return mark + replaced(text, mark, mark + mark) + mark;
}

inline std::string sql_of(const Name& name) {
    std::vector<std::string> parts;
    parts.reserve(name.parts.size());
    for (const std::string& part : name.parts) {
        parts.push_back(between_marks(part, "\""));
    }
    return joined(parts, ".");
}

inline std::string sql_of(const Constant& constant) {
    using enum Constant::Kind;
    switch (constant.kind) {
        case boolean: return constant.text == "1" ? "TRUE" : "FALSE";
        case number: return constant.text.ends_with("inf") ? between_marks(constant.text, "'") : constant.text;
        case text:
        case temporal: return between_marks(constant.text, "'");
        case bytes: return "X'" + to_hex(constant.text) + "'";
        default: throw Error(ErrorKind::invalid_argument, "", "a `Value` has no spelling until it meets its column");
    }
}

inline std::string sql_of_test(const Expression& test) {
    constexpr std::array<const char*, 12> operators{
        " < ",      " >= ",         " > ",     " <= ",        " IN ",   " NOT IN ",
        " IS NULL", " IS NOT NULL", " IS NAN", " IS NOT NAN", " LIKE ", " NOT LIKE "};
    const std::string start = sql_of(test.names[0]) + operators.at(static_cast<std::size_t>(test.op));
    if (test.op == Op::starts_with || test.op == Op::not_starts_with) {
        const std::string prefix =
            replaced(replaced(replaced(test.constants[0].text, "!", "!!"), "%", "!%"), "_", "!_");
        return start + between_marks(prefix + "%", "'") + " ESCAPE '!'";
    }
    std::vector<std::string> values;
    values.reserve(test.constants.size());
    for (const Constant& constant : test.constants) {
        values.push_back(sql_of(constant));
    }
    if (test.op != Op::in && test.op != Op::not_in) {
        return start + joined(values, "");
    }
    if (values.empty()) {
        return test.op == Op::in ? "FALSE" : sql_of(test.names[0]) + " IS NOT NULL";
    }
    return start + "(" + joined(values, ", ") + ")";
}

inline std::string sql_of(const Expression& expression) {
    if (expression.node == Node::test) {
        return sql_of_test(expression);
    }
    if (expression.node == Node::opaque) {
        return expression.source;
    }
    const bool is_conjunction = expression.node == Node::all;
    if (expression.children.empty()) {
        return is_conjunction ? "TRUE" : "FALSE";
    }
    std::vector<std::string> parts;
    parts.reserve(expression.children.size());
    for (const Expression& child : expression.children) {
        parts.push_back(child.children.size() > 1 ? "(" + sql_of(child) + ")" : sql_of(child));
    }
    return joined(parts, is_conjunction ? " AND " : " OR ");
}

}  // namespace dredge::sql::detail
