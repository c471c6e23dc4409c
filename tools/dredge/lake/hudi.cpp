#include <dredge/hudi.hpp>

#include "command.hpp"
#include "lake/groups.hpp"
#include "lake/rows.hpp"

#include <memory>

namespace dredge::cli {
namespace {

struct HudiArguments {
    std::string table;
    hudi::OpenOptions open;
    hudi::ReadOptions read;
    std::optional<std::string> output;
    std::optional<std::string> read_by;
};

void run_read(Console& console, HudiArguments arguments) {
    const std::optional<lake::RowOutput> output = open_output(arguments.output);
    if (output) {
        hudi::require_not_in_table(output->place().fs, output->place().path);
    }
    arguments.open.threads = arguments.read.threads = console.threads;
    arguments.read.keep_order = true;
    arguments.read.read_by = arguments.read_by ? hudi::parse_release(*arguments.read_by) : arguments.read.read_by;
    arguments.read.on_notice = Console::notice;
    const Location location = open(arguments.table);
    const hudi::Table table = hudi::open_table(location.fs, location.path, arguments.open);
    deliver_rows(console, hudi::read(location.fs, table, arguments.read), output);
}

void show_timeline(const std::vector<hudi::Instant>& timeline, std::size_t most) {
    const std::size_t shown = std::min(timeline.size(), most);
    Console::heading("Timeline: " + format_count(timeline.size(), "instant") +
                     (shown < timeline.size() ? ", the last " + std::to_string(shown) + " (--verbose shows all)" : ""));
    Rows rows;
    for (const hudi::Instant& instant : std::span(timeline).last(shown)) {
        rows.push_back(
            {instant.time, instant.action, instant.is_archived ? "archived" : std::string(to_string(instant.state))});
    }
    Console::table(rows);
}

void show_groups(const std::vector<hudi::FileGroup>& groups, std::size_t most) {
    const std::size_t shown = std::min(groups.size(), most);
    Console::heading(format_count(groups.size(), "file group") + ", most in need of compaction first" +
                     (shown < groups.size() ? " (--verbose shows all)" : ""));
    Rows rows{{"File group", "Base", "Logs", "Log bytes", "Old slices", "Old bytes", ""}};
    for (const hudi::FileGroup& group : std::span(groups).first(shown)) {
        const char* state = group.has_pending_compaction ? "compaction pending" : "";
        rows.push_back({join_path(group.partition, group.id), format_bytes(group.current.base_bytes()),
                        std::to_string(group.current.logs.size()), format_bytes(group.current.log_bytes()),
                        std::to_string(group.superseded.size()), format_bytes(group.superseded_bytes()),
                        group.is_replaced ? "replaced" : state});
    }
    if (shown > 0) {
        Console::table(rows, "lrrrrrl");
    }
}

void run_inspect(Console& console, const HudiArguments& arguments) {
    const Location location = open(arguments.table);
    hudi::Table table =
        hudi::open_table(location.fs, location.path, {.as_of = arguments.open.as_of, .threads = console.threads});
    std::ranges::stable_sort(table.file_groups, hudi::needs_compaction_more);
    std::ranges::for_each(table.notices, Console::notice);
    for (const hudi::FileGroup& group : table.file_groups) {
        for (const std::string& path : group.missing_paths) {
            Console::notice(path + ": a completed commit wrote this file, but it is gone");
        }
    }
    if (console.json) {
        Console::print(as_json(table));
        return;
    }
    const hudi::Config& config = table.config;
    Console::heading("Hudi table " + config.name);
    Console::table({{"Type", std::string(to_string(config.type))},
                    {"Version", std::to_string(config.version)},
                    {"Merge mode", config.custom_strategy.empty() ? std::string(to_string(config.merge_mode))
                                                                  : "CUSTOM: " + config.custom_strategy}});
    const std::size_t most = console.verbose ? SIZE_MAX : 15;
    show_timeline(table.timeline, most);
    show_groups(table.file_groups, most);
}

}  // namespace

void add_hudi_reading(Command& group) {
    const auto arguments = std::make_shared<HudiArguments>();
    const std::string as_of_help = "An instant such as 20250331180000000, or a date and time on the writer's clock";
    group
        .command("inspect", "Show the timeline, and the file groups most in need of compaction",
                 "dredge hudi inspect s3://lake/trips")
        .argument("TABLE", arguments->table, "The table's folder")
        .option("--as-of", arguments->open.as_of, as_of_help)
        .run([arguments](Console& console) { run_inspect(console, *arguments); });
    group
        .command("read", "Export a table's rows, or show the first of them",
                 "dredge hudi read s3://lake/trips --columns uuid,fare -o trips.parquet")
        .argument("TABLE", arguments->table, "The table's folder")
        .option("--as-of", arguments->open.as_of, as_of_help)
        .option("--columns", arguments->read.columns, "The columns to give, in order")
        .flag("--read-optimized", arguments->read.read_optimized, "Read only base files, and ignore the logs")
        .option("--read-by", arguments->read_by,
                "Give the rows that Hudi 0.x or 1.x would, where they differ; the default is 1.x")
        .option("-o,--output", arguments->output, "A .parquet or .jsonl file; without it the first rows are shown")
        .run([arguments](Console& console) { run_read(console, *arguments); });
}

}  // namespace dredge::cli
