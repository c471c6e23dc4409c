#pragma once

#include <dredge/table/sql/schema.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge::sql {

enum class Shape : std::uint8_t {
    primitive,
    nothing,  ///< It is always null.
    record,
    list,     ///< Its one child is the element.
    map,      ///< Its children are the key and the value.
    variant,  ///< Each file lays it out in its own way.
};

/// A column of a table, with all that lies inside it.
struct Field {
    std::string name{};
    std::string stored_name{};  ///< In data files and statistics.
    std::optional<std::int32_t> id{};
    Shape shape = Shape::primitive;
    Type type{};
    int precision = 0;  ///< The digits of a decimal, the bits of an integer, or the bytes of a fixed value.
    bool required = false;
    std::vector<Field> children{};
    /// Its names in files that have no ids.
    std::vector<std::string> aliases{};
    /// Its value in files that lack it. For a record, null stands for one whose fields take their own defaults. For
    /// any other nested default, this is its JSON.
    std::optional<Value> initial_default{};
    /// What a writer gives a new row that has no value for it.
    std::optional<Value> write_default{};
};

/// Every field at any depth, as filters name them. Each column's id is its position.
struct FieldIndex {
    Schema schema{};
    std::vector<std::vector<std::string>> stored_paths{};

    explicit FieldIndex(std::span<const Field> fields) { add(fields, {}, {}); }

private:
    void add(std::span<const Field> fields, const Column& parent, const std::vector<std::string>& stored_path) {
        for (const Field& field : fields) {
            // Writers do not always keep to a column's nullability, so a filter may not rely on it.
            Column column{static_cast<std::int32_t>(stored_paths.size()), parent.path, field.type, false,
                          parent.repeated};
            column.path.push_back(field.name);
            std::vector<std::string> stored = stored_path;
            stored.push_back(field.stored_name);
            schema.columns.push_back(column);
            stored_paths.push_back(stored);
            column.repeated = column.repeated || field.shape != Shape::record;
            add(field.children, column, stored);
        }
    }
};

}  // namespace dredge::sql
