#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/fs/any.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

// What is read and written again keeps its Parquet types, its field ids, and the entries of its
// footer that stay true. They travel in the metadata of the stream's schema and fields.
namespace dredge {

/// Reads the footer now, and the row groups in parallel as batches are asked for.
///
/// An INT96 timestamp is an instant, in microseconds, or in nanoseconds if it has any. To find that
/// out, the INT96 columns of a file that Spark did not write are read now too.
[[nodiscard]] BatchStream read_parquet(const AnyFs& fs, std::string_view path, std::size_t threads = 0);

template <ReadableFileSystem Fs>
[[nodiscard]] BatchStream read_parquet(const Fs& fs, std::string_view path, std::size_t threads = 0) {
    return read_parquet(AnyFs(fs), path, threads);
}

/// Writes `batches` with Snappy and page checksums, and returns the number of rows. The file is
/// published atomically, so after a failure whatever was at `path` is still there.
std::uint64_t write_parquet(const AnyFs& fs, std::string_view path, const BatchStream& batches,
                            std::size_t threads = 0);

template <FileSystem Fs>
std::uint64_t write_parquet(const Fs& fs, std::string_view path, const BatchStream& batches, std::size_t threads = 0) {
    return write_parquet(AnyFs(fs), path, batches, threads);
}

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/codec/detail/impl/parquet.hpp>
#endif
