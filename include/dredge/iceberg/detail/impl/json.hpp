#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/json/inspection.hpp>
#include <dredge/iceberg/detail/json/listings.hpp>
#include <dredge/iceberg/json.hpp>
#include <dredge/iceberg/scan.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace dredge::iceberg {

DREDGE_INLINE JsonValue inspection_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice,
                                        const ReadOptions& options) {
    const ChosenSnapshot chosen = choose_snapshot(table.metadata(), choice);
    return detail::describe_table(
        table, chosen,
        chosen.snapshot != nullptr ? count_files(fs, table, *chosen.snapshot, options) : SnapshotTotals{});
}

DREDGE_INLINE JsonValue manifests_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice,
                                       const ReadOptions& options) {
    const Snapshot* snapshot = choose_snapshot(table.metadata(), choice).snapshot;
    JsonValue document = detail::table_json(table, snapshot);
    JsonValue& manifests = document["manifests"] = JsonValue::array();
    if (snapshot != nullptr) {
        for (const Manifest& manifest : read_manifests(fs, table, *snapshot, options)) {
            manifests.push_back(detail::manifest_json(table, manifest));
        }
    }
    return document;
}

DREDGE_INLINE FilesDocument files_json(const AnyFs& fs, const Table& table, const SnapshotChoice& choice,
                                       const ReadOptions& options, std::size_t most_listed) {
    const ChosenSnapshot chosen = choose_snapshot(table.metadata(), choice);
    detail::ColumnIndex index(table.metadata(), *chosen.schema);
    FilesDocument document{.json = detail::table_json(table, chosen.snapshot)};
    JsonValue& files = document.json["files"] = JsonValue::array();
    const auto visit = [&](ContentFile&& file) {
        document.bytes += static_cast<std::uint64_t>(file.content_bytes.value_or(file.bytes));
        if (++document.files <= most_listed) {
            files.emplace_back(detail::file_json(table, file))["columns"] = detail::columns_json(index, file);
        }
    };
    if (chosen.snapshot != nullptr) {
        for_each_file(fs, table, read_manifests(fs, table, *chosen.snapshot, options), visit, options);
    }
    return document;
}

DREDGE_INLINE ScanDocument scan_json(const AnyFs& fs, const Table& table, const ScanOptions& options,
                                     std::size_t most_listed) {
    JsonValue tasks = JsonValue::array();
    ScanReport report = plan_scan(fs, table, options, [&](ScanTask&& task) {
        if (tasks.size() < most_listed) {
            JsonValue& deletes = tasks.emplace_back(detail::file_json(table, task.file))["deletes"] =
                JsonValue::array();
            for (const auto& file : task.deletes) {
                deletes.push_back(detail::file_json(table, *file));
            }
            tasks.back()["residual"] = task.residual->sql();
        }
    });
    JsonValue json = detail::table_json(table, nullptr);
    json.update(detail::report_json(report));
    json["files"] = std::move(tasks);
    return {std::move(json), std::move(report)};
}

}  // namespace dredge::iceberg
