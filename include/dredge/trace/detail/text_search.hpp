#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/trace/detail/query.hpp>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::trace::detail {

/// The filter's constants as text, for places that have no columns. Any thread may use it.
class Needles {
public:
    explicit Needles(const Query& query) {
        std::int32_t number = 0;
        Predicate numbered = query.predicate();
        add_tests(query, numbered, number);
        const auto has_text = [&](const Predicate& test) { return !of(test).spellings.empty(); };
        tests_ = only_tests(numbered, has_text);
        // A row that matches must then hold a needle.
        covers_text_ = !holds(numbered, std::not_fn(has_text));
        covers_binary_ = !holds(numbered, [&](const Predicate& test) { return !has_text(test) || of(test).is_number; });
    }

    /// Whether a text file without them is sure to hold no matching row.
    [[nodiscard]] bool cover_text() const { return covers_text_; }
    /// The same for the strings of a binary file, which stores numbers in its own way.
    [[nodiscard]] bool cover_binary() const { return covers_binary_; }
    [[nodiscard]] bool are_ascii() const { return are_ascii_; }
    [[nodiscard]] std::size_t longest() const { return longest_; }

private:
    friend class TextSearch;

    struct Needle {
        std::vector<std::string> spellings{};
        std::string column{};
        bool is_number = false;
        bool is_prefix = false;
    };

    [[nodiscard]] const Needle& of(const Predicate& test) const {
        return needles_[static_cast<std::size_t>(test.subject)];
    }

    /// As it is, and as JSON, SQL, CSV and URLs write it.
    static std::set<std::string> spellings_of(const std::string& text) {
        const auto in_json = [&](bool is_ascii) {
            const std::string quoted =
                nlohmann::json(text).dump(-1, ' ', is_ascii, nlohmann::json::error_handler_t::replace);
            return quoted.substr(1, quoted.size() - 2);
        };
        return {text,
                in_json(false),
                in_json(true),
                replaced(text, "'", "''"),
                replaced(text, "'", "\\'"),
                replaced(text, "\"", "\"\""),
                replaced(text, " ", "+")};
    }

    void add_tests(const Query& query, Predicate& predicate, std::int32_t& number) {
        for (Predicate& child : predicate.children) {
            add_tests(query, child, number);
        }
        if (predicate.node != Node::test) {
            return;
        }
        const TracedColumn& column = query.column_of(predicate);
        const sql::TypeKind kind = column.field.type.kind;
        Needle& needle = needles_.emplace_back(Needle{.column = column.path.back(),
                                                      .is_number = kind != sql::TypeKind::string,
                                                      .is_prefix = predicate.op == Op::starts_with});
        const bool has_one_spelling =
            kind == sql::TypeKind::string || kind == sql::TypeKind::uuid || sql::detail::is_integer(kind);
        const bool has_empty = std::ranges::count(predicate.values, sql::Value(std::string())) != 0;
        for (const sql::Value& value : predicate.values) {
            if (has_one_spelling && !has_empty && (predicate.op == Op::in || needle.is_prefix)) {
                const std::string text =
                    needle.is_number ? sql::format_value(column.field.type, value) : std::get<std::string>(value);
                are_ascii_ = are_ascii_ && std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
                for (const std::string& spelling : spellings_of(text)) {
                    longest_ = std::max(longest_, spelling.size());
                    needle.spellings.push_back(spelling);
                }
            }
        }
        predicate.subject = number++;
    }

    std::vector<Needle> needles_;
    std::optional<Predicate> tests_;
    bool covers_text_ = false;
    bool covers_binary_ = false;
    bool are_ascii_ = true;
    std::size_t longest_ = 0;
};

/// Looks for needles as whole words, in any number of texts. An AND needs all its parts, each in any of the texts.
class TextSearch {
public:
    /// Metadata is full of numbers, so there one counts only after its column's name, as in "id = 42".
    enum class Numbers : std::uint8_t { anywhere, after_their_column };

    /// `needles` must outlive it.
    TextSearch(const Needles& needles, Numbers numbers)
        : needles_(&needles), numbers_(numbers), counts_(needles.needles_.size()) {}

    /// A word counts if it starts before `end`. What follows is there to complete it, and is fed again later.
    void feed(std::string_view text, std::size_t start = 0, std::size_t end = std::string_view::npos) {
        for (std::size_t i = 0; i < counts_.size(); ++i) {
            const std::uint64_t count = count_in(text, needles_->needles_[i], start, end);
            const bool may_be_escaped = count == 0 && counts_[i] == 0 && text.find('%') != std::string_view::npos;
            // A Delta log escapes a path that Hive has escaped.
            counts_[i] += may_be_escaped ? count_in(percent_decode(percent_decode(text)), needles_->needles_[i], 0,
                                                    std::string_view::npos)
                                         : count;
        }
    }

    /// How often the filter's values stand in the texts; 0 unless all that it needs do.
    [[nodiscard]] std::uint64_t occurrences() const { return needles_->tests_ ? occurrences_of(*needles_->tests_) : 0; }

    void restart() { std::ranges::fill(counts_, 0); }

private:
    static bool is_of_word(char letter) { return is_letter(letter) || is_digit(letter); }

    /// Such as "id=", "(id#12L = " or "id IN (7, ".
    static bool ends_with_comparison(std::string_view before, const std::string& column) {
        constexpr std::size_t furthest = 4096;
        const std::string text = lower_case(before.substr(before.size() - std::min(before.size(), furthest)));
        const auto at = text.rfind(lower_case(column));
        if (at == std::string::npos ||
            (at != 0 && (is_of_word(text[at - 1]) || text[at - 1] == '_' || text[at - 1] == '-'))) {
            return false;
        }
        std::string_view rest = std::string_view(text).substr(at + column.size());
        if (take_prefix(rest, "#")) {
            take_while(rest, is_of_word);
        }
        take_while(rest, [](char letter) { return is_space(letter) || letter == '`' || letter == '"'; });
        const bool is_list = take_prefix(rest, "in");
        return (is_list || take_prefix(rest, "<=>") || take_prefix(rest, "=")) &&
               rest.find_first_not_of(is_list ? " (),'-0123456789abcdefl" : " ='(") == std::string_view::npos;
    }

    [[nodiscard]] std::uint64_t count_in(std::string_view text, const Needles::Needle& needle, std::size_t start,
                                         std::size_t end) const {
        std::uint64_t count = 0;
        for (const std::string& word : needle.spellings) {
            for (auto at = text.find(word, start); at < end && at != std::string_view::npos;
                 at = text.find(word, at + 1)) {
                const std::size_t after = at + word.size();
                // The letter of an escape such as \n is no part of the next word.
                const bool joins_before =
                    at != 0 && is_of_word(text[at - 1]) && is_of_word(word.front()) && (at < 2 || text[at - 2] != '\\');
                const bool joins_after =
                    !needle.is_prefix && after < text.size() && is_of_word(text[after]) && is_of_word(word.back());
                const bool needs_column = needle.is_number && numbers_ == Numbers::after_their_column;
                count += !joins_before && !joins_after &&
                                 (!needs_column || ends_with_comparison(text.substr(0, at), needle.column))
                             ? 1
                             : 0;
            }
        }
        return count;
    }

    [[nodiscard]] std::uint64_t occurrences_of(const Predicate& predicate) const {
        if (predicate.node == Node::test) {
            return counts_[static_cast<std::size_t>(predicate.subject)];
        }
        std::uint64_t total = predicate.node == Node::all ? UINT64_MAX : 0;
        for (const Predicate& child : predicate.children) {
            total =
                predicate.node == Node::all ? std::min(total, occurrences_of(child)) : total + occurrences_of(child);
        }
        return total;
    }

    const Needles* needles_;
    Numbers numbers_;
    std::vector<std::uint64_t> counts_;
};

}  // namespace dredge::trace::detail
