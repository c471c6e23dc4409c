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
    void damage() {
        spoilt_ = log_.table().at(DeltaLog::Table::log_path(log_.table().version));
        append_to_spoilt(garbage);
    }

    void repair() {
        if (!spoilt_.empty()) {
            std::string content = read_file(world_->memory, spoilt_);
            content.resize(content.size() - garbage.size());
            world_->memory.put(spoilt_, std::move(content), world_->memory.stat(spoilt_)->modified);
            spoilt_.clear();
        }
    }

    void check() const {
        const FileSet needed = needed_files();
        for (DataFiles* lender : lenders_) {
            lender->require_whole(needed);
        }
    }

private:
    static constexpr std::string_view garbage = "{\"add\n";

    void append_to_spoilt(std::string_view text) const {
        world_->memory.put(spoilt_, read_file(world_->memory, spoilt_).append(text),
                           world_->memory.stat(spoilt_)->modified);
    }

    World* world_;
    std::vector<DataFiles*> lenders_;
    Duration retention_;
    std::map<std::string, std::int64_t> sizes_;
    DeltaLog log_;
    std::string spoilt_;
};

}  // namespace dredge::simulation
