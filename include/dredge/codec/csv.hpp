#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/text/csv_reader.hpp>
#include <dredge/codec/row_options.hpp>

#include <string_view>

namespace dredge {

/// Reads UTF-8 text whose first line names the columns. Times are ISO 8601, and bytes are Base64.
///
/// The header is read now, and the whole file too if `options.like` does not type every column.
/// A value that does not fit its type is an `invalid_argument` that names its row and column.
template <FileSystem Fs>
[[nodiscard]] BatchStream read_csv(const Fs& fs, std::string_view path, const RowOptions& options = {}) {
    detail::CsvFiles files(options);
    files.survey({fs, path});
    return files.open({fs, path});
}

}  // namespace dredge
