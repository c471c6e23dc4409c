#pragma once

#include "simulation/world.hpp"

#include <map>
#include <optional>
#include <set>
#include <utility>

namespace dredge::simulation {

/// Whole paths.
using FileSet = std::set<std::string>;

/// Writes a table's data files, some of them long before they are committed, and accounts for each
/// one that goes while it is needed.
class DataFiles {
public:
    /// Another table lies at `root + neighbour`. No job may touch it, or what people have left in this one.
    DataFiles(World& world, const std::string& root, std::string folder, const std::string& neighbour)
        : world_(&world),
          folder_(std::move(folder)),
          bystanders_{root + neighbour + "/.hoodie/hoodie.properties", root + neighbour + "/q=1/theirs.parquet",
                      root + "/exports/report.parquet", folder_ + "/README.md"} {
        for (const std::string& path : bystanders_) {
            write_file(world.memory, path, "theirs");
        }
    }

    /// No two files have the same size, or names that one flipped bit turns into each other.
    std::string create() {
        std::string path = folder_ + "/f" + dredge::detail::random_hex(8) + ".parquet";
        backup_[path] = path + std::string(created_.size(), '.');
        write_file(world_->memory, path, backup_[path]);
        created_.push_back(path);
        return path;
    }

    [[nodiscard]] std::int64_t size_of(const std::string& path) const { return std::ssize(backup_.at(path)); }

    void start_slow_write() {
        slow_write_ = {create(), world_->clock.now()};
        world_->note("a slow write starts", slow_write_->first);
    }

    /// The file of the slow write, or else a new one. One that has outlasted `grace` may be gone.
    std::string finish_write(Duration grace, bool is_racing) {
        const auto slow = std::exchange(slow_write_, std::nullopt);
        if (!slow) {
            return create();
        }
        if (world_->is_young(slow->second, grace)) {
            require(world_->has(slow->first), slow->first + " was deleted while it was being written");
        } else if (is_racing) {
            // A file that is already gone is committed between jobs, where the report of it can be checked.
            return world_->has(slow->first) ? revive(slow->first) : create();
        }
        return slow->first;
    }

    /// Any file that is still there, however dead, as a restore would find it. By preference it is
    /// the one that a job is about to delete.
    std::optional<std::string> any_survivor() {
        std::string path = std::exchange(world_->job.path_in_hand, "");
        if (!backup_.contains(path) && !created_.empty()) {
            path = created_[world_->below(created_.size())];
        }
        return backup_.contains(path) && world_->has(path) ? std::optional(revive(path)) : std::nullopt;
    }

    void restore_from_backup(const std::string& path) const { write_file(world_->memory, path, backup_.at(path)); }

    /// A loss that Dredge could not prevent is excused if it was reported, and only then.
    void review_job() {
        const JobRecord& job = world_->job;
        for (const std::string& path : job.at_risk) {
            const bool was_told = job.reported_lost.contains(path) || job.has_warned;
            if (!was_told || !backup_.contains(path) || world_->has(path) || stranded_.contains(path)) {
                continue;
            }
            if (is_in_trash(path)) {
                // A job that deletes outright meets only an earlier run's copy, which is for undo to put back.
                require(job.faults != 0 || job.has_warned || !job.uses_trash,
                        path + " could have been brought back from the trash");
                world_->note("a needed file is left in the trash", path);
                stranded_.insert(path);
            } else {
                world_->note("a loss is reported", path);
                restore_from_backup(path);
            }
        }
        for (const std::string& path : job.reported_lost) {
            // A table that cannot be read may need any file that it ever named.
            const bool may_be_needed = job.at_risk.contains(path) || job.has_clock_jumped || job.has_warned;
            require(!backup_.contains(path) || may_be_needed, path + " is wrongly called lost");
        }
    }

    void require_whole(const FileSet& files) {
        for (const std::string& path : files) {
            if (!backup_.contains(path)) {
                continue;
            }
            if (world_->has(path)) {
                require(read_file(world_->memory, path) == backup_.at(path), path + " has changed");
                stranded_.erase(path);
            } else {
                require(stranded_.contains(path), path + " is lost, and nobody was told");
                require(is_in_trash(path), "the only copy of " + path + " was emptied from the trash");
            }
        }
    }

    void require_bystanders() const {
        for (const std::string& path : bystanders_) {
            require(world_->has(path), path + " was deleted");
        }
    }

    /// As an undo would, so that the table is whole again.
    void restore_stranded() {
        for (const std::string& path : std::exchange(stranded_, {})) {
            restore_from_backup(path);
        }
    }

    void require_none_but(const FileSet& needed) const {
        for (const std::string& path : created_) {
            require(needed.contains(path) || !world_->has(path), path + " is never reclaimed");
        }
    }

private:
    const std::string& revive(const std::string& path) {
        stranded_.erase(path);
        return *world_->job.at_risk.insert(path).first;
    }

    [[nodiscard]] bool is_in_trash(std::string_view path) const {
        return std::ranges::any_of(world_->memory.paths(), [&](std::string_view stored) {
            return stored.find("/_dredge_trash/") != std::string_view::npos &&
                   stored.ends_with(dredge::detail::base_name(path));
        });
    }

    World* world_;
    std::string folder_;
    FileSet bystanders_;
    std::vector<std::string> created_;
    std::map<std::string, std::string> backup_;
    FileSet stranded_;
    std::optional<std::pair<std::string, Time>> slow_write_;
};

}  // namespace dredge::simulation
