#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/expiry/doomed_files.hpp>
#include <dredge/iceberg/detail/expiry/near_misses.hpp>
#include <dredge/iceberg/detail/expiry/retention.hpp>
#include <dredge/iceberg/detail/metadata/metadata_json.hpp>
#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/iceberg/detail/reach/write_folders.hpp>

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

namespace dredge::iceberg::detail {

/// Finds the files that expired snapshots reach and kept ones do not. It goes by reachability
/// alone, never by what a snapshot says that it deleted.
class ExpiryPlanner {
public:
    /// `plan` comes from `start_plan`.
    ExpiryPlanner(const AnyFs& fs, const Table& table, const Retention& retention, const ExpiryOptions& options,
                  Plan plan)
        : fs_(&fs),
          table_(&table),
          retention_(&retention),
          surroundings_(&options.surroundings),
          threads_(options.read.threads),
          paths_(table.root(), table.metadata()),
          reach_(fs, table, options.surroundings.places),
          deletes_old_metadata_(properties_of(table).flag(delete_old_metadata_key)),
          plan_(std::move(plan)),
          live_(options.read),
          doomed_(table.root(), false) {}

    GuardedPlan run() && {
        describe();
        const std::size_t dropped = retention_->changes_nothing() ? 0 : log_entries_dropped(*table_);
        find_live_files(dropped);
        SnapshotWalk walk = live_.walk_of_the_rest();
        const std::span<const std::string> log = table_->metadata().previous_files;
        doom_all(walk, table_->metadata(), log.first(dropped));
        if (const auto before = state_before_last_expiry()) {
            has_leftovers_ = doom_all(walk, *before, before->previous_files);
        }
        std::move(doomed_).add_to(plan_, *fs_, threads_, live_.size() + considered_.size());
        for (auto& [folder, doomed] : doomed_outside_) {
            std::move(doomed).add_to(plan_, *fs_, threads_, live_.size() + considered_.size());
            plan_.places.push_back(folder);
        }
        std::erase_if(plan_.stages, [](const Stage& stage) { return stage.empty(); });
        explain();
        return {std::move(plan_), std::move(live_)};
    }

private:
    void describe() {
        plan_.versions_lost = retention_->expiry.snapshot_ids;
        plan_.refs_lost = retention_->expiry.refs;
        plan_.changes_metadata = !retention_->changes_nothing();
        plan_.settings.insert(plan_.settings.end(), retention_->settings.begin(), retention_->settings.end());
        plan_.settings.push_back(
            {"old metadata files", deletes_old_metadata_.value_or(false) ? "deleted" : "kept",
             (deletes_old_metadata_ ? "table property " : "default of ") + std::string(delete_old_metadata_key)});
        plan_.notices.insert(plan_.notices.end(), retention_->notices.begin(), retention_->notices.end());
    }

    void find_live_files(std::size_t log_entries_dropped) {
        for (const Snapshot* snapshot : retention_->kept) {
            walked_ids_.insert(snapshot->id);
        }
        live_.add_snapshots(*fs_, *table_, retention_->kept, [&](const Reference& file) {
            near_misses_.add_live(file.path, file.bytes);
            if (const Reason& reason = retention_->reasons[file.snapshot]; !reason.empty()) {
                hold_file(plan_.held, reason, file.path, file.bytes);
            }
        });
        const Metadata& metadata = table_->metadata();
        live_.add_named(paths_, table_->metadata_file());
        for (const std::string& file : std::span(metadata.previous_files).subspan(log_entries_dropped)) {
            live_.add_named(paths_, file);
        }
        const std::unordered_set<std::int64_t> expired(plan_.versions_lost.begin(), plan_.versions_lost.end());
        for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const StatisticsFile& file : *files) {
                if (!expired.contains(file.snapshot_id)) {
                    live_.add_named(paths_, file.path);
                }
            }
        }
    }

    /// Considers what the snapshots of `metadata` that are not kept reach. A missing file of theirs
    /// only means that less is found. Returns whether any of their manifests or lists exist.
    bool doom_all(SnapshotWalk& walk, const Metadata& metadata, std::span<const std::string> old_metadata_files) {
        std::vector<const Snapshot*> expired;
        for (const Snapshot& snapshot : metadata.snapshots) {
            if (walked_ids_.insert(snapshot.id).second) {
                expired.push_back(&snapshot);
            }
        }
        const ReferenceVisitor consider = [&](const Reference& file) { doom_unless_live(file); };
        const std::size_t known = considered_.size();
        walk.run(*fs_, *table_, expired, SnapshotWalk::Missing::is_skipped, consider);
        const bool has_found_any = considered_.size() != known;
        References named;
        for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
            for (const StatisticsFile& file : *files) {
                if (std::ranges::count(expired, file.snapshot_id, &Snapshot::id) != 0) {
                    named.add(paths_, file.path, Role::statistics, 0);
                }
            }
        }
        for (const std::string& file : old_metadata_files) {
            if (deletes_old_metadata_.value_or(false) && is_iceberg_metadata_name(file)) {
                named.add(paths_, file, Role::metadata, 0);
            }
        }
        named.visit_all(0, consider);
        return has_found_any;
    }

    void doom_unless_live(const Reference& file) {
        if (live_.contains(file.key) || !considered_.insert(file.key)) {
            return;
        }
        const std::string* outside_folder = file.is_inside ? nullptr : reach_.folder_of(file.path);
        if (const std::string& ban = table_->bans().deletes; !ban.empty()) {
            hold_file(plan_.held, {"deletes_forbidden"_code, "expired, but " + ban}, file.path, file.bytes);
        } else if (!file.is_inside && outside_folder == nullptr) {
            hold_file(plan_.held, {"outside_named_places"_code, "expired, but outside the table's folder"}, file.path,
                      file.bytes);
            has_files_out_of_reach_ = true;
        } else if (live_.may_be_alias(file.path)) {
            hold_file(plan_.held, {"possible_alias"_code, "expired, but a live file elsewhere has the same name"},
                      file.path, file.bytes);
        } else if (const Reason reason = surroundings_->why_kept(file.path); !reason.empty()) {
            hold_file(plan_.held, reason, file.path, file.bytes);
        } else if (const std::string missing = missing_near_miss(file); !missing.empty()) {
            hold_file(
                plan_.held,
                {"possible_damaged_path"_code, "expired, but may be a live file whose path in its manifest is damaged"},
                file.path, file.bytes);
            plan_.notices.push_back("The live file " + in_quotes(missing) + " is missing, and is probably " +
                                    in_quotes(file.path) + " with a flipped bit.");
        } else if (outside_folder != nullptr) {
            DoomedFiles& doomed = doomed_outside_.try_emplace(*outside_folder, *outside_folder, true).first->second;
            doomed.add(path_from(*outside_folder, file.path), file.role);
        } else {
            doomed_.add(file.path, file.role);
        }
    }

    /// A live file that differs from this one in one bit of its path, and is not there; empty if there is none.
    [[nodiscard]] std::string missing_near_miss(const Reference& file) {
        for (const std::string& path : near_misses_.of(file.path, file.bytes)) {
            const bool is_live = live_.is_reached(KeySet::key_of(path));
            if (is_live && (path.find('\0') != std::string::npos ||
                            !fs_->stat(join_path(file.is_inside ? table_->root() : "", path)))) {
                return path;
            }
        }
        return {};
    }

    /// If the last commit removed snapshots, its deletes may have been cut short, or never begun.
    [[nodiscard]] std::optional<Metadata> state_before_last_expiry() const {
        const Metadata& now = table_->metadata();
        if (now.previous_files.empty()) {
            return std::nullopt;
        }
        try {
            Metadata before = read_metadata(*fs_, readable_path(*table_, now.previous_files.back()));
            const bool is_earlier = before.uuid == now.uuid && before.last_updated <= now.last_updated;
            return is_earlier ? std::optional{std::move(before)} : std::nullopt;
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::io) {
                throw;
            }
            return std::nullopt;
        }
    }

    void explain() {
        if (!table_->bans().deletes.empty() && plan_.changes_metadata) {
            plan_.notices.push_back(
                "The expiry is only committed, and frees nothing itself: " + table_->bans().deletes + ".");
        }
        if (has_leftovers_ && plan_.file_count() != 0) {
            plan_.notices.emplace_back(
                "The table's last commit expired snapshots; any files that it left are included.");
        }
        if (has_files_out_of_reach_) {
            plan_.notices.emplace_back(
                "Some expired files lie outside the table's folder, where Dredge may not delete. After this expiry no "
                "snapshot names them.");
            std::ranges::copy(reach_.notices(), std::back_inserter(plan_.notices));
        }
    }

    const AnyFs* fs_;
    const Table* table_;
    const Retention* retention_;
    const Surroundings* surroundings_;
    std::size_t threads_;
    PathMap paths_;
    Reach reach_;
    std::optional<bool> deletes_old_metadata_;
    Plan plan_;
    LiveFiles live_;
    NearMisses near_misses_;
    std::unordered_set<std::int64_t> walked_ids_;
    KeySet considered_;
    DoomedFiles doomed_;
    std::map<std::string, DoomedFiles> doomed_outside_;
    bool has_leftovers_ = false;
    bool has_files_out_of_reach_ = false;
};

}  // namespace dredge::iceberg::detail
