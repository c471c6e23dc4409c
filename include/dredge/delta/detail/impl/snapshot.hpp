#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/checkpoint/struct_stats.hpp>
#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/snapshot.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace dredge::delta {

namespace detail {

inline std::int64_t version_as_of(const Log& log, Time time) {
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

/// For the files of a checkpoint that has their statistics only as a struct.
inline void render_struct_stats(const Log& log, const Metadata& metadata, ActionBatch& batch) {
    const auto lacks_stats = [&](const FileAction& file) {
        return !file.superseded && batch.details_of(file).stats.empty();
    };
    if (!batch.has_struct_stats || std::ranges::none_of(batch.files, lacks_stats)) {
        return;
    }
    const std::vector<TableColumn> columns = table_columns(log.table(), metadata);
    const ParquetFile source(log.fs(), batch.source, log.fs().stat(batch.source).value_or(FileInfo{}).bytes);
    source.guarded([&] {
        StructStats stats(source, batch.row_group.value(), columns);
        batch.details.resize(std::max<std::size_t>(batch.details.size(), std::size_t{batch.files.back().row} + 1));
        for (const FileAction& file : batch.files) {
            if (lacks_stats(file)) {
                batch.details[file.row].stats = batch.text.keep(stats.json_of(file.row));
            }
        }
    });
}

inline Snapshot make_snapshot(Replay replay, bool with_details) {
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
    snapshot.details.reserve(with_details ? actions : 0);
    for (ActionBatch& batch : replay.batches) {
        for (const FileAction& file : std::exchange(batch.files, {})) {
            if (file.role != FileRole::add || file.superseded) {
                continue;
            }
            snapshot.files.push_back(file);
            if (with_details) {
                snapshot.details.push_back(&batch.details_of(file));
            }
        }
    }
    snapshot.storage = std::make_shared<Replay>(std::move(replay));
    return snapshot;
}

}  // namespace detail

DREDGE_INLINE Snapshot load_snapshot(const Table& table, const SnapshotOptions& options) {
    if (options.version && options.as_of) {
        throw Error(ErrorKind::invalid_argument, "", "give a version or a time, not both");
    }
    const detail::Log& log = table.state().log();
    const std::int64_t version =
        options.as_of ? detail::version_as_of(log, *options.as_of) : options.version.value_or(log.latest_version());
    detail::Replay replay =
        detail::Replayer(log, version, options.details ? detail::Reading::details : detail::Reading::files).run();
    detail::parallel_for(options.details ? replay.batches.size() : 0, log.threads(), [&](std::size_t i) {
        detail::render_struct_stats(log, replay.metadata(), replay.batches[i]);
    });
    return detail::make_snapshot(std::move(replay), options.details);
}

}  // namespace dredge::delta
