#pragma once

#include <dredge/delta/detail/log/file_index.hpp>
#include <dredge/delta/detail/owners.hpp>
#include <dredge/delta/detail/vacuum/data_folders.hpp>
#include <dredge/delta/options.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <algorithm>
#include <deque>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::delta::detail {

/// A listed file that nothing known so far keeps. There may be millions, so it only points to its texts.
struct Candidate {
    std::string_view path;
    const Reason* reason;
    LoggedFile* logged = nullptr;  ///< Null for an orphan.
    std::uint64_t bytes = 0;
    std::optional<std::uint64_t> companion_bytes{};
};

/// Why files go.
struct VacuumReasons {
    Reason temporary = temporary_reason();
    Reason companion = companion_reason();
    Reason orphan{"orphan"_code, "in no version of the log"};
    Reason unknown{"orphan_of_unknown_kind"_code, "of unknown kind, and in no version of the log"};
    Reason change_data{"expired_change_data"_code, "change data older than the retention"};
    Reason vector{"replaced_vector"_code, "deletion vector replaced before the retention"};
    Reason data{"removed_data"_code, "removed from the table before the retention"};
};

inline const VacuumReasons& vacuum_reasons() {
    static const VacuumReasons reasons;
    return reasons;
}

struct SearchFindings {
    std::deque<Candidate> candidates{};
    TextArena orphans_paths{};
    std::vector<Held> held{};
    std::vector<std::string> notices{};
    std::set<std::string, std::less<>> listed_folders{};
};

/// Lists a table's folder, marks the logged files that exist, and judges each of the others.
class VacuumSearch {
public:
    VacuumSearch(const Log& log, const Replay& latest, FileIndex& index, Time cutoff, const VacuumOptions& options)
        : log_(&log),
          latest_(&latest),
          index_(&index),
          cutoff_(cutoff),
          options_(&options),
          layout_(log.table(), latest.protocol(), latest.metadata()) {}

    /// It makes `listing` if that is empty.
    SearchFindings run(std::optional<TreeListing>& listing) && {
        if (options_->log_only) {
            choose_folders();
        }
        if (!listing) {
            const bool is_flat = !options_->log_only || is_flat_cheaper(chosen_folders_.size(), index_->size());
            listing.emplace(log_->fs(), log_->table(), log_->threads(), is_flat);
        }
        listing->walk([&](const std::string& folder, std::vector<FileInfo>& entries) { visit(folder, entries); });
        return std::move(found_);
    }

private:
    /// One folder's listing, and what has been made of it.
    struct Folder {
        const std::string& path;
        std::span<const FileInfo> entries;
        std::optional<bool> takes_data{};
        SearchFindings found{};

        [[nodiscard]] const FileInfo* find(const std::string& name) const {
            const auto entry = std::ranges::partition_point(entries, [&](const FileInfo& each) {
                return each.kind == FileKind::folder ? each.name + "/" < name : each.name < name;
            });
            return entry != entries.end() && entry->name == name ? &*entry : nullptr;
        }
    };

    /// A log-only vacuum lists just the folders in which the log names something to delete.
    void choose_folders() {
        index_->for_each([&](const LoggedFile& file) {
            if (!file.is_needed(cutoff_) && file.location.place == Place::inside) {
                auto folder = parent_path(file.location.path);
                while (!folder.empty() && chosen_folders_.insert(folder).second) {
                    folder = parent_path(folder);
                }
            }
        });
    }

    void visit(const std::string& path, std::vector<FileInfo>& entries) {
        const std::vector<RootKind> kinds = root_kinds(log_->fs(), join_path(log_->table(), path), entries);
        if (path.empty()) {
            require_alone(view_of(log_->table(), *latest_), kinds);
        } else if (!kinds.empty()) {
            entries.clear();
            const std::scoped_lock lock(mutex_);
            found_.notices.push_back("Left " + in_quotes(path) + " alone: it is the root of other " +
                                     std::string(to_string(kinds.front())) + " data.");
            return;
        }
        Folder folder{path, entries};
        for (const FileInfo& entry : entries) {
            if (entry.kind != FileKind::folder) {
                judge(folder, entry);
            }
        }
        std::erase_if(entries, [&](const FileInfo& entry) {
            return entry.kind != FileKind::folder || !is_searched_folder(path, entry.name, latest_->metadata()) ||
                   (options_->log_only && !chosen_folders_.contains(join_path(path, entry.name)));
        });
        const std::scoped_lock lock(mutex_);
        found_.listed_folders.insert(path);
        std::ranges::copy(folder.found.candidates, std::back_inserter(found_.candidates));
        found_.orphans_paths.adopt(std::move(folder.found.orphans_paths));
        hold_each(found_.held, folder.found.held);
    }

    void judge(Folder& folder, const FileInfo& entry) {
        const std::string path = join_path(folder.path, entry.name);
        LoggedFile* logged = index_->find(path);
        if (logged == nullptr) {
            if (!options_->log_only) {
                judge_orphan(folder, entry, path);
            }
            return;
        }
        logged->exists = true;
        const bool is_needed = logged->is_needed(cutoff_);
        if (is_needed && entry.kind == FileKind::link) {
            throw Error(ErrorKind::refused, join_path(log_->table(), path),
                        "this file of the table is a symbolic link, and a vacuum could take its target for an orphan");
        }
        if (logged->is_live || is_hidden_name(entry.name)) {
            return;
        }
        if (is_needed) {
            hold_file(folder.found.held, why_needed(*logged), join_path(folder.path, entry.name), entry.bytes);
        } else {
            propose(folder, entry, {logged->location.path, &reason_for(logged, folder.path), logged});
        }
    }

    void judge_orphan(Folder& folder, const FileInfo& entry, const std::string& path) {
        const auto propose_as = [&](const Reason& reason) {
            propose(folder, entry, {folder.found.orphans_paths.keep(path), &reason});
        };
        if (is_hidden_name(entry.name)) {
            const std::string owner(companion_owner(entry.name));
            if (is_own_temporary(entry.name)) {
                propose_as(vacuum_reasons().temporary);
            } else if (!owner.empty() && folder.find(owner) == nullptr && takes_data(folder)) {
                propose_as(vacuum_reasons().companion);
            }
        } else if (is_index_in_use(path)) {
            return;
        } else if (looks_like_table_data(entry.name) && takes_data(folder)) {
            propose_as(reason_for(nullptr, folder.path));
        } else if (options_->unknown_files) {
            propose_as(vacuum_reasons().unknown);
        } else {
            hold_file(folder.found.held,
                      {"unknown_kind"_code,
                       "not Delta data files, or not where its writers put them; see option `unknown_files`"},
                      join_path(folder.path, entry.name), entry.bytes);
        }
    }

    void propose(Folder& folder, const FileInfo& entry, Candidate candidate) const {
        if (entry.kind == FileKind::link) {
            hold_file(folder.found.held, link_reason(), join_path(folder.path, entry.name), entry.bytes);
            return;
        }
        if (entry.modified >= cutoff_) {
            hold_file(folder.found.held, {"too_young"_code, "not in the table, but written within the retention"},
                      join_path(folder.path, entry.name), entry.bytes);
            return;
        }
        const FileInfo* companion = folder.find(companion_name(entry.name));
        if (companion != nullptr && companion->kind == FileKind::file) {
            candidate.companion_bytes = companion->bytes;
        }
        candidate.bytes = entry.bytes;
        folder.found.candidates.push_back(candidate);
    }

    [[nodiscard]] bool is_index_in_use(std::string_view path) const {
        const std::string_view data = indexed_file(path);
        const LoggedFile* logged = data.empty() ? nullptr : index_->find(data);
        return logged != nullptr && logged->is_needed(cutoff_);
    }

    /// A folder of any name is a data folder if the log names a file in it.
    bool takes_data(Folder& folder) {
        if (!folder.takes_data) {
            folder.takes_data = layout_.includes(folder.path) || logged_folders().contains(folder.path);
        }
        return *folder.takes_data;
    }

    const std::unordered_set<std::string_view>& logged_folders() {
        std::call_once(logged_folders_once_, [&] {
            index_->for_each([&](const LoggedFile& file) { logged_folders_.insert(parent_path(file.location.path)); });
        });
        return logged_folders_;
    }

    static Reason why_needed(const LoggedFile& file) {
        switch (file.unsettled) {
            case Unsettled::pending: return {"pending_commit"_code, "added by a commit that waits in _delta_log/.tmp"};
            case Unsettled::late:
                return {"late_commit"_code, "added by a commit that came too late to be in the table"};
            default: return {"within_retention"_code, "removed from the table within the retention"};
        }
    }

    static const Reason& reason_for(const LoggedFile* logged, std::string_view folder) {
        const VacuumReasons& reasons = vacuum_reasons();
        if (folder.starts_with(change_data_folder) || (logged != nullptr && logged->is_change_data)) {
            return reasons.change_data;
        }
        if (logged == nullptr) {
            return reasons.orphan;
        }
        return logged->is_vector ? reasons.vector : reasons.data;
    }

    const Log* log_;
    const Replay* latest_;
    FileIndex* index_;
    Time cutoff_;
    const VacuumOptions* options_;
    WriteLayout layout_;
    std::unordered_set<std::string_view> chosen_folders_;
    std::once_flag logged_folders_once_;
    std::unordered_set<std::string_view> logged_folders_;

    std::mutex mutex_;  // Guards what the walk gathers.
    SearchFindings found_;
};

}  // namespace dredge::delta::detail
