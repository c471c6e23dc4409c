#pragma once

#include <dredge/table/detail/filter/sql_lexer.hpp>
#include <dredge/table/sql/value.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::sql::detail {

/// A recursive-descent parser for WHERE clauses. Arithmetic and function calls parse, but only as
/// opaque parts: their value at a file's two bounds says nothing about the values between.
class SqlParser {
public:
    explicit SqlParser(std::string_view sql) : lexer_(sql), token_(lexer_.next()) {}

    Expression parse() && {
        accept("where");
        Expression expression = condition(parse_or());
        if (token_.kind != Token::Kind::end) {
            fail("AND, OR or the end");
        }
        return expression;
    }

private:
    static constexpr int max_depth = 100;

    /// Any piece of a filter. Parentheses may hold a value or a condition, so one type serves both.
    struct Term {
        enum class Kind : std::uint8_t { column, constant, computed, condition };

        explicit Term(Expression condition) : expression(std::move(condition)) {}
        explicit Term(Constant value) : kind(Kind::constant), constant(std::move(value)) {}
        Term(Kind of_kind, std::vector<Name> mentioned) : kind(of_kind), names(std::move(mentioned)) {}

        Kind kind = Kind::condition;
        std::vector<Name> names;
        Constant constant;
        Expression expression;
        std::string source;  ///< Of a computed value.
    };

    Term parse_or() { return parse_chain("or", Node::any, &SqlParser::parse_and); }
    Term parse_and() { return parse_chain("and", Node::all, &SqlParser::parse_not); }

    Term parse_chain(std::string_view keyword, Node node, Term (SqlParser::*parse_operand)()) {
        Term left = (this->*parse_operand)();
        while (accept(keyword)) {
            Expression first = condition(std::move(left));
            left = Term(combine(node, std::move(first), condition((this->*parse_operand)())));
        }
        return left;
    }

    /// All recursion passes through here.
    Term parse_not() {
        if (++depth_ > max_depth) {
            throw Error(ErrorKind::limit_exceeded, "", "the filter is nested more than 100 deep");
        }
        const TextPlace start = token_.place;
        Term term = accept("not") ? Term(negate(condition(parse_not()))) : parse_comparison();
        --depth_;
        const auto source =
            trim(std::string_view(*start.text).substr(start.offset, token_.place.offset - start.offset));
        term.source = term.kind == Term::Kind::computed ? closed_line(source) : "";
        label_opaque_parts(term.expression, source);
        return term;
    }

    /// A comment at its end must not swallow what follows it.
    static std::string closed_line(std::string_view source) {
        return std::string(source) + (source.find("--") == std::string_view::npos ? "" : "\n");
    }

    static void label_opaque_parts(Expression& expression, std::string_view source) {
        if (expression.node == Node::opaque && expression.source.empty()) {
            expression.source = closed_line(source);
        }
        for (Expression& child : expression.children) {
            label_opaque_parts(child, source);
        }
    }

    Term parse_comparison() {
        Term left = parse_value();
        if (const auto op = accept_comparison()) {
            return Term(compare(*op, left, parse_value()));
        }
        const bool is_state_test = accept("is");
        const bool is_negated = accept("not");
        Expression expression;
        if (is_state_test) {
            expression = parse_state(left);
        } else if (accept("in")) {
            expression = parse_in(left);
        } else if (accept("between")) {
            Expression low = compare(Op::at_least, left, parse_value());
            expect("and", "AND");
            expression = combine(Node::all, std::move(low), compare(Op::at_most, left, parse_value()));
        } else if (token_.is("like") || token_.is("ilike")) {
            expression = parse_like(left);
        } else if (is_negated) {
            fail("IN, BETWEEN or LIKE");
        } else {
            return left;
        }
        return Term(is_negated ? negate(std::move(expression)) : std::move(expression));
    }

    std::optional<Op> accept_comparison() {
        constexpr std::array<std::pair<std::string_view, Op>, 8> operators{{
            {"=", Op::in},
            {"==", Op::in},
            {"!=", Op::not_in},
            {"<>", Op::not_in},
            {"<", Op::less},
            {"<=", Op::at_most},
            {">", Op::greater},
            {">=", Op::at_least},
        }};
        for (const auto& [symbol, op] : operators) {
            if (accept(symbol)) {
                return op;
            }
        }
        return std::nullopt;
    }

    /// What follows IS or IS NOT.
    Expression parse_state(const Term& left) {
        if (token_.is("null") || token_.is("nan")) {
            return test(take().is("null") ? Op::is_null : Op::is_nan, left, {});
        }
        if (!token_.is("true") && !token_.is("false")) {
            fail("NULL, NAN, TRUE or FALSE");
        }
        return combine(Node::all, test(Op::not_null, left, {}), compare(Op::in, left, parse_primary()));
    }

    Expression parse_in(const Term& left) {
        expect("(", "'('");
        std::vector<Term> values;
        do {
            values.push_back(parse_value());
        } while (accept(","));
        expect(")", "',' or ')'");
        return test(Op::in, left, values);
    }

    Expression parse_like(const Term& left) {
        const bool ignores_case = take().is("ilike");
        const Token pattern = take_text();
        const std::string escape = accept("escape") ? take_text().text : "";
        std::string_view rest = pattern.text;
        std::string prefix;
        while (!ignores_case && !rest.empty()) {
            const bool is_escaped = !escape.empty() && rest.size() > escape.size() && take_prefix(rest, escape);
            // Engines disagree on whether a backslash escapes by default, so it ends what is certain.
            if (!is_escaped && (rest[0] == '%' || rest[0] == '_' || (rest[0] == '\\' && escape.empty()))) {
                break;
            }
            prefix += rest[0];
            rest.remove_prefix(1);
        }
        const Term constant(Constant{Constant::Kind::text, prefix, pattern.place});
        Expression start = test(rest.empty() ? Op::in : Op::starts_with, left, {constant});
        if (rest.find_first_not_of('%') == std::string_view::npos) {
            return start;
        }
        return combine(Node::all, std::move(start), {.node = Node::opaque});
    }

    Term parse_value() {
        Term left = parse_primary();
        while (accept("+") || accept("-") || accept("*") || accept("/") || accept("%") || accept("||")) {
            const Term right = parse_primary();
            if (left.kind == Term::Kind::constant && right.kind == Term::Kind::constant) {
                throw_filter_error(left.constant.place,
                                   "constants are not computed; a date goes in quotes, as '2025-03-31'");
            }
            left.kind = Term::Kind::computed;
            left.names.insert(left.names.end(), right.names.begin(), right.names.end());
        }
        return left;
    }

    Term parse_primary() {
        const TextPlace place = token_.place;
        const auto constant = [&](Constant::Kind kind, std::string text) {
            return Term(Constant{kind, std::move(text), place});
        };
        if (accept("(")) {
            Term inner = parse_or();
            expect(")", "')'");
            return inner;
        }
        const std::string sign = token_.is("-") || token_.is("+") ? take().text : "";
        if (token_.kind == Token::Kind::number) {
            return constant(Constant::Kind::number, sign + take().text);
        }
        if (token_.kind == Token::Kind::text && sign.empty()) {
            return constant(Constant::Kind::text, take().text);
        }
        if ((token_.is("true") || token_.is("false")) && sign.empty()) {
            return constant(Constant::Kind::boolean, take().is("true") ? "1" : "0");
        }
        if (token_.is("null")) {
            throw_filter_error(place, "a comparison with NULL is never true; write IS NULL or IS NOT NULL");
        }
        const Token first = take_name();
        if (first.kind == Token::Kind::word && token_.kind == Token::Kind::text && sign.empty()) {
            const Constant::Kind kind = kind_after(first);
            return constant(kind, typed_text(first, take()));
        }
        Term term = parse_name_or_call(first);
        term.kind = sign.empty() ? term.kind : Term::Kind::computed;
        return term;
    }

    static Constant::Kind kind_after(const Token& type) {
        if (type.is("date") || type.is("time") || type.is("timestamp") || type.is("timestamptz")) {
            return Constant::Kind::temporal;
        }
        if (type.is("decimal")) {
            return Constant::Kind::number;
        }
        if (!type.is("x") && !type.is("uuid")) {
            throw_filter_error(type.place, "an operator is missing after " + in_quotes(type.text));
        }
        return type.is("x") ? Constant::Kind::bytes : Constant::Kind::text;
    }

    static std::string typed_text(const Token& type, const Token& value) {
        std::string_view rest = trim(value.text);
        if (type.is("date") && (!take_date(rest) || !rest.empty())) {
            throw_filter_error(value.place, in_quotes(value.text) + " is not a date; write it like '2025-03-31'");
        }
        const auto text = type.is("x") ? from_hex(value.text) : value.text;
        if (!text) {
            throw_filter_error(value.place, in_quotes(value.text) + " is not pairs of hex digits");
        }
        return *text;
    }

    Term parse_name_or_call(const Token& first) {
        if (first.kind == Token::Kind::word && accept("(")) {
            Term call(Term::Kind::computed, {});
            for (bool more = !token_.is(")"); more; more = accept(",")) {
                const Term argument = parse_or();
                call.names.insert(call.names.end(), argument.names.begin(), argument.names.end());
            }
            expect(")", "',' or ')'");
            return call;
        }
        Name name{{first.text}, first.place};
        while (accept(".")) {
            name.parts.push_back(take_name().text);
        }
        return {Term::Kind::column, {std::move(name)}};
    }

    static Expression compare(Op op, const Term& left, const Term& right) {
        if (left.kind != Term::Kind::constant) {
            return test(op, left, {right});
        }
        constexpr std::array mirrored{Op::greater, Op::at_most, Op::less, Op::at_least, Op::in, Op::not_in};
        return test(mirrored.at(static_cast<std::size_t>(op)), right, {left});
    }

    static Expression test(Op op, const Term& subject, const std::vector<Term>& values) {
        Expression result{
            .node = subject.kind == Term::Kind::column ? Node::test : Node::opaque, .op = op, .names = subject.names};
        for (const Term& value : values) {
            result.node = value.kind == Term::Kind::constant ? result.node : Node::opaque;
            result.names.insert(result.names.end(), value.names.begin(), value.names.end());
            result.constants.push_back(value.constant);
        }
        if (subject.kind == Term::Kind::constant && result.names.empty() &&
            subject.constant.kind == Constant::Kind::text) {
            throw_filter_error(subject.constant.place,
                               "both sides are constants; a column's name takes double quotes or none");
        }
        return result;
    }

    /// A bare column stands for "column = TRUE".
    static Expression condition(Term term) {
        if (term.kind == Term::Kind::condition) {
            return std::move(term.expression);
        }
        if (term.kind != Term::Kind::constant) {
            const TextPlace place = term.names.empty() ? TextPlace{} : term.names[0].place;
            Expression is_true = test(Op::in, term, {Term(Constant{Constant::Kind::boolean, "1", place})});
            is_true.source = std::move(term.source);
            return is_true;
        }
        if (term.constant.kind != Constant::Kind::boolean) {
            throw_filter_error(term.constant.place, in_quotes(term.constant.text) + " is not a condition");
        }
        return {.node = term.constant.text == "1" ? Node::all : Node::any};
    }

    Token take() { return std::exchange(token_, lexer_.next()); }

    Token take_text() {
        if (token_.kind != Token::Kind::text) {
            fail("text in single quotes");
        }
        return take();
    }

    Token take_name() {
        const bool is_keyword = token_.is("and") || token_.is("or") || token_.is("not");
        if ((token_.kind != Token::Kind::word && token_.kind != Token::Kind::quoted_name) || is_keyword) {
            fail("a column or a value");
        }
        return take();
    }

    bool accept(std::string_view spelling) {
        const bool is_next = token_.is(spelling);
        if (is_next) {
            take();
        }
        return is_next;
    }

    void expect(std::string_view spelling, const char* shown) {
        if (!accept(spelling)) {
            fail(shown);
        }
    }

    [[noreturn]] void fail(const std::string& expected) const {
        const std::string found = token_.kind == Token::Kind::end ? "the end" : in_quotes(token_.text);
        throw_filter_error(token_.place, "expected " + expected + " but found " + found);
    }

    SqlLexer lexer_;
    Token token_;
    int depth_ = 0;
};

}  // namespace dredge::sql::detail
