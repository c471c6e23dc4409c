#pragma once

#include <dredge/properties/detail/names.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

using Condition = std::function<bool(const Record&)>;

/// Compiles a `keyTagExpression` by recursive descent:
///
///   any        = all { ("OR" | "||") all }
///   all        = factor { ("AND" | "&&") factor }
///   factor     = ("NOT" | "!") factor | "(" any ")" | comparison
///   comparison = operand ("=" | "==" | "!=" | "<>" | ["NOT"] "LIKE") operand
///              | operand ["NOT"] "IN" "(" operand { "," operand } ")"
///   operand    = text | number | ("lower" | "upper") "(" operand ")" | "tags." name | ["keys."] name
class ExpressionParser {
public:
    static constexpr std::size_t max_bytes = 64 << 10;
    static constexpr int max_depth = 64;

    static Condition parse(std::string_view text) {
        ExpressionParser parser(text);
        if (text.size() > max_bytes || !is_utf8(text)) {
            reject("keyTagExpression must be UTF-8 of at most " + std::to_string(max_bytes) + " bytes");
        }
        if (parser.rest_.empty()) {
            return [](const Record& /*record*/) { return true; };
        }
        Condition condition = parser.any(0);
        if (!parser.rest_.empty()) {
            parser.expected("AND, OR or the end");
        }
        return condition;
    }

private:
    using Operand = std::function<std::string(const Record&)>;

    explicit ExpressionParser(std::string_view text) : rest_(trim(text)) {}

    [[noreturn]] void expected(std::string_view what) const {
        reject("keyTagExpression: expected " + std::string(what) +
               (rest_.empty() ? " at the end" : " at " + in_quotes(rest_)));
    }

    static bool is_word_letter(char letter) {
        return !dredge::detail::is_space(letter) &&
               std::string_view("()=!<>,'\"&|").find(letter) == std::string_view::npos;
    }

    bool take_symbol(std::string_view symbol) {
        const bool found = take_prefix(rest_, symbol);
        rest_ = trim(rest_);
        return found;
    }

    void require_symbol(std::string_view symbol) {
        if (!take_symbol(symbol)) {
            expected(in_quotes(symbol));
        }
    }

    bool take_keyword(std::string_view keyword) {
        std::string_view after = rest_;
        const bool found = dredge::detail::lower_case(take_while(after, is_word_letter)) == keyword;
        rest_ = found ? trim(after) : rest_;
        return found;
    }

    static int deeper(int depth) {
        if (depth == max_depth) {
            reject("keyTagExpression is nested more than " + std::to_string(max_depth) + " deep");
        }
        return depth + 1;
    }

    static Condition negated(Condition inner) {
        return [inner = std::move(inner)](const Record& record) { return !inner(record); };
    }

    Condition any(int depth) {
        std::vector<Condition> terms;
        do {
            terms.push_back(all(depth));
        } while (take_keyword("or") || take_symbol("||"));
        return [terms = std::move(terms)](const Record& record) {
            return std::ranges::any_of(terms, [&](const Condition& term) { return term(record); });
        };
    }

    Condition all(int depth) {
        std::vector<Condition> terms;
        do {
            terms.push_back(factor(depth));
        } while (take_keyword("and") || take_symbol("&&"));
        return [terms = std::move(terms)](const Record& record) {
            return std::ranges::all_of(terms, [&](const Condition& term) { return term(record); });
        };
    }

    Condition factor(int depth) {
        if (take_keyword("not") || take_symbol("!")) {
            return negated(factor(deeper(depth)));
        }
        if (take_symbol("(")) {
            Condition inner = any(deeper(depth));
            require_symbol(")");
            return inner;
        }
        Operand left = operand(depth);
        if (take_symbol("==") || take_symbol("=")) {
            return one_of(std::move(left), {operand(depth)});
        }
        if (take_symbol("!=") || take_symbol("<>")) {
            return negated(one_of(std::move(left), {operand(depth)}));
        }
        const bool is_negated = take_keyword("not");
        Condition test = like_or_in(std::move(left), depth);
        return is_negated ? negated(std::move(test)) : std::move(test);
    }

    Condition like_or_in(Operand left, int depth) {
        if (take_keyword("like")) {
            return [left = std::move(left), pattern = operand(depth)](const Record& record) {
                return Glob(pattern(record)).matches(left(record));
            };
        }
        if (!take_keyword("in")) {
            expected("=, !=, LIKE or IN (other operators are unsupported)");
        }
        require_symbol("(");
        std::vector<Operand> choices;
        do {
            choices.push_back(operand(depth));
        } while (take_symbol(","));
        require_symbol(")");
        return one_of(std::move(left), std::move(choices));
    }

    static Condition one_of(Operand left, std::vector<Operand> choices) {
        return [left = std::move(left), choices = std::move(choices)](const Record& record) {
            const std::string value = left(record);
            return std::ranges::any_of(choices, [&](const Operand& choice) { return choice(record) == value; });
        };
    }

    static Operand constant(std::string text) {
        return [text = std::move(text)](const Record& /*record*/) { return text; };
    }

    Operand operand(int depth) {
        if (rest_.starts_with('\'') || rest_.starts_with('"')) {
            return constant(take_quoted());
        }
        const std::string_view word = take_while(rest_, is_word_letter);
        rest_ = trim(rest_);
        if (word.empty()) {
            expected("a field or quoted text");
        }
        if (word.find_first_not_of("0123456789.-") == std::string_view::npos) {
            return constant(std::string(word));
        }
        const std::string lowered = clean_name(word, "a name in keyTagExpression");
        if (take_symbol("(")) {
            return call(lowered, depth);
        }
        std::string_view name = lowered;
        const auto fields = take_prefix(name, "tags.") ? &Record::tags : &Record::key;
        if (fields == &Record::key) {
            take_prefix(name, "keys.");
        }
        return [fields, name = std::string(name)](const Record& record) {
            const auto found = (record.*fields).find(name);
            return found == (record.*fields).end() ? std::string() : found->second;
        };
    }

    Operand call(const std::string& function, int depth) {
        if (function != "lower" && function != "upper") {
            reject("keyTagExpression: the function " + in_quotes(function) + " is unsupported; use lower or upper");
        }
        Operand inner = operand(deeper(depth));
        require_symbol(")");
        const auto map = function == "lower" ? utf8proc_tolower : utf8proc_toupper;
        return [inner = std::move(inner), map](const Record& record) { return map_characters(inner(record), map); };
    }

    /// A quote inside is doubled, or follows a backslash. Other backslashes stay, for LIKE.
    std::string take_quoted() {
        const char quote = rest_.front();
        std::string text;
        for (std::size_t i = 1; i < rest_.size(); ++i) {
            const bool escapes_quote = i + 1 < rest_.size() && rest_[i + 1] == quote;
            if (escapes_quote && (rest_[i] == quote || rest_[i] == '\\')) {
                ++i;
            } else if (rest_[i] == quote) {
                rest_ = trim(rest_.substr(i + 1));
                return text;
            }
            text += rest_[i];
        }
        expected("a closing quote for the text");
    }

    std::string_view rest_;
};

}  // namespace dredge::properties::detail
