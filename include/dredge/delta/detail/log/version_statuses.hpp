#pragma once

#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/log/file_index.hpp>
#include <dredge/delta/detail/log/replay.hpp>
#include <dredge/delta/version_status.hpp>

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// The newest metadata that the history holds, even if the latest version cannot be rebuilt.
inline Metadata newest_metadata(const Log& log, const History& history) {
    const auto newest = std::ranges::find(history.versions | std::views::reverse, "", &LoggedVersion::problem);
    if (newest == history.versions.rend()) {
        return {};
    }
    return Replayer(log, newest->version, Reading::table_only).run().metadata();
}

/// `index` must know which files exist.
inline std::vector<VersionStatus> version_statuses(const History& history, const FileIndex& index,
                                                   const CommitTimes& times) {
    const auto missing = index.tally_by_version([](const LoggedFile& file) { return !file.exists; });
    std::vector<VersionStatus> statuses;
    statuses.reserve(missing.size());
    for (std::size_t i = 0; i < missing.size(); ++i) {
        const LoggedVersion& logged = history.versions[i];
        statuses.push_back(
            {logged.version, times.of(logged.version, logged.in_commit_timestamp), missing[i].files, logged.problem});
        if (missing[i].files != 0) {
            statuses.back().problem = "it needs " + counted(missing[i].files, "missing file") + ", such as " +
                                      std::string(missing[i].example);
        }
    }
    return statuses;
}

}  // namespace dredge::delta::detail
