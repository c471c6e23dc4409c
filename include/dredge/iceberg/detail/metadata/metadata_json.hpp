#pragma once

#include <dredge/codec/detail/decompress.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>
#include <dredge/iceberg/metadata.hpp>

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace dredge::iceberg::detail {

inline constexpr int newest_format_version = 3;
inline constexpr std::size_t max_metadata_bytes = std::size_t{1} << 30U;
/// Lower, so that refusing a decompression bomb takes well under 1 GiB of memory.
inline constexpr std::size_t max_gunzipped_metadata_bytes = std::size_t{384} << 20U;

inline void add_struct(const Fields& type, const Column& parent, std::vector<Column>& columns);

/// Adds `column`, and then whatever its type contains.
inline void add_column(const Fields& owner, const char* type_key, Column column, std::vector<Column>& columns) {
    const Json& node = owner.at(type_key);
    column.type = parse_type(node.is_object() ? owner.child(node).text("type") : owner.text(type_key));
    columns.push_back(column);
    if (!node.is_object()) {
        return;
    }
    const Fields type = owner.child(node);
    const auto add_part = [&](const char* name, const char* id_key) {
        Column part{.id = type.integer<std::int32_t>(id_key), .path = column.path, .repeated = true};
        part.path.emplace_back(name);
        add_column(type, name, std::move(part), columns);
    };
    if (column.type.name == "struct") {
        add_struct(type, column, columns);
    } else if (column.type.name == "list") {
        add_part("element", "element-id");
    } else if (column.type.name == "map") {
        add_part("key", "key-id");
        add_part("value", "value-id");
    }
}

inline void add_struct(const Fields& type, const Column& parent, std::vector<Column>& columns) {
    for (const Json& node : type.list("fields")) {
        const Fields field = type.child(node);
        Column column{.id = field.integer<std::int32_t>("id"),
                      .path = parent.path,
                      .required = parent.required && field.is_true("required"),
                      .repeated = parent.repeated};
        column.path.push_back(field.text("name"));
        add_column(field, "type", std::move(column), columns);
    }
}

inline void parse_schemas(const Fields& table, Metadata& metadata) {
    const bool is_legacy = table.list("schemas").empty();
    for (const Json& node : is_legacy ? std::span(&table.at("schema"), 1) : table.list("schemas")) {
        const Fields fields = table.child(node);
        Schema& schema = metadata.schemas.emplace_back();
        schema.id = fields.optional_integer<std::int32_t>("schema-id").value_or(0);
        add_struct(fields, {.required = true}, schema.columns);
        metadata.schema_documents.emplace(schema.id, node.dump());
    }
    metadata.current_schema_id = is_legacy ? metadata.schemas[0].id : table.integer<std::int32_t>("current-schema-id");
    table.expect(metadata.schema(metadata.current_schema_id) != nullptr, "current-schema-id", "among the schemas");
}

/// A transform of several columns is unknown.
template <class TransformedField>
void read_source(const Fields& json, TransformedField& field) {
    const auto sources = json.list("source-ids");
    if (sources.size() == 1 && sources[0].is_number_integer()) {
        field.source_id = sources[0].get<std::int32_t>();
    } else if (sources.empty()) {
        field.source_id = json.integer<std::int32_t>("source-id");
    } else {
        field.transform.kind = Transform::Kind::unknown;
    }
}

inline PartitionSpec parse_spec(const Fields& owner, const char* key, std::int32_t id, const Metadata& metadata) {
    constexpr std::int32_t first_field_id = 1000;
    PartitionSpec spec{.id = id};
    for (const Json& node : owner.list(key)) {
        const Fields json = owner.child(node);
        const auto by_position = first_field_id + static_cast<std::int32_t>(spec.fields.size());
        PartitionField field{.id = json.optional_integer<std::int32_t>("field-id").value_or(by_position),
                             .name = json.text("name"),
                             .transform = parse_transform(json.text("transform"))};
        read_source(json, field);
        const Column* source = metadata.column(field.source_id);
        field.type = result_type(field.transform, source != nullptr ? source->type : Type{});
        spec.fields.push_back(std::move(field));
    }
    return spec;
}

inline void parse_specs(const Fields& table, Metadata& metadata) {
    for (const Json& node : table.list("partition-specs")) {
        const Fields spec = table.child(node);
        metadata.specs.push_back(parse_spec(spec, "fields", spec.integer<std::int32_t>("spec-id"), metadata));
    }
    if (metadata.specs.empty()) {
        metadata.specs.push_back(parse_spec(table, "partition-spec", 0, metadata));
    }
    metadata.default_spec_id = table.optional_integer<std::int32_t>("default-spec-id").value_or(0);
    table.expect(metadata.spec(metadata.default_spec_id) != nullptr, "default-spec-id", "among the partition specs");
}

inline void parse_sort_orders(const Fields& table, Metadata& metadata) {
    for (const Json& node : table.list("sort-orders")) {
        const Fields order = table.child(node);
        metadata.sort_orders.push_back({order.integer<std::int32_t>("order-id")});
        for (const Json& entry : order.list("fields")) {
            const Fields json = order.child(entry);
            SortField field{.transform = parse_transform(json.text("transform")),
                            .is_descending = lower_case(json.text_or("direction")) == "desc",
                            .has_nulls_last = lower_case(json.text_or("null-order")) == "nulls-last"};
            read_source(json, field);
            metadata.sort_orders.back().fields.push_back(std::move(field));
        }
    }
    metadata.default_sort_order_id = table.optional_integer<std::int32_t>("default-sort-order-id").value_or(0);
}

inline Snapshot parse_snapshot(const Fields& json) {
    Snapshot snapshot{.id = json.integer("snapshot-id"),
                      .parent_id = json.optional_integer("parent-snapshot-id"),
                      .sequence_number = json.optional_integer("sequence-number").value_or(0),
                      .timestamp = json.time("timestamp-ms"),
                      .schema_id = json.optional_integer<std::int32_t>("schema-id"),
                      .manifest_list = json.text_or("manifest-list"),
                      .summary = json.properties("summary"),
                      .first_row_id = json.optional_integer("first-row-id"),
                      .added_rows = json.optional_integer("added-rows")};
    if (snapshot.manifest_list.empty()) {
        json.expect(json.find("manifests") != nullptr, "manifest-list", "in a snapshot");
        for (const Json& path : json.list("manifests")) {
            json.expect(path.is_string(), "manifests", "a list of paths");
            snapshot.manifests.push_back(path.get<std::string>());
        }
    }
    return snapshot;
}

inline Ref parse_ref(const Fields& json) {
    const auto setting = [&](const char* key) {
        const auto value = json.optional_integer(key);
        json.expect(value.value_or(0) >= 0, key, "positive");
        return value;
    };
    const std::string type = lower_case(json.text("type"));
    json.expect(type == "branch" || type == "tag", "type", "'branch' or 'tag'");
    return {.snapshot_id = json.integer("snapshot-id"),
            .is_branch = type == "branch",
            .min_snapshots_to_keep = setting("min-snapshots-to-keep"),
            .max_snapshot_age = std::optional<Duration>(setting("max-snapshot-age-ms")),
            .max_ref_age = std::optional<Duration>(setting("max-ref-age-ms"))};
}

inline void parse_snapshots(const Fields& table, Metadata& metadata) {
    std::unordered_set<std::int64_t> ids;
    for (const Json& node : table.list("snapshots")) {
        metadata.snapshots.push_back(parse_snapshot(table.child(node)));
        table.expect(ids.insert(metadata.snapshots.back().id).second, "snapshot-id", "unique");
    }
    for (const auto& [name, node] : table.members("refs")) {
        metadata.refs.emplace(name, parse_ref(table.child(node)));
    }
    const std::int64_t current = table.optional_integer("current-snapshot-id").value_or(-1);
    if (current != -1) {
        metadata.refs.try_emplace("main", Ref{.snapshot_id = current});
    }
    if (const auto main = metadata.refs.find("main"); main != metadata.refs.end()) {
        metadata.current_snapshot_id = main->second.snapshot_id;
        table.expect(current == -1 || current == main->second.snapshot_id, "current-snapshot-id", "the head of main");
        table.expect(ids.contains(main->second.snapshot_id), "current-snapshot-id", "among the snapshots");
    }
}

inline std::vector<StatisticsFile> parse_statistics(const Fields& table, const char* key) {
    std::vector<StatisticsFile> files;
    for (const Json& node : table.list(key)) {
        const Fields file = table.child(node);
        files.push_back({file.integer("snapshot-id"), file.text("statistics-path")});
    }
    return files;
}

inline Metadata parse_metadata(const Json& document, std::string_view path) {
    const Fields table(document, path);
    Metadata metadata{.format_version = table.integer<int>("format-version")};
    if (metadata.format_version < 1 || metadata.format_version > newest_format_version) {
        throw Error(ErrorKind::unsupported, path,
                    "Iceberg format version " + std::to_string(metadata.format_version) +
                        " is not supported; Dredge reads versions 1 to " + std::to_string(newest_format_version));
    }
    metadata.uuid = lower_case(table.text_or("table-uuid"));
    metadata.location = table.text("location");
    metadata.last_updated = table.time("last-updated-ms");
    metadata.properties = table.properties("properties");
    metadata.last_sequence_number = table.optional_integer("last-sequence-number").value_or(0);
    metadata.next_row_id = table.optional_integer("next-row-id");
    metadata.is_encrypted = metadata.properties.contains("encryption.key-id") || !table.list("encryption-keys").empty();
    parse_schemas(table, metadata);
    parse_specs(table, metadata);
    parse_sort_orders(table, metadata);
    parse_snapshots(table, metadata);
    for (const Json& node : table.list("snapshot-log")) {
        const Fields entry = table.child(node);
        metadata.history.push_back({entry.time("timestamp-ms"), entry.integer("snapshot-id")});
    }
    for (const Json& node : table.list("metadata-log")) {
        metadata.previous_files.push_back(table.child(node).text("metadata-file"));
    }
    metadata.statistics = parse_statistics(table, "statistics");
    metadata.partition_statistics = parse_statistics(table, "partition-statistics");
    return metadata;
}

/// The document in a metadata file, which may be gzipped whatever its name.
template <ReadableFileSystem Fs>
JsonDocument read_metadata_json(const Fs& fs, std::string_view path) {
    const std::string bytes = read_file(fs, path, max_metadata_bytes);
    Decompressor decompressor(path, max_gunzipped_metadata_bytes);
    return parse_json_document(is_gzip(bytes) ? decompressor.gzip(bytes) : bytes, path, "the table metadata");
}

template <ReadableFileSystem Fs>
Metadata read_metadata(const Fs& fs, std::string_view path) {
    return parse_metadata(read_metadata_json(fs, path), path);
}

}  // namespace dredge::iceberg::detail
