#pragma once

#include <dredge/core/time.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::hudi {

enum class InstantState { requested, inflight, completed };

[[nodiscard]] constexpr std::string_view to_string(InstantState state) {
    switch (state) {
        case InstantState::requested: return "requested";
        case InstantState::inflight: return "inflight";
        case InstantState::completed: break;
    }
    return "completed";
}

/// An action on the timeline, in the furthest state that it has reached.
///
/// Times are Hudi's `yyyyMMddHHmmssSSS`, by default in the writer's own time zone. They compare as text.
struct Instant {
    std::string time;
    std::string completion_time{};  ///< Empty while pending, and in version 6.
    std::string action{};           ///< Such as "deltacommit". A completed compaction is a "commit".
    InstantState state = InstantState::requested;
    bool is_archived = false;
};

namespace detail {

inline bool is_instant_time(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, dredge::detail::is_digit);
}

/// An instant time as it is, or an ISO 8601 time as the instant that reads the same in UTC.
inline std::string to_instant_time(std::string_view text) {
    constexpr std::size_t with_seconds = 14;
    constexpr std::size_t with_milliseconds = 17;
    if (is_instant_time(text) && (text.size() == with_seconds || text.size() == with_milliseconds)) {
        return std::string(text) + std::string(with_milliseconds - text.size(), '0');
    }
    try {
        std::string digits = format_time(parse_time(text));
        std::erase_if(digits, [](char letter) { return !dredge::detail::is_digit(letter); });
        return digits;
    } catch (const Error&) {
        throw Error(
            ErrorKind::invalid_argument, "",
            dredge::detail::in_quotes(text) + " is not a time; write it like 20250331180000000 or 2025-03-31T18:00:00");
    }
}

}  // namespace detail
}  // namespace dredge::hudi
