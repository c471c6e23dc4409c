#pragma once

#include <dredge/core/detail/walk.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/commit_watch.hpp>
#include <dredge/delta/detail/data_folders.hpp>
#include <dredge/delta/detail/file_index.hpp>
#include <dredge/delta/detail/replay.hpp>

#include <mutex>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::delta::detail {

template <FileSystem Fs>
class VacuumPlanner {
public:
    /// `plan` comes from `start_plan`. `latest` must have its files.
    VacuumPlanner(const Log<Fs>& log, const Replay& latest, const History& history, Plan plan, Time cutoff,
                  bool log_only)
        : log_(&log),
          latest_(&latest),
          history_(&history),
          index_(log.table(), history),
          plan_(std::move(plan)),
          cutoff_(cutoff),
          log_only_(log_only) {}

    Plan plan() {
        require_whole_history();
        index_actions();
        if (log_only_) {
            choose_folders();
        }
        walk(log_->fs(), log_->table(), log_->threads(),
             [&](const std::string& folder, std::vector<FileInfo>& entries) { visit(folder, entries); });
        settle_unlisted_files();
        select();
        find_lost_versions();
        plan_.needs_guard = true;
        std::ranges::sort(plan_.held, {}, &Held::reason);
        std::ranges::sort(plan_.notices);
        return std::move(plan_);
    }

private:
    struct Candidate {
        PlannedFile file;
        LoggedFile* logged = nullptr;
        std::optional<PlannedFile> companion{};
    };

    struct FolderFindings {
        std::vector<Candidate> candidates;
        std::vector<Held> held;
    };

    void require_whole_history() const {
        const std::optional<Error>& unreadable = history_->unreadable_commit;
        if (unreadable && unreadable->kind() == ErrorKind::corrupt) {
            throw Error(*unreadable);
        }
        if (unreadable || !history_->versions.back().problem.empty()) {
            throw Error(ErrorKind::conflict, log_->table(),
                        "another cleaner changed the log while it was being read; run again");
        }
        require_end_of_log();
        if (cutoff_ < history_->removals_known_since) {
            throw Error(ErrorKind::refused, log_->table(),
                        "the retention reaches back to " + format_time(cutoff_) +
                            ", but the log has forgotten the files removed before " +
                            format_time(history_->removals_known_since) + "; use a shorter retention");
        }
    }

    /// After a partial copy, the files of the commits that are not there would look like orphans.
    void require_end_of_log() const {
        std::int64_t named = log_->read_hint().version.value_or(0);
        for (const LogFile& file : log_->files()) {
            named = std::max(named, file.is(LogKind::staged_commit) ? 0 : file.parsed.version);
        }
        const std::string next = log_->path_of(version_prefix(latest_->version + 1) + ".json");
        if (named > latest_->version && !log_->fs().stat(next)) {
            throw Error(
                ErrorKind::refused, next,
                "this commit is missing, although other files in the log speak of version " + std::to_string(named));
        }
    }

    /// The newest checkpoint should agree with the commits. Where it does not, both are believed.
    void index_actions() {
        for (const ActionBatch& batch : history_->batches) {
            for (const FileAction& action : batch.files) {
                if (action.role != FileRole::add) {
                    record(action);
                }
            }
        }
        if (latest_->checkpoint != nullptr) {
            latest_->for_each_in_force([&](const FileAction& action) { record(action); });
        }
    }

    void record(const FileAction& action) {
        for (LoggedFile* file : index_.files_of(action)) {
            if (file == nullptr) {
                continue;
            }
            switch (action.role) {
                case FileRole::add: file->is_live = true; break;
                case FileRole::remove:
                    file->removed = std::max(file->removed.value_or(Time::min()), action.modified);
                    break;
                case FileRole::change_data: file->is_change_data = true; break;
            }
        }
    }

    [[nodiscard]] bool is_wanted(const LoggedFile& file) const { return file.is_live || file.removed >= cutoff_; }

    /// A log-only vacuum lists just the folders in which the log names something to delete.
    void choose_folders() {
        index_.for_each([&](const LoggedFile& file) {
            if (!is_wanted(file) && file.location.place == Place::inside) {
                auto folder = parent_path(file.location.path);
                while (!folder.empty() && chosen_folders_.insert(folder).second) {
                    folder = parent_path(folder);
                }
            }
        });
        if (log_->last_gap(0, latest_->version)) {
            plan_.notices.emplace_back(
                "The log no longer starts at version 0. Files removed before it starts need a vacuum by listing.");
        }
    }

    void visit(const std::string& folder, std::vector<FileInfo>& entries) {
        const std::vector<RootKind> kinds = root_kinds(log_->fs(), join_path(log_->table(), folder), entries);
        if (folder.empty()) {
            require_sole_owner(log_->table(), kinds, latest_->protocol(), latest_->metadata());
        } else if (!kinds.empty()) {
            entries.clear();
            const std::scoped_lock lock(mutex_);
            plan_.notices.push_back("Left " + in_quotes(folder) + " alone: it is the root of other " +
                                    std::string(to_string(kinds.front())) + " data.");
            return;
        }
        FolderFindings findings;
        for (const FileInfo& entry : entries) {
            if (entry.kind != FileKind::folder) {
                judge(folder, entry, entries, findings);
            }
        }
        std::erase_if(entries, [&](const FileInfo& entry) {
            return entry.kind != FileKind::folder || !is_data_folder(folder, entry.name, latest_->metadata()) ||
                   (log_only_ && !chosen_folders_.contains(join_path(folder, entry.name)));
        });
        const std::scoped_lock lock(mutex_);
        listed_folders_.insert(folder);
        std::ranges::move(findings.candidates, std::back_inserter(candidates_));
        for (const Held& held : findings.held) {
            hold(plan_.held, held.reason, held.bytes, held.files);
        }
    }

    void judge(const std::string& folder, const FileInfo& entry, std::span<const FileInfo> siblings,
               FolderFindings& findings) {
        std::string path = join_path(folder, entry.name);
        LoggedFile* logged = index_.find(path);
        if (logged != nullptr) {
            logged->exists = true;
        }
        const bool wanted = logged != nullptr && is_wanted(*logged);
        if (wanted && entry.kind == FileKind::link) {
            throw Error(ErrorKind::refused, join_path(log_->table(), path),
                        "this file of the table is a symbolic link, and a vacuum could take its target for an orphan");
        }
        if (is_hidden(entry.name) || (logged == nullptr ? log_only_ : logged->is_live)) {
            return;
        }
        if (wanted) {
            hold(findings.held, "removed from the table within the retention", entry.bytes);
        } else if (entry.kind == FileKind::link || (logged == nullptr && !looks_like_table_data(entry.name))) {
            hold(findings.held, "not Delta data files", entry.bytes);
        } else if (entry.modified >= cutoff_) {
            hold(findings.held, "not in the table, but written within the retention", entry.bytes);
        } else {
            findings.candidates.push_back({{std::move(path), entry.bytes, reason_for(logged, folder)}, logged});
            const std::string name = "." + entry.name + ".crc";
            const auto companion = std::ranges::lower_bound(siblings, name, {}, &FileInfo::name);
            if (companion != siblings.end() && companion->name == name && companion->kind == FileKind::file) {
                findings.candidates.back().companion = {join_path(folder, name), companion->bytes,
                                                        "Hadoop checksum of a deleted file"};
            }
        }
    }

    static std::string reason_for(const LoggedFile* logged, std::string_view folder) {
        if (folder.starts_with(change_data_folder) || (logged != nullptr && logged->is_change_data)) {
            return "change data older than the retention";
        }
        if (logged == nullptr) {
            return "in no version of the log";
        }
        return logged->is_vector ? "deletion vector replaced before the retention"
                                 : "removed from the table before the retention";
    }

    /// A wanted file that the listing lacks may be there under another spelling: through a link,
    /// another mount or another case. No file that shares its name is deleted.
    void settle_unlisted_files() {
        std::size_t missing_live = 0;
        index_.for_each([&](LoggedFile& file) {
            if (file.exists) {
                return;
            }
            const bool was_looked_for = !log_only_ || listed_folders_.contains(parent_path(file.location.path));
            if (is_wanted(file) && (was_looked_for || file.location.place != Place::inside)) {
                unplaced_names_.insert(lower_case(base_name(file.location.path)));
            }
            file.exists = !was_looked_for;
        });
        index_.look_for_files(log_->fs(), log_->threads(),
                              [&](std::string_view folder) { return listed_folders_.contains(folder); });
        index_.for_each([&](const LoggedFile& file) { missing_live += file.is_live && !file.exists ? 1 : 0; });
        if (missing_live != 0) {
            plan_.notices.push_back("The latest version needs " + counted(missing_live, "missing file") +
                                    "; see 'dredge delta versions'.");
        }
    }

    void select() {
        // The listing took time, so look at the commits made meanwhile.
        const std::vector<std::string> named = CommitWatch<Fs>(log_->fs(), log_->table(), latest_->version)();
        const std::unordered_set<std::string_view> revived(named.begin(), named.end());
        std::ranges::sort(candidates_, {},
                          [](const Candidate& candidate) -> const std::string& { return candidate.file.path; });
        // Companions go first: one left without its file would never be found again.
        plan_.stages.resize(2);
        for (Candidate& candidate : candidates_) {
            const std::string name = lower_case(base_name(candidate.file.path));
            if (revived.contains(candidate.file.path)) {
                hold(plan_.held, "a commit made during the listing refers to them", candidate.file.bytes);
                continue;
            }
            if (unplaced_names_.contains(name) || unplaced_names_.contains(percent_decode(name))) {
                hold(plan_.held, "named like a file that the table needs and that was not found here",
                     candidate.file.bytes);
                continue;
            }
            if (candidate.logged != nullptr) {
                candidate.logged->is_planned = true;
            }
            if (candidate.companion) {
                plan_.stages[0].push_back(std::move(*candidate.companion));
            }
            plan_.stages[1].push_back(std::move(candidate.file));
        }
    }

    void find_lost_versions() {
        const auto missing = index_.tally_by_version([](const LoggedFile& file) { return !file.exists; });
        const auto planned = index_.tally_by_version([](const LoggedFile& file) { return file.is_planned; });
        for (std::size_t i = 0; i < planned.size(); ++i) {
            if (planned[i].files != 0 && missing[i].files == 0) {
                plan_.versions_lost.push_back(history_->versions[i].version);
            }
        }
    }

    const Log<Fs>* log_;
    const Replay* latest_;
    const History* history_;
    FileIndex index_;
    Plan plan_;
    Time cutoff_;
    bool log_only_;
    std::unordered_set<std::string_view> chosen_folders_;
    std::unordered_set<std::string> unplaced_names_;

    std::mutex mutex_;  // Guards what the walk gathers.
    std::set<std::string, std::less<>> listed_folders_;
    std::vector<Candidate> candidates_;
};

}  // namespace dredge::delta::detail
