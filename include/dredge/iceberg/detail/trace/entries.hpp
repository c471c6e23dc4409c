#pragma once

#include <dredge/codec/avro/container.hpp>
#include <dredge/iceberg/detail/metadata/path_map.hpp>
#include <dredge/trace/detail/subject.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Reads a manifest or a manifest list by the names of its fields, whoever names the file, and removed entries too.
class EntrySearch {
public:
    /// All must outlive it.
    EntrySearch(const trace::detail::Probe& probe, const Metadata& metadata, const PathMap& paths)
        : probe_(&probe), metadata_(&metadata), paths_(&paths) {}

    /// Nothing for any other Avro file.
    std::optional<std::vector<trace::detail::Mention>> run(std::string_view content, std::string_view path,
                                                           const trace::detail::AvroSchemas& schemas) && {
        const avro::Container container(content, path);
        const auto schema = schemas.parse(container.schema_json(), path);
        if (schema->root().field("data_file") == nullptr && schema->root().field("manifest_path") == nullptr) {
            return std::nullopt;
        }
        std::vector<trace::detail::Mention> mentions;
        container.for_each_record([&](avro::Cursor& cursor) {
            entry_ = {.values = probe_->nothing_shown()};
            read_record(cursor, schema->root(), true);
            if (auto mention = mention_of(probe_->reveals(entry_.values), entry_.path)) {
                mention->kind = entry_.is_summary ? trace::Kind::partition_value : mention->kind;
                mentions.push_back(std::move(*mention));
            } else if (entry_.is_in_path) {
                mentions.push_back({trace::Kind::partition_value, entry_.path});
            }
        });
        return mentions;
    }

private:
    struct Entry {
        trace::detail::ShownValues values{};
        std::string path{};
        std::int32_t spec_id = 0;
        bool is_summary = false;
        bool is_in_path = false;
    };

    /// Calls `visit(column, shown)` if the query has the column of that id.
    template <class Visit>
    bool with_column(std::optional<std::int64_t> id, Visit visit) {
        for (std::size_t i = 0; id && i < entry_.values.size(); ++i) {
            const trace::detail::TracedColumn& column = probe_->query().columns()[i];
            if (std::ranges::any_of(column.stored, [&](const auto& stored) { return stored.id == id; })) {
                visit(column, entry_.values[i]);
                return true;
            }
        }
        return false;
    }

    /// A truncated value is shown as a bound is. No other transform keeps any of it.
    static std::optional<std::int64_t> source_of(const PartitionField& field) {
        const bool keeps_value =
            field.transform.kind == Transform::Kind::identity ||
            (field.transform.kind == Transform::Kind::truncate && field.type.kind == TypeKind::string);
        return keeps_value ? std::optional<std::int64_t>(field.source_id) : std::nullopt;
    }

    [[nodiscard]] const PartitionField* partition_field(const avro::Field& stored) const {
        for (const PartitionSpec& spec : metadata_->specs) {
            for (const PartitionField& field : spec.fields) {
                if (stored.id ? field.id == *stored.id : field.name == stored.name) {
                    return &field;
                }
            }
        }
        return nullptr;
    }

    std::string take_path(std::string_view recorded) {
        std::string path(paths_->locate(recorded, scratch_).path);
        entry_.is_in_path = entry_.is_in_path || probe_->is_in_path(path);
        return path;
    }

    void add_bound(std::optional<std::int64_t> id, std::string_view bytes) {
        constexpr std::int64_t deleted_files_path = 2147483546;
        if (id == deleted_files_path) {
            take_path(bytes);
        }
        with_column(id, [&](const trace::detail::TracedColumn& column, trace::detail::Shown& shown) {
            if (auto bound = sql::decode_value(column.field.type, bytes)) {
                shown.bounds.push_back(std::move(*bound));
            }
        });
    }

    void read_partition(avro::Cursor& cursor, const avro::Type& record) {
        for (const avro::Field& stored : record.fields) {
            const avro::Type& type = cursor.read_branch(*stored.type);
            const PartitionField* field = partition_field(stored);
            const auto read = [&](const trace::detail::TracedColumn& column, trace::detail::Shown& shown) {
                std::optional<sql::Value> value = trace::detail::read_avro_value(cursor, type, column);
                if (field->transform.kind == Transform::Kind::identity) {
                    shown.partition = std::move(value);
                } else if (value && !is_null(*value)) {
                    shown.bounds.push_back(std::move(*value));
                }
            };
            if (field == nullptr || !with_column(source_of(*field), read)) {
                cursor.skip(type);
            }
        }
    }

    void read_summaries(avro::Cursor& cursor, const avro::Type& list) {
        const PartitionSpec* spec = metadata_->spec(entry_.spec_id);
        entry_.is_summary = true;
        std::size_t position = 0;
        cursor.read_items([&] {
            const bool is_known = spec != nullptr && position < spec->fields.size();
            for (const avro::Field& field : cursor.read_branch(*list.items).fields) {
                const avro::Type& type = cursor.read_branch(*field.type);
                type.kind == avro::Kind::bytes
                    ? add_bound(is_known ? source_of(spec->fields[position]) : std::nullopt, cursor.read_bytes())
                    : cursor.skip(type);
            }
            ++position;
        });
    }

    static bool is_list_of_records(const avro::Type& type) {
        return type.kind == avro::Kind::array && type.items->without_null().kind == avro::Kind::record &&
               !type.items->takes_no_bytes;
    }

    void read_bounds(avro::Cursor& cursor, const avro::Type& list) {
        cursor.read_items([&] {
            std::optional<std::int64_t> id;
            for (const avro::Field& field : cursor.read_branch(*list.items).fields) {
                const avro::Type& type = cursor.read_branch(*field.type);
                if (type.kind == avro::Kind::int32) {
                    id = cursor.read_long();
                } else {
                    type.kind == avro::Kind::bytes ? add_bound(id, cursor.read_bytes()) : cursor.skip(type);
                }
            }
        });
    }

    void read_record(avro::Cursor& cursor, const avro::Type& record, bool is_top) {
        for (const avro::Field& field : record.fields) {
            const avro::Type& type = cursor.read_branch(*field.type);
            if (is_top && field.name == "data_file" && type.kind == avro::Kind::record) {
                read_record(cursor, type, false);
            } else if (field.name == "partition" && type.kind == avro::Kind::record) {
                read_partition(cursor, type);
            } else if (field.name == "file_path" && type.kind == avro::Kind::string) {
                entry_.path = take_path(cursor.read_bytes());
            } else if (field.name == "referenced_data_file" && type.kind == avro::Kind::string) {
                take_path(cursor.read_bytes());
            } else if (field.name == "partition_spec_id" && type.kind == avro::Kind::int32) {
                entry_.spec_id = cursor.read_int();
            } else if (field.name == "partitions" && is_list_of_records(type)) {
                read_summaries(cursor, type);
            } else if (field.name.ends_with("er_bounds") && is_list_of_records(type)) {
                read_bounds(cursor, type);
            } else {
                cursor.skip(type);
            }
        }
    }

    const trace::detail::Probe* probe_;
    const Metadata* metadata_;
    const PathMap* paths_;
    Entry entry_;
    std::string scratch_;
};

}  // namespace dredge::iceberg::detail
