#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/properties/work_calendar.hpp>

#include <chrono>
#include <cstddef>
#include <string>

namespace dredge::properties {

struct RouteOptions {
    /// Every route asks for these, by Basic authentication. Neither may be empty.
    std::string user;
    std::string password;
    /// Applies both before and after gzip.
    std::size_t max_body_bytes = std::size_t{16} << 20U;
    /// For a request and its reply. A compaction may take longer.
    Duration request_timeout = std::chrono::minutes{5};
    AnyWorkCalendar calendar{};
};

}  // namespace dredge::properties
