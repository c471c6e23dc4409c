#pragma once

#include <dredge/core/time.hpp>
#include <dredge/hudi/detail/history.hpp>
#include <dredge/hudi/detail/instant_time.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

// Instants are in the writers' time zone, which the table does not record. One from a zone to the east would lie in
// their future, and the logs that they write until then would count as older than it.
namespace dredge::hudi::detail {

using Offset = std::chrono::seconds;
/// How far a clock is ahead of UTC at a given time.
using Zone = std::function<Offset(Time)>;

/// Those of the time zone database, by name. Libraries before GCC 14 have none.
inline std::map<std::string, Zone> named_zones() {
    std::map<std::string, Zone> zones;
#if __cpp_lib_chrono >= 201907L
    const std::chrono::tzdb& database = std::chrono::get_tzdb();
    const auto add = [&](std::string_view name) {
        zones[dredge::detail::lower_case(name)] = [zone = database.locate_zone(name)](Time time) {
            return zone->get_info(time).offset;
        };
    };
    std::ranges::for_each(database.zones, add, &std::chrono::time_zone::name);
    std::ranges::for_each(database.links, add, &std::chrono::time_zone_link::name);
#endif
    return zones;
}

inline Zone fixed_zone(Offset offset) {
    return [offset](Time /*time*/) { return offset; };
}

inline Zone parse_zone(std::string_view text) {
    const std::string name = dredge::detail::lower_case(dredge::detail::trim(text));
    std::string_view rest = name;
    if (name.starts_with("utc+") || name.starts_with("utc-")) {
        rest.remove_prefix(3);
    }
    if (const auto offset = dredge::detail::take_zone(rest); offset && rest.empty()) {
        return fixed_zone(*offset);
    }
    const std::map<std::string, Zone> zones = named_zones();
    if (const auto found = zones.find(name); found != zones.end()) {
        return found->second;
    }
    throw Error(ErrorKind::invalid_argument, "",
                dredge::detail::in_quotes(text) + " is not a time zone; write it like UTC, +05:30 or Europe/Berlin");
}

/// The offset of a clock that read `lead` more than a file's time, shortly before that file was written.
inline std::optional<Offset> offset_behind(Duration lead) {
    using std::chrono::minutes;
    constexpr minutes most_skew{2};
    constexpr minutes longest_delay{10};
    constexpr std::array uneven_minutes{-570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825};
    for (minutes offset = std::chrono::hours{-12}; offset <= std::chrono::hours{14}; offset += minutes{15}) {
        const bool is_in_use = offset.count() % 60 == 0 || std::ranges::count(uneven_minutes, offset.count()) != 0;
        if (is_in_use && lead <= offset + most_skew && lead >= offset - longest_delay) {
            return offset;
        }
    }
    return std::nullopt;
}

/// What the times of a timeline's files show of its writers' clock.
struct ClockReading {
    Offset offset;
    Time taken;
    /// The files were written over so long a time that no copy, which gives them all one, could have feigned it.
    bool is_certain;

    /// A clock that shows UTC is taken to be in UTC, as nearly every such server is.
    [[nodiscard]] bool still_holds_at(Time now) const {
        const auto has_changed = [&](const auto& zone) {
            return zone.second(taken) == offset && zone.second(now) != offset;
        };
        return offset == Offset{0} || std::ranges::none_of(named_zones(), has_changed);
    }
};

/// Nothing unless the newest three instants agree.
inline std::optional<ClockReading> read_writers_clock(const std::vector<InstantFile>& files) {
    constexpr std::size_t witnesses = 3;
    // Of each instant, the file that was written soonest after its time was chosen.
    std::map<std::string, std::pair<Duration, Time>, std::greater<>> leads;
    for (const auto& [instant, name, modified] : files) {
        const auto named = instant_as_time(std::max(instant.time, instant.completion_time));
        if (named && instant.action != "savepoint") {
            const std::pair lead(*named - modified, modified);
            auto& best = leads.try_emplace(instant.time, lead).first->second;
            best = std::max(best, lead);
        }
    }
    std::optional<ClockReading> reading;
    for (std::size_t seen = 0; const auto& [lead, written] : leads | std::views::values) {
        const std::optional<Offset> offset = offset_behind(lead);
        if (!offset || (reading && reading->offset != *offset)) {
            return seen < witnesses ? std::nullopt : reading;
        }
        reading = reading.value_or(ClockReading{*offset, written, false});
        reading->is_certain = reading->is_certain || reading->taken - written > std::chrono::minutes{15};
        ++seen;
    }
    return reading;
}

inline std::string instant_at(Time time, const Zone& zone) { return to_instant_time(format_time(time + zone(time))); }

}  // namespace dredge::hudi::detail
