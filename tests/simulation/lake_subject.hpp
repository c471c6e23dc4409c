#pragma once

#include <dredge/lake.hpp>

#include "simulation/delta_subject.hpp"
#include "simulation/iceberg_subject.hpp"

namespace dredge::simulation {

/// A table of each format under sweeps, stale saved plans, the trash and undo.
class LakeSubject : public Subject {
public:
    explicit LakeSubject(World& world) : world_(&world), delta_(world), iceberg_(world) {}

    void write() override { world_->chance(50) ? delta_.write() : iceberg_.write(); }

    void race(Operation operation, std::string_view path) override {
        path.starts_with(paths_[0]) ? delta_.race(operation, path) : iceberg_.race(operation, path);
    }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        const std::size_t roll = world_->below(10);
        if (roll < 2) {
            world_->note("a plan is saved");
            saved_ = lake::format_saved_plan({.tables = plan(tables(fs))});
        } else if (roll < 4 && !saved_.empty()) {
            world_->note("a saved plan is applied");
            apply(fs, lake::parse_saved_plan(saved_).tables);
        } else if (roll == 4) {
            undo(fs);
        } else if (roll == 5) {
            empty_trash(fs);
        } else {
            world_->note("sweep");
            apply(fs, plan(tables(fs)));
        }
    }

    void lose_power() override {
        delta_.lose_power();
        iceberg_.lose_power();
    }

    void check() override {
        delta_.check();
        iceberg_.check();
    }

    void finish() override {
        const AnyFs fs(world_->memory);
        delta_.add_checkpoint_to_rely_on();
        world_->let_all_expire();
        apply(fs, plan(tables(fs)));
        empty_trash(fs);
        delta_.require_no_waste();
        iceberg_.require_no_waste();
        require(lake::list_trash(fs, paths_, 1).empty(), "the trash is never emptied");
    }

private:
    [[nodiscard]] static std::vector<lake::Table> tables(const AnyFs& fs) {
        return lake::find_tables(fs, "/lake", {.threads = 1}).tables;
    }

    [[nodiscard]] std::vector<lake::TablePlan> plan(const std::vector<lake::Table>& found) const {
        return lake::plan_sweep(world_->cleaner_clock, found, {.threads = 1});
    }

    void apply(const AnyFs& fs, const std::vector<lake::TablePlan>& plans) {
        std::vector<lake::Table> targets;
        targets.reserve(plans.size());
        for (const lake::TablePlan& table : plans) {
            targets.push_back({.path = table.path, .format = table.format, .open = [&] {
                                   return lake::folder_access(fs, table.path);
                               }});
        }
        const std::string run = world_->chance(50) ? lake::new_run_id(world_->cleaner_clock.now()) : "";
        for (const auto& table :
             lake::apply_sweep(world_->cleaner_clock, targets, plans, {.trash_run = run, .threads = 1})) {
            for (const lake::JobReceipt& job : table.jobs) {
                world_->audit(job.receipt);
            }
            if (table.error) {
                world_->note("a table fails", table.error->what());
            }
        }
    }

    void undo(const AnyFs& fs) {
        const auto runs = lake::list_trash(fs, paths_, 1);
        if (!runs.empty()) {
            world_->note("undo");
            std::ignore = lake::undo(fs, paths_, runs[world_->below(runs.size())].run, {.threads = 1});
        }
    }

    void empty_trash(const AnyFs& fs) {
        world_->note("trash empty");
        world_->audit(lake::empty_trash(fs, world_->cleaner_clock, "/lake", paths_, {.threads = 1}, {.threads = 1}));
    }

    World* world_;
    DeltaSubject delta_;
    IcebergSubject iceberg_;
    std::vector<std::string> paths_{"/lake/delta", "/lake/iceberg"};
    std::string saved_;
};

}  // namespace dredge::simulation
