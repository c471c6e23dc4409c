#include <dredge/iceberg/filter.hpp>
#include <dredge/iceberg/json.hpp>

#include "lake/groups.hpp"
#include "lake/iceberg_flags.hpp"
#include "lake/iceberg_views.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

namespace dredge::cli {

namespace {

struct ReadingFlags : IcebergReadingFlags {
    bool count_skipped = false;
};

void inspect_iceberg(Console& console, const ReadingFlags& flags) {
    const iceberg::TableHandle table = flags.open(console);
    const Json document = inspection_json(table.fs(), table.state(), flags.snapshot, flags.read_options(console));
    console.json ? Console::print(document) : show_inspection(console, document);
}

void list_manifests(Console& console, const ReadingFlags& flags) {
    const iceberg::TableHandle table = flags.open(console);
    const Json document = manifests_json(table.fs(), table.state(), flags.snapshot, flags.read_options(console));
    console.json ? Console::print(document) : show_manifests(console, document);
}

void list_iceberg_files(Console& console, const ReadingFlags& flags) {
    const iceberg::TableHandle table = flags.open(console);
    const std::size_t most_listed = console.json || console.verbose ? SIZE_MAX : 5;
    const auto document =
        files_json(table.fs(), table.state(), flags.snapshot, flags.read_options(console), most_listed);
    console.json ? Console::print(document.json) : show_iceberg_files(document);
}

void scan_iceberg(Console& console, const ReadingFlags& flags) {
    const iceberg::ScanOptions options{.filter = flags.filter(),
                                       .snapshot = flags.snapshot,
                                       .count_skipped = flags.count_skipped,
                                       .read = flags.read_options(console)};
    const iceberg::TableHandle table = flags.open(console);
    const std::size_t most_listed = console.json || console.verbose ? SIZE_MAX : most_iceberg_rows;
    const auto document = scan_json(table.fs(), table.state(), options, most_listed);
    std::ranges::for_each(document.report.notices, Console::notice);
    console.json ? Console::print(document.json) : show_scan(document);
}

void add_reading(Command command, const std::shared_ptr<ReadingFlags>& flags,
                 void (*action)(Console&, const ReadingFlags&)) {
    flags->add_to(command);
    command.run([flags, action](Console& console) { action(console, *flags); });
}

}  // namespace

void add_iceberg_reading(Command& group) {
    const auto flags = std::make_shared<ReadingFlags>();
    add_reading(group.command("inspect", "Show a table's schema, partitioning, totals and snapshots",
                              "dredge iceberg inspect lake/orders"),
                flags, inspect_iceberg);
    add_reading(group.command("manifests", "List a snapshot's manifests, with their partition ranges",
                              "dredge iceberg manifests lake/orders --ref audit"),
                flags, list_manifests);
    add_reading(group.command("files", "List a snapshot's files, with their column bounds",
                              "dredge iceberg files lake/orders --as-of 2025-03-31"),
                flags, list_iceberg_files);
    Command scan = group.command("scan", "Plan a scan, and show what each stage of pruning skipped",
                                 "dredge iceberg scan lake/orders --where \"day >= '2025-03-01' AND total > 100\"");
    scan.option("--where", flags->where, "A filter, in SQL")
        .flag("--count-skipped", flags->count_skipped,
              "Also read skipped manifests, to count their partitions and bytes");
    add_reading(scan, flags, scan_iceberg);
}

}  // namespace dredge::cli
