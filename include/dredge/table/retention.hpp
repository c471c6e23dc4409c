#pragma once

#include <dredge/core/duration.hpp>

#include <string>

namespace dredge {

/// How long a table keeps a part of its past by its own settings, and which setting or default says so.
struct OwnRetention {
    Duration length{};
    std::string origin{};
};

}  // namespace dredge
