#pragma once

#include <dredge/codec/batch_stream.hpp>
#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/codec/detail/writing/parquet_writer.hpp>

#include <memory>
#include <string_view>

// What is read and written again keeps its Parquet types, its field ids, and the entries of its
// footer that stay true. They travel in the metadata of the stream's schema and fields.
namespace dredge {

/// Reads the footer now, and the row groups in parallel as batches are asked for.
///
/// An INT96 timestamp is an instant, in microseconds, or in nanoseconds if it has any. To find that
/// out, the INT96 columns of a file that Spark did not write are read now too.
template <FileSystem Fs>
[[nodiscard]] BatchStream read_parquet(const Fs& fs, std::string_view path, std::size_t threads = 0) {
    const auto info = fs.stat(path);
    if (!info) {
        throw Error(ErrorKind::not_found, path, "there is no such file");
    }
    return detail::read_parquet_file(std::make_shared<detail::ParquetFile>(fs, path, info->bytes),
                                     {.threads = threads});
}

/// Writes `batches` with Snappy and page checksums, and returns the number of rows. The file is
/// published atomically, so after a failure whatever was at `path` is still there.
template <FileSystem Fs>
std::uint64_t write_parquet(const Fs& fs, std::string_view path, const BatchStream& batches, std::size_t threads = 0) {
    using Output = detail::ArrowOutput<decltype(fs.create(path, WriteMode::replace))>;
    const auto output = std::make_shared<Output>(fs.create(path, WriteMode::replace));
    const std::uint64_t rows = detail::write_parquet_to(output, output->fault(), path, batches, threads);
    output->commit();
    return rows;
}

}  // namespace dredge
