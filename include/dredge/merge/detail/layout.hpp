#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/column_view.hpp>
#include <dredge/codec/detail/meaning/names.hpp>
#include <dredge/merge/arrow_value.hpp>

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The schema of a merge, and where its keys, ordering fields and delete markers lie in it.
namespace dredge::detail::columnar {

/// A column, or a field of a struct column.
struct ColumnName {
    std::string name;
    std::size_t column = 0;
    std::vector<std::size_t> path{};
};

/// The field of this name, or else the only one that has it in another case.
inline arrow::FieldVector::const_iterator find_field(const arrow::FieldVector& fields, const std::string& name) {
    const auto is_alike = [folded = folded_name(name)](const auto& field) {
        return folded_name(field->name()) == folded;
    };
    const auto exact = std::ranges::find(fields, name, &arrow::Field::name);
    return exact == fields.end() && std::ranges::count_if(fields, is_alike) == 1
               ? std::ranges::find_if(fields, is_alike)
               : exact;
}

/// `name` may be like "source.ts". A column whose own name has the dot comes first.
inline std::optional<ColumnName> find_column(const arrow::Schema& schema, std::string_view name) {
    ColumnName found{std::string(name)};
    const bool is_whole = find_field(schema.fields(), found.name) != schema.fields().end();
    const arrow::FieldVector* fields = &schema.fields();
    const arrow::FieldVector none;
    for (const std::string_view part : is_whole ? std::vector{name} : split(name, '.')) {
        const auto field = find_field(*fields, std::string(part));
        if (field == fields->end()) {
            return std::nullopt;
        }
        found.path.push_back(static_cast<std::size_t>(field - fields->begin()));
        fields = (*field)->type()->id() == arrow::Type::STRUCT ? &(*field)->type()->fields() : &none;
    }
    found.column = found.path.front();
    found.path.erase(found.path.begin());
    return found;
}

/// `role` is like "key column".
inline ColumnName require_column(const arrow::Schema& schema, std::string_view name, std::string_view role,
                                 std::string_view file) {
    if (auto found = find_column(schema, name)) {
        return std::move(*found);
    }
    std::string names;
    for (const auto& field : schema.fields()) {
        names += (names.empty() ? "" : ", ") + field->name();
    }
    throw Error(ErrorKind::invalid_argument, file,
                "there is no " + std::string(role) + " " + in_quotes(name) + "; the columns are " + in_quotes(names));
}

inline std::shared_ptr<arrow::DataType> type_of(const arrow::Schema& schema, const ColumnName& name) {
    auto type = schema.fields()[name.column]->type();
    for (const std::size_t child : name.path) {
        type = type->fields()[child]->type();
    }
    return type;
}

/// `type` with every field of a struct nullable, since another input may lack it.
inline std::shared_ptr<arrow::DataType> loosened(const std::shared_ptr<arrow::DataType>& type) {
    arrow::FieldVector fields = type->fields();
    for (auto& field : fields) {
        field = field->WithType(loosened(field->type()))->WithNullable(true);
    }
    if (type->id() == arrow::Type::MAP) {
        return arrow::map(type->field(0)->type()->field(0)->type(), fields[0]->type()->field(1));
    }
    return with_fields(type, fields);
}

/// A row is a delete if the column holds `value` as text, or is true if there is none.
struct MarkerColumn {
    ColumnName column;
    std::string value;
    /// Whether text that is `value` but for its case or spaces is an error, and not a live row.
    bool is_wary = false;
};

/// Counts of rows, for a caller that must report them.
struct Tally {
    std::atomic<std::uint64_t> changes = 0;  ///< The caller's to count.
    std::atomic<std::uint64_t> inserted = 0;
    std::atomic<std::uint64_t> updated = 0;
    std::atomic<std::uint64_t> deleted = 0;
};

struct Layout {
    std::shared_ptr<arrow::Schema> schema;
    std::shared_ptr<arrow::Schema> output;  ///< The first so many columns of `schema`.
    std::vector<ColumnName> columns{};      ///< Every column of `schema`.
    std::vector<ColumnName> keys{};
    std::vector<ColumnName> reads{};  ///< The policy's `Reads`, in their order.
    std::vector<ColumnName> order_by{};
    std::vector<MarkerColumn> markers{};
    std::optional<std::size_t> absences{};  ///< The column that says which others a row lacks.
    /// Whether a base row that is marked as a delete is left out even if no change meets it.
    bool drops_marked_base_rows = true;
    /// Whether `should_flush` is asked about a base row that no change meets.
    bool filters_base = false;
    std::shared_ptr<Tally> tally{};  ///< May be null.

    [[nodiscard]] bool is_key(const ColumnName& name) const {
        return std::ranges::any_of(
            keys, [&](const ColumnName& key) { return key.column == name.column && key.path == name.path; });
    }
};

}  // namespace dredge::detail::columnar
