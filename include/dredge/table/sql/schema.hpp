#pragma once

#include <dredge/table/sql/value.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::sql {

/// A field at any depth.
struct Column {
    std::int32_t id = 0;
    /// From the top level down. Lists and maps add "element", "key" and "value".
    std::vector<std::string> path{};
    Type type{};
    bool required = false;  ///< It and all that contains it are never null.
    bool repeated = false;  ///< It is inside a list or a map.

    [[nodiscard]] std::string name() const { return detail::joined(path, "."); }
};

struct Schema {
    std::int32_t id = 0;
    /// Every field, each before those that it contains.
    std::vector<Column> columns{};

    [[nodiscard]] const Column* column(std::int32_t column_id) const {
        const auto found = std::ranges::find(columns, column_id, &Column::id);
        return found == columns.end() ? nullptr : &*found;
    }
};

}  // namespace dredge::sql
