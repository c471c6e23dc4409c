#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/meaning/calendar.hpp>
#include <dredge/codec/detail/meaning/geo.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>

// Which entries of a Parquet footer stay true when the rows change. They travel as the schema's metadata.
namespace dredge::detail {

using Footer = std::map<std::string, std::string, std::less<>>;

/// The columns that the footer's own schemas describe. Like the notes on fields, it is never stored.
inline constexpr std::string_view described_columns_key = "dredge:described_columns";

inline constexpr std::string_view pandas_key = "pandas";

enum class EntryKind {
    of_rows,           ///< True of one file's rows, and so never kept.
    of_columns,        ///< A schema, true while the columns' names and types stay.
    of_exact_columns,  ///< The same, and their nullability too.
    of_pandas,         ///< A schema that allows more columns, and perhaps the labels of one file's rows.
    of_calendar,
    of_geometry,
    unknown,
};

inline EntryKind kind_of_entry(std::string_view key) {
    const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
        return std::ranges::any_of(starts, [&](std::string_view start) { return key.starts_with(start); });
    };
    if (starts_with_any(
            {"ARROW:schema", "hoodie_", "org.apache.hudi.", "com.uber.hoodie.", "content_defined_chunking"})) {
        return EntryKind::of_rows;
    }
    if (key == pandas_key) {
        return EntryKind::of_pandas;
    }
    if (key == "huggingface" || key == "r" || key == "org.apache.spark.sql.parquet.row.metadata") {
        return EntryKind::of_columns;
    }
    if (starts_with_any({"parquet.avro.schema", "avro.schema", "iceberg.schema", "parquet.proto.", "thrift.",
                         "pig.schema", "writer.model.name"})) {
        return EntryKind::of_exact_columns;
    }
    if (std::ranges::count(calendar_keys, key) != 0) {
        return EntryKind::of_calendar;
    }
    return key == "geo" ? EntryKind::of_geometry : EntryKind::unknown;
}

inline constexpr char required_sign = '\x01';

/// Text that is the same for columns of the same names and types, however Arrow holds them.
inline std::string columns_in_brief(const arrow::FieldVector& fields, bool are_named = true) {
    std::string text;
    for (const auto& field : fields) {
        const auto type = bare_type(field->type());
        std::string leaf = type->fields().empty() ? type->ToString() : "";
        leaf.erase(0, leaf.starts_with("large_") ? 6 : 0);
        text += (are_named ? field->name() : "") + (field->nullable() ? ':' : required_sign) + leaf;
        text += "<" + columns_in_brief(type->fields(), type->id() == arrow::Type::STRUCT) + ">";
    }
    return text;
}

inline Footer footer_of(const std::shared_ptr<const arrow::KeyValueMetadata>& metadata) {
    Footer footer;
    for (std::int64_t i = 0; metadata && i < metadata->size(); ++i) {
        footer.emplace(metadata->key(i), metadata->value(i));
    }
    return footer;
}

inline std::shared_ptr<arrow::KeyValueMetadata> metadata_of(const Footer& footer) {
    auto metadata = std::make_shared<arrow::KeyValueMetadata>();
    for (const auto& [key, value] : footer) {
        metadata->Append(key, value);
    }
    return metadata;
}

/// How pandas describes an index that it stored as a range and not as a column, or nothing.
inline JsonMembers range_index_of(const JsonMembers& pandas) {
    const auto indexes = pandas.find("index_columns");
    const auto parts = indexes == pandas.end() ? std::vector<std::string_view>() : json_parts(indexes->second);
    return parts.empty() ? JsonMembers() : json_members(parts.front());
}

/// A range labels rows by their places, which a change shifts.
inline std::string without_range_index(const std::string& entry) {
    JsonMembers pandas = json_members(entry);
    if (range_index_of(pandas).empty()) {
        return entry;
    }
    pandas["index_columns"] = "[]";
    return json_object(pandas);
}

/// Spark's schema also holds types that Parquet has not, so it is loosened and not dropped.
inline std::string with_nulls_allowed(std::string schema) {
    for (const std::string claim : {R"("nullable":)", R"("containsNull":)", R"("valueContainsNull":)"}) {
        schema = replaced(schema, claim + "false", claim + "true");
    }
    return schema;
}

/// Whether `field`, or one inside it, takes its coordinate system from the footer's entry `key`.
inline bool refers_to(const arrow::Field& field, const std::string& key) {
    return note_of(field, logical_type_note).ends_with(":projjson:" + key) ||
           std::ranges::any_of(field.type()->fields(), [&](const auto& child) { return refers_to(*child, key); });
}

/// Gathers the footer of a file with `fields`, whose rows come from the inputs that are added.
///
/// The first input decides the calendar. An entry of unknown meaning stays if the first has it and no
/// other contradicts it.
class CommonFooter {
public:
    explicit CommonFooter(arrow::FieldVector fields)
        : fields_(std::move(fields)), columns_(columns_in_brief(fields_)) {}

    void add(const arrow::Schema& input, std::string_view file) {
        Footer entries = footer_of(input.metadata());
        const auto noted = entries.extract(std::string(described_columns_key));
        const std::string described = noted ? noted.mapped() : columns_in_brief(input.fields());
        geo_.add(value_in(input.metadata(), "geo"), input.fields(), file);
        for (const auto& [key, value] : entries) {
            const EntryKind kind = kind_of_entry(key);
            if (kind == EntryKind::unknown) {
                add_unknown(key, value, file);
            } else if ((kind == EntryKind::of_calendar && is_first_) ||
                       ((kind == EntryKind::of_exact_columns || kind == EntryKind::of_columns) &&
                        described == columns_)) {
                footer_.emplace(key, value);
            } else if (kind == EntryKind::of_columns && as_nullable(described) == as_nullable(columns_)) {
                footer_.emplace(key, with_nulls_allowed(value));
            } else if (kind == EntryKind::of_pandas && as_nullable(columns_).starts_with(as_nullable(described))) {
                footer_.emplace(key, without_range_index(value));
            }
        }
        is_first_ = false;
    }

    [[nodiscard]] Footer entries() const {
        Footer footer = footer_;
        if (std::string geo = geo_.text(fields_); !geo.empty()) {
            footer["geo"] = std::move(geo);
        }
        return footer;
    }

    [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const {
        Footer footer = entries();
        if (footer.empty()) {
            return arrow::schema(fields_);
        }
        footer.emplace(described_columns_key, columns_);
        return arrow::schema(fields_, metadata_of(footer));
    }

private:
    static std::string as_nullable(std::string columns) {
        std::ranges::replace(columns, required_sign, ':');
        return columns;
    }

    void add_unknown(const std::string& key, const std::string& value, std::string_view file) {
        const bool is_crs = std::ranges::any_of(fields_, [&](const auto& field) { return refers_to(*field, key); });
        if (is_first_ || is_crs) {
            footer_.emplace(key, value);
        }
        if (const auto known = footer_.find(key); known != footer_.end() && known->second != value) {
            if (is_crs) {
                throw Error(ErrorKind::refused, file,
                            "the coordinate system " + in_quotes(key) +
                                " differs from an earlier input's; convert one of them");
            }
            footer_.erase(known);
        }
    }

    arrow::FieldVector fields_;
    std::string columns_;
    Footer footer_;
    GeoMetadata geo_;
    bool is_first_ = true;
};

inline CommonFooter common_footer(arrow::FieldVector fields, std::span<const BatchStream> inputs) {
    CommonFooter footer(std::move(fields));
    for (const BatchStream& input : inputs) {
        footer.add(*input.schema(), input.name());
    }
    return footer;
}

/// What stays true of the footer of `schema` whatever the rows are.
inline CommonFooter lasting_footer(const arrow::Schema& schema, std::string_view file) {
    CommonFooter footer(schema.fields());
    footer.add(schema, file);
    return footer;
}

}  // namespace dredge::detail
