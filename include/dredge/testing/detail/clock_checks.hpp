#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/testing/laws.hpp>

#include <chrono>
#include <thread>

namespace dredge::detail {

/// The leeway is that which object stores give a request's date, and less than any time zone's.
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
