#pragma once

#include <dredge/delta/log_cleanup.hpp>

#include "delta/test_table.hpp"
#include "simulation/data_files.hpp"

namespace dredge::simulation {

/// A version's log must replay, and its files be there, until it has been superseded for longer
/// than the table's retentions.
class DeltaSubject : public Subject {
public:
    explicit DeltaSubject(World& world)
        : world_(&world),
          file_retention_(world.one_of({days{2}, days{12}})),
          log_retention_(world.one_of({days{1}, days{5}, days{14}})),
          table_(world.clock, world.memory, "/lake/delta",
                 {{"delta.deletedFileRetentionDuration", format_duration(file_retention_)},
                  {"delta.logRetentionDuration", format_duration(log_retention_)},
                  {"delta.checkpointPolicy", world.one_of({"classic", "v2"})}},
                 {"v2Checkpoint"}),
          files_(world, table_.root, "/nested") {}

    void write() override { act(true); }

    /// A restore that commits between a guard's look and its round of deletes is a documented limit.
    void race(Operation operation, std::string_view /*path*/) override { act(operation == Operation::list); }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        const ManualClock& clock = world_->cleaner_clock;
        const std::size_t roll = world_->below(10);
        if (roll < 3) {
            world_->note("delta checkpoint");
            delta::write_checkpoint(fs, clock, table_.root, {.threads = 1});
        } else if (roll < 6) {
            world_->note("delta vacuum");
            Plan plan = delta::plan_vacuum(fs, clock, table_.root, {.log_only = roll == 3, .threads = 1});
            world_->audit(delta::apply_vacuum(fs, std::move(plan), {.threads = 1}));
        } else if (roll < 9 || world_->has_unordered_times) {
            world_->note("delta cleanup");
            world_->audit(
                dredge::apply(fs, delta::plan_cleanup(fs, clock, table_.root, {.threads = 1}), {.threads = 1}));
        } else {
            // Like Kernel, it takes a checkpoint's file time for the age of its version.
            world_->note("delta cleanup_expired_logs");
            delta::cleanup_expired_logs(fs, clock, table_.root, log_retention_);
        }
    }

    /// Another engine was writing a checkpoint in place, and only its start reached the disk.
    void lose_power() override {
        const std::string checkpoint = Table::log_path(table_.version, "checkpoint.parquet");
        if (!table_.has(checkpoint) && world_->chance(60)) {
            world_->note("a checkpoint is torn", checkpoint);
            table_.put(checkpoint, world_->one_of({"", "PAR1 and then nothing more"}));
        }
    }

    void check() override {
        files_.require_bystander();
        for (std::int64_t number = table_.version; number >= 0; --number) {
            const Version& version = versions_[number];
            if (!world_->is_young(version.superseded, log_retention_)) {
                return;
            }
            FileSet found;
            const auto snapshot = delta::load_snapshot(table_.fs, table_.root, {.version = number, .threads = 1});
            for (const delta::DataFile& file : snapshot.files) {
                found.emplace(file.path);
            }
            require(found == version.files, "version " + std::to_string(number) + " lists the wrong files");
            if (world_->is_young(version.superseded, file_retention_)) {
                files_.require_whole(found);
            }
        }
    }

    void finish() override {
        const AnyFs& fs = table_.fs;
        const ManualClock& clock = world_->cleaner_clock;
        add_checkpoint_to_rely_on();
        world_->let_all_expire();
        world_->audit(
            delta::apply_vacuum(fs, delta::plan_vacuum(fs, clock, table_.root, {.threads = 1}), {.threads = 1}));
        world_->audit(dredge::apply(fs, delta::plan_cleanup(fs, clock, table_.root, {.threads = 1}), {.threads = 1}));
        require_no_waste();
    }

    void add_checkpoint_to_rely_on() {
        commit(versions_.back().files);
        delta::write_checkpoint(table_.fs, world_->cleaner_clock, table_.root, {.threads = 1});
        commit(versions_.back().files);
    }

    void require_no_waste() const {
        files_.require_none_but(versions_.back().files);
        for (std::int64_t number = 0; number + 1 < table_.version; ++number) {
            require(!table_.has(Table::log_path(number)), "commit " + std::to_string(number) + " is never reclaimed");
        }
    }

private:
    using Table = test::DeltaTable;

    struct Version {
        FileSet files{};
        Time superseded = Time::max();  ///< The earliest time of any later commit.
    };

    void act(bool may_restore) {
        FileSet next = versions_.back().files;
        const std::size_t roll = world_->below(10);
        if (roll < 2) {
            files_.start_slow_write();
            return;
        }
        if (const auto old = roll < 5 && may_restore ? files_.any_survivor() : std::nullopt) {
            world_->note("a file is restored", *old);
            next.insert(*old);
        } else {
            std::erase_if(next, [&](const std::string& /*path*/) { return world_->chance(50); });
            next.insert(files_.finish_write(file_retention_));
        }
        commit(std::move(next));
    }

    void commit(FileSet next) {
        const FileSet& current = versions_.back().files;
        std::vector<Table::Json> actions{{{"commitInfo", Table::Json::object()}}};
        for (const std::string& path : current) {
            if (!next.contains(path)) {
                actions.push_back(table_.remove(path));
            }
        }
        for (const std::string& path : next) {
            if (!current.contains(path)) {
                actions.push_back(Table::add(path));
            }
        }
        for (Version& version : versions_) {
            version.superseded = std::min(version.superseded, world_->clock.now());
        }
        world_->note("delta commit", std::to_string(versions_.size()) + " " + Table::Json(next).dump());
        versions_.push_back({std::move(next)});
        table_.commit(actions);
    }

    World* world_;
    Duration file_retention_;
    Duration log_retention_;
    Table table_;
    DataFiles files_;
    std::vector<Version> versions_{1};
};

}  // namespace dredge::simulation
