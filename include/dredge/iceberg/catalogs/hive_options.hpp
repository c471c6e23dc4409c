#pragma once

#include <dredge/core/clock.hpp>

#include <chrono>
#include <string>

namespace dredge::iceberg {

struct HiveOptions {
    /// Whom the metastore is to act for. The default is `HADOOP_USER_NAME`, or else nobody in particular.
    std::string user{};
    /// The longest wait for a reply, or for a table's lock.
    Duration timeout = std::chrono::seconds{60};
    AnyClock clock{};  ///< Sleeps between tries.
};

}  // namespace dredge::iceberg
