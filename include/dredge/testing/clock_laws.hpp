#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/testing/laws.hpp>

#include <concepts>
#include <thread>

namespace dredge::detail {

/// The leeway is that which S3 gives a request's date, and less than any time zone's.
inline bool is_about(Time time, Time expected) {
    constexpr std::chrono::minutes leeway{15};
    return time >= time_before(expected, leeway) && time_before(time, leeway) <= expected;
}

/// A time that stands still may be any, as in a test. One that runs in other units, or from another
/// start, gives every file a wrong age.
template <class Read>
bool is_real_or_still(Read read_time) {
    const Time first = read_time();
    if (is_about(first, SystemClock::now())) {
        return true;
    }
    // Long enough for a clock that counts seconds to tick.
    std::this_thread::sleep_for(Duration{1100});
    return read_time() == first;
}

}  // namespace dredge::detail

namespace dredge::testing {

/// Checks the contract of `Clock`. Nothing may set the clock meanwhile. A clock that runs must agree with
/// the system's; one that stands still may tell any time.
template <Clock C>
[[nodiscard]] Violations check_clock_laws(const C& clock) {
    const auto agrees = [&](Time other) { return std::chrono::abs(clock.now() - other) < std::chrono::minutes{1}; };
    LawChecker laws;
    laws.check("reading the time does not change it", [&] { return agrees(clock.now()); });
    laws.check("a copy tells the same time", [&] { return agrees(C(clock).now()); });
    laws.check("every thread sees the same time", [&] {
        Time seen{};
        std::thread([&] { seen = clock.now(); }).join();
        return agrees(seen);
    });
    laws.check("a clock that runs tells the time in UTC, in milliseconds since 1970", [&] {
        return std::same_as<C, ManualClock> || dredge::detail::is_real_or_still([&]() -> Time { return clock.now(); });
    });
    return std::move(laws).violations();
}

}  // namespace dredge::testing
