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

/// Gives a top-level column values that its file does not hold.
struct Fill {
    enum class Kind : std::uint8_t {
        always,      ///< Whatever the file holds.
        where_null,  ///< Of a 64-bit integer.
        counting,    ///< The same, plus the row's position in its file.
    };

    std::string stored_name{};
    sql::Value value{};
    Kind kind = Kind::always;
};

/// What a table says of a file's rows, beyond what the file does.
struct Amendments {
    RowSet deleted{};
    std::vector<Fill> fills{};
};

/// How a table's Parquet files become its rows. A format makes one, to read or to rewrite them.
///
/// A column that a file lacks is null, one that `fields` lacks is left out, and a narrower type is widened.
struct TableFiles {
    AnyFs fs;
    std::string root{};
    std::vector<sql::Field> fields{};
    /// Fields that have an id are found by that, and not by their stored name.
    bool matches_ids = false;
    /// Called once for each input that is opened, on any thread. It may be empty.
    std::function<Amendments(const Input&)> amend{};

    [[nodiscard]] std::string whole_path(const std::string& path) const {
        return path.starts_with('/') || path.find("://") != std::string::npos ? path : join_path(root, path);
    }
};

}  // namespace dredge::rewrite
