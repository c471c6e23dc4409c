#pragma once

#include <dredge/core/time.hpp>
#include <dredge/delta/actions.hpp>
#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/log/replay.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

/// A table at one version.
struct Snapshot {
    std::int64_t version = 0;
    Protocol protocol{};
    Metadata metadata{};
    std::vector<DataFile> files{};  ///< The live files, in no particular order.
    std::vector<std::string> notices{};
    std::shared_ptr<const void> storage{};  ///< Keeps alive what `files` point at.

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const DataFile& file : files) {
            total += file.bytes;
        }
        return total;
    }
};

/// With neither a version nor a time, the snapshot is the latest.
struct SnapshotOptions {
    std::optional<std::int64_t> version{};
    std::optional<Time> as_of{};  ///< The last version committed at or before this time.
    std::size_t threads = 0;
};

namespace detail {

template <FileSystem Fs>
std::int64_t version_as_of(const Log<Fs>& log, Time time) {
    const CommitTimes times(log, replay_latest(log, Reading::table_only).metadata());
    const auto is_early_enough = [&](const LogFile* commit) { return times.read(log, *commit) <= time; };
    // Copying a table resets its file times and not its stamps, so each run is searched by itself.
    const auto& commits = log.commits();
    const auto stamped = std::ranges::partition_point(
        commits, [&](const LogFile* commit) { return !times.is_stamped(commit->parsed.version); });
    auto after = std::partition_point(stamped, commits.end(), is_early_enough);
    if (after == stamped) {
        after = std::partition_point(commits.begin(), stamped, is_early_enough);
    }
    if (after == commits.begin()) {
        const std::string oldest =
            commits.empty() ? "" : "; the oldest is from " + format_time(times.read(log, *commits.front()));
        throw Error(ErrorKind::not_found, log.table(),
                    "the log has no commit from " + format_time(time) + " or earlier" + oldest);
    }
    return (*std::prev(after))->parsed.version;
}

inline Snapshot make_snapshot(Replay replay) {
    Snapshot snapshot{.version = replay.version,
                      .protocol = replay.protocol(),
                      .metadata = replay.metadata(),
                      .notices = replay.notices};
    if (is_catalog_managed(snapshot.protocol)) {
        snapshot.notices.emplace_back(
            "The table is catalog-managed: its catalog may know of newer commits than the log does.");
    }
    std::size_t actions = 0;
    for (const ActionBatch& batch : replay.batches) {
        actions += batch.files.size();
    }
    snapshot.files.reserve(actions);
    for (ActionBatch& batch : replay.batches) {
        for (const FileAction& file : std::exchange(batch.files, {})) {
            if (file.role == FileRole::add && !file.superseded) {
                snapshot.files.push_back(file);
            }
        }
    }
    snapshot.storage = std::make_shared<std::vector<ActionBatch>>(std::move(replay.batches));
    return snapshot;
}

}  // namespace detail

/// Replays the log. A damaged checkpoint is passed over, with a notice, if older history allows.
///
/// Throws `not_found` for a version or time that the log no longer reaches, `corrupt` for a damaged
/// or missing commit or for files that a version checksum contradicts, and `unsupported` for an
/// unknown reader feature.
template <FileSystem Fs>
[[nodiscard]] Snapshot load_snapshot(const Fs& fs, std::string_view table, const SnapshotOptions& options = {}) {
    if (options.version && options.as_of) {
        throw Error(ErrorKind::invalid_argument, "", "give a version or a time, not both");
    }
    const detail::Log<Fs> log(fs, table, options.threads);
    const std::int64_t version =
        options.as_of ? detail::version_as_of(log, *options.as_of) : options.version.value_or(log.latest_version());
    return detail::make_snapshot(detail::Replayer<Fs>(log, version, detail::Reading::files).run());
}

}  // namespace dredge::delta
