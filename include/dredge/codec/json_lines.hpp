#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/row_options.hpp>
#include <dredge/codec/row_report.hpp>
#include <dredge/fs/any.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// Reads UTF-8 text with one JSON object on each line, in the forms that `write_json_lines` gives.
///
/// The file is read through now, to find its fields. A value that does not fit its type is an
/// `invalid_argument` that names its line. A file without lines has no columns.
[[nodiscard]] BatchStream read_json_lines(const AnyFs& fs, std::string_view path, const RowOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] BatchStream read_json_lines(const Fs& fs, std::string_view path, const RowOptions& options = {}) {
    return read_json_lines(AnyFs(fs), path, options);
}

/// Writes one JSON object for each row, publishes the file atomically, and returns the number of rows.
///
/// What JSON has no form for is a string: decimals, NaN and the infinities, dates and times in
/// ISO 8601, and bytes in Base64. A day that only a legacy calendar can tell is `refused`.
std::uint64_t write_json_lines(const AnyFs& fs, std::string_view path, const BatchStream& batches,
                               std::size_t threads = 0);

template <FileSystem Fs>
std::uint64_t write_json_lines(const Fs& fs, std::string_view path, const BatchStream& batches,
                               std::size_t threads = 0) {
    return write_json_lines(AnyFs(fs), path, batches, threads);
}

/// Counts the rows, and keeps the first of them.
[[nodiscard]] RowReport sample_rows(const BatchStream& batches, std::size_t most_lines);

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/codec/detail/impl/json_lines.hpp>
#endif
