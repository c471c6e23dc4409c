#pragma once

#include <dredge/codec/row_set.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/rewrite/plan.hpp>
#include <dredge/table/sql/field.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace dredge::rewrite {

/// Gives a column values that its file does not hold. Only `where_absent` reaches below the top level.
struct Fill {
    enum class Kind : std::uint8_t {
        always,        ///< Whatever the file holds.
        where_null,    ///< Of a 64-bit integer.
        counting,      ///< The same, plus the row's position in its file.
        where_absent,  ///< If the file has no column with its id.
    };

    std::string stored_name{};
    sql::Value value{};
    Kind kind = Kind::always;
    std::optional<std::int32_t> id{};
};

/// What a table says of a file's rows, beyond what the file does.
struct Amendments {
    RowSet deleted{};
    std::vector<Fill> fills{};
};

/// How a table's Parquet files become its rows. A format makes one, to read or to rewrite them.
///
/// A column that a file lacks has its `initial_default` or is null, one that `fields` lacks is left out, and a narrower
/// type is widened.
struct TableFiles {
    AnyFs fs;
    std::string root{};
    std::vector<sql::Field> fields{};
    /// Fields that have an id are found by that, and not by their stored name.
    bool matches_ids = false;
    /// Called once for each input that is opened, on any thread. It may be empty.
    std::function<Amendments(const Input&)> amend{};
    /// With `matches_ids`, a file that has none is read by the fields' aliases, and not refused.
    bool has_aliases = false;
    /// New files have a required field as required and a variant as annotated, however their inputs had them.
    bool stores_strictly = false;
    /// Dates mean what Spark's marks in a footer say. Otherwise they are always Gregorian.
    bool heeds_calendars = true;
    /// A deleted row past a file's end is no damage.
    bool forgives_stray_deletes = false;

    [[nodiscard]] static bool is_whole(std::string_view path) {
        return path.starts_with('/') || path.find("://") != std::string_view::npos;
    }

    [[nodiscard]] std::string whole_path(const std::string& path) const {
        return is_whole(path) ? path : join_path(root, path);
    }
};

}  // namespace dredge::rewrite
