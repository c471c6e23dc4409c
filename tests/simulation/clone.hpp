#pragma once

#include "simulation/delta_log.hpp"

namespace dredge::simulation {

/// A Delta table with no files of its own: a shallow clone of whichever tables lend it theirs.
class Clone {
public:
    static constexpr const char* root = "/lake/clone";

    Clone(World& world, std::vector<DataFiles*> lenders)
        : world_(&world),
          lenders_(std::move(lenders)),
          retention_(world.one_of({days{1}, days{20}})),
          log_(world, root, {{"delta.deletedFileRetentionDuration", format_duration(retention_)}},
               [this](const std::string& path) { return sizes_.at(path); }) {}

    [[nodiscard]] const DeltaLog& log() const { return log_; }
    [[nodiscard]] FileSet needed_files() const { return log_.files_within(retention_); }

    void write() {
        FileSet next = log_.files();
        std::erase_if(next, [&](const std::string& /*path*/) { return world_->chance(15); });
        DataFiles& lender = *lenders_[world_->below(lenders_.size())];
        if (const auto file = lender.any_survivor()) {
            world_->note("a clone borrows a file", *file);
            sizes_[*file] = lender.size_of(*file);
            next.insert(*file);
        }
        log_.commit(std::move(next));
    }

    /// Spoils its last commit, but not the lines that name files.
    void damage() { spoil_last_commit(true); }

    /// Nothing then names the file that it has just borrowed. It is safe only in a folder that the clone used before.
    void lose_a_commit() {
        FileSet known_folders;
        for (const std::string& path : log_.files()) {
            known_folders.emplace(dredge::detail::parent_path(path));
        }
        write();
        std::erase_if(world_->job.at_risk, [&](const std::string& path) {
            return known_folders.contains(std::string(dredge::detail::parent_path(path)));
        });
        spoil_last_commit(false);
    }

    void repair() {
        if (const auto sound = std::exchange(unspoilt_, std::nullopt)) {
            overwrite(sound->path, sound->content);
        }
    }

    void check() const {
        const FileSet needed = needed_files();
        for (DataFiles* lender : lenders_) {
            lender->require_whole(needed);
        }
    }

private:
    struct Commit {
        std::string path;
        std::string content;
    };

    void spoil_last_commit(bool keeps_lines) {
        const std::string path = log_.table().at(DeltaLog::Table::log_path(log_.table().version));
        const Commit& sound = unspoilt_.emplace(Commit{path, read_file(world_->memory, path)});
        overwrite(path, (keeps_lines ? sound.content : "") + "{\"add\n");
    }

    void overwrite(const std::string& path, std::string content) const {
        world_->memory.put(path, std::move(content), world_->memory.stat(path)->modified);
    }

    World* world_;
    std::vector<DataFiles*> lenders_;
    Duration retention_;
    std::map<std::string, std::int64_t> sizes_;
    DeltaLog log_;
    std::optional<Commit> unspoilt_;
};

}  // namespace dredge::simulation
