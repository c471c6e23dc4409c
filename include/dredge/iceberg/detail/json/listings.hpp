#pragma once

#include <dredge/iceberg/detail/json/values.hpp>
#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/scan/types.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

namespace dredge::iceberg::detail {

inline JsonValue partition_json(const Table& table, const ContentFile& file) {
    const auto& fields = table.metadata().spec(file.spec_id)->fields;
    JsonValue partition = JsonValue::object();
    for (std::size_t i = 0; i < file.partition.size(); ++i) {
        partition[fields[i].name] = value_json(fields[i], file.partition[i]);
    }
    return partition;
}

inline JsonValue file_json(const Table& table, const ContentFile& file) {
    JsonValue json{{"path", file.path},       {"content", to_string(file.content)},
                   {"format", file.format},   {"records", file.records},
                   {"bytes", file.bytes},     {"sequence_number", file.sequence_number},
                   {"spec_id", file.spec_id}, {"partition", partition_json(table, file)}};
    if (file.first_row_id) {
        json["first_row_id"] = *file.first_row_id;
    }
    if (file.sort_order_id) {
        json["sort_order_id"] = *file.sort_order_id;
    }
    if (!file.equality_ids.empty()) {
        json["equality_ids"] = file.equality_ids;
    }
    if (!file.referenced_file.empty()) {
        json["referenced_file"] = table.resolve(file.referenced_file);
    }
    if (file.content == Content::deletion_vector) {
        json["content_offset"] = or_null(file.content_offset);
        json["content_bytes"] = or_null(file.content_bytes);
    }
    return json;
}

inline JsonValue summaries_json(const Table& table, const Manifest& manifest) {
    JsonValue summaries = JsonValue::array();
    const PartitionSpec* spec = table.metadata().spec(manifest.spec_id);
    for (std::size_t i = 0; spec != nullptr && i < std::min(spec->fields.size(), manifest.partitions.size()); ++i) {
        const PartitionField& field = spec->fields[i];
        const PartitionSummary& summary = manifest.partitions[i];
        summaries.push_back({{"name", field.name},
                             {"lower", value_json(field, bound_of(field.type, summary.lower))},
                             {"upper", value_json(field, bound_of(field.type, summary.upper))},
                             {"has_null", summary.has_null},
                             {"has_nan", or_null(summary.has_nan)}});
    }
    return summaries;
}

inline JsonValue manifest_json(const Table& table, const Manifest& manifest) {
    JsonValue json{{"path", table.resolve(manifest.path)},
                   {"content", manifest.holds_deletes ? "deletes" : "data"},
                   {"bytes", manifest.bytes},
                   {"spec_id", manifest.spec_id},
                   {"sequence_number", manifest.sequence_number},
                   {"added_snapshot_id", id_json(manifest.added_snapshot_id)}};
    for (const auto& [noun, counts] :
         {std::pair<std::string, EntryCounts>{"files", manifest.files}, {"records", manifest.records}}) {
        json["added_" + noun] = or_null(counts.added);
        json["existing_" + noun] = or_null(counts.existing);
        json["deleted_" + noun] = or_null(counts.deleted);
    }
    json["partitions"] = summaries_json(table, manifest);
    return json;
}

/// Finds columns by id, including dropped ones and the two of position delete files.
class ColumnIndex {
public:
    ColumnIndex(const Metadata& metadata, const Schema& chosen) {
        columns_[file_path_column] = {.path = {"file_path"}, .type = parse_type("string")};
        columns_[position_column] = {.path = {"pos"}, .type = parse_type("long")};
        for (const Schema& schema : metadata.schemas) {
            add(schema);
        }
        add(chosen);
    }

    /// An unknown column shows under its id, with its bounds in hex.
    const Column& at(std::int32_t id) {
        const auto [found, is_new] = columns_.try_emplace(id);
        if (is_new) {
            found->second = {.path = {std::to_string(id)}, .type = parse_type("binary")};
        }
        return found->second;
    }

private:
    void add(const Schema& schema) {
        for (const Column& column : schema.columns) {
            columns_[column.id] = column;
        }
    }

    std::map<std::int32_t, Column> columns_;
};

inline JsonValue columns_json(ColumnIndex& index, const ContentFile& file) {
    JsonValue columns = JsonValue::array();
    for (const ColumnStatistics& statistics : file.columns) {
        const Column& column = index.at(statistics.column_id);
        columns.push_back({{"id", statistics.column_id},
                           {"name", column.name()},
                           {"lower", value_json(column.type, bound_of(column.type, statistics.lower))},
                           {"upper", value_json(column.type, bound_of(column.type, statistics.upper))},
                           {"values", or_null(statistics.values)},
                           {"nulls", or_null(statistics.nulls)},
                           {"nans", or_null(statistics.nans)},
                           {"bytes", or_null(statistics.bytes)}});
    }
    return columns;
}

inline JsonValue counts_json(const ScanCounts& counts) {
    return {{"manifests", counts.manifests},
            {"partitions", or_null(counts.partitions)},
            {"files", or_null(counts.files)},
            {"bytes", or_null(counts.bytes)}};
}

inline JsonValue report_json(const ScanReport& report) {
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

}  // namespace dredge::iceberg::detail
