#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/commit/committer.hpp>
#include <dredge/delta/detail/commit/restored_metadata.hpp>
#include <dredge/delta/detail/commit/rewritable.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/restore.hpp>
#include <dredge/delta/snapshot.hpp>

#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta {

namespace detail {

class Restorer {
public:
    Restorer(const Table& table, std::int64_t version)
        : log_(&table.state().log()),
          current_(load_snapshot(table, {.details = true})),
          latest_(&replay_behind(current_)),
          version_(version) {
        report_.version = latest_->version;
        report_.notices = require_rewritable(*log_, *latest_);
        with_log_json(table.path(), [&] {
            const Snapshot older = load_snapshot(table, {.version = version, .details = true});
            compare_tables(replay_behind(older));
            require_row_ids(replay_behind(older));
            compare_files(older, current_);
        });
        report_.is_needed = !draft_.table_actions.empty() || !draft_.adds.empty() || !draft_.removes.empty();
        if (report_.is_needed &&
            Properties(table.path(), latest_->metadata()).flag("delta.appendOnly").value_or(false)) {
            throw Error(ErrorKind::refused, table.path(),
                        "the table sets delta.appendOnly, and a restore takes rows away");
        }
        if (const std::vector<std::string> gone = missing_files(); !gone.empty()) {
            throw Error(ErrorKind::refused, table.path(),
                        "version " + std::to_string(version) + " needs " + counted(gone.size(), "file") +
                            " that cannot be found, such as " + in_quotes(gone.front()));
        }
    }

    RestoreReport plan(const CommitOptions& options) && {
        if (const std::string doubt = report_.is_needed ? doubt_about_writers(*log_, options) : ""; !doubt.empty()) {
            report_.notices.push_back(doubt);
        }
        return std::move(report_);
    }

    RestoreReport commit(const AnyClock& clock, const CommitOptions& options) && {
        if (!report_.is_needed) {
            return std::move(report_);
        }
        require_safe_writers(*log_, options);
        const std::string& table = log_->table();
        bool is_overtaken = false;
        Committer committer(
            log_->fs(), clock, {table, latest_->version, stamp_of(log_->fs(), table, latest_->version), latest_->table},
            options, [&](std::int64_t /*version*/, const ActionBatch& /*commit*/) { is_overtaken = true; });
        describe_operation();
        report_.version = committer
                              .commit([&] {
                                  if (is_overtaken) {
                                      throw Error(ErrorKind::conflict, table,
                                                  "another writer has committed since the plan; nothing was changed");
                                  }
                                  return std::optional(draft_);
                              })
                              .value();
        std::ranges::move(committer.checkpoint_after(report_.version, log_->threads()),
                          std::back_inserter(report_.notices));
        std::optional<Error> error;
        contain(error, table, [&] { report_.lost = missing_files(); });
        if (error) {
            report_.notices.push_back("The commit landed, but its files could not be looked at again: " +
                                      std::string(error->what()));
        }
        return std::move(report_);
    }

private:
    void compare_tables(const Replay& older) {
        for (const std::string& feature : older.protocol().writer_features) {
            if (!has_feature(latest_->protocol(), without_preview(feature)) &&
                latest_->protocol().min_writer_version >= 7) {
                refuse_feature(feature);
            }
        }
        for (const auto& [feature, since] : implied_features) {
            if (supports_feature(older.protocol(), feature) && !supports_feature(latest_->protocol(), feature) &&
                uses_feature(log_->table(), older.metadata(), feature)) {
                refuse_feature(std::string(feature));
            }
        }
        if (older.protocol().min_writer_version > latest_->protocol().min_writer_version ||
            older.protocol().min_reader_version > latest_->protocol().min_reader_version) {
            refuse_feature("a higher protocol");
        }
        static_cast<void>(require_rewritable(*log_, older));
        if (JsonValue metadata = restored_metadata(older.table, latest_->table); !metadata.is_null()) {
            report_.changes_metadata = true;
            draft_.table_actions.push_back(std::move(metadata));
        }
        JsonValue clustering = domain_of(older.table, clustering_domain);
        const JsonValue current = domain_of(latest_->table, clustering_domain);
        if (clustering.is_null() && !current.is_null()) {
            clustering = current;
            clustering["clusteringColumns"] = JsonValue::array();
        }
        if (clustering != current) {
            draft_.table_actions.push_back(domain_action(clustering_domain, clustering));
        }
    }

    /// Files that stay keep today's entries, which have no ids if they were added while tracking was suspended.
    void require_row_ids(const Replay& older) const {
        const auto sets = [&](const Replay& version, const char* property) {
            return Properties(log_->table(), version.metadata()).flag(property).value_or(false);
        };
        if (!sets(older, "delta.enableRowTracking") || sets(*latest_, "delta.enableRowTracking")) {
            return;
        }
        const auto lacks_ids = [](const auto& details) { return !details->base_row_id; };
        if (sets(*latest_, "delta.rowTrackingSuspended") || std::ranges::any_of(current_.details, lacks_ids)) {
            refuse_feature("row tracking");
        }
    }

    [[noreturn]] void refuse_feature(const std::string& what) const {
        throw Error(ErrorKind::refused, log_->table(),
                    "version " + std::to_string(version_) + " has " + what + ", which the table has since dropped");
    }

    void compare_files(const Snapshot& older, const Snapshot& latest) {
        TablePaths paths(log_->table());
        const auto need = [&](const DataFile& file, bool is_restored) {
            for (const auto& needed : {std::optional(paths.of_data(file.path)), paths.of_vector(file)}) {
                if (needed && (is_restored || needed->place != Place::elsewhere)) {
                    needed_.emplace(needed->path, needed->place);
                }
            }
        };
        for (const DataFile& file : older.files) {
            need(file, false);
        }
        for_each_absent(older, latest, [&](const DataFile& file, const FileDetails& details) {
            ++report_.files_restored;
            report_.bytes_restored += file.bytes;
            draft_.adds.push_back(add_of(file, details));
            need(file, true);
        });
        for_each_absent(latest, older, [&](const DataFile& file, const FileDetails& details) {
            ++report_.files_removed;
            report_.bytes_removed += file.bytes;
            draft_.removes.push_back(remove_of(add_of(file, details), true));
        });
    }

    /// Visits the files of `own` that `other` lacks, or has with another vector.
    template <class Visit>
    static void for_each_absent(const Snapshot& own, const Snapshot& other, Visit visit) {
        boost::unordered_flat_set<FileKey, FileKey::Hash> keys(other.files.size());
        for (const DataFile& file : other.files) {
            keys.emplace(file);
        }
        for (std::size_t i = 0; i < own.files.size(); ++i) {
            if (!keys.contains(FileKey(own.files[i]))) {
                visit(own.files[i], *own.details[i]);
            }
        }
    }

    /// One in a store that was not named cannot be looked for.
    [[nodiscard]] std::vector<std::string> missing_files() const {
        const std::vector<std::pair<std::string, Place>> needed(needed_.begin(), needed_.end());
        std::vector<std::string> missing(needed.size());
        log_->pace().for_each(needed.size(), [&](std::size_t i) {
            const auto& [path, place] = needed[i];
            const bool exists =
                place != Place::elsewhere && log_->fs().stat(whole_path_of({path, place}, log_->table()));
            missing[i] = exists ? "" : path;
        });
        std::erase(missing, "");
        return missing;
    }

    void describe_operation() {
        draft_.info = {{"operation", "RESTORE"},
                       {"operationParameters", {{"version", std::to_string(version_)}}},
                       {"readVersion", latest_->version},
                       {"isolationLevel", "Serializable"},
                       {"operationMetrics",
                        {{"numRestoredFiles", std::to_string(report_.files_restored)},
                         {"restoredFilesSize", std::to_string(report_.bytes_restored)},
                         {"numRemovedFiles", std::to_string(report_.files_removed)},
                         {"removedFilesSize", std::to_string(report_.bytes_removed)}}}};
    }

    const Log* log_;
    Snapshot current_;
    const Replay* latest_;
    std::int64_t version_;
    Draft draft_;
    std::map<std::string, Place> needed_;
    RestoreReport report_;
};

}  // namespace detail

DREDGE_INLINE RestoreReport plan_restore(const Table& table, std::int64_t version, const CommitOptions& options) {
    return detail::Restorer(table, version).plan(options);
}

DREDGE_INLINE RestoreReport restore(const Table& table, const AnyClock& clock, std::int64_t version,
                                    const CommitOptions& options) {
    const detail::StopScope heeding(options.stop);
    return detail::Restorer(table, version).commit(clock, options);
}

}  // namespace dredge::delta
