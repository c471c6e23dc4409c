#pragma once

#include <cstddef>
#include <string>

namespace dredge::properties {

struct RouteOptions {
    /// Every route asks for these, by Basic authentication. Neither may be empty.
    std::string user;
    std::string password;
    /// Applies both before and after gzip.
    std::size_t max_body_bytes = std::size_t{16} << 20U;
};

}  // namespace dredge::properties
