#include "lake/iceberg_views.hpp"

#include <fmt/ranges.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::cli {

namespace {

std::string plain_text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

std::string or_dash(const Json& value) { return value.is_null() ? "-" : plain_text(value); }

/// "1 to 9", "5" or "-".
std::string range_text(const Json& range) {
    const std::string lower = or_dash(range["lower"]);
    return range["lower"] == range["upper"] ? lower : lower + " to " + or_dash(range["upper"]);
}

std::string short_path(const Json& document, const std::string& path) {
    const std::string root = plain_text(document["path"]) + "/";
    return path.starts_with(root) ? path.substr(root.size()) : path;
}

std::string partition_text(const Json& file) {
    std::vector<std::string> values;
    for (const auto& value : file["partition"].items()) {
        values.push_back(value.key() + "=" + plain_text(value.value()));
    }
    return fmt::format("{}", fmt::join(values, ", "));
}

/// Says how many of `total` rows were left out, if any were.
void show_some_rows(const Rows& with_heading, std::string_view alignment, std::size_t total) {
    if (total != 0) {
        Console::table(with_heading, alignment);
    }
    if (const std::size_t shown = with_heading.size() - 1; shown < total) {
        Console::line(fmt::format("  and {} more; --verbose lists all", total - shown));
    }
}

void show_definition(const Json& document) {
    Console::heading("Columns");
    Rows columns;
    for (const Json& column : document["columns"]) {
        columns.push_back(
            {plain_text(column["id"]), column["name"], column["type"], column["required"] == true ? "required" : ""});
    }
    Console::table(columns, "r");
    Console::heading("Partition specs");
    Rows specs;
    for (const Json& spec : document["partition_specs"]) {
        std::vector<std::string> fields;
        for (const Json& field : spec["fields"]) {
            fields.push_back(plain_text(field["transform"]) + "(" + plain_text(field["column"]) + ")");
        }
        specs.push_back({plain_text(spec["spec_id"]),
                         fields.empty() ? "unpartitioned" : fmt::format("{}", fmt::join(fields, ", ")),
                         spec["default"] == true ? "default" : ""});
    }
    Console::table(specs, "r");
}

void show_snapshots(const Console& console, const Json& document) {
    const Json& snapshots = document["snapshots"];
    Console::heading(format_count(snapshots.size(), "snapshot") + ", newest first");
    std::multimap<std::string, const Json*> by_time;
    for (const Json& snapshot : snapshots) {
        by_time.emplace(plain_text(snapshot["timestamp"]), &snapshot);
    }
    Rows rows{{"snapshot", "time", "operation", "+files", "+records", "-files", "-records", "refs"}};
    for (auto next = by_time.rbegin(); next != by_time.rend() && (console.verbose || rows.size() <= most_iceberg_rows);
         ++next) {
        const Json& snapshot = *next->second;
        std::vector<std::string>& row = rows.emplace_back();
        for (const char* key : {"snapshot_id", "timestamp", "operation", "added_files", "added_records",
                                "deleted_files", "deleted_records"}) {
            row.push_back(or_dash(snapshot[key]));
        }
        std::string& refs = row.emplace_back();
        for (const Json& ref : document["refs"]) {
            refs += ref["snapshot_id"] == snapshot["snapshot_id"] ? (refs.empty() ? "" : ", ") + plain_text(ref["name"])
                                                                  : "";
        }
    }
    show_some_rows(rows, "rllrrrr", snapshots.size());
}

std::vector<std::string> manifest_row(const Json& document, const Json& manifest) {
    std::vector<std::string> ranges;
    for (const Json& summary : manifest["partitions"]) {
        ranges.push_back(fmt::format("{}: {}{}{}", plain_text(summary["name"]), range_text(summary),
                                     summary["has_null"] == true ? ", null" : "",
                                     summary["has_nan"] == true ? ", NaN" : ""));
    }
    const Json& added = manifest["added_records"];
    const Json& existing = manifest["existing_records"];
    const bool is_counted = !added.is_null() && !existing.is_null();
    return {short_path(document, manifest["path"]),
            manifest["content"],
            or_dash(manifest["added_files"]),
            or_dash(manifest["existing_files"]),
            or_dash(manifest["deleted_files"]),
            is_counted ? std::to_string(added.get<std::uint64_t>() + existing.get<std::uint64_t>()) : "-",
            fmt::format("{}", fmt::join(ranges, "; "))};
}

void show_stages(const iceberg::ScanReport& report) {
    Console::heading(fmt::format("The scan reads {} of {} files; planning read {} of {}", *report.kept.files,
                                 or_dash(or_null(report.files_total())), report.manifests_read,
                                 format_count(report.manifests_total, "manifest")));
    const auto row = [](const char* stage, const iceberg::ScanCounts& counts) {
        return std::vector<std::string>{stage, std::to_string(counts.manifests), or_dash(or_null(counts.partitions)),
                                        or_dash(or_null(counts.files)),
                                        counts.bytes ? format_bytes(*counts.bytes) : "-"};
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

void show_inspection(const Console& console, const Json& document) {
    const auto text = [&](const char* key) { return plain_text(document[key]); };
    Console::heading(text("path"));
    Console::table(
        {{"metadata", short_path(document, text("metadata_file"))},
         {"format version", text("format_version")},
         {"snapshot", document["snapshot_id"].is_null() ? "none" : text("snapshot_id")},
         {"files", fmt::format("{} data and {} delete, {}, in {}", text("data_files"), text("delete_files"),
                               format_bytes(document["bytes"]), format_count(document["manifests"], "manifest"))},
         {"records", text("records") + (document["delete_files"] != 0 ? " before deletes" : "")}});
    show_definition(document);
    show_snapshots(console, document);
    if (console.verbose && !document["properties"].empty()) {
        Console::heading("Properties");
        Rows rows;
        for (const auto& property : document["properties"].items()) {
            rows.push_back({property.key(), plain_text(property.value())});
        }
        Console::table(rows);
    }
}

void show_manifests(const Console& console, const Json& document) {
    const Json& manifests = document["manifests"];
    Rows rows{{"manifest", "content", "added", "existing", "deleted", "records", "partitions"}};
    for (const Json& manifest : manifests) {
        if (console.verbose || rows.size() <= most_iceberg_rows) {
            rows.push_back(manifest_row(document, manifest));
        }
    }
    Console::heading(plain_text(document["path"]) + ": " + format_count(manifests.size(), "manifest"));
    show_some_rows(rows, "llrrrr", manifests.size());
}

void show_iceberg_files(const iceberg::FilesDocument& document) {
    const Json& files = document.json["files"];
    for (const Json& file : files) {
        const std::string partition = partition_text(file);
        Console::heading(short_path(document.json, file["path"]));
        Console::line(fmt::format("  {}, {}, {}{}{}", plain_text(file["content"]),
                                  format_count(file["records"], "record"), format_bytes(file["bytes"]),
                                  partition.empty() ? "" : ", ", partition));
        Rows rows{{"column", "values", "nulls", "NaNs", "bounds"}};
        for (const Json& column : file["columns"]) {
            rows.push_back({column["name"], or_dash(column["values"]), or_dash(column["nulls"]),
                            or_dash(column["nans"]), range_text(column)});
        }
        show_some_rows(rows, "lrrr", rows.size() - 1);
    }
    Console::heading(fmt::format("{}, {}{}", format_count(document.files, "file"), format_bytes(document.bytes),
                                 files.size() == document.files ? "" : "; --verbose shows all"));
}

void show_scan(const iceberg::ScanDocument& document) {
    show_stages(document.report);
    Rows rows{{"file", "records", "size", "partition", "deletes"}};
    for (const Json& task : document.json["files"]) {
        rows.push_back({short_path(document.json, task["path"]), plain_text(task["records"]),
                        format_bytes(task["bytes"]), partition_text(task), std::to_string(task["deletes"].size())});
    }
    if (document.report.kept.files != 0) {
        Console::heading("Files");
        show_some_rows(rows, "lrrlr", *document.report.kept.files);
    }
}

}  // namespace dredge::cli
