#include <dredge/lake/open_trash.hpp>
#include <dredge/lake/saved_plan.hpp>
#include <dredge/table/outputs.hpp>

#include "cleaner.hpp"
#include "plans.hpp"
#include "storage.hpp"

namespace dredge::cli {
namespace {

LakeAround look_around(Console& console, const CleanerFlags& flags, const Cleaner& cleaner) {
    if (flags.lake && read_lake_around == nullptr) {
        throw Error(ErrorKind::unsupported, "", "this build has no lake commands, which --lake needs");
    }
    LakeAround around = flags.lake ? read_lake_around(console, *flags.lake, cleaner) : LakeAround{};
    std::vector<std::string> named = flags.data_locations;
    if (flags.lake) {
        named.push_back(*flags.lake);
    }
    around.surroundings.places = spellings_of(named);
    return around;
}

}  // namespace

void write_output(const std::string& where, std::string_view content) {
    const Location location = open(where);
    // A nightly run replaces its own report, which may well lie in a table's folder.
    if (could_be_table_file(location.path)) {
        require_replaceable(location);
    }
    write_file(location.fs, location.path, content);
}

void CleanerFlags::add_to(Command& command) {
    command.flag("--apply", apply, "Carry the plan out, instead of showing it")
        .flag("--trash", trash, "Move files to the table's trash, from which 'dredge undo' restores them")
        .option("--save-plan", save_plan, "Write the plan to this file, for 'dredge apply'");
}

void CleanerFlags::add_lake_to(Command& command) {
    command.option("--lake", lake,
                   "Keep what any table under this folder needs; the table's data there may be deleted");
}

void CleanerFlags::add_data_locations_to(Command& command) {
    command.locations_option("--data-location", data_locations,
                             "One more place in which data under write.data.path may be deleted; repeatable");
}

void CleanerFlags::save(std::vector<lake::TablePlan> tables, bool whole_catalog) const {
    if (save_plan) {
        write_output(*save_plan, lake::format_saved_plan({.created = SystemClock::now(),
                                                          .trash = trash,
                                                          .tables = std::move(tables),
                                                          .lake = lake ? open(*lake).path : "",
                                                          .whole_catalog = whole_catalog,
                                                          .data_locations = spellings_of(data_locations)}));
    }
}

void run_cleaner(Console& console, const CleanerFlags& flags, const Cleaner& cleaner) {
    const LakeAround around = look_around(console, flags, cleaner);
    const auto run = [&](const AnyFs& fs, const Plan* approved) {
        ApplyOptions options = console.apply_options();
        options.approved = approved;
        Receipt receipt = cleaner.run(fs, around.surroundings, options);
        around.look_again(fs, receipt);
        return receipt;
    };
    if (flags.apply && !flags.trash && !flags.save_plan) {
        show(console, run(cleaner.fs, nullptr));
        return;
    }
    const Plan plan = cleaner.plan(around.surroundings);
    if (flags.save_plan) {
        flags.save({{{plan.root, plan.kind, cleaner.catalog_name}, {{cleaner.job, cleaner.settings, plan}}}},
                   flags.lake && !cleaner.catalog_name.empty());
    }
    if (!flags.apply) {
        show(console, plan, plan.kind == RootKind::iceberg ? Json{{"guess", plan.is_guess}} : Json::object());
        if (plan.is_guess && !console.json) {
            Console::line("This plan is a guess, so --apply will be refused.");
        }
        return;
    }
    if (!flags.trash || plan.is_guess) {
        show(console, run(cleaner.fs, &plan));
        return;
    }
    const std::string id = lake::new_run_id(SystemClock::now());
    show_trashed(console, run(lake::open_trash(cleaner.fs, plan, id, SystemClock::now()), &plan), id);
}

}  // namespace dredge::cli
