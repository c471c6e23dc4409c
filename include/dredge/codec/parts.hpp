#pragma once

#include <dredge/codec/common_schema.hpp>
#include <dredge/codec/csv.hpp>
#include <dredge/codec/json_lines.hpp>
#include <dredge/codec/parquet.hpp>
#include <dredge/codec/row_options.hpp>

#include <cstdint>
#include <string_view>
#include <vector>

namespace dredge {

struct Parts {
    std::vector<BatchStream> streams;  ///< One for each file that has columns.
    std::uint64_t bytes = 0;           ///< Of those files, which is what `on_progress` adds up to.
};

/// Opens a file, or each file of a folder as Spark and Hive write them. `chain_streams` makes them one.
///
/// Files come in order of their paths, with the numbers in those compared by value.
/// A name that ends in ".csv" or ".tsv" is CSV; in ".jsonl", ".ndjson" or ".json", JSON Lines; any
/// other is Parquet. A folder like "day=2026-01-01" adds a column. Names that start with "." or "_"
/// are passed over. The folder of a table is `refused`, since only its log knows which files count.
[[nodiscard]] Parts read_parts(const AnyFs& fs, std::string_view path, const RowOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] Parts read_parts(const Fs& fs, std::string_view path, const RowOptions& options = {}) {
    return read_parts(AnyFs(fs), path, options);
}

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/codec/detail/impl/parts.hpp>
#endif
