#pragma once

#include "simulation/world.hpp"

#include <optional>
#include <set>
#include <utility>

namespace dredge::simulation {

/// Paths relative to a table.
using FileSet = std::set<std::string>;

/// Writes a table's data files, some of them long before they are committed.
class DataFiles {
public:
    /// Another table lies at `root + neighbour`, and no job on this one may touch it.
    DataFiles(World& world, std::string root, const std::string& neighbour)
        : world_(&world), root_(std::move(root)), bystander_(root_ + neighbour + "/theirs.parquet") {
        write_file(world.memory, root_ + neighbour + "/.hoodie/hoodie.properties", "hoodie.table.version=6");
        write_file(world.memory, bystander_, "theirs");
    }

    std::string create() {
        std::string path = "data/f" + std::to_string(created_.size()) + ".parquet";
        write_file(world_->memory, join_path(root_, path), path);
        created_.push_back(path);
        return path;
    }

    void start_slow_write() {
        slow_write_ = {create(), world_->clock.now()};
        world_->note("a slow write starts", slow_write_->first);
    }

    /// The file of the slow write, or a new one if there is none or it has outlasted `grace`.
    std::string finish_write(Duration grace) {
        const auto slow = std::exchange(slow_write_, std::nullopt);
        return slow && world_->is_young(slow->second, grace) ? slow->first : create();
    }

    /// Any file that is still there, however dead, as a restore would find it.
    std::optional<std::string> any_survivor() {
        if (created_.empty()) {
            return std::nullopt;
        }
        const std::string& path = created_[world_->below(created_.size())];
        return world_->has(join_path(root_, path)) ? std::optional(path) : std::nullopt;
    }

    void require_whole(const FileSet& files) const {
        for (const std::string& path : files) {
            require(read_file(world_->memory, join_path(root_, path)) == path, path + " has changed");
        }
    }

    void require_bystander() const { require(world_->has(bystander_), bystander_ + " was deleted"); }

    void require_none_but(const FileSet& needed) const {
        for (const std::string& path : created_) {
            require(needed.contains(path) || !world_->has(join_path(root_, path)), path + " is never reclaimed");
        }
    }

private:
    World* world_;
    std::string root_;
    std::string bystander_;
    std::vector<std::string> created_;
    std::optional<std::pair<std::string, Time>> slow_write_;
};

}  // namespace dredge::simulation
