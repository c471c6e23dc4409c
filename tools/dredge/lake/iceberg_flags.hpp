#pragma once

#include <dredge/iceberg/filter.hpp>
#include <dredge/iceberg/options.hpp>

#include "lake/flags.hpp"

#include <algorithm>
#include <optional>
#include <string>

namespace dredge::cli {

/// Which state of which table an Iceberg command reads.
struct IcebergReadingFlags {
    TableFlags target;
    iceberg::SnapshotChoice snapshot;
    bool ignore_totals = false;
    std::optional<std::string> where;

    /// All but --where.
    void add_to(Command& command) {
        command.option("--snapshot", snapshot.id, "Read this snapshot")
            .option("--ref", snapshot.ref, "Read this branch or tag")
            .option("--as-of", snapshot.as_of, "Read the snapshot that was current at this time");
        target.add_to(command, ignore_totals);
    }

    [[nodiscard]] iceberg::Filter filter() const { return where ? iceberg::parse_filter(*where) : iceberg::Filter{}; }

    [[nodiscard]] iceberg::ReadOptions read_options(const Console& console) const {
        return {.threads = console.threads, .check_totals = !ignore_totals};
    }

    /// Prints the table's notices.
    [[nodiscard]] iceberg::TableHandle open(Console& console) const {
        iceberg::TableHandle table = target.start(console).open_iceberg(target.table);
        std::ranges::for_each(table.state().notices(), Console::notice);
        return table;
    }
};

}  // namespace dredge::cli
