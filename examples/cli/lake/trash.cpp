#include <dredge/lake/undo.hpp>

#include "lake/scope.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/format.h>

namespace dredge::cli {
namespace {

std::vector<std::string> table_paths(Console& console, const std::string& root) {
    std::vector<std::string> paths;
    for (const lake::Table& table : Scope{.roots = {root}}.find(console).tables) {
        if (paths.empty() || paths.back() != table.path) {
            paths.push_back(table.path);
        }
    }
    return paths;
}

void show_trash(const Console& console, const std::vector<lake::TrashedRun>& runs) {
    std::uint64_t bytes = 0;
    Json entries = Json::array();
    Rows rows;
    for (const lake::TrashedRun& run : runs) {
        bytes += run.bytes;
        entries.push_back({{"run", run.run},
                           {"path", run.path},
                           {"time", run.time ? Json(format_time(*run.time)) : Json()},
                           {"files", run.files},
                           {"bytes", run.bytes}});
        rows.push_back({run.run, detail::counted(run.files, "file"), format_bytes(run.bytes), run.path});
    }
    if (console.json) {
        Console::print({{"bytes", bytes}, {"runs", entries}});
        return;
    }
    std::ranges::sort(rows);
    Console::heading(rows.empty() ? "The trash is empty" : "The trash holds " + format_bytes(bytes));
    Console::table(rows, "lrr");
}

Json undo_json(const lake::UndoReceipt& table) {
    Json json = receipt_json({{.root = table.path, .held = table.held}, table.restored, table.failed});
    for (const char* unused : {"versions_lost", "lost", "settings", "cancelled"}) {
        json.erase(unused);
    }
    if (!table.metadata_file.empty()) {
        json["metadata_file"] = table.metadata_file;
    }
    return json;
}

/// Whatever is still in the trash makes the exit status 1: the undo is not whole.
void show_undo(Console& console, const std::string& run, const std::vector<lake::UndoReceipt>& receipts) {
    std::uint64_t bytes = 0;
    Json tables = Json::array();
    for (const lake::UndoReceipt& table : receipts) {
        const Json& json = tables.emplace_back(undo_json(table));
        bytes += json["bytes"].get<std::uint64_t>();
        console.exit_status = table.failed.empty() && table.held.empty() ? console.exit_status : 1;
        if (console.json) {
            continue;
        }
        Console::heading(table.path);
        Console::line(fmt::format("  restored {}, {}", detail::counted(table.restored.size(), "file"),
                                  format_bytes(json["bytes"])));
        for (const PlannedFile& file : console.verbose ? std::span(table.restored) : std::span<const PlannedFile>{}) {
            Console::line("    " + file.path);
        }
        for (const Held& held : table.held) {
            Console::line(fmt::format("  held back {}: {}", detail::counted(held.files, "file"), held.reason));
        }
        for (const Failure& failure : table.failed) {
            Console::line(fmt::format("  failed: {} {}", failure.path, failure.error));
        }
        if (!table.metadata_file.empty()) {
            Console::line("  the expired snapshots read again from " + table.metadata_file);
        }
    }
    if (console.json) {
        Console::print({{"run", run}, {"bytes", bytes}, {"tables", tables}});
    }
    Console::notice(
        "The next sweep will take these files again. For Delta, raise the retention; for Iceberg, exclude the table or "
        "set gc.enabled to false until the data is recovered.");
}

void add_trash_commands(Command& root) {
    static std::string lake_root;
    static std::string run;
    static bool reset_commit_times = false;
    static bool apply = false;
    static std::optional<Duration> older_than;
    static std::vector<std::string> data_locations;
    const std::string root_help = "A table, or a folder or an s3:// URL that holds tables";

    root.command("undo", "Put back the files that a run moved to the trash",
                 "dredge undo s3://lake 20250331T180000Z-3f9a1c")
        .argument("ROOT", lake_root, root_help)
        .argument("RUN", run, "The id that the run printed; 'dredge trash ls' lists them")
        .flag("--reset-commit-times", reset_commit_times,
              "Also restore Delta commits whose times the store cannot keep")
        .run([](Console& console) {
            const lake::UndoOptions options{reset_commit_times, console.threads, Console::stop_on_signal()};
            show_undo(console, run, lake::undo(open(lake_root).fs, table_paths(console, lake_root), run, options));
        });

    Command trash = root.group("trash", "Files that --trash has moved aside");
    trash.command("ls", "List the runs in the trash", "dredge trash ls s3://lake")
        .argument("ROOT", lake_root, root_help)
        .run([](Console& console) {
            show_trash(console, lake::list_trash(open(lake_root).fs, table_paths(console, lake_root), console.threads));
        });

    trash.command("empty", "Delete trashed files for good", "dredge trash empty s3://lake --older-than 7d --apply")
        .argument("ROOT", lake_root, root_help)
        .option("--older-than", older_than, "Only runs at least this old; the default is all of them")
        .locations_option("--data-location", data_locations,
                          "A place outside ROOT in which a table's data was trashed; repeatable")
        .flag("--apply", apply, "Carry the plan out, instead of showing it")
        .run([](Console& console) {
            const auto [fs, path] = open(lake_root);
            const auto tables = table_paths(console, lake_root);
            const lake::EmptyTrashOptions options{.older_than = older_than.value_or(Duration{}),
                                                  .threads = console.threads,
                                                  .data_locations = spellings_of(data_locations)};
            if (apply) {
                show(console, lake::empty_trash(fs, SystemClock{}, path, tables, options, console.apply_options()));
            } else {
                show(console, lake::plan_empty_trash(fs, SystemClock{}, path, tables, options));
            }
        });
}

const CommandSet trash_commands{"lake", add_trash_commands};

}  // namespace
}  // namespace dredge::cli
