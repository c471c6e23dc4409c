#pragma once

#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/log/logged_files.hpp>
#include <dredge/delta/detail/vacuum/commit_watch.hpp>
#include <dredge/delta/detail/vacuum/search.hpp>

#include <deque>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::delta::detail {

/// Turns the files that a search proposes into a plan, holding each that something may still need.
class VacuumPlanner {
public:
    /// `plan` comes from `start_plan`.
    VacuumPlanner(const Log& log, const Replay& latest, LoggedFiles& files, Plan plan, Time cutoff,
                  const VacuumOptions& options)
        : log_(&log), latest_(&latest), files_(&files), plan_(std::move(plan)), cutoff_(cutoff), options_(&options) {}

    /// Each makes `listing` if that is empty.
    Plan plan(std::optional<TreeListing> listing) && {
        SearchFindings found = search(listing);
        settle_unlisted_files(listing.value(), found.listed_folders);
        listing.reset();
        return finish(std::move(found));
    }

    /// Nothing if some file might go.
    std::optional<Plan> plan_if_idle(std::optional<TreeListing>& listing) && {
        SearchFindings found = search(listing);
        if (!found.candidates.empty()) {
            return std::nullopt;
        }
        settle_unlisted_files(listing.value(), found.listed_folders);
        return finish(std::move(found));
    }

private:
    SearchFindings search(std::optional<TreeListing>& listing) const {
        require_known_removals();
        return VacuumSearch(*log_, *latest_, files_->index(), cutoff_, *options_).run(listing);
    }

    Plan finish(SearchFindings found) {
        plan_.held = std::move(found.held);
        std::ranges::move(found.notices, std::back_inserter(plan_.notices));
        return_freed_memory(found.candidates.size());
        select(std::move(found.candidates));
        find_lost_versions();
        explain();
        plan_.needs_guard = true;
        std::ranges::sort(plan_.held, {}, &Held::reason);
        std::ranges::sort(plan_.notices);
        return std::move(plan_);
    }

    void require_known_removals() const {
        const Time known_since = files_->history().removals_known_since;
        if (cutoff_ < known_since) {
            throw Error(ErrorKind::refused, log_->table(),
                        "the retention reaches back to " + format_time(cutoff_) +
                            ", but the log has forgotten the files removed before " + format_time(known_since) +
                            "; use a shorter retention");
        }
    }

    /// A needed file that the listing lacks may be there under another spelling: through a link,
    /// another mount or another case. If its path in the log is damaged, only its size still matches.
    void settle_unlisted_files(const TreeListing& listing, const std::set<std::string, std::less<>>& listed_folders) {
        FileIndex& index = files_->index();
        index.for_each([&](LoggedFile& file) {
            if (file.exists) {
                return;
            }
            const bool was_looked_for = !options_->log_only || listed_folders.contains(parent_path(file.location.path));
            if (file.is_needed(cutoff_) && (was_looked_for || file.location.place != Place::inside)) {
                unplaced_names_.insert(lower_case(base_name(file.location.path)));
            }
            file.exists = !was_looked_for;
        });
        index.look_for_files(listing, log_->threads(),
                             [&](std::string_view folder) { return listed_folders.contains(folder); });
        index.for_each([&](const LoggedFile& file) {
            if (file.is_live && !file.exists) {
                ++missing_live_;
                lacks_a_vector_ = lacks_a_vector_ || file.is_vector;
                missing_sizes_.insert(file.bytes);
            }
        });
    }

    void select(std::deque<Candidate> candidates) {
        // The listing took time, so look at the commits made meanwhile.
        if (!files_->unreadable_pending_commit()) {
            CommitWatch watch(log_->fs(), log_->table(), latest_->version);
            // A table's very first pending commit is left to the guard, which looks before each delete.
            for (std::string& path : log_->has_entry(pending_folder) ? watch() : watch.follow_log()) {
                revived_.insert(std::move(path));
            }
        }
        std::ranges::sort(candidates, {}, &Candidate::path);
        // Companions go first: a log-only vacuum would never find one that is left without its file.
        plan_.stages.resize(2);
        plan_.stages[1].reserve(candidates.size());
        for (; !candidates.empty(); candidates.pop_front()) {
            const Candidate& candidate = candidates.front();
            PlannedFile file = planned_file(std::string(candidate.path), candidate.bytes, *candidate.reason);
            if (const Reason reason = reason_to_hold(file); !reason.empty()) {
                hold_file(plan_.held, reason, file.path, file.bytes);
                continue;
            }
            if (candidate.logged != nullptr) {
                candidate.logged->is_planned = true;
            }
            if (candidate.companion_bytes) {
                plan_.stages[0].push_back(
                    planned_file(join_path(parent_path(file.path), companion_name(base_name(file.path))),
                                 *candidate.companion_bytes, companion_reason()));
            }
            plan_.stages[1].push_back(std::move(file));
        }
    }

    [[nodiscard]] Reason reason_to_hold(const PlannedFile& file) const {
        const std::string& path = file.path;
        if (files_->unreadable_pending_commit()) {
            return {"pending_commit"_code, "a damaged commit in _delta_log/.tmp may add them"};
        }
        if (!revived_.empty() && revived_.contains(path)) {
            return {"needed_by_new_commit"_code, "a commit made during the listing refers to them"};
        }
        if (!unplaced_names_.empty()) {
            const std::string name = lower_case(base_name(path));
            if (unplaced_names_.contains(name) || unplaced_names_.contains(percent_decode(name))) {
                return {"possible_alias"_code, "named like a file that the table needs and that was not found here"};
            }
        }
        const bool may_be_missing = path.ends_with(".bin")
                                        ? lacks_a_vector_  // The log has no size for a vector's file.
                                        : missing_sizes_.contains(file.bytes);
        if (may_be_missing) {
            return {"possible_damaged_path"_code,
                    "may be a missing file of the latest version, whose path in the log is damaged"};
        }
        return options_->surroundings.why_kept(path);
    }

    void find_lost_versions() {
        const auto missing = files_->index().tally_by_version([](const LoggedFile& file) { return !file.exists; });
        const auto planned = files_->index().tally_by_version([](const LoggedFile& file) { return file.is_planned; });
        for (std::size_t i = 0; i < planned.size(); ++i) {
            if (planned[i].files != 0 && missing[i].files == 0) {
                plan_.versions_lost.push_back(files_->history().versions[i].version);
            }
        }
    }

    void explain() {
        std::ranges::copy(files_->notices(), std::back_inserter(plan_.notices));
        if (const std::optional<Error>& damage = files_->unreadable_pending_commit()) {
            plan_.notices.push_back("Nothing can go until this file is removed, or its version is committed: " +
                                    std::string(damage->what()));
        }
        if (missing_live_ != 0) {
            plan_.notices.push_back("The latest version needs " + counted(missing_live_, "missing file") +
                                    "; see function `check_versions`.");
        }
        if (options_->log_only && log_->last_gap(0, latest_->version)) {
            plan_.notices.emplace_back(
                "The log no longer starts at version 0. Files removed before it starts need a vacuum by listing.");
        }
    }

    const Log* log_;
    const Replay* latest_;
    LoggedFiles* files_;
    Plan plan_;
    Time cutoff_;
    const VacuumOptions* options_;
    std::unordered_set<std::string> revived_;
    std::unordered_set<std::string> unplaced_names_;
    std::unordered_set<std::uint64_t> missing_sizes_;
    std::size_t missing_live_ = 0;
    bool lacks_a_vector_ = false;
};

}  // namespace dredge::delta::detail
