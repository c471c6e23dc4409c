#pragma once

#include <dredge/table/detail/filter/expression.hpp>

#include <memory>
#include <string>
#include <string_view>

namespace dredge::sql::detail {

struct Token {
    enum class Kind : std::uint8_t { end, word, quoted_name, number, text, symbol };

    Kind kind = Kind::end;
    std::string text{};  ///< Without quotes.
    TextPlace place{};

    /// `spelling` is a symbol, or a keyword in lower case.
    [[nodiscard]] bool is(std::string_view spelling) const {
        return (kind == Kind::word || kind == Kind::symbol) && std::ranges::equal(text, spelling, {}, to_lower);
    }
};

class SqlLexer {
public:
    static constexpr std::size_t max_bytes = std::size_t{16} << 20U;

    explicit SqlLexer(std::string_view sql) {
        if (sql.size() > max_bytes) {
            throw Error(ErrorKind::limit_exceeded, "", "the filter is longer than the limit of 16 MiB");
        }
        source_ = std::make_shared<const std::string>(sql);
        rest_ = *source_;
    }

    Token next() {
        skip_space_and_comments();
        Token token{.place = here()};
        if (rest_.empty()) {
            return token;
        }
        const char first = rest_.front();
        if (first == '\'' || first == '"' || first == '`') {
            token.kind = first == '\'' ? Token::Kind::text : Token::Kind::quoted_name;
            token.text = take_quoted(token.place);
        } else if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
            token.kind = Token::Kind::number;
            token.text = take_number();
        } else if (is_word_letter(first)) {
            token.kind = Token::Kind::word;
            token.text = take_while(rest_, is_word_letter);
        } else {
            token.kind = Token::Kind::symbol;
            token.text = take_symbol();
        }
        return token;
    }

private:
    static constexpr bool is_word_letter(char letter) {
        return is_letter(letter) || is_digit(letter) || letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
    }

    [[nodiscard]] TextPlace here() const { return {source_, source_->size() - rest_.size()}; }

    void skip_space_and_comments() {
        for (take_while(rest_, is_space); rest_.starts_with("--"); take_while(rest_, is_space)) {
            take_while(rest_, [](char letter) { return letter != '\n'; });
        }
    }

    /// A doubled quote stands for itself.
    std::string take_quoted(const TextPlace& start) {
        const std::string_view quote = rest_.substr(0, 1);
        std::string text;
        rest_.remove_prefix(1);
        while (true) {
            text += take_while(rest_, [&](char letter) { return letter != quote[0]; });
            if (!take_prefix(rest_, quote)) {
                throw_filter_error(start, "a quote is never closed");
            }
            if (!take_prefix(rest_, quote)) {
                return text;
            }
            text += quote;
        }
    }

    /// It takes trailing letters too, so that "12abc" is one bad number.
    std::string_view take_number() {
        char previous = 0;
        return take_while(rest_, [&](char letter) {
            const bool is_exponent_sign = (letter == '+' || letter == '-') && to_lower(previous) == 'e';
            previous = letter;
            return is_word_letter(letter) || letter == '.' || is_exponent_sign;
        });
    }

    std::string_view take_symbol() {
        for (const std::string_view symbol :
             {"<=", ">=", "<>", "!=", "==", "||", "<", ">", "=", "(", ")", ",", ".", "+", "-", "*", "/", "%"}) {
            if (take_prefix(rest_, symbol)) {
                return symbol;
            }
        }
        throw_filter_error(here(), in_quotes(rest_.substr(0, 1)) + " has no meaning");
    }

    std::shared_ptr<const std::string> source_;
    std::string_view rest_;
};

}  // namespace dredge::sql::detail
