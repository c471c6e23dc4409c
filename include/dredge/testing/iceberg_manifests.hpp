#pragma once

#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/schema.hpp>
#include <dredge/testing/avro_writer.hpp>

#include <nlohmann/json.hpp>

#include <span>
#include <string>
#include <vector>

// Writes manifests and manifest lists for tests: the fields that planning reads, and no others.
namespace dredge::testing {

/// A value in Iceberg's single-value form, as bounds hold it.
[[nodiscard]] inline std::string encode_iceberg_value(const iceberg::Type& type, const iceberg::Value& value) {
    return iceberg::encode_value(type, value);
}

}  // namespace dredge::testing

namespace dredge::iceberg::detail::writing {

using Json = nlohmann::json;
using testing::AvroDatum;

inline Json field(const std::string& name, int id, Json type) {
    return {{"name", name}, {"field-id", id}, {"type", std::move(type)}};
}
inline Json nullable(Json type) { return Json::array({"null", std::move(type)}); }
inline Json array(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }
inline Json record(const std::string& name, std::vector<Json> fields) {
    return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

inline const char* avro_type(TypeKind kind) {
    switch (kind) {
        case TypeKind::boolean: return "boolean";
        case TypeKind::int32:
        case TypeKind::date: return "int";
        case TypeKind::float32: return "float";
        case TypeKind::float64: return "double";
        default: return kind == TypeKind::decimal || kind >= TypeKind::string ? "bytes" : "long";
    }
}

inline std::string entry_schema(const PartitionSpec& spec) {
    std::vector<Json> partition;
    partition.reserve(spec.fields.size());
    for (const PartitionField& part : spec.fields) {
        partition.push_back(field(part.name, part.id, nullable(avro_type(part.type.kind))));
    }
    const auto map = [](const char* name, int id, const char* value) {
        return field(name, id, array(record(name, {field("key", 0, "int"), field("value", 0, value)})));
    };
    const Json file = record(
        "file",
        {field("content", 134, "int"), field("file_path", 100, "string"), field("file_format", 101, "string"),
         field("partition", 102, record("part", partition)), field("record_count", 103, "long"),
         field("file_size_in_bytes", 104, "long"), map("value_counts", 109, "long"),
         map("null_value_counts", 110, "long"), map("nan_value_counts", 137, "long"), map("lower_bounds", 125, "bytes"),
         map("upper_bounds", 128, "bytes"), field("equality_ids", 135, array("int")),
         field("referenced_data_file", 143, "string"), field("content_offset", 144, nullable("long")),
         field("content_size_in_bytes", 145, nullable("long")), field("first_row_id", 142, nullable("long"))});
    return record("entry", {field("status", 0, "int"), field("sequence_number", 3, nullable("long")),
                            field("data_file", 2, file)})
        .dump();
}

inline void add(AvroDatum& datum, std::int64_t number) { datum.add_long(number); }
inline void add(AvroDatum& datum, const std::string& bytes) { datum.add_bytes(bytes); }

template <class Item>
void add(AvroDatum& datum, const std::optional<Item>& item) {
    datum.add_long(item ? 1 : 0);
    if (item) {
        add(datum, *item);
    }
}

template <class Item>
void add_map(AvroDatum& datum, const ContentFile& file, std::optional<Item> ColumnStatistics::* member) {
    for (const ColumnStatistics& column : file.columns) {
        if (column.*member) {
            add(datum.add_long(1).add_long(column.column_id), *(column.*member));
        }
    }
    datum.add_long(0);
}

inline void add_partition_value(AvroDatum& datum, const Type& type, const Value& value) {
    datum.add_long(is_null(value) ? 0 : 1);
    if (type.kind != TypeKind::boolean && std::holds_alternative<std::int64_t>(value)) {
        datum.add_long(std::get<std::int64_t>(value));
    } else if (!is_null(value)) {
        const std::string bytes = testing::encode_iceberg_value(type, value);
        type.kind == TypeKind::boolean || is_floating(type.kind) ? datum.add_fixed(bytes) : datum.add_bytes(bytes);
    }
}

/// An added entry leaves its sequence number to be inherited.
inline std::string entry(const ContentFile& file, int status, const PartitionSpec& spec) {
    const bool is_vector = file.content == Content::deletion_vector;
    AvroDatum datum;
    add(datum.add_long(status), status == 1 ? std::nullopt : std::optional{file.sequence_number});
    datum.add_long(is_vector ? 1 : static_cast<int>(file.content)).add_bytes(file.recorded_path);
    datum.add_bytes(is_vector ? "PUFFIN" : "PARQUET");
    for (std::size_t i = 0; i < spec.fields.size(); ++i) {
        add_partition_value(datum, spec.fields[i].type, file.partition.at(i));
    }
    datum.add_long(file.records).add_long(file.bytes);
    for (const auto count : {&ColumnStatistics::values, &ColumnStatistics::nulls, &ColumnStatistics::nans}) {
        add_map(datum, file, count);
    }
    add_map(datum, file, &ColumnStatistics::lower);
    add_map(datum, file, &ColumnStatistics::upper);
    for (const std::int32_t id : file.equality_ids) {
        datum.add_long(1).add_long(id);
    }
    add(datum.add_long(0).add_bytes(file.referenced_file), file.content_offset);
    add(datum, file.content_bytes);
    add(datum, file.first_row_id);
    return std::move(datum.bytes);
}

inline std::vector<PartitionSummary> summaries(std::span<const ContentFile> files, const PartitionSpec& spec) {
    std::vector<PartitionSummary> result(spec.fields.size(), {.has_null = false, .has_nan = false});
    for (std::size_t i = 0; i < result.size(); ++i) {
        std::vector<Value> values;
        for (const ContentFile& file : files) {
            if (is_null(file.partition[i])) {
                result[i].has_null = true;
            } else if (is_nan(file.partition[i])) {
                result[i].has_nan = true;
            } else {
                values.push_back(file.partition[i]);
            }
        }
        if (!values.empty()) {
            const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
            result[i].lower = testing::encode_iceberg_value(spec.fields[i].type, *lowest);
            result[i].upper = testing::encode_iceberg_value(spec.fields[i].type, *highest);
        }
    }
    return result;
}

inline std::string manifest_list(std::span<const Manifest> manifests, const testing::AvroFileOptions& options) {
    static const std::string schema =
        record("manifest_file",
               {field("manifest_path", 500, "string"), field("manifest_length", 501, "long"),
                field("partition_spec_id", 502, "int"), field("content", 517, "int"),
                field("sequence_number", 515, "long"), field("added_snapshot_id", 503, nullable("long")),
                field("added_files_count", 504, nullable("int")), field("existing_files_count", 505, nullable("int")),
                field("deleted_files_count", 506, nullable("int")), field("first_row_id", 520, nullable("long")),
                field("added_rows_count", 512, nullable("long")), field("existing_rows_count", 513, nullable("long")),
                field("deleted_rows_count", 514, nullable("long")),
                field("partitions", 507,
                      array(record("summary",
                                   {field("contains_null", 509, "boolean"), field("contains_nan", 518, "boolean"),
                                    field("lower_bound", 510, nullable("bytes")),
                                    field("upper_bound", 511, nullable("bytes"))})))})
            .dump();
    std::vector<std::string> records;
    for (const Manifest& manifest : manifests) {
        AvroDatum datum;
        datum.add_bytes(manifest.path).add_long(manifest.bytes).add_long(manifest.spec_id);
        datum.add_long(manifest.holds_deletes ? 1 : 0).add_long(manifest.sequence_number);
        for (const auto& number :
             {manifest.added_snapshot_id, manifest.files.added, manifest.files.existing, manifest.files.deleted,
              manifest.first_row_id, manifest.records.added, manifest.records.existing, manifest.records.deleted}) {
            add(datum, number);
        }
        for (const PartitionSummary& summary : manifest.partitions) {
            add(datum.add_long(1).add_boolean(summary.has_null).add_boolean(summary.has_nan.value_or(true)),
                summary.lower);
            add(datum, summary.upper);
        }
        records.push_back(datum.add_long(0).bytes);
    }
    return testing::avro_file(schema, records, options);
}

}  // namespace dredge::iceberg::detail::writing
