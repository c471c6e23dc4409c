#include <dredge/lake/json.hpp>
#include <dredge/lake/undo.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/format.h>

namespace dredge::cli {
namespace {

void show_trash(const Console& console, const std::vector<lake::TrashedRun>& runs) {
    const Json document = lake::as_json(runs);
    if (console.json) {
        Console::print(document);
        return;
    }
    Rows rows;
    for (const lake::TrashedRun& run : runs) {
        rows.push_back({run.run, format_count(run.files, "file"), format_bytes(run.bytes), run.path});
    }
    std::ranges::sort(rows);
    Console::heading(rows.empty() ? "The trash is empty" : "The trash holds " + format_bytes(document["bytes"]));
    Console::table(rows, "lrr");
}

void show_undone_table(const Console& console, const lake::UndoReceipt& table, std::uint64_t bytes) {
    Console::heading(table.path);
    Console::line(fmt::format("  restored {}, {}", format_count(table.restored.size(), "file"), format_bytes(bytes)));
    for (const PlannedFile& file : console.verbose ? std::span(table.restored) : std::span<const PlannedFile>{}) {
        Console::line("    " + file.path);
    }
    for (const Held& held : table.held) {
        Console::line(fmt::format("  held back {}: {}", format_count(held.files, "file"), held.reason));
    }
    for (const Failure& failure : table.failed) {
        Console::line(fmt::format("  failed: {} {}", failure.path, failure.error));
    }
    if (!table.snapshots_restored.empty() || !table.refs_restored.empty()) {
        Console::line(fmt::format("  the table has {} and {} again",
                                  format_count(table.snapshots_restored.size(), "snapshot"),
                                  format_count(table.refs_restored.size(), "ref")));
    }
    if (!table.steps.empty()) {
        Console::line("  the expired snapshots read again from " + table.metadata_file);
    }
    for (std::size_t number = 0; const std::string& step : table.steps) {
        Console::line(fmt::format("  {}. {}", ++number, step));
    }
}

/// Whatever is still in the trash makes the exit status 1: the undo is not whole.
void show_undo(Console& console, const std::string& run, const std::vector<lake::UndoReceipt>& receipts) {
    const Json document = lake::as_json(run, receipts);
    for (std::size_t i = 0; i < receipts.size(); ++i) {
        console.exit_status = receipts[i].ok() ? console.exit_status : 1;
        std::ranges::for_each(receipts[i].notices, Console::notice);
        if (!console.json) {
            show_undone_table(console, receipts[i], document["tables"][i]["bytes"]);
        }
    }
    if (console.json) {
        Console::print(document);
    }
    Console::notice(
        "The next sweep will take these files again. For Delta, raise the retention; for Iceberg, exclude the table or "
        "set gc.enabled to false until the data is recovered.");
}

}  // namespace

void add_trash(Command& root) {
    static std::string lake_root;
    static std::string run;
    static bool reset_commit_times = false;
    static bool apply = false;
    static std::optional<Duration> older_than;
    static std::vector<std::string> data_locations;
    const std::string root_help = "A table, or a folder or a URL that holds tables";

    static CatalogFlags catalog;
    Command undo =
        root.command("undo", "Put back the files that a run moved to the trash, and the snapshots that it expired",
                     "dredge undo s3://lake 20250331T180000Z-3f9a1c");
    undo.argument("ROOT", lake_root, root_help + "; or NAMESPACE.TABLE with --catalog")
        .argument("RUN", run, "The id that the run printed; 'dredge trash ls' lists them")
        .flag("--reset-commit-times", reset_commit_times,
              "Also restore Delta commits whose times the store cannot keep");
    catalog.add_to(undo);
    undo.run([](Console& console) {
        const lake::UndoOptions options{.reset_commit_times = reset_commit_times, .stop = Console::stop_on_signal()};
        show_undo(console, run, spelt(start_session(console, catalog).undo(lake_root, run, options)));
    });

    Command trash = root.group("trash", "Files that --trash has moved aside");
    trash.command("ls", "List the runs in the trash", "dredge trash ls s3://lake")
        .argument("ROOT", lake_root, root_help)
        .run([](Console& console) {
            show_trash(console, lake::list_trash(open(lake_root).fs, start_session(console).table_paths(lake_root),
                                                 console.threads));
        });

    trash.command("empty", "Delete trashed files for good", "dredge trash empty s3://lake --older-than 7d --apply")
        .argument("ROOT", lake_root, root_help)
        .option("--older-than", older_than, "Only runs at least this old; the default is all of them")
        .locations_option("--data-location", data_locations,
                          "A place outside ROOT in which a table's data was trashed; repeatable")
        .flag("--apply", apply, "Carry the plan out, instead of showing it")
        .run([](Console& console) {
            const auto [fs, path] = open(lake_root);
            const auto tables = start_session(console).table_paths(lake_root);
            const lake::EmptyTrashOptions options{.older_than = older_than.value_or(Duration{}),
                                                  .threads = console.threads,
                                                  .data_locations = stores().spellings_of(data_locations)};
            if (apply) {
                const Receipt receipt =
                    spelt(lake::empty_trash(fs, SystemClock{}, path, tables, options, console.apply_options()));
                show(console, receipt, [&] { return as_json(receipt); });
            } else {
                const Plan plan = spelt(lake::plan_empty_trash(fs, SystemClock{}, path, tables, options));
                show(console, plan, [&] { return as_json(plan); });
            }
        });
}

}  // namespace dredge::cli
