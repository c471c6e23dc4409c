#pragma once

#include <dredge/rewrite/table_files.hpp>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace dredge::rewrite {

/// Some rows of a file, as bytes. Values of one column are equal if their bytes are, whichever file they come from.
/// An integer is little-endian, text is itself, and every NaN is the same.
struct Cells {
    std::uint64_t first_row = 0;
    std::size_t rows = 0;
    std::vector<std::vector<std::optional<std::string_view>>> columns{};
    /// For each column, how many of the records around each null are there. Empty if the column has no null.
    std::vector<std::vector<std::int16_t>> depths{};
};

/// Reads every row of a file, deleted or not, with a column for each primitive of `table.fields`. None may be in a list
/// or a map. The cells last only for the call that receives them. It is for what a format must find out from rows, such
/// as which of them a delete file names.
void read_cells(const TableFiles& table, const Input& input, const std::function<void(const Cells&)>& visit);

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/cells.hpp>
#endif
