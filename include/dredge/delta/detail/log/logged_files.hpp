#pragma once

#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/delta/detail/log/file_index.hpp>
#include <dredge/delta/detail/log/pending_commits.hpp>
#include <dredge/delta/detail/log/replay.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta::detail {

/// Every stored file that a table's log names, and whether the table still needs it.
class LoggedFiles {
public:
    /// `latest` must have its files if it started from a checkpoint.
    /// Throws unless every commit reads and the log ends where it should.
    LoggedFiles(const Log& log, const Replay& latest, Time now)
        : history_(HistoryReader(log, now).read()), index_(log.table(), history_) {
        require_whole_history(log);
        require_end_of_log(log, latest.version);
        record_actions(latest);
        record_late_commits(log, latest);
        if (log.has_entry(pending_folder)) {
            record_pending_commits(log, latest.version);
        }
        forget_actions();
    }
    LoggedFiles(const LoggedFiles&) = delete;
    LoggedFiles& operator=(const LoggedFiles&) = delete;
    ~LoggedFiles() = default;

    /// It has no batches and no lifetimes.
    [[nodiscard]] const History& history() const { return history_; }
    [[nodiscard]] FileIndex& index() { return index_; }
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

    /// A pending commit that is damaged, and so may add any file.
    [[nodiscard]] const std::optional<Error>& unreadable_pending_commit() const { return unreadable_pending_; }

private:
    void require_whole_history(const LogListing& log) const {
        const std::optional<Error>& unreadable = history_.unreadable_commit;
        if (unreadable && unreadable->kind() == ErrorKind::corrupt) {
            throw Error(*unreadable);
        }
        if (unreadable || !history_.versions.back().problem.empty()) {
            throw Error(ErrorKind::conflict, log.table(),
                        "another cleaner changed the log while it was being read; run again");
        }
    }

    /// After a partial copy, the files of the commits that are not there would look like orphans.
    static void require_end_of_log(const Log& log, std::int64_t latest) {
        std::int64_t named = log.read_listed_hint().version.value_or(0);
        for (const LogFile& file : log.files()) {
            named = std::max(named, file.is(LogKind::staged_commit) ? 0 : file.parsed.version);
        }
        const std::string next = log.path_of(commit_name(latest + 1));
        if (named > latest && !log.fs().stat(next)) {
            throw Error(
                ErrorKind::refused, next,
                "this commit is missing, although other files in the log speak of version " + std::to_string(named));
        }
    }

    /// The newest checkpoint should agree with the commits. Where it does not, both are believed.
    void record_actions(const Replay& latest) {
        for (const ActionBatch& batch : history_.batches) {
            for (const FileAction& action : batch.files) {
                if (action.role != FileRole::add) {
                    record(action);
                }
            }
        }
        if (latest.checkpoint != nullptr) {
            latest.for_each_in_force([&](const FileAction& action) { record(action); });
        }
    }

    void record(const FileAction& action) {
        for (LoggedFile* file : index_.files_of(action)) {
            if (file == nullptr) {
                continue;
            }
            switch (action.role) {
                case FileRole::add: file->is_live = file->is_in_replay = true; break;
                case FileRole::remove:
                    file->removed = std::max(file->removed.value_or(Time::min()), action.modified);
                    break;
                case FileRole::change_data: file->is_change_data = true; break;
            }
        }
    }

    /// A slow writer that takes a number which a cleanup has freed is told that it succeeded, and no
    /// reader ever sees its commit. Its files are then the only copy of those rows.
    void record_late_commits(const LogListing& log, const Replay& latest) {
        const auto commits = log.commits_between(0, latest.checkpoint == nullptr ? -1 : latest.checkpoint->version - 1);
        for (std::size_t i = 0; i < commits.size(); ++i) {
            const std::int64_t version = commits[i]->parsed.version;
            const auto next = std::ranges::upper_bound(log.checkpoints(), version, {}, &Checkpoint::version);
            if (commits[i]->modified <= next->parts.front().modified) {
                continue;
            }
            const auto is_unknown = [](const LoggedFile& file) { return !file.is_in_replay && !file.removed; };
            if (mark_added(history_.batches[i], Unsettled::late, is_unknown)) {
                notices_.push_back("Commit " + std::to_string(version) + " was written after checkpoint " +
                                   std::to_string(next->version) +
                                   ", which hides it, so its rows are not in the table. Write them again.");
            }
        }
    }

    void record_pending_commits(const Log& log, std::int64_t latest) {
        try {
            pending_ = read_pending_commits(log.fs(), log.table(), latest);
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::corrupt) {
                throw;
            }
            unreadable_pending_ = error;
        }
        for (const ActionBatch& commit : pending_) {
            mark_added(commit, Unsettled::pending, [](const LoggedFile& /*file*/) { return true; });
        }
    }

    /// A log that names a file twice takes three times the memory of the index.
    void forget_actions() {
        history_.lifetimes = std::vector<Lifetime>();
        for (ActionBatch& batch : history_.batches) {
            batch.files = std::vector<FileAction>();
        }
        return_freed_memory(index_.size());
        index_.copy_paths();
        history_.batches.clear();
        return_freed_memory(index_.size());
    }

    /// Says whether it marked any.
    template <class Applies>
    bool mark_added(const ActionBatch& commit, Unsettled state, Applies applies) {
        bool has_marked = false;
        for (const FileAction& action : commit.files) {
            if (action.role == FileRole::remove || (action.role != FileRole::add && state == Unsettled::late)) {
                continue;
            }
            for (LoggedFile* file : index_.files_of(action)) {
                if (file != nullptr && applies(*file)) {
                    file->unsettled = state;
                    has_marked = true;
                }
            }
        }
        return has_marked;
    }

    History history_;
    std::vector<ActionBatch> pending_;
    FileIndex index_;
    std::vector<std::string> notices_;
    std::optional<Error> unreadable_pending_;
};

}  // namespace dredge::delta::detail
