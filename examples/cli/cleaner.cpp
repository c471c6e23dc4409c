#include <dredge/lake/saved_plan.hpp>
#include <dredge/lake/trash.hpp>

#include "cleaner.hpp"
#include "plans.hpp"
#include "storage.hpp"

namespace dredge::cli {

void write_output(const std::string& where, std::string_view content) {
    const Location location = open(where);
    write_file(location.fs, location.path, content);
}

void CleanerFlags::add_to(Command& command) {
    command.flag("--apply", apply, "Carry the plan out, instead of showing it")
        .flag("--trash", trash, "Move files to the table's trash, from which 'dredge undo' restores them")
        .option("--save-plan", save_plan, "Write the plan to this file, for 'dredge apply'");
}

void CleanerFlags::save(std::vector<lake::TablePlan> tables) const {
    if (save_plan) {
        write_output(*save_plan, lake::format_saved_plan({SystemClock::now(), trash, std::move(tables)}));
    }
}

void run_cleaner(Console& console, const CleanerFlags& flags, const Cleaner& cleaner) {
    if (flags.apply && !flags.trash && !flags.save_plan) {
        show(console, cleaner.run(cleaner.fs, console.apply_options()));
        return;
    }
    const Plan plan = cleaner.plan();
    if (flags.save_plan) {
        flags.save({{{plan.root, plan.kind, cleaner.catalog_name}, {{cleaner.job, cleaner.settings, plan}}}});
    }
    if (!flags.apply) {
        show(console, plan, plan.kind == RootKind::iceberg ? Json{{"guess", plan.is_guess}} : Json::object());
        if (plan.is_guess && !console.json) {
            Console::line("This plan is a guess, so --apply will be refused.");
        }
        return;
    }
    ApplyOptions options = console.apply_options();
    options.approved = &plan;
    if (!flags.trash || plan.is_guess) {
        show(console, cleaner.run(cleaner.fs, options));
        return;
    }
    const std::string run = lake::new_run_id(SystemClock::now());
    show_trashed(console, cleaner.run(lake::open_trash(cleaner.fs, plan, run, SystemClock::now()), options), run);
}

}  // namespace dredge::cli
