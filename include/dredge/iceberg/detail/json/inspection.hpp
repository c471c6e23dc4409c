#pragma once

#include <dredge/iceberg/detail/json/values.hpp>
#include <dredge/iceberg/manifests.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace dredge::iceberg::detail {

/// Some engines copy storage credentials into a table's properties or a snapshot's summary.
inline Properties without_secrets(Properties properties) {
    for (auto& [key, value] : properties) {
        for (const char* word : {"secret", "token", "password", "credential", "sse.key"}) {
            value = lower_case(key).find(word) == std::string::npos ? value : "***";
        }
    }
    return properties;
}

inline std::string operation_of(const Snapshot& snapshot) {
    const auto found = snapshot.summary.find("operation");
    return found == snapshot.summary.end() ? "" : found->second;
}

/// Writers leave zeros out of a summary. With no totals at all, nothing is known.
inline std::optional<std::int64_t> change_in(const Snapshot& snapshot, const char* key) {
    return snapshot.figure("total-records") || snapshot.figure(key) ? std::optional{snapshot.figure(key).value_or(0)}
                                                                    : std::nullopt;
}

template <class TransformedField>
std::string source_name(const Metadata& metadata, const TransformedField& field) {
    const Column* source = metadata.column(field.source_id);
    return source != nullptr ? source->name() : std::to_string(field.source_id);
}

inline JsonValue snapshot_json(const Snapshot& snapshot) {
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

inline void add_definition(JsonValue& document, const Metadata& metadata, const Schema& schema) {
    for (const Column& column : schema.columns) {
        document["columns"].push_back(
            {{"id", column.id}, {"name", column.name()}, {"type", column.type.name}, {"required", column.required}});
    }
    for (const PartitionSpec& spec : metadata.specs) {
        JsonValue fields = JsonValue::array();
        for (const PartitionField& field : spec.fields) {
            fields.push_back(
                {{"name", field.name}, {"transform", field.transform.name}, {"column", source_name(metadata, field)}});
        }
        document["partition_specs"].push_back(
            {{"spec_id", spec.id}, {"default", spec.id == metadata.default_spec_id}, {"fields", fields}});
    }
    for (const SortOrder& order : metadata.sort_orders) {
        JsonValue fields = JsonValue::array();
        for (const SortField& field : order.fields) {
            fields.push_back({{"column", source_name(metadata, field)},
                              {"transform", field.transform.name},
                              {"descending", field.is_descending},
                              {"nulls_last", field.has_nulls_last}});
        }
        document["sort_orders"].push_back(
            {{"order_id", order.id}, {"default", order.id == metadata.default_sort_order_id}, {"fields", fields}});
    }
    document["properties"] = without_secrets(metadata.properties);
}

inline JsonValue describe_table(const Table& table, const ChosenSnapshot& chosen, const SnapshotTotals& totals) {
    const Metadata& metadata = table.metadata();
    JsonValue document = table_json(table, chosen.snapshot);
    document.update({{"format_version", metadata.format_version},
                     {"uuid", metadata.uuid},
                     {"location", metadata.location},
                     {"manifests", totals.manifests},
                     {"data_files", totals.data_files},
                     {"delete_files", totals.delete_files},
                     {"records", totals.records},
                     {"bytes", totals.bytes}});
    for (const char* list : {"columns", "partition_specs", "sort_orders", "refs", "snapshots", "history"}) {
        document[list] = JsonValue::array();
    }
    add_definition(document, metadata, *chosen.schema);
    for (const auto& [name, ref] : metadata.refs) {
        document["refs"].push_back(
            {{"name", name}, {"type", ref.is_branch ? "branch" : "tag"}, {"snapshot_id", id_json(ref.snapshot_id)}});
    }
    for (const Snapshot& snapshot : metadata.snapshots) {
        document["snapshots"].push_back(snapshot_json(snapshot));
    }
    for (const HistoryEntry& entry : metadata.history) {
        document["history"].push_back(
            {{"timestamp", format_time(entry.timestamp)}, {"snapshot_id", id_json(entry.snapshot_id)}});
    }
    return document;
}

}  // namespace dredge::iceberg::detail
