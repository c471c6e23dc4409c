#pragma once

#include <dredge/lake.hpp>

#include "simulation/blunders.hpp"
#include "simulation/clone.hpp"
#include "simulation/delta_subject.hpp"
#include "simulation/iceberg_subject.hpp"

namespace dredge::simulation {

/// A Delta table, two Iceberg tables that may share a data folder, and a clone that borrows from all
/// three, under sweeps, stale saved plans, the trash and undo.
class LakeSubject : public Subject {
public:
    explicit LakeSubject(World& world)
        : world_(&world),
          data_folder_(world.one_of({"", "/lake/shared"})),
          delta_(world),
          first_(world, "/lake/first", data_folder_),
          second_(world, "/lake/second", data_folder_),
          clone_(world, {&delta_.files(), &delta_.files(), &first_.files(), &second_.files()}) {
        // Without orphans, few sweeps of so short a schedule would have anything to race over.
        for (DataFiles* files : {&delta_.files(), &delta_.files(), &first_.files(), &second_.files()}) {
            files->create();
        }
    }

    void write() override {
        const std::size_t roll = world_->below(20);
        if (roll < 1) {
            Blunders(*world_, delta_).commit_one();
        } else if (roll < 5) {
            clone_.write();
        } else {
            world_->one_of<Subject*>({&delta_, &delta_, &first_, &second_})->write();
        }
    }

    void race(Operation operation, std::string_view path) override {
        if (world_->chance(25)) {
            clone_.write();
        } else if (path.starts_with(DeltaSubject::root)) {
            delta_.race(operation, path);
        } else {
            (path.starts_with(second_.root()) ? second_ : first_).race(operation, path);
        }
    }

    void clean(const FaultScript& script) override {
        const AnyFs fs = world_->fs(script);
        hide_a_table();
        const std::size_t roll = world_->below(12);
        if (roll < 2) {
            world_->note("a plan is saved");
            saved_ = lake::format_saved_plan({.tables = plan(find(fs).tables)});
        } else if (roll < 4 && !saved_.empty()) {
            world_->note("a saved plan is applied");
            apply(fs, find(fs), lake::parse_saved_plan(saved_).tables);
        } else if (roll == 4) {
            undo(fs);
        } else if (roll < 7) {
            empty_trash(fs);
        } else if (roll == 7) {
            vacuum_with_the_lake_in_sight(fs);
        } else {
            world_->note("sweep");
            const lake::Lake found = find(fs, world_->chance(30));
            apply(fs, found, plan(found.tables));
        }
    }

    void review_job() override {
        clone_.repair();
        // If reads failed, nothing may have shown whose files the clone uses.
        if (world_->job.faults != 0) {
            world_->job.at_risk.merge(clone_.needed_files());
        }
        for_each_subject(&Subject::review_job);
    }

    void lose_power() override { for_each_subject(&Subject::lose_power); }

    void check() override {
        for_each_subject(&Subject::check);
        clone_.check();
    }

    void finish() override {
        const AnyFs fs(world_->memory);
        delta_.add_checkpoint_to_rely_on();
        first_.files().restore_stranded();
        second_.files().restore_stranded();
        undo_all(fs);  // A file that was restored from a backup may be in the trash too.
        world_->let_all_expire();
        const lake::Lake found = find(fs);
        const std::vector<lake::TablePlan> plans = plan(found.tables);
        apply(fs, found, plans);
        if (holds_a_late_commit(plans)) {
            apply(fs, found, plan(found.tables));
        }
        empty_trash(fs);
        delta_.require_no_waste(clone_.needed_files());
        first_.require_no_waste(clone_.needed_files());
        second_.require_no_waste(clone_.needed_files());
        require(lake::list_trash(fs, paths_, 1).empty(), "the trash is never emptied");
    }

private:
    void for_each_subject(void (Subject::*action)()) {
        for (Subject* subject : std::initializer_list<Subject*>{&delta_, &first_, &second_}) {
            (subject->*action)();
        }
    }

    /// After the clock went back, a commit can look later than its checkpoint. Its files stay until a cleanup takes it.
    static bool holds_a_late_commit(const std::vector<lake::TablePlan>& plans) {
        const auto holds = [](const lake::JobPlan& job) {
            return std::ranges::any_of(job.plan.held, [](const Held& held) { return held.code == "late_commit"; });
        };
        return std::ranges::any_of(plans, [&](const auto& table) { return std::ranges::any_of(table.jobs, holds); });
    }

    void hide_a_table() {
        const std::size_t roll = world_->below(20);
        if (roll < 1) {
            world_->note("a table cannot be read", "a commit of the clone is damaged");
            clone_.damage();
        } else if (roll < 3) {
            world_->note("a table cannot be read", "a commit of the clone is destroyed");
            clone_.lose_a_commit();
        } else if (roll < 5) {
            world_->unreadable = world_->one_of({"/lake/clone/_delta_log", "/lake/second/metadata/", "/lake/first"});
            world_->note("a table cannot be read", world_->unreadable);
        }
    }

    [[nodiscard]] lake::Lake find(const AnyFs& fs, bool leaves_some_out = false) const {
        using Patterns = std::vector<std::string>;
        lake::Lake found = lake::find_tables(
            fs, "/lake", {.exclude = leaves_some_out ? Patterns{"clone", "second"} : Patterns{}, .threads = 1});
        world_->job.has_warned = world_->job.has_warned || !found.unlisted.empty();
        return found;
    }

    [[nodiscard]] std::vector<lake::TablePlan> plan(const std::vector<lake::Table>& found) const {
        return lake::plan_sweep(world_->cleaner_clock, found, {.threads = 1});
    }

    [[nodiscard]] std::string maybe_a_trash_run() const {
        world_->job.uses_trash = world_->chance(50);
        return world_->job.uses_trash ? lake::new_run_id(world_->cleaner_clock.now()) : "";
    }

    void apply(const AnyFs& fs, const lake::Lake& found, const std::vector<lake::TablePlan>& plans) {
        std::vector<lake::Table> targets;
        targets.reserve(plans.size());
        for (const lake::TablePlan& table : plans) {
            const auto open = [&] { return lake::folder_access(fs, table.path); };
            targets.push_back({.path = table.path, .format = table.format, .open = open, .sight = found.sight});
        }
        const lake::SweepOptions options{.trash_run = maybe_a_trash_run(), .threads = 1};
        for (const auto& table : lake::apply_sweep(world_->cleaner_clock, targets, plans, options)) {
            for (const lake::JobReceipt& job : table.jobs) {
                world_->audit(job.receipt);
            }
            world_->hear(table.notices);
            if (table.error) {
                world_->note("a table fails", table.error->what());
            }
        }
    }

    void vacuum_with_the_lake_in_sight(const AnyFs& fs) {
        world_->note("delta vacuum --lake");
        const ManualClock& clock = world_->cleaner_clock;
        const lake::Neighbourhood around(clock, find(fs), {.path = DeltaSubject::root}, 1);
        const Plan plan = delta::plan_vacuum(fs, clock, DeltaSubject::root,
                                             {.threads = 1, .surroundings = around.surroundings(lake::Job::vacuum)});
        const std::string run = maybe_a_trash_run();
        const AnyFs deleter = run.empty() ? fs : lake::open_trash(fs, plan, run, clock.now());
        Receipt receipt = delta::apply_vacuum(deleter, plan, {.threads = 1});
        around.look_again(deleter, receipt);
        world_->audit(receipt);
    }

    void undo(const AnyFs& fs) {
        const auto runs = lake::list_trash(fs, paths_, 1);
        if (!runs.empty()) {
            world_->note("undo");
            std::ignore = lake::undo(fs, paths_, runs[world_->below(runs.size())].run, {.threads = 1});
        }
    }

    void undo_all(const AnyFs& fs) const {
        for (const lake::TrashedRun& run : lake::list_trash(fs, paths_, 1)) {
            std::ignore = lake::undo(fs, {&run.path, 1}, run.run, {.threads = 1});
        }
    }

    void empty_trash(const AnyFs& fs) {
        world_->note("trash empty");
        world_->audit(lake::empty_trash(fs, world_->cleaner_clock, "/lake", paths_, {.threads = 1}, {.threads = 1}));
    }

    World* world_;
    std::string data_folder_;
    DeltaSubject delta_;
    IcebergSubject first_;
    IcebergSubject second_;
    Clone clone_;
    std::vector<std::string> paths_{Clone::root, DeltaSubject::root, first_.root(), second_.root()};
    std::string saved_;
};

}  // namespace dredge::simulation
