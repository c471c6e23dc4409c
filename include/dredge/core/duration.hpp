#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/duration_sum.hpp>
#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge {

/// Reads `30d`, `1h30m`, `30 days`, `interval 1 week 2 days` or `P30D`, in any case.
/// Throws `invalid_argument` for a bare number, months, years and a negative total.
[[nodiscard]] inline Duration parse_duration(std::string_view text) {
    detail::DurationSum sum(text);
    const std::string lowered = detail::lower_case(detail::trim(text));
    std::string_view rest = lowered;
    if (detail::take_prefix(rest, "p")) {
        detail::add_iso_duration(sum, rest);
        return sum.total();
    }
    // Elsewhere "3M" means months. Reading it as minutes would delete far too much.
    for (std::size_t i = 1; i < text.size(); ++i) {
        const bool ends_word = i + 1 == text.size() || !detail::is_letter(text[i + 1]);
        if (text[i] == 'M' && ends_word && !detail::is_letter(text[i - 1])) {
            sum.fail("'M' could be minutes or months; write 'min', or use days");
        }
    }
    detail::take_prefix(rest, "interval");
    do {
        detail::take_while(rest, detail::is_space);
        const auto number = sum.take_number(rest);
        detail::take_while(rest, detail::is_space);
        sum.add(number, sum.unit(detail::take_while(rest, detail::is_letter), true));
        detail::take_prefix(rest, ",");
    } while (!rest.empty());
    return sum.total();
}

/// "30 days", "1 day 12 hours", "0 seconds". `parse_duration` reads it back.
[[nodiscard]] inline std::string format_duration(Duration duration) {
    std::string text;
    const std::string sign = duration < Duration::zero() ? "-" : "";
    for (const detail::DurationUnit& unit : detail::duration_units) {
        const auto length = std::chrono::floor<Duration>(unit.length);
        if (unit.name == "week" || length == Duration::zero() || duration / length == 0) {
            continue;
        }
        const auto count = static_cast<std::uint64_t>(std::abs(duration / length));
        text += (text.empty() ? "" : " ") + sign + detail::counted(count, unit.name);
        duration %= length;
    }
    return text.empty() ? "0 seconds" : text;
}

}  // namespace dredge
