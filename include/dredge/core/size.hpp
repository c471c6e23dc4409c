#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/error.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

namespace dredge {

/// "512 B", "1.5 KiB", up to TiB.
[[nodiscard]] inline std::string format_bytes(std::uint64_t bytes) {
    if (bytes < 1024) {
        return std::to_string(bytes) + " B";
    }
    double size = static_cast<double>(bytes) / 1024;
    std::string_view prefixes = "KMGT";
    for (; size >= 1023.95 && prefixes.size() > 1; prefixes.remove_prefix(1)) {
        size /= 1024;
    }
    const auto tenths = std::llround(size * 10);
    return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " " + prefixes.front() + "iB";
}

/// Reads "4096", "8MiB" or "1.5 GB". Throws `invalid_argument`.
[[nodiscard]] inline std::uint64_t parse_size(std::string_view text) {
    const std::string lowered = detail::lower_case(detail::trim(text));
    std::string_view unit = lowered;
    const auto number = detail::take_while(unit, [](char letter) { return detail::is_digit(letter) || letter == '.'; });
    unit = detail::trim(unit);
    const bool is_decimal = unit.size() == 2 && unit.ends_with('b');
    if (!(unit.size() == 3 && detail::take_suffix(unit, "ib"))) {
        detail::take_suffix(unit, "b");
    }
    const auto prefix = std::string_view("kmgtp").find(unit);
    const auto power = unit.empty() ? 0 : prefix + 1;
    if (const auto exact = detail::parse_integer<std::uint64_t>(number); exact && unit.empty()) {
        return *exact;
    }
    double value = 0;
    const auto [stop, error] = std::from_chars(number.begin(), number.end(), value);
    value *= std::pow(is_decimal ? 1000 : 1024, power);
    if (error != std::errc{} || stop != number.end() || unit.size() != 1 || power == 0 || value >= 0x1p63) {
        throw Error(ErrorKind::invalid_argument, "",
                    detail::in_quotes(text) + " is not a size; write it like 4096 or 8MiB");
    }
    return static_cast<std::uint64_t>(value);
}

/// How many files fall in each band of sizes.
struct SizeSpread {
    struct Band {
        std::string_view label;
        std::uint64_t from_bytes = 0;
        std::uint64_t files = 0;
        std::uint64_t bytes = 0;
    };

    std::array<Band, 6> bands{{
        {"under 128 KiB", 0},
        {"128 KiB to 1 MiB", 128U << 10U},
        {"1 to 8 MiB", 1U << 20U},
        {"8 to 64 MiB", 8U << 20U},
        {"64 to 512 MiB", 64U << 20U},
        {"512 MiB and over", 512U << 20U},
    }};

    void add(std::uint64_t bytes) {
        Band& band = *(std::ranges::upper_bound(bands, bytes, {}, &Band::from_bytes) - 1);
        ++band.files;
        band.bytes += bytes;
    }

    /// The files under 8 MiB, which cost a query more to open than to read.
    [[nodiscard]] std::uint64_t small_files() const { return bands[0].files + bands[1].files + bands[2].files; }
};

}  // namespace dredge
