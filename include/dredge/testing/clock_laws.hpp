#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/testing/detail/clock_checks.hpp>
#include <dredge/testing/laws.hpp>

#include <chrono>
#include <concepts>
#include <thread>
#include <utility>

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
