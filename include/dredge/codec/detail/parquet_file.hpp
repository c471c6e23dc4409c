#pragma once

#include <dredge/codec/detail/arrow_io.hpp>

#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <memory>
#include <string>

namespace dredge::detail {

/// An open Parquet file, with its footer read.
class ParquetFile {
public:
    /// `bytes` is the file's size. A small file is fetched whole, in one request.
    template <ReadableFileSystem Fs>
    ParquetFile(const Fs& fs, std::string_view path, std::uint64_t bytes) : path_(path), bytes_(bytes) {
        constexpr std::uint64_t small_file_bytes = 4U << 20U;
        if (bytes <= small_file_bytes) {
            input_ = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(read_file(fs, path)));
        } else {
            input_ = std::make_shared<ArrowInput<Fs>>(fs, path, bytes, fault_);
        }
        read_footer();
    }

    /// Parquet bytes that are already in memory. `path` names them in errors.
    ParquetFile(std::shared_ptr<arrow::Buffer> content, std::string_view path)
        : path_(path),
          bytes_(static_cast<std::uint64_t>(content->size())),
          input_(std::make_shared<arrow::io::BufferReader>(std::move(content))) {
        read_footer();
    }

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
    [[nodiscard]] const parquet::FileMetaData& metadata() const { return *metadata_; }

    /// A column reader for one thread. Use it inside `guarded`.
    [[nodiscard]] std::unique_ptr<parquet::ParquetFileReader> open_columns() const {
        parquet::ReaderProperties properties;
        properties.set_page_checksum_verification(true);
        return parquet::ParquetFileReader::Open(input_, properties, metadata_);
    }

    /// An Arrow reader for one thread. Use it inside `guarded`.
    [[nodiscard]] std::unique_ptr<parquet::arrow::FileReader> open_arrow(
        parquet::ArrowReaderProperties properties = parquet::ArrowReaderProperties()) const {
        properties.set_pre_buffer(false);  // It would read on Arrow's own threads, after we may be gone.
        return unwrap(parquet::arrow::FileReader::Make(arrow::default_memory_pool(), open_columns(), properties),
                      path_);
    }

    /// Runs `action`, turning whatever Arrow or Parquet throws into an `Error` that names this file.
    template <class Action>
    auto guarded(Action action) const {
        return fault_->explain(path_, std::move(action));
    }

private:
    void read_footer() {
        guarded([&] { metadata_ = open_columns()->metadata(); });
    }

    std::string path_;
    std::uint64_t bytes_;
    std::shared_ptr<StorageFault> fault_ = std::make_shared<StorageFault>();
    std::shared_ptr<arrow::io::RandomAccessFile> input_;
    std::shared_ptr<parquet::FileMetaData> metadata_;
};

}  // namespace dredge::detail
