#pragma once

#include <dredge/delta/scan.hpp>

#include "command.hpp"
#include "console.hpp"
#include "storage.hpp"

#include <optional>
#include <string>

namespace dredge::cli {

/// Which version of which Delta table a command reads.
struct DeltaReadingFlags {
    std::string table;
    delta::SnapshotOptions snapshot;
    std::optional<std::string> where;  ///< A command that filters adds this flag itself.

    void add_to(Command& command) {
        command.argument("TABLE", table, "A path or a URL")
            .option("--at", snapshot.version, "Show this version")
            .option("--as-of", snapshot.as_of, "Show the version that was current at this time");
    }

    [[nodiscard]] delta::Table open_table(const Console& console) const {
        const Location location = open(table);
        return {location.fs, location.path, {console.threads}};
    }

    [[nodiscard]] delta::ScanOptions scan_options() const {
        return {.snapshot = snapshot, .filter = where ? sql::parse_filter(*where) : sql::Filter()};
    }
};

}  // namespace dredge::cli
