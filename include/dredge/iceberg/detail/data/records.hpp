#pragma once

#include <dredge/codec/detail/json_document.hpp>
#include <dredge/iceberg/detail/data/listing.hpp>
#include <dredge/iceberg/detail/writing/schemas.hpp>
#include <dredge/rewrite/plan.hpp>
#include <dredge/table/json.hpp>

#include <optional>
#include <string>
#include <utility>

// Files and tables as they stand in a plan and in its results. Reading throws the JSON library's exceptions.
namespace dredge::iceberg::detail {

/// JSON holds only UTF-8.
inline JsonValue bytes_json(const std::optional<std::string>& bytes) {
    return bytes ? JsonValue(percent_encode(*bytes, "-_.~/:=")) : JsonValue();
}

inline std::optional<std::string> bytes_in(const JsonValue& json) {
    return json.is_null() ? std::nullopt : std::optional(percent_decode(json.get<std::string>()));
}

inline std::optional<std::int64_t> number_in(const JsonValue& json) {
    return json.is_null() ? std::nullopt : std::optional(json.get<std::int64_t>());
}

inline JsonValue record_of(const ContentFile& file, const Metadata& metadata) {
    JsonValue partition = JsonValue::array();
    for (const Value& value : file.partition) {
        const Type& type = metadata.spec(file.spec_id)->fields[partition.size()].type;
        partition.push_back(is_null(value) ? JsonValue() : bytes_json(encode_value(type, value)));
    }
    JsonValue columns = JsonValue::array();
    for (const ColumnStatistics& column : file.columns) {
        columns.push_back({column.column_id, or_null(column.bytes), or_null(column.values), or_null(column.nulls),
                           or_null(column.nans), bytes_json(column.lower), bytes_json(column.upper)});
    }
    return {{"content", to_string(file.content)},
            {"path", bytes_json(file.path)},
            {"recorded_path", bytes_json(file.recorded_path)},
            {"spec_id", file.spec_id},
            {"partition", std::move(partition)},
            {"records", file.records},
            {"bytes", file.bytes},
            {"sequence_number", file.sequence_number},
            {"first_row_id", or_null(file.first_row_id)},
            {"split_offsets", file.split_offsets},
            {"columns", std::move(columns)},
            {"equality_ids", file.equality_ids},
            {"referenced_file", bytes_json(file.referenced_file)},
            {"content_offset", or_null(file.content_offset)},
            {"content_bytes", or_null(file.content_bytes)},
            {"sort_order_id", or_null(file.sort_order_id)}};
}

inline Content content_named(const JsonValue& name) {
    for (const Content content : {Content::position_deletes, Content::equality_deletes, Content::deletion_vector}) {
        if (name.get<std::string>() == to_string(content)) {
            return content;
        }
    }
    return Content::data;
}

/// A partition's type may have been promoted since.
inline ContentFile file_in(const JsonValue& record, const Metadata& metadata) {
    ContentFile file{.content = content_named(record.at("content")),
                     .path = percent_decode(record.at("path").get<std::string>()),
                     .recorded_path = percent_decode(record.at("recorded_path").get<std::string>()),
                     .format = "parquet",
                     .spec_id = record.at("spec_id").get<std::int32_t>(),
                     .records = record.at("records").get<std::int64_t>(),
                     .bytes = record.at("bytes").get<std::int64_t>(),
                     .sequence_number = record.at("sequence_number").get<std::int64_t>(),
                     .first_row_id = number_in(record.at("first_row_id")),
                     .split_offsets = record.at("split_offsets").get<std::vector<std::int64_t>>(),
                     .equality_ids = record.at("equality_ids").get<std::vector<std::int32_t>>(),
                     .referenced_file = percent_decode(record.at("referenced_file").get<std::string>()),
                     .content_offset = number_in(record.at("content_offset")),
                     .content_bytes = number_in(record.at("content_bytes")),
                     .sort_order_id = std::optional<std::int32_t>(number_in(record.at("sort_order_id")))};
    const PartitionSpec* spec = metadata.spec(file.spec_id);
    const JsonValue& partition = record.at("partition");
    for (std::size_t i = 0; spec != nullptr && i < std::min(partition.size(), spec->fields.size()); ++i) {
        const auto bytes = bytes_in(partition.at(i));
        if (const auto value = bytes ? decode_value(spec->fields[i].type, *bytes) : Value{}) {
            file.partition.push_back(*value);
        }
    }
    if (spec == nullptr || file.partition.size() != partition.size()) {
        throw Error(ErrorKind::corrupt, file.path, "the plan gives it a partition that the table cannot have");
    }
    for (const JsonValue& column : record.at("columns")) {
        file.columns.push_back({column.at(0).get<std::int32_t>(), number_in(column.at(1)), number_in(column.at(2)),
                                number_in(column.at(3)), number_in(column.at(4)), bytes_in(column.at(5)),
                                bytes_in(column.at(6))});
    }
    return file;
}

/// Parses `text`, the record of the file at `path`, and passes it to `read`.
template <class Read>
auto with_record(std::string_view text, std::string_view path, Read read) {
    try {
        const JsonValue record = JsonValue::parse(text);
        require_whole_numbers(record, path);
        return read(record);
    } catch (const JsonValue::exception& error) {
        throw Error(ErrorKind::corrupt, path, std::string("the plan's record of it is malformed: ") + error.what());
    }
}

inline std::string input_record(const ContentFile& file, const RowSet& deletes, const Metadata& metadata) {
    JsonValue record = record_of(file, metadata);
    record["deletes"] = to_hex(deletes.bytes());
    return record.dump();
}

/// `deletes` is how many the plan has.
inline ListedFile input_in(const rewrite::Input& input, const Metadata& metadata, std::size_t deletes) {
    return with_record(input.record, input.path, [&](const JsonValue& record) {
        const auto positions = RowSet::parse(from_hex(record.at("deletes").get<std::string>()).value_or(""));
        if (!positions || !positions->lies_below(deletes)) {
            throw Error(ErrorKind::corrupt, input.path, "the plan gives it a delete that the plan lacks");
        }
        return ListedFile{file_in(record, metadata), *positions};
    });
}

/// What `parse_metadata` reads, without snapshots, and without the properties that could hold a secret.
inline std::string definition_of(const Metadata& metadata) {
    Json document{{"format-version", metadata.format_version},
                  {"table-uuid", metadata.uuid},
                  {"location", metadata.location},
                  {"last-updated-ms", 0},
                  {"current-schema-id", metadata.current_schema_id},
                  {"default-spec-id", metadata.default_spec_id},
                  {"default-sort-order-id", metadata.default_sort_order_id}};
    for (const Schema& schema : metadata.schemas) {
        document["schemas"].push_back(Json::parse(metadata.schema_documents.at(schema.id)));
    }
    for (const PartitionSpec& spec : metadata.specs) {
        document["partition-specs"].push_back({{"spec-id", spec.id}, {"fields", spec_fields_json(spec)}});
    }
    if (const SortOrder* order = metadata.sort_order(metadata.default_sort_order_id)) {
        Json fields = Json::array();
        for (const SortField& field : order->fields) {
            fields.push_back({{"source-id", field.source_id},
                              {"transform", field.transform.name},
                              {"direction", field.is_descending ? "desc" : "asc"},
                              {"null-order", field.has_nulls_last ? "nulls-last" : "nulls-first"}});
        }
        document["sort-orders"].push_back({{"order-id", order->id}, {"fields", fields}});
    }
    for (const auto& [key, value] : metadata.properties) {
        if (key.starts_with("write.") || key == name_mapping_key) {
            document["properties"][key] = value;
        }
    }
    return document.dump();
}

}  // namespace dredge::iceberg::detail
