#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/row_options.hpp>
#include <dredge/fs/any.hpp>

#include <string_view>

namespace dredge {

/// Reads UTF-8 text whose first line names the columns. Times are ISO 8601, and bytes are Base64.
///
/// The header is read now, and the whole file too if `options.like` does not type every column.
/// A value that does not fit its type is an `invalid_argument` that names its row and column.
[[nodiscard]] BatchStream read_csv(const AnyFs& fs, std::string_view path, const RowOptions& options = {});

template <ReadableFileSystem Fs>
[[nodiscard]] BatchStream read_csv(const Fs& fs, std::string_view path, const RowOptions& options = {}) {
    return read_csv(AnyFs(fs), path, options);
}

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/codec/detail/impl/csv.hpp>
#endif
