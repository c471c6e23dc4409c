#include <dredge/iceberg/scan.hpp>

#include "reading.hpp"

#include <fmt/format.h>

namespace dredge::cli {
namespace {

Json counts_json(const iceberg::ScanCounts& counts) {
    return {{"manifests", counts.manifests},
            {"partitions", or_null(counts.partitions)},
            {"files", or_null(counts.files)},
            {"bytes", or_null(counts.bytes)}};
}

Json task_json(const iceberg::Table& table, const iceberg::ScanTask& task) {
    Json json = file_json(table, task.file);
    json["deletes"] = Json::array();
    for (const auto& file : task.deletes) {
        json["deletes"].push_back(file_json(table, *file));
    }
    return json;
}

Json report_json(const iceberg::ScanReport& report) {
    return {{"snapshot_id", id_json(report.snapshot_id)},
            {"files_total", or_null(report.files_total())},
            {"manifests_total", report.manifests_total},
            {"manifests_read", report.manifests_read},
            {"skipped",
             {{"by_summary", counts_json(report.skipped_by_summary)},
              {"by_partition", counts_json(report.skipped_by_partition)},
              {"by_statistics", counts_json(report.skipped_by_statistics)}}},
            {"kept", counts_json(report.kept)}};
}

void show_stages(const iceberg::ScanReport& report) {
    Console::heading(fmt::format("The scan reads {} of {} files; planning read {} of {}", *report.kept.files,
                                 or_dash(report.files_total()), report.manifests_read,
                                 detail::counted(report.manifests_total, "manifest")));
    const auto row = [](const char* stage, const iceberg::ScanCounts& counts) {
        return std::vector<std::string>{stage, std::to_string(counts.manifests), or_dash(counts.partitions),
                                        or_dash(counts.files), counts.bytes ? format_bytes(*counts.bytes) : "-"};
    };
    Console::table({{"", "manifests", "partitions", "files", "bytes"},
                    row("skipped by manifest summary", report.skipped_by_summary),
                    row("skipped by partition value", report.skipped_by_partition),
                    row("skipped by column statistics", report.skipped_by_statistics),
                    row("kept", report.kept)},
                   "lrrrr");
    if (!report.skipped_by_summary.partitions) {
        Console::line("  A dash is known only to manifests that were not read; --count-skipped reads them.");
    }
}

}  // namespace

void scan_iceberg(Console& console, const ReadingFlags& flags, const std::optional<std::string>& where,
                  bool count_skipped) {
    const iceberg::ScanOptions options{.filter = where ? iceberg::parse_filter(*where) : iceberg::Filter{},
                                       .snapshot = flags.snapshot,
                                       .count_skipped = count_skipped,
                                       .read = flags.source.read_options(console)};
    const IcebergTarget target = flags.open();
    Json files = Json::array();
    Rows rows{{"file", "records", "size", "partition", "deletes"}};
    const iceberg::ScanReport report =
        iceberg::plan_scan(target.fs, target.table, options, [&](iceberg::ScanTask&& task) {
            if (console.json) {
                files.push_back(task_json(target.table, task));
            } else if (console.verbose || rows.size() <= most_iceberg_rows) {
                rows.emplace_back(file_row(target.table, task.file)).push_back(std::to_string(task.deletes.size()));
            }
        });
    for (const std::string& notice : report.notices) {
        Console::notice(notice);
    }
    if (console.json) {
        Json document = table_json(target.table, nullptr);
        document.update(report_json(report));
        document["files"] = std::move(files);
        Console::print(document);
        return;
    }
    show_stages(report);
    if (report.kept.files != 0) {
        Console::heading("Files");
        show_rows(rows, "lrrlr", *report.kept.files);
    }
}

}  // namespace dredge::cli
