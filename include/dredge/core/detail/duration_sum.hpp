#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

namespace dredge::detail {

struct DurationUnit {
    std::string_view name;  // Singular; a final "s" is accepted too.
    std::array<std::string_view, 3> short_names;
    std::chrono::microseconds length;
};

inline constexpr std::array<DurationUnit, 7> duration_units{{
    {"week", {"w", "wk", "wks"}, std::chrono::weeks{1}},
    {"day", {"d"}, std::chrono::days{1}},
    {"hour", {"h", "hr", "hrs"}, std::chrono::hours{1}},
    {"minute", {"m", "min", "mins"}, std::chrono::minutes{1}},
    {"second", {"s", "sec", "secs"}, std::chrono::seconds{1}},
    {"millisecond", {"ms"}, std::chrono::milliseconds{1}},
    {"microsecond", {"us"}, std::chrono::microseconds{1}},
}};

/// Adds up the "<number> <unit>" pairs of a duration. Each dialect's parser drives one.
class DurationSum {
public:
    struct Number {
        std::int64_t whole = 0;
        std::optional<std::int64_t> billionths;  // Present if a decimal point was written.
        bool negative = false;
    };

    explicit DurationSum(std::string_view original) : original_(original) {}

    [[noreturn]] void fail(std::string_view cause) const {
        throw Error(ErrorKind::invalid_argument, "",
                    in_quotes(original_) + " is not a duration: " + std::string(cause));
    }

    [[nodiscard]] Number take_number(std::string_view& text) const {
        Number number;
        number.negative = take_prefix(text, "-");
        if (number.negative || take_prefix(text, "+")) {
            take_while(text, is_space);
        }
        const std::string_view whole = take_while(text, is_digit);
        std::string fraction;
        if (take_prefix(text, ".")) {
            fraction = take_while(text, is_digit);
            if (fraction.size() > 9) {
                fail("more than nine decimals");
            }
            number.billionths = parse_integer<std::int64_t>(fraction + std::string(9 - fraction.size(), '0'));
        }
        if (whole.empty() && fraction.empty()) {
            fail("expected a number and a unit, as in '30 days'");
        }
        const auto value = whole.empty() ? 0 : parse_integer<std::int64_t>(whole);
        if (!value) {
            fail("it is too long");
        }
        number.whole = *value;
        return number;
    }

    [[nodiscard]] const DurationUnit& unit(std::string_view word, bool allow_short_names) const {
        if (word.empty()) {
            fail("a number needs a unit, as in '30 days'");
        }
        std::string_view singular = word;
        take_suffix(singular, "s");
        for (const DurationUnit& known : duration_units) {
            const bool is_short = std::ranges::count(known.short_names, word) != 0;
            if (singular == known.name || (allow_short_names && is_short)) {
                return known;
            }
        }
        if (singular == "month" || singular == "year" || word == "y" || word == "mo") {
            fail("months and years have no fixed length; use days or weeks");
        }
        fail("unknown unit " + in_quotes(word) + "; use weeks, days, hours, minutes or seconds");
    }

    void add(const Number& number, const DurationUnit& unit) {
        const std::int64_t length = unit.length.count();
        const std::int64_t billionths = number.billionths.value_or(0);
        // Split so that no product overflows, even for weeks.
        const std::int64_t part =
            length >= 1'000'000 ? billionths * (length / 1'000'000) / 1'000 : billionths * length / 1'000'000'000;
        std::int64_t amount = 0;
        if (__builtin_mul_overflow(number.whole, length, &amount) || __builtin_add_overflow(amount, part, &amount) ||
            __builtin_add_overflow(microseconds_, number.negative ? -amount : amount, &microseconds_)) {
            fail("it is too long");
        }
    }

    /// Rounds up, so that a retention is never shortened.
    [[nodiscard]] Duration total() const {
        if (microseconds_ < 0) {
            fail("it is negative");
        }
        if (microseconds_ > std::numeric_limits<std::int64_t>::max() / 1000 * 1000) {
            fail("it is too long");
        }
        return Duration{(microseconds_ / 1000) + (microseconds_ % 1000 == 0 ? 0 : 1)};
    }

private:
    std::string_view original_;
    std::int64_t microseconds_ = 0;
};

/// `text` is what follows the "p" of an ISO 8601 duration, in lower case.
inline void add_iso_duration(DurationSum& sum, std::string_view text) {
    bool in_time_part = false;
    do {
        in_time_part = take_prefix(text, "t") || in_time_part;
        const auto number = sum.take_number(text);
        const std::string_view letter = text.substr(0, 1);
        text.remove_prefix(letter.size());
        sum.add(number, sum.unit(letter == "m" && !in_time_part ? "month" : letter, true));
    } while (!text.empty());
}

}  // namespace dredge::detail
