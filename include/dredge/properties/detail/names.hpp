#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>
#include <dredge/properties/record.hpp>

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::properties::detail {

using dredge::detail::in_quotes;
using dredge::detail::take_prefix;
using dredge::detail::take_while;
using dredge::detail::trim;

inline constexpr std::size_t max_name_bytes = 64 << 10;

[[noreturn]] inline void reject(std::string message) {
    throw Error(ErrorKind::invalid_argument, "", std::move(message));
}

/// Runs `action` for the item at `index` of a batch, and has its errors say which item it was.
template <class Action>
void for_item(std::size_t index, Action action) {
    try {
        action();
    } catch (const Error& error) {
        throw Error(error.kind(), error.path(), "item " + std::to_string(index + 1) + ": " + error.message());
    }
}

/// Removes the first character of `text`, which is not empty. A malformed byte gives -1.
inline utf8proc_int32_t take_character(std::string_view& text) {
    utf8proc_int32_t character = -1;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         static_cast<utf8proc_ssize_t>(text.size()), &character);
    text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
    return character;
}

inline bool is_utf8(std::string_view text) {
    while (!text.empty()) {
        if (static_cast<unsigned char>(text.front()) < 0x80) {
            text.remove_prefix(1);
        } else if (take_character(text) < 0) {
            return false;
        }
    }
    return true;
}

/// Maps each character of valid UTF-8 with `utf8proc_tolower` or the like.
inline std::string map_characters(std::string_view text, utf8proc_int32_t (*map)(utf8proc_int32_t)) {
    std::string result;
    while (!text.empty()) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        const auto length = utf8proc_encode_char(map(take_character(text)), bytes.data());
        result.append(bytes.begin(), bytes.begin() + length);
    }
    return result;
}

/// Normalization form C of valid UTF-8 without a NUL.
inline std::string composed(const std::string& text) {
    const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> result(
        utf8proc_NFC(reinterpret_cast<const utf8proc_uint8_t*>(text.c_str())), std::free);
    if (!result) {
        throw std::bad_alloc();
    }
    return reinterpret_cast<const char*>(result.get());
}

inline bool is_printable(std::string_view text) {
    while (!text.empty()) {
        const auto character = take_character(text);
        const auto category = utf8proc_category(character);
        if (character < 0 || category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZS ||
            category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP) {
            return false;
        }
    }
    return true;
}

/// The stored form of a name: trimmed, in lower case, with accents composed. `what` is for messages.
inline std::string clean_name(std::string_view name, std::string_view what) {
    name = trim(name);
    if (name.empty()) {
        reject(std::string(what) + " is required, and cannot be empty");
    }
    if (name.size() > max_name_bytes) {
        reject(std::string(what) + " is longer than the limit of " + std::to_string(max_name_bytes) + " bytes");
    }
    if (std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter < '\x7f'; })) {
        std::string lowered(name);
        for (char& letter : lowered) {
            letter = dredge::detail::to_lower(letter);
        }
        return lowered;
    }
    if (!is_printable(name)) {
        reject(std::string(what) + " " + in_quotes(name) + " must be printable UTF-8, without spaces");
    }
    return composed(map_characters(composed(std::string(name)), utf8proc_tolower));
}

/// Cleaned names in order, with trimmed views of their values.
using CleanFields = std::vector<std::pair<std::string, std::string_view>>;

/// Fills `cleaned`, whose memory a caller can use again. `what` is "key name" or "tag name".
inline void clean_fields(const NamedValues& fields, std::string_view what, CleanFields& cleaned) {
    cleaned.clear();
    bool renamed = false;
    for (const auto& [name, raw_value] : fields) {
        const std::string_view value = trim(raw_value);
        if (!is_utf8(value)) {
            reject("the value of " + in_quotes(name) + " is not UTF-8");
        }
        if (!value.empty()) {
            renamed |= cleaned.emplace_back(clean_name(name, what), value).first != name;
        }
    }
    if (renamed) {
        std::ranges::sort(cleaned);
        const auto twin = std::ranges::adjacent_find(cleaned, {}, &CleanFields::value_type::first);
        if (twin != cleaned.end()) {
            reject(std::string(what) + " " + in_quotes(twin->first) + " is given twice; names ignore case");
        }
    }
}

/// A pattern in which `*` is any run, `?` is one character, and a backslash escapes either, or itself.
class Glob {
public:
    explicit Glob(std::string_view pattern) {
        while (!pattern.empty()) {
            const bool is_escaped = pattern.size() > 1 && pattern[0] == '\\' &&
                                    (pattern[1] == '*' || pattern[1] == '?' || pattern[1] == '\\');
            pattern.remove_prefix(is_escaped ? 1 : 0);
            const bool is_wild = !is_escaped && (pattern.front() == '*' || pattern.front() == '?');
            is_literal_ = is_literal_ && !is_wild;
            prefix_.append(is_literal_ ? 1 : 0, pattern.front());
            steps_.push_back({pattern.front(), is_wild});
            pattern.remove_prefix(1);
        }
    }

    /// The pattern that matches `text` alone.
    static Glob literal(std::string_view text) {
        Glob glob("");
        glob.prefix_ = text;
        return glob;
    }

    [[nodiscard]] bool is_literal() const { return is_literal_; }
    /// What every match starts with.
    [[nodiscard]] const std::string& prefix() const { return prefix_; }

    [[nodiscard]] bool matches(std::string_view text) const {
        if (is_literal_) {
            return text == prefix_;
        }
        // Only the latest star is ever tried again, so the cost is never exponential.
        std::optional<std::size_t> after_star;
        std::string_view text_at_star;
        std::size_t next = 0;
        while (!text.empty()) {
            const Step* step = next < steps_.size() ? &steps_[next++] : nullptr;
            if (step != nullptr && step->is_star()) {
                after_star = next;
                text_at_star = text;
            } else if (step != nullptr && step->is_wild) {
                take_character(text);
            } else if (step != nullptr && step->letter == text.front()) {
                text.remove_prefix(1);
            } else if (after_star) {
                take_character(text_at_star);
                text = text_at_star;
                next = *after_star;
            } else {
                return false;
            }
        }
        return std::all_of(steps_.begin() + static_cast<std::ptrdiff_t>(next), steps_.end(),
                           [](const Step& step) { return step.is_star(); });
    }

private:
    struct Step {
        char letter;
        bool is_wild;

        [[nodiscard]] bool is_star() const { return is_wild && letter == '*'; }
    };

    std::vector<Step> steps_;
    std::string prefix_;
    bool is_literal_ = true;
};

}  // namespace dredge::properties::detail
