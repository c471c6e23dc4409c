#pragma once

#include "simulation/any_job.hpp"
#include "simulation/delta_subject.hpp"
#include "simulation/iceberg_subject.hpp"

namespace dredge::simulation {

/// A table whose metadata is damaged partway through its life, after which nobody writes to it. Jobs
/// may fail, but every file of its last true version must stay, for a repair to find.
class DamagedSubject : public Subject {
public:
    explicit DamagedSubject(World& world) : world_(&world), writes_left_(3 + world.below(6)) {
        if (world.chance(50)) {
            sound_ = &delta_.emplace(world);
        } else {
            sound_ = &iceberg_.emplace(world);
        }
    }

    void write() override {
        if (writes_left_ != 0) {
            sound_->write();
            if (--writes_left_ == 0) {
                damage();
            }
        }
    }

    void race(Operation /*operation*/, std::string_view /*path*/) override {}

    void clean(const FaultScript& script) override {
        if (writes_left_ != 0) {
            sound_->clean(script);
        } else if (delta_) {
            run_any_job(*world_, world_->fs(script), DeltaSubject::root, RootKind::delta);
        } else {
            run_any_job(*world_, world_->fs(script), iceberg_->root(), RootKind::iceberg);
        }
    }

    void check() override {
        if (writes_left_ != 0) {
            sound_->check();
        } else if (delta_) {
            delta_->files().require_whole(delta_->log().files());
        } else {
            iceberg_->files().require_whole(iceberg_->current_files());
        }
    }

    void finish() override {
        world_->let_all_expire();
        for (int job = 0; job < 4 && writes_left_ == 0; ++job) {
            clean({});
        }
    }

private:
    void damage() {
        // Only a checksum shows that a commit was cut at the end of a line.
        if (delta_ && delta_->log().writes_checksums() && world_->chance(30)) {
            const test::DeltaTable& table = delta_->log().table();
            const std::string path = table.at(test::DeltaTable::log_path(table.version));
            const std::string content = read_file(world_->memory, path);
            world_->note("a commit is cut short", path);
            world_->memory.put(path, content.substr(0, content.find('\n') + 1), world_->memory.stat(path)->modified);
            return;
        }
        world_->flip_a_bit(
            world_->any_file_in(delta_ ? delta_->log().table().at("_delta_log") : iceberg_->root() + "/metadata"));
    }

    World* world_;
    std::size_t writes_left_;
    std::optional<DeltaSubject> delta_;
    std::optional<IcebergSubject> iceberg_;
    Subject* sound_ = nullptr;
};

}  // namespace dredge::simulation
