#pragma once

#include "cleaner.hpp"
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
    CleanerFlags cleaner;
};

struct OrphanFlags {
    TableFlags source;
    std::optional<Duration> older_than;
    bool force = false;
    bool unknown_files = false;
    CleanerFlags cleaner;
};

void expire_iceberg(Console& console, const ExpireFlags& flags);
void remove_iceberg_orphans(Console& console, const OrphanFlags& flags);

}  // namespace dredge::cli
