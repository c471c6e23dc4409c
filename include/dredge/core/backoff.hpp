#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/detail/random.hpp>

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace dredge {

/// The pauses between tries. They double, and each is up to half as long again at random, so that
/// clients which failed together do not come back together.
struct Backoff {
    Duration first{50};
    Duration longest = std::chrono::seconds{15};

    /// Before the retry with this number, from 0.
    [[nodiscard]] Duration pause(std::int64_t retry) const {
        const Duration plain =
            std::clamp(first, Duration{}, longest) * (std::int64_t{1} << std::clamp<std::int64_t>(retry, 0, 20));
        const Duration jitter{detail::random_bits() % (plain.count() / 2 + 1)};
        return std::min(plain + jitter, longest);
    }

    /// Sleeps through `clock`. `at_least` is for a pause that a server asked for.
    void wait(const AnyClock& clock, std::int64_t retry, Duration at_least = {}) const {
        clock.sleep(std::max(pause(retry), at_least));
    }
};

}  // namespace dredge
