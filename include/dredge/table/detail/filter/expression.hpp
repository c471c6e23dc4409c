#pragma once

#include <dredge/table/detail/filter/common.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

// A filter as it was written, before it meets a schema.
namespace dredge::sql::detail {

/// In pairs, each beside its negation. "=" is `in` with one value.
enum class Op : std::uint8_t {
    less,
    at_least,
    greater,
    at_most,
    in,
    not_in,
    is_null,
    not_null,
    is_nan,
    not_nan,
    starts_with,
    not_starts_with,
};

constexpr Op opposite(Op op) { return static_cast<Op>(static_cast<unsigned>(op) ^ 1U); }

enum class Node : std::uint8_t {
    all,     ///< True if it has no children.
    any,     ///< False if it has no children.
    test,    ///< One column against constants.
    opaque,  ///< Something that statistics cannot decide, negated or not.
};

/// A place in the text of a filter. `text` is null for a filter built in C++.
struct TextPlace {
    std::shared_ptr<const std::string> text{};
    std::size_t offset = 0;
    const char* where = "in the filter";
};

[[noreturn]] inline void throw_filter_error(const TextPlace& place, const std::string& problem) {
    constexpr std::size_t context = 40;
    std::string message = place.where + (", " + problem);
    if (place.text) {
        const std::string_view text = *place.text;
        const std::size_t first = place.offset - std::min(place.offset, context);
        message += " (at character " + std::to_string(place.offset + 1) + ": " + (first != 0 ? "..." : "");
        message += std::string(text.substr(first, place.offset - first)) + ">>>";
        message +=
            std::string(text.substr(place.offset, context)) + (text.size() > place.offset + context ? "...)" : ")");
    }
    throw Error(ErrorKind::invalid_argument, "", message);
}

struct Name {
    std::vector<std::string> parts{};
    TextPlace place{};
};

struct Constant {
    /// `temporal` is text after DATE, TIME or TIMESTAMP. A boolean's text is "0" or "1".
    /// The last three come from a `Value`, and are in the column's own unit.
    enum class Kind : std::uint8_t { boolean, number, text, temporal, bytes, ticks, unscaled, stored };

    Kind kind = Kind::text;
    std::string text{};
    TextPlace place{};

    [[nodiscard]] bool is_value() const {
        return kind == Kind::ticks || kind == Kind::unscaled || kind == Kind::stored;
    }
};

struct Expression {
    Node node = Node::all;
    Op op = Op::in;
    /// The column of a test, or those that an opaque part mentions.
    std::vector<Name> names{};
    std::vector<Constant> constants{};
    std::vector<Expression> children{};
    /// Of an opaque part: the SQL of the comparison that it comes from.
    std::string source{};
};

/// A chain of one operator stays flat, so a long one never recurses deeply.
inline Expression combine(Node node, Expression left, Expression right) {
    if (left.node != node) {
        Expression parent{.node = node};
        parent.children.push_back(std::move(left));
        left = std::move(parent);
    }
    left.children.push_back(std::move(right));
    return left;
}

/// NOT goes down to the leaves at once, because "might match" cannot be negated later.
inline Expression negate(Expression expression) {
    if (expression.node == Node::all || expression.node == Node::any) {
        expression.node = expression.node == Node::all ? Node::any : Node::all;
    }
    expression.op = opposite(expression.op);
    if (!expression.source.empty()) {
        expression.source = "NOT (" + expression.source + ")";
    }
    for (Expression& child : expression.children) {
        child = negate(std::move(child));
    }
    return expression;
}

}  // namespace dredge::sql::detail
