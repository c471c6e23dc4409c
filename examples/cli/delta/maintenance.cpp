#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/cleanup.hpp>
#include <dredge/delta/vacuum.hpp>

#include "cleaner.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace dredge::cli {
namespace {

void show_checkpoint(const Console& console, const std::string& table, const delta::CheckpointReport& report,
                     bool applied) {
    std::ranges::for_each(report.notices, Console::notice);
    if (console.json) {
        Plan nothing_deleted;
        nothing_deleted.root = table;
        Json document = plan_json(nothing_deleted);
        document.update({{"applied", applied},
                         {"version", report.version},
                         {"needed", report.needed},
                         {"kind", report.is_v2 ? "v2" : "classic"},
                         {"actions", report.actions},
                         {"written", report.written},
                         {"written_bytes", report.written_bytes}});
        Console::print(document);
        return;
    }
    Console::heading(table);
    const auto what = fmt::format("a {} checkpoint of version {} with {} actions", report.is_v2 ? "V2" : "classic",
                                  report.version, report.actions);
    if (!report.needed) {
        Console::line(fmt::format("Version {} already has a sound checkpoint.", report.version));
    } else if (applied) {
        Console::line(fmt::format("Wrote {}, {}.", what, format_bytes(report.written_bytes)));
    } else {
        Console::line(fmt::format("Would write {}. Add --apply to carry this out.", what));
    }
}

Cleaner cleanup_of(const Location& table, const delta::CleanupOptions& options) {
    delta::require_safe_retention(table.path, options);
    const auto plan = [=](const Surroundings& around) {
        return delta::plan_cleanup(table.fs, SystemClock{}, table.path, within(options, around));
    };
    const auto run = [=](const AnyFs& fs, const Surroundings& around, const ApplyOptions& how) {
        return dredge::apply(fs, plan(around), how);
    };
    return {.job = lake::Job::cleanup,
            .settings = {.retention = options.retention, .force = options.force},
            .fs = table.fs,
            .path = table.path,
            .plan = plan,
            .run = run};
}

Cleaner vacuum_of(const Location& table, const delta::VacuumOptions& options) {
    const auto plan = [=](const Surroundings& around) {
        return delta::plan_vacuum(table.fs, SystemClock{}, table.path, within(options, around));
    };
    const auto run = [=](const AnyFs& fs, const Surroundings& around, const ApplyOptions& how) {
        return delta::apply_vacuum(fs, plan(around), how);
    };
    return {.job = lake::Job::vacuum,
            .settings = {.retention = options.retention,
                         .force = options.force,
                         .log_only = options.log_only,
                         .unknown_files = options.unknown_files},
            .fs = table.fs,
            .path = table.path,
            .plan = plan,
            .run = run};
}

void add_maintenance_commands(Command& root) {
    static std::string table;
    static CleanerFlags flags;
    static delta::VacuumOptions options;
    Command delta = root.group("delta", "Delta Lake tables");

    Command cleanup = delta.command("cleanup", "Delete expired log files",
                                    "dredge delta cleanup s3://lake/orders --retention 30d --apply");
    cleanup.argument("TABLE", table, "A path or an s3:// URL")
        .option("--retention", options.retention, "Use this instead of delta.logRetentionDuration")
        .flag("--force", options.force, "Let commits of the last 24 hours go; only if nothing is writing");
    flags.add_to(cleanup);
    flags.add_lake_to(cleanup);
    cleanup.run([](Console& console) {
        const delta::CleanupOptions settings{
            .retention = options.retention, .threads = console.threads, .force = options.force};
        run_cleaner(console, flags, cleanup_of(open(table), settings));
    });

    Command vacuum = delta.command("vacuum", "Delete data files that no retained version needs",
                                   "dredge delta vacuum lake/orders --apply");
    vacuum.argument("TABLE", table, "A path or an s3:// URL")
        .option("--retention", options.retention, "Use this instead of delta.deletedFileRetentionDuration")
        .flag("--log-only", options.log_only, "Delete only files that the log names; finds no orphans")
        .flag("--force", options.force, "Allow a retention below the table's")
        .flag("--unknown-files", options.unknown_files, "Also delete old orphans that Delta's writers do not make");
    flags.add_to(vacuum);
    flags.add_lake_to(vacuum);
    vacuum.run([](Console& console) {
        options.threads = console.threads;
        run_cleaner(console, flags, vacuum_of(open(table), options));
    });

    delta
        .command("checkpoint", "Write a checkpoint of the latest version",
                 "dredge delta checkpoint lake/orders --apply")
        .argument("TABLE", table, "A path or an s3:// URL")
        .flag("--apply", flags.apply, "Write it, instead of showing the plan")
        .run([](Console& console) {
            const auto [fs, path] = open(table);
            const delta::CheckpointOptions settings{.threads = console.threads};
            const auto report = flags.apply ? delta::write_checkpoint(fs, SystemClock{}, path, settings)
                                            : delta::plan_checkpoint(fs, SystemClock{}, path, settings);
            show_checkpoint(console, path, report, flags.apply);
        });
}

const CommandSet delta_maintenance_commands{"delta", add_maintenance_commands};

}  // namespace
}  // namespace dredge::cli
