#pragma once

#include <dredge/hudi/read_options.hpp>
#include <dredge/hudi/writers.hpp>
#include <dredge/rewrite/run.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

// What a compaction is told, and what it reports.
namespace dredge::hudi {

struct CompactOptions {
    Writers writers{};
    /// Dredge cannot update Hudi's metadata table, so with that on a compaction is refused. This deletes it instead, as
    /// a writer does that has it off. The next writer that has it on builds it again. It needs `Writers::are_stopped`.
    bool drop_metadata_table = false;
    /// Which release reads the table. Without it, a file group of version 6 whose rows depend on that is held.
    std::optional<Release> read_by{};
    /// The most bytes that a new plan may read. The groups with the most log bytes go first.
    std::optional<std::uint64_t> max_rewrite{};
    /// If set, no other file group is compacted. They are named as in `CompactionReport::file_groups`.
    std::optional<std::vector<std::string>> only_groups{};
    /// For the changes of all the groups in flight, which spill to disk past it.
    std::uint64_t memory_bytes = std::uint64_t{1} << 30U;
    std::string spill_folder{};  ///< Empty means the system's temporary folder.
    bool verify = true;          ///< Reads each new file back, and compares its rows with those that were merged.
    std::size_t threads = 0;
    std::stop_token stop{};
    /// Told the bytes that are done and their total, one call at a time.
    std::function<void(std::size_t, std::size_t)> progress{};
};

struct CompactionReport : rewrite::Report {
    /// The compactions that were completed, oldest first. In a preview, those that a writer has scheduled.
    std::vector<std::string> instants{};
    std::vector<std::string> file_groups{};  ///< "<partition>/<file id>" for each of `groups`.
};

}  // namespace dredge::hudi
