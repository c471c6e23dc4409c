#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// ASCII helpers. None of them depends on the locale.
namespace dredge::detail {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

constexpr bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

constexpr char to_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

constexpr bool is_letter(char letter) { return to_lower(letter) >= 'a' && to_lower(letter) <= 'z'; }

inline std::string lower_case(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), to_lower);
    return result;
}

constexpr std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

/// Removes `prefix` from `text` if it is there, and says whether it was.
constexpr bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) {
        text.remove_prefix(prefix.size());
    }
    return found;
}

/// Removes `suffix` from `text` if it is there, and says whether it was.
constexpr bool take_suffix(std::string_view& text, std::string_view suffix) {
    const bool found = text.ends_with(suffix);
    if (found) {
        text.remove_suffix(suffix.size());
    }
    return found;
}

/// Removes and returns the leading characters that satisfy `accepts`.
template <class Predicate>
constexpr std::string_view take_while(std::string_view& text, Predicate accepts) {
    std::size_t length = 0;
    while (length < text.size() && accepts(text[length])) {
        ++length;
    }
    const std::string_view taken = text.substr(0, length);
    text.remove_prefix(length);
    return taken;
}

/// Keeps empty pieces, so there is always at least one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        pieces.push_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
    return pieces;
}

/// The whole of `text` as an integer, or nothing if it is not one or does not fit.
template <std::integral Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
    Integer value{};
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || stop != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

/// `text` with `with` in place of each `word`, which is not empty.
inline std::string replaced(std::string_view text, std::string_view word, std::string_view with) {
    std::string result;
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word)) {
        result.append(text.substr(0, at)).append(with);
        text.remove_prefix(at + word.size());
    }
    return result.append(text);
}

inline std::string joined(std::span<const std::string> parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        text += &part == parts.data() ? "" : separator;
        text += part;
    }
    return text;
}

/// In any case.
inline std::size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : left) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t by_change = diagonal + (to_lower(letter) == to_lower(right[i - 1]) ? 0 : 1);
            diagonal = std::exchange(row[i], std::min({by_change, row[i] + 1, row[i - 1] + 1}));
        }
    }
    return row.back();
}

inline std::string to_hex(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const char letter : bytes) {
        const auto byte = static_cast<unsigned char>(letter);
        text += digits[byte >> 4U];
        text += digits[byte & 0xFU];
    }
    return text;
}

inline std::string zero_padded(std::int64_t number, std::size_t width) {
    const std::string digits = std::to_string(number);
    return std::string(width - std::min(width, digits.size()), '0') + digits;
}

/// "1 file", "2 files".
inline std::string counted(std::uint64_t count, std::string_view noun) {
    return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

/// For messages: the text in quotes, cut short if it is long.
inline std::string in_quotes(std::string_view text) {
    constexpr std::size_t longest = 200;
    std::string result = "'";
    result += text.substr(0, longest);
    result += text.size() > longest ? "...'" : "'";
    return result;
}

}  // namespace dredge::detail
