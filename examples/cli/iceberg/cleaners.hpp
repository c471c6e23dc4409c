#pragma once

#include "reading.hpp"

#include <optional>
#include <string>
#include <vector>

namespace dredge::cli {

struct ExpireFlags {
    TableFlags source;
    std::optional<Duration> older_than;
    std::optional<std::int64_t> keep_last;
    std::vector<std::string> snapshot_ids;
    bool apply = false;
};

struct OrphanFlags {
    TableFlags source;
    std::optional<Duration> older_than;
    bool force = false;
    bool apply = false;
};

void expire_iceberg(Console& console, const ExpireFlags& flags);
void remove_iceberg_orphans(Console& console, const OrphanFlags& flags);

}  // namespace dredge::cli
