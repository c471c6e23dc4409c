#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/rewrite/table_files.hpp>
#include <dredge/table/sql/filter.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace dredge::rewrite {

struct ReadOptions {
    /// Keeps just the rows for which it is true. Arithmetic, functions and LIKE with more than a prefix are refused.
    sql::Filter filter{};
    /// Top-level ones, by name. Empty for all.
    std::vector<std::string> columns{};
    std::size_t threads = 0;
};

/// The rows of these files in their order, as a rewrite would see them, under the names that the table shows.
///
/// A variant is a record of its `value` and its `metadata`. A shredded one is `unsupported`. A date or an instant
/// that would be another day outside Spark's legacy calendar is `refused`.
[[nodiscard]] BatchStream read_rows(TableFiles table, std::vector<Input> inputs, const ReadOptions& options = {});

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/read.hpp>
#endif
