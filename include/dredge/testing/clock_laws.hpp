#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/testing/laws.hpp>

#include <thread>

namespace dredge::testing {

/// Checks the contract of `Clock`. Nothing may set the clock meanwhile.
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
    return std::move(laws).violations();
}

}  // namespace dredge::testing
