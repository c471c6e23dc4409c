#pragma once

#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/log/file_index.hpp>
#include <dredge/delta/detail/log/replay.hpp>

#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

struct VersionStatus {
    std::int64_t version = 0;
    std::optional<Time> timestamp{};  ///< Absent if its commit is gone.
    std::size_t missing_files = 0;
    std::string problem{};  ///< Why it cannot be read; empty if it can.

    [[nodiscard]] bool readable() const { return problem.empty(); }
};

struct Versions {
    std::vector<VersionStatus> versions{};  ///< From the oldest in the log to the latest.
    std::vector<std::string> notices{};
};

struct VersionsOptions {
    std::size_t threads = 0;
};

namespace detail {

/// The newest metadata that the history holds, even if the latest version cannot be rebuilt.
template <FileSystem Fs>
Metadata newest_metadata(const Log<Fs>& log, const History& history) {
    const auto newest = std::ranges::find(history.versions | std::views::reverse, "", &LoggedVersion::problem);
    if (newest == history.versions.rend()) {
        return {};
    }
    return Replayer<Fs>(log, newest->version, Reading::table_only).run().metadata();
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

}  // namespace detail

/// Says which versions can really be read: the log rebuilds them, and every data and deletion
/// vector file is there. It makes one pass over the log, lists each data folder once, and opens
/// no data file.
template <FileSystem Fs>
[[nodiscard]] Versions check_versions(const Fs& fs, std::string_view table, const VersionsOptions& options = {}) {
    const detail::Log<Fs> log(fs, table, options.threads);
    const detail::History history = detail::HistoryReader<Fs>(log, Time::max()).read();
    const detail::CommitTimes times(log, detail::newest_metadata(log, history));
    detail::FileIndex index(table, history);
    index.look_for_files(fs, options.threads, [](std::string_view /*folder*/) { return false; });

    Versions result{.versions = detail::version_statuses(history, index, times)};
    std::size_t unchecked = 0;
    index.for_each(
        [&](const detail::LoggedFile& file) { unchecked += file.location.place == detail::Place::elsewhere ? 1 : 0; });
    if (unchecked != 0) {
        result.notices.push_back("The log names " + detail::counted(unchecked, "file") +
                                 " in other stores, which were not checked.");
    }
    return result;
}

}  // namespace dredge::delta
