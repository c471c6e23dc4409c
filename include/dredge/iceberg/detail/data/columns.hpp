#pragma once

#include <dredge/iceberg/detail/metadata/field_tree.hpp>
#include <dredge/iceberg/files.hpp>
#include <dredge/iceberg/scan/fields.hpp>
#include <dredge/rewrite/table_files.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

// An Iceberg table's files, as `rewrite` takes them.
namespace dredge::iceberg::detail {

inline rewrite::TableFiles files_with(const AnyFs& fs, const Table& table, std::vector<Field> fields) {
    return {.fs = fs,
            .root = table.root(),
            .fields = std::move(fields),
            .matches_ids = true,
            .has_aliases = table.metadata().properties.contains(name_mapping_key),
            .heeds_calendars = false};
}

inline rewrite::Input input_of(const ContentFile& file) {
    return {.path = file.path,
            .bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(file.bytes, 0)),
            .rows = file.records < 0 ? std::nullopt : std::optional(static_cast<std::uint64_t>(file.records))};
}

/// Such as "is ORC, and Dredge reads only Parquet". Empty if Dredge can read it.
inline std::string why_unreadable(const ContentFile& file) {
    if (file.key_metadata) {
        return "is encrypted";
    }
    if (file.format == "parquet" || file.content == Content::deletion_vector) {
        return {};
    }
    const std::string format = file.format == "orc" ? "ORC" : (file.format == "avro" ? "Avro" : in_quotes(file.format));
    return "is " + format + ", and Dredge reads only Parquet";
}

/// The values of its identity partitions, and its row lineage if it has any. `fields` are those being read.
inline std::vector<rewrite::Fill> fills_of(const ContentFile& file, const Metadata& metadata,
                                           std::span<const Field> fields) {
    using enum rewrite::Fill::Kind;
    std::vector<rewrite::Fill> fills;
    const auto stored_name_of = [&](std::optional<std::int32_t> id) {
        const auto field = std::ranges::find(fields, id, &Field::id);
        return field == fields.end() ? "" : field->stored_name;
    };
    const std::vector<PartitionField>& parts = metadata.spec(file.spec_id)->fields;
    for (std::size_t i = 0; i < file.partition.size(); ++i) {
        if (parts[i].transform.kind == Transform::Kind::identity) {
            fills.push_back({stored_name_of(parts[i].source_id), file.partition[i], where_absent, parts[i].source_id});
        }
    }
    static const std::vector<Field> lineage = lineage_fields();
    if (file.first_row_id) {
        fills.push_back({stored_name_of(lineage[0].id), *file.first_row_id, counting});
        fills.push_back({stored_name_of(lineage[1].id), file.sequence_number, where_null});
    }
    return fills;
}

/// The field with that id inside the records that lead to it, with nothing beside it.
inline std::optional<Field> way_to(std::span<const Field> fields, std::int32_t id) {
    for (const Field& field : fields) {
        if (field.id == id) {
            return field;
        }
        if (auto inner = field.shape == Shape::record ? way_to(field.children, id) : std::nullopt) {
            Field record = field;
            record.children = {std::move(*inner)};
            return record;
        }
    }
    return std::nullopt;
}

/// The keys of an equality delete, in their newest types. They may have been dropped since.
inline std::vector<Field> key_fields(const Table& table, const ContentFile& deletes) {
    const Metadata& metadata = table.metadata();
    std::vector<Field> fields;
    for (const std::int32_t id : deletes.equality_ids) {
        const Column* column = metadata.column(id);
        if (column == nullptr || column->repeated || column->type.kind == TypeKind::other) {
            throw Error(ErrorKind::unsupported, deletes.path,
                        "it deletes by column " + std::to_string(id) +
                            ", which is no plain column of any of the table's schemas");
        }
        const auto schema =
            std::ranges::find(metadata.schemas, column, [&](const Schema& each) { return each.column(id); });
        fields.push_back(way_to(fields_of(table, schema->id), id).value());
    }
    if (fields.empty()) {
        throw Error(ErrorKind::corrupt, deletes.path, "it is an equality delete, and its manifest names no key");
    }
    return fields;
}

}  // namespace dredge::iceberg::detail
