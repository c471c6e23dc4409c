#pragma once

#include <dredge/codec/row_set.hpp>
#include <dredge/trace/detail/shown_values.hpp>

#include <cstdint>
#include <string>

namespace dredge::trace::detail {

/// What is known of a file before it is opened.
struct FileShape {
    ShownValues known{};  ///< Its partition values.
    /// It has whole rows of the table, under the table's ids or stored names. Any other file may have only some of the
    /// columns, under any of their names.
    bool has_whole_rows = false;
    bool matches_ids = false;
    /// Nothing says what its columns are, so all its text is searched too.
    bool is_foreign = false;
    /// It has no rows, and only its text is searched.
    bool is_metadata = false;
};

/// What one file holds.
struct Hits {
    RowSet rows{};  ///< Their positions, where the format has any.
    std::uint64_t count = 0;
    bool is_in_dropped_column = false;
    bool is_in_dictionary = false;
    bool is_in_footer = false;
    bool is_in_text = false;
    std::string doubt{};  ///< Why it may hold more; empty if it cannot.

    /// All of them, if their positions are not known.
    [[nodiscard]] std::uint64_t count_without(const RowSet& deleted) const {
        std::uint64_t left = count;
        rows.for_each([&](std::uint64_t row) { left -= deleted.contains(row) ? 1 : 0; });
        return left;
    }
};

}  // namespace dredge::trace::detail
