#pragma once

#include <dredge/iceberg/detail/metadata/field_tree.hpp>
#include <dredge/iceberg/detail/metadata/json_fields.hpp>

#include <string>
#include <utility>

// The Avro schemas of manifests and manifest lists, for each format version.
namespace dredge::iceberg::detail {

inline Json avro_field(const std::string& name, int id, Json type) {
    return {{"name", name}, {"type", std::move(type)}, {"field-id", id}};
}

inline Json optional_field(const std::string& name, int id, Json type) {
    Json field = avro_field(name, id, Json::array({"null", std::move(type)}));
    field["default"] = nullptr;
    return field;
}

inline Json avro_record(const std::string& name, Json fields) {
    return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

inline Json avro_list(int element_id, Json items) {
    return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

inline Json column_map_field(const std::string& name, int id, int key_id, const char* value_type) {
    const Json pair = avro_record("k" + std::to_string(key_id) + "_v" + std::to_string(key_id + 1),
                                  {avro_field("key", key_id, "int"), avro_field("value", key_id + 1, value_type)});
    return optional_field(name, id, {{"type", "array"}, {"items", pair}, {"logicalType", "map"}});
}

/// The fewest that hold any number of that many digits.
inline std::size_t decimal_bytes(int digits) {
    Int128 largest = 0;
    for (int i = 0; i < std::min(digits, 38); ++i) {
        largest = (largest * 10) + 9;
    }
    return encode_decimal(largest).size();
}

/// Throws `unsupported` for a field whose values Dredge cannot read.
inline Json partition_type(const PartitionField& field) {
    const Type& type = field.type;
    const auto logical = [](const char* stored, const char* meaning) {
        return Json{{"type", stored}, {"logicalType", meaning}};
    };
    const auto fixed = [&](std::size_t size, const Json& more) {
        Json json{{"type", "fixed"}, {"name", "fixed_" + std::to_string(field.id)}, {"size", size}};
        json.update(more);
        return json;
    };
    if (is_timestamp(type.kind)) {
        Json json = logical("long", has_nanos(type.kind) ? "timestamp-nanos" : "timestamp-micros");
        json["adjust-to-utc"] = has_zone(type.kind);
        return json;
    }
    const int precision = precision_of(type);
    switch (type.kind) {
        case TypeKind::boolean: return "boolean";
        case TypeKind::int32: return "int";
        case TypeKind::int64: return "long";
        case TypeKind::float32: return "float";
        case TypeKind::float64: return "double";
        case TypeKind::date: return logical("int", "date");
        case TypeKind::time: return logical("long", "time-micros");
        case TypeKind::string: return "string";
        case TypeKind::binary: return "bytes";
        case TypeKind::uuid: return fixed(uuid_bytes, {{"logicalType", "uuid"}});
        case TypeKind::fixed: return fixed(static_cast<std::size_t>(precision), Json::object());
        case TypeKind::decimal:
            return fixed(decimal_bytes(precision),
                         {{"logicalType", "decimal"}, {"precision", precision}, {"scale", type.scale}});
        default: break;
    }
    if (field.transform.kind != Transform::Kind::none) {
        throw Error(ErrorKind::unsupported, "",
                    "Dredge does not know the values of the partition field " + in_quotes(field.name) + ", which is " +
                        in_quotes(field.transform.name) + " of column " + std::to_string(field.source_id));
    }
    return "int";
}

/// `other_fields` is the JSON of those that Dredge carries without knowing them, or empty.
inline std::string manifest_schema(int version, const PartitionSpec& spec, const std::string& other_fields) {
    Json partition = Json::array();
    for (const PartitionField& field : spec.fields) {
        partition.push_back(optional_field(avro_name(field.name, true), field.id, partition_type(field)));
    }
    Json file = Json::array();
    const auto add = [&](Json field, bool is_in_version = true) {
        if (is_in_version) {
            file.push_back(std::move(field));
        }
    };
    add(avro_field("content", 134, "int"), version >= 2);
    add(avro_field("file_path", 100, "string"));
    add(avro_field("file_format", 101, "string"));
    add(avro_field("partition", 102, avro_record("r102", partition)));
    add(avro_field("record_count", 103, "long"));
    add(avro_field("file_size_in_bytes", 104, "long"));
    add(avro_field("block_size_in_bytes", 105, "long"), version == 1);
    add(column_map_field("column_sizes", 108, 117, "long"));
    add(column_map_field("value_counts", 109, 119, "long"));
    add(column_map_field("null_value_counts", 110, 121, "long"));
    add(column_map_field("nan_value_counts", 137, 138, "long"));
    add(column_map_field("lower_bounds", 125, 126, "bytes"));
    add(column_map_field("upper_bounds", 128, 129, "bytes"));
    add(optional_field("key_metadata", 131, "bytes"));
    add(optional_field("split_offsets", 132, avro_list(133, "long")));
    add(optional_field("equality_ids", 135, avro_list(136, "int")), version >= 2);
    add(optional_field("sort_order_id", 140, "int"));
    add(optional_field("first_row_id", 142, "long"), version >= 3);
    add(optional_field("referenced_data_file", 143, "string"), version >= 2);
    add(optional_field("content_offset", 144, "long"), version >= 3);
    add(optional_field("content_size_in_bytes", 145, "long"), version >= 3);
    for (const Json& other : other_fields.empty() ? Json::array() : Json::parse(other_fields)) {
        add(other);
    }

    Json entry = Json::array({avro_field("status", 0, "int")});
    if (version == 1) {
        entry.push_back(avro_field("snapshot_id", 1, "long"));
    } else {
        entry.insert(entry.end(),
                     {optional_field("snapshot_id", 1, "long"), optional_field("sequence_number", 3, "long"),
                      optional_field("file_sequence_number", 4, "long")});
    }
    entry.push_back(avro_field("data_file", 2, avro_record("r2", file)));
    return avro_record("manifest_entry", entry).dump();
}

inline std::string list_schema(int version) {
    Json fields{avro_field("manifest_path", 500, "string"), avro_field("manifest_length", 501, "long"),
                avro_field("partition_spec_id", 502, "int")};
    if (version >= 2) {
        fields.insert(fields.end(), {avro_field("content", 517, "int"), avro_field("sequence_number", 515, "long"),
                                     avro_field("min_sequence_number", 516, "long")});
    }
    fields.push_back(avro_field("added_snapshot_id", 503, "long"));
    const auto count = version == 1 ? optional_field : avro_field;
    const Json summary = avro_record(
        "r508", {avro_field("contains_null", 509, "boolean"), optional_field("contains_nan", 518, "boolean"),
                 optional_field("lower_bound", 510, "bytes"), optional_field("upper_bound", 511, "bytes")});
    fields.insert(fields.end(), {count("added_files_count", 504, "int"), count("existing_files_count", 505, "int"),
                                 count("deleted_files_count", 506, "int"), count("added_rows_count", 512, "long"),
                                 count("existing_rows_count", 513, "long"), count("deleted_rows_count", 514, "long"),
                                 optional_field("partitions", 507, avro_list(508, summary)),
                                 optional_field("key_metadata", 519, "bytes")});
    if (version >= 3) {
        fields.push_back(optional_field("first_row_id", 520, "long"));
    }
    return avro_record("manifest_file", fields).dump();
}

/// As the metadata has them.
inline Json spec_fields_json(const PartitionSpec& spec) {
    Json fields = Json::array();
    for (const PartitionField& field : spec.fields) {
        fields.push_back({{"name", field.name},
                          {"transform", field.transform.name},
                          {"source-id", field.source_id},
                          {"field-id", field.id}});
    }
    return fields;
}

}  // namespace dredge::iceberg::detail
