#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/size.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge {

/// One commit, snapshot or instant.
struct HistoryPoint {
    Time time{};
    bool readable = true;
};

/// Where a table's bytes are, and which of its versions read. Each format's `survey` makes one.
/// A survey changes nothing, and so also works on tables that the cleaners refuse.
struct Inventory {
    std::uint64_t live_files = 0;
    std::uint64_t live_bytes = 0;
    std::uint64_t history_bytes = 0;  ///< Data that only earlier versions need.
    std::uint64_t orphan_bytes = 0;   ///< Data that no version needs, whatever its age.
    std::uint64_t trash_bytes = 0;
    std::uint64_t missing_files = 0;  ///< Files of the latest version that are not there.
    SizeSpread sizes{};               ///< Of the live files.

    std::uint64_t log_files = 0;  ///< Delta's log, Iceberg's metadata or Hudi's timeline.
    std::uint64_t log_bytes = 0;
    std::vector<HistoryPoint> history{};  ///< Oldest first.
    /// What ended the survey early. The figures are then those that it had reached.
    std::optional<Error> error{};

    std::uint64_t unmerged_bytes = 0;   ///< Of the live files: Hudi's logs, which each read must merge.
    std::uint64_t cleanable_bytes = 0;  ///< What a Hudi clean would free under Hudi's default policy.

    /// The stored files of the latest version, and those that only earlier ones need. Each path is relative to the
    /// table, or whole for a file outside it.
    std::vector<std::string> live_paths{};
    std::vector<std::string> history_paths{};
    /// Before this, a time leads to no version or to a wrong one, even if `history` has older versions that read.
    std::optional<Time> travels_since{};

    void add_live_file(std::uint64_t bytes) {
        ++live_files;
        live_bytes += bytes;
        sizes.add(bytes);
    }
};

}  // namespace dredge
