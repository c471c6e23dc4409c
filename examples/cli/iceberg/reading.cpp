#include "reading.hpp"

#include <fmt/format.h>

namespace dredge::cli {
namespace {

std::string plain_text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

Json partition_json(const iceberg::Table& table, const iceberg::ContentFile& file) {
    const auto& fields = table.metadata().spec(file.spec_id)->fields;
    Json partition = Json::object();
    for (std::size_t i = 0; i < file.partition.size(); ++i) {
        partition[fields[i].name] = value_json(fields[i], file.partition[i]);
    }
    return partition;
}

}  // namespace

void TableFlags::add_to(Command& command) {
    command.argument("TABLE", table, "A table's folder, a metadata file, or NAMESPACE.TABLE with --catalog");
    catalog.add_to(command);
    command.flag("--ignore-totals", ignore_totals,
                 "Trust a manifest list that has fewer files than its snapshot's summary");
}

void ReadingFlags::add_to(Command& command) {
    command.option("--snapshot", snapshot.id, "Read this snapshot")
        .option("--ref", snapshot.ref, "Read this branch or tag")
        .option("--as-of", snapshot.as_of, "Read the snapshot that was current at this time");
    source.add_to(command);
}

IcebergTarget ReadingFlags::open() const {
    IcebergTarget target = open_iceberg(source.table, source.catalog);
    for (const std::string& notice : target.table.notices()) {
        Console::notice(notice);
    }
    return target;
}

Json id_json(std::optional<std::int64_t> snapshot_id) {
    return snapshot_id ? Json(std::to_string(*snapshot_id)) : Json();
}

Json table_json(const iceberg::Table& table, const iceberg::Snapshot* snapshot) {
    return {{"path", table.root()},
            {"metadata_file", table.metadata_file()},
            {"guess", table.is_guess()},
            {"snapshot_id", snapshot != nullptr ? id_json(snapshot->id) : Json()}};
}

Json value_json(const iceberg::Type& type, const std::optional<iceberg::Value>& value) {
    using iceberg::TypeKind;
    if (!value || std::holds_alternative<std::monostate>(*value)) {
        return {};
    }
    std::string text = iceberg::format_value(type, *value);
    const auto* floating = std::get_if<double>(&*value);
    const bool is_bare = type.kind == TypeKind::boolean || type.kind == TypeKind::int32 ||
                         type.kind == TypeKind::int64 || (floating != nullptr && std::isfinite(*floating));
    return is_bare ? Json::parse(text) : Json(std::move(text));
}

Json value_json(const iceberg::PartitionField& field, const std::optional<iceberg::Value>& value) {
    using Kind = iceberg::Transform::Kind;
    const bool is_period =
        field.transform.kind == Kind::month || field.transform.kind == Kind::hour || field.transform.kind == Kind::year;
    const Json plain = value_json(field.type, value);
    return is_period && !plain.is_null() ? Json(iceberg::format_value(field, *value)) : plain;
}

std::optional<iceberg::Value> bound_of(const iceberg::Type& type, const std::optional<std::string>& bytes) {
    return bytes ? iceberg::decode_value(type, *bytes) : std::nullopt;
}

std::string range_text(const Json& lower, const Json& upper) {
    const auto side = [](const Json& value) { return value.is_null() ? "-" : plain_text(value); };
    return lower == upper ? side(lower) : side(lower) + " to " + side(upper);
}

Json file_json(const iceberg::Table& table, const iceberg::ContentFile& file) {
    Json json{{"path", file.path},       {"content", to_string(file.content)},
              {"format", file.format},   {"records", file.records},
              {"bytes", file.bytes},     {"sequence_number", file.sequence_number},
              {"spec_id", file.spec_id}, {"partition", partition_json(table, file)}};
    if (file.first_row_id) {
        json["first_row_id"] = *file.first_row_id;
    }
    if (!file.equality_ids.empty()) {
        json["equality_ids"] = file.equality_ids;
    }
    if (!file.referenced_file.empty()) {
        json["referenced_file"] = table.resolve(file.referenced_file);
    }
    if (file.content == iceberg::Content::deletion_vector) {
        json["content_offset"] = or_null(file.content_offset);
        json["content_bytes"] = or_null(file.content_bytes);
    }
    return json;
}

std::vector<std::string> file_row(const iceberg::Table& table, const iceberg::ContentFile& file) {
    const Json values = partition_json(table, file);
    std::string partition;
    for (const auto& [name, value] : values.items()) {
        partition += fmt::format("{}{}={}", partition.empty() ? "" : ", ", name, plain_text(value));
    }
    return {short_path(table, file.path), std::to_string(file.records), format_bytes(file.bytes), partition};
}

std::string short_path(const iceberg::Table& table, std::string_view path) {
    detail::take_prefix(path, table.root() + "/");
    return std::string(path);
}

void show_rows(const Rows& with_heading, std::string_view alignment, std::size_t total) {
    if (total != 0) {
        Console::table(with_heading, alignment);
    }
    if (const std::size_t shown = with_heading.size() - 1; shown < total) {
        Console::line(fmt::format("  and {} more; --verbose lists all", total - shown));
    }
}

}  // namespace dredge::cli
