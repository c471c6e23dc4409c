#pragma once

#include <dredge/delta/detail/vacuum/data_folders.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/versions.hpp>
#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/tables.hpp>

#include <map>
#include <mutex>
#include <string>
#include <unordered_set>

// Where a table's bytes are, and which of its versions read. It changes nothing, and so it also
// works on tables that the cleaners refuse.
namespace dredge::lake::detail {

/// Sizes by path relative to the table.
using StoredFiles = std::map<std::string, std::uint64_t, std::less<>>;

/// Counts the log and the trash into `health`. The roots of other tables are left out.
inline StoredFiles list_stored_files(const AnyFs& fs, const std::string& table, std::string_view log_folder,
                                     std::size_t threads, Health& health) {
    StoredFiles files;
    std::mutex mutex;
    walk(fs, table, threads, [&](const std::string& folder, std::vector<FileInfo>& entries) {
        const bool is_trash = is_under(folder + "/", trash_folder);
        const bool is_log = is_under(folder + "/", log_folder);
        if (!folder.empty() && !is_trash && !is_log && !root_kinds(fs, join_path(table, folder), entries).empty()) {
            entries.clear();
        }
        const std::scoped_lock lock(mutex);
        for (const FileInfo& entry : entries) {
            if (entry.kind == FileKind::folder) {
                continue;
            }
            if (is_trash) {
                health.trash_bytes += entry.bytes;
                continue;
            }
            health.log_files += is_log ? 1 : 0;
            health.log_bytes += is_log ? entry.bytes : 0;
            files.emplace(join_path(folder, entry.name), entry.bytes);
        }
    });
    return files;
}

inline void add_live_file(Health& health, std::uint64_t bytes) {
    ++health.live_files;
    health.live_bytes += bytes;
    health.sizes.add(bytes);
}

inline bool is_delta_data(std::string_view path, const delta::Metadata& metadata) {
    for (auto folder = parent_path(path); !folder.empty(); folder = parent_path(folder)) {
        if (!delta::detail::is_searched_folder(parent_path(folder), base_name(folder), metadata)) {
            return false;
        }
    }
    return !is_hidden_name(base_name(path)) && delta::detail::looks_like_table_data(base_name(path));
}

inline void survey_delta(const AnyFs& fs, const std::string& table, std::size_t threads, Health& health) {
    namespace internals = delta::detail;
    const internals::Log<AnyFs> log(fs, table, threads);
    const delta::Snapshot latest = internals::make_snapshot(internals::replay_latest(log, internals::Reading::files));
    for (const delta::DataFile& file : latest.files) {
        add_live_file(health, file.bytes);
    }
    const internals::History history = internals::HistoryReader<AnyFs>(log, Time::max()).read();
    internals::FileIndex index(table, history);
    for (const internals::ActionBatch& batch : history.batches) {
        for (const internals::FileAction& action : batch.files) {
            index.files_of(action);
        }
    }
    for (const auto& [path, bytes] : list_stored_files(fs, table, delta_mark, threads, health)) {
        if (internals::LoggedFile* file = index.find(path)) {
            file->exists = true;
            health.history_bytes += file->is_live ? 0 : bytes;
        } else if (is_delta_data(path, latest.metadata)) {
            health.orphan_bytes += bytes;
        }
    }
    index.look_for_files(fs, threads, [](std::string_view /*folder*/) { return false; });
    for (const delta::VersionStatus& status :
         internals::version_statuses(history, index, internals::CommitTimes(log, latest.metadata))) {
        const auto checkpoints = log.checkpoints_at(status.version);
        const Time fallback = checkpoints.empty() ? Time{} : checkpoints.front().parts.front().modified;
        const Time previous = health.history.empty() ? Time{} : health.history.back().time;
        health.history.push_back({status.timestamp.value_or(std::max(fallback, previous)), status.readable()});
        health.missing_files = status.missing_files;
    }
}

class IcebergSurvey {
public:
    IcebergSurvey(const Access& access, std::size_t threads, Health& health)
        : fs_(access.fs),
          table_(access.catalog.load(access.name)),
          options_{.threads = threads},
          health_(&health),
          stored_(list_stored_files(fs_, table_.root(), iceberg_mark, threads, health)) {}

    void run() {
        std::vector<const iceberg::Snapshot*> snapshots;
        for (const iceberg::Snapshot& snapshot : table_.metadata().snapshots) {
            snapshots.push_back(&snapshot);
        }
        const auto is_current = [&](const iceberg::Snapshot* snapshot) {
            return snapshot->id == table_.metadata().current_snapshot_id;
        };
        std::ranges::sort(snapshots, {}, [&](const iceberg::Snapshot* snapshot) {
            return std::pair{is_current(snapshot), snapshot->timestamp};
        });
        const std::vector<const iceberg::Snapshot*> current_first(snapshots.rbegin(), snapshots.rend());
        count_bytes(current_first, !snapshots.empty() && is_current(snapshots.back()));

        // One walk cannot tell which snapshots share a missing file, so then each is walked alone.
        const bool all_read = reads(snapshots);
        for (const iceberg::Snapshot*& snapshot : snapshots) {
            health_->history.push_back({snapshot->timestamp, all_read || reads({&snapshot, 1})});
        }
    }

private:
    using Walk = iceberg::detail::SnapshotWalk;
    using Reference = iceberg::detail::Reference;

    [[nodiscard]] bool is_missing(const Reference& file) const {
        return file.is_inside && !stored_.contains(file.path) && !fs_.stat(join_path(table_.root(), file.path));
    }

    void count_bytes(std::span<const iceberg::Snapshot* const> snapshots, bool has_current) {
        std::unordered_set<std::string> seen;
        Walk(options_).run(fs_, table_, snapshots, Walk::Missing::is_skipped, [&](const Reference& file) {
            const bool is_content =
                file.role == iceberg::detail::Role::data || file.role == iceberg::detail::Role::deletes;
            if (!seen.emplace(file.path).second || !is_content) {
                return;
            }
            const auto stored = stored_.find(file.path);
            if (has_current && file.snapshot == 0) {
                add_live_file(*health_, stored == stored_.end() ? file.bytes : stored->second);
                health_->missing_files += is_missing(file) ? 1 : 0;
            } else if (stored != stored_.end()) {
                health_->history_bytes += stored->second;
            }
        });
        for (const auto& [path, bytes] : stored_) {
            const bool is_hidden = iceberg::detail::is_hidden(path);
            health_->orphan_bytes += is_hidden || is_under(path, iceberg_mark) || seen.contains(path) ? 0 : bytes;
        }
    }

    [[nodiscard]] bool reads(std::span<const iceberg::Snapshot* const> snapshots) const {
        bool is_whole = true;
        try {
            Walk(options_).run(fs_, table_, snapshots, Walk::Missing::is_an_error,
                               [&](const Reference& file) { is_whole = is_whole && !is_missing(file); });
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::not_found) {
                throw;
            }
            return false;
        }
        return is_whole;
    }

    AnyFs fs_;
    iceberg::Table table_;
    iceberg::ReadOptions options_;
    Health* health_;
    StoredFiles stored_;
};

}  // namespace dredge::lake::detail
