#include <dredge/iceberg/manifests.hpp>

#include "reading.hpp"

#include <fmt/format.h>

namespace dredge::cli {
namespace {

struct SnapshotTotals {
    std::uint64_t manifests = 0;
    std::uint64_t data_files = 0;
    std::uint64_t delete_files = 0;
    std::uint64_t records = 0;  ///< Before deletes.
    std::uint64_t bytes = 0;
};

SnapshotTotals count_files(const IcebergTarget& target, const iceberg::Snapshot& snapshot,
                           const iceberg::ReadOptions& options) {
    const auto manifests = iceberg::read_manifests(target.fs, target.table, snapshot, options);
    SnapshotTotals totals{.manifests = manifests.size()};
    const auto count = [&](iceberg::ContentFile&& file) {
        const bool is_data = file.content == iceberg::Content::data;
        ++(is_data ? totals.data_files : totals.delete_files);
        totals.records += is_data ? std::max<std::int64_t>(file.records, 0) : 0;
        totals.bytes += file.content_bytes.value_or(file.bytes);
    };
    iceberg::for_each_file(target.fs, target.table, manifests, count, options);
    return totals;
}

/// Some engines copy storage credentials into a table's properties or a snapshot's summary.
iceberg::Properties without_secrets(iceberg::Properties properties) {
    for (auto& [key, value] : properties) {
        for (const char* word : {"secret", "token", "password", "credential", "sse.key"}) {
            value = detail::lower_case(key).find(word) == std::string::npos ? value : "***";
        }
    }
    return properties;
}

std::string operation_of(const iceberg::Snapshot& snapshot) {
    const auto found = snapshot.summary.find("operation");
    return found == snapshot.summary.end() ? "" : found->second;
}

/// Writers leave zeros out of a summary. With no totals at all, nothing is known.
std::optional<std::int64_t> change_in(const iceberg::Snapshot& snapshot, const char* key) {
    return snapshot.figure("total-records") || snapshot.figure(key) ? std::optional{snapshot.figure(key).value_or(0)}
                                                                    : std::nullopt;
}

std::string source_name(const iceberg::Metadata& metadata, const iceberg::PartitionField& field) {
    const iceberg::Column* source = metadata.column(field.source_id);
    return source != nullptr ? source->name() : std::to_string(field.source_id);
}

Json snapshot_json(const iceberg::Snapshot& snapshot) {
    return {{"snapshot_id", id_json(snapshot.id)},
            {"parent_id", id_json(snapshot.parent_id)},
            {"timestamp", format_time(snapshot.timestamp)},
            {"sequence_number", snapshot.sequence_number},
            {"operation", operation_of(snapshot)},
            {"added_files", or_null(change_in(snapshot, "added-data-files"))},
            {"added_records", or_null(change_in(snapshot, "added-records"))},
            {"deleted_files", or_null(change_in(snapshot, "deleted-data-files"))},
            {"deleted_records", or_null(change_in(snapshot, "deleted-records"))},
            {"summary", without_secrets(snapshot.summary)}};
}

void add_definition(Json& document, const iceberg::Metadata& metadata, const iceberg::Schema& schema) {
    for (const iceberg::Column& column : schema.columns) {
        document["columns"].push_back(
            {{"id", column.id}, {"name", column.name()}, {"type", column.type.name}, {"required", column.required}});
    }
    for (const iceberg::PartitionSpec& spec : metadata.specs) {
        Json fields = Json::array();
        for (const iceberg::PartitionField& field : spec.fields) {
            fields.push_back(
                {{"name", field.name}, {"transform", field.transform.name}, {"column", source_name(metadata, field)}});
        }
        document["partition_specs"].push_back(
            {{"spec_id", spec.id}, {"default", spec.id == metadata.default_spec_id}, {"fields", fields}});
    }
    document["properties"] = without_secrets(metadata.properties);
}

Json inspection_json(const iceberg::Table& table, const iceberg::ChosenSnapshot& chosen, const SnapshotTotals& totals) {
    const iceberg::Metadata& metadata = table.metadata();
    Json document = table_json(table, chosen.snapshot);
    document.update({{"format_version", metadata.format_version},
                     {"uuid", metadata.uuid},
                     {"location", metadata.location},
                     {"manifests", totals.manifests},
                     {"data_files", totals.data_files},
                     {"delete_files", totals.delete_files},
                     {"records", totals.records},
                     {"bytes", totals.bytes}});
    for (const char* list : {"columns", "partition_specs", "refs", "snapshots", "history"}) {
        document[list] = Json::array();
    }
    add_definition(document, metadata, *chosen.schema);
    for (const auto& [name, ref] : metadata.refs) {
        document["refs"].push_back(
            {{"name", name}, {"type", ref.is_branch ? "branch" : "tag"}, {"snapshot_id", id_json(ref.snapshot_id)}});
    }
    for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
        document["snapshots"].push_back(snapshot_json(snapshot));
    }
    for (const iceberg::HistoryEntry& entry : metadata.history) {
        document["history"].push_back(
            {{"timestamp", format_time(entry.timestamp)}, {"snapshot_id", id_json(entry.snapshot_id)}});
    }
    return document;
}

void show_definition(const iceberg::Metadata& metadata, const iceberg::Schema& schema) {
    Console::heading("Columns");
    Rows columns;
    for (const iceberg::Column& column : schema.columns) {
        columns.push_back(
            {std::to_string(column.id), column.name(), column.type.name, column.required ? "required" : ""});
    }
    Console::table(columns, "r");
    Console::heading("Partition specs");
    Rows specs;
    for (const iceberg::PartitionSpec& spec : metadata.specs) {
        std::string fields;
        for (const iceberg::PartitionField& field : spec.fields) {
            fields +=
                fmt::format("{}{}({})", fields.empty() ? "" : ", ", field.transform.name, source_name(metadata, field));
        }
        specs.push_back({std::to_string(spec.id), fields.empty() ? "unpartitioned" : fields,
                         spec.id == metadata.default_spec_id ? "default" : ""});
    }
    Console::table(specs, "r");
}

void show_snapshots(const Console& console, const iceberg::Metadata& metadata) {
    Console::heading(detail::counted(metadata.snapshots.size(), "snapshot") + ", newest first");
    std::vector<const iceberg::Snapshot*> newest_first;
    for (const iceberg::Snapshot& snapshot : metadata.snapshots | std::views::reverse) {
        newest_first.push_back(&snapshot);
    }
    std::ranges::stable_sort(newest_first, std::greater{}, &iceberg::Snapshot::timestamp);
    newest_first.resize(console.verbose ? newest_first.size() : std::min(newest_first.size(), most_iceberg_rows));
    Rows rows{{"snapshot", "time", "operation", "+files", "+records", "-files", "-records", "refs"}};
    for (const iceberg::Snapshot* snapshot : newest_first) {
        auto& row = rows.emplace_back(
            std::vector{std::to_string(snapshot->id), format_time(snapshot->timestamp), operation_of(*snapshot)});
        for (const char* key : {"added-data-files", "added-records", "deleted-data-files", "deleted-records"}) {
            row.push_back(or_dash(change_in(*snapshot, key)));
        }
        std::string& refs = row.emplace_back();
        for (const auto& [name, ref] : metadata.refs) {
            refs += ref.snapshot_id == snapshot->id ? (refs.empty() ? "" : ", ") + name : "";
        }
    }
    show_rows(rows, "rllrrrr", metadata.snapshots.size());
}

}  // namespace

void inspect_iceberg(Console& console, const ReadingFlags& flags) {
    const IcebergTarget target = flags.open();
    const iceberg::Metadata& metadata = target.table.metadata();
    const iceberg::ChosenSnapshot chosen = iceberg::choose_snapshot(metadata, flags.snapshot);
    const SnapshotTotals totals = chosen.snapshot != nullptr
                                      ? count_files(target, *chosen.snapshot, flags.source.read_options(console))
                                      : SnapshotTotals{};
    if (console.json) {
        Console::print(inspection_json(target.table, chosen, totals));
        return;
    }
    Console::heading(target.table.root());
    Console::table(
        {{"metadata", short_path(target.table, target.table.metadata_file())},
         {"format version", std::to_string(metadata.format_version)},
         {"snapshot", chosen.snapshot != nullptr ? std::to_string(chosen.snapshot->id) : "none"},
         {"files", fmt::format("{} data and {} delete, {}, in {}", totals.data_files, totals.delete_files,
                               format_bytes(totals.bytes), detail::counted(totals.manifests, "manifest"))},
         {"records", fmt::format("{}{}", totals.records, totals.delete_files != 0 ? " before deletes" : "")}});
    show_definition(metadata, *chosen.schema);
    show_snapshots(console, metadata);
    if (console.verbose && !metadata.properties.empty()) {
        Console::heading("Properties");
        Rows rows;
        for (const auto& [key, value] : without_secrets(metadata.properties)) {
            rows.push_back({key, value});
        }
        Console::table(rows);
    }
}

}  // namespace dredge::cli
