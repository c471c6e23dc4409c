#pragma once

#include <dredge/codec/detail/arrow_io.hpp>
#include <dredge/core/optional_members.hpp>

#include <arrow/io/memory.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

namespace dredge::detail {

class ParquetFile;

/// Reads and decompresses the pages of a flat column, in place of Arrow. The file outlives the result.
using PageSource =
    std::function<std::unique_ptr<parquet::PageReader>(const ParquetFile&, const parquet::ColumnChunkMetaData&)>;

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
            best_read_bytes_ = traits_of(fs).best_read_bytes;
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
    [[nodiscard]] std::int64_t batch_bytes() const { return batch_bytes_; }
    [[nodiscard]] const parquet::FileMetaData& metadata() const { return *metadata_; }

    /// Readers then hold a few MiB of each column and not its whole chunk, and give batches that stay in the cache
    /// through several steps. Call it before any is opened.
    void read_in_pieces(PageSource pages = {}) {
        pages_ = std::move(pages);
        batch_bytes_ = 512 << 10;
        constexpr std::int64_t all_columns_bytes = 32 << 20;
        const std::int64_t share = all_columns_bytes / std::max(metadata_->num_columns(), 1);
        const std::int64_t piece = std::min(share, static_cast<std::int64_t>(std::min(best_read_bytes_, bytes_)));
        piece_bytes_ = best_read_bytes_ == 0 ? 0 : std::max<std::int64_t>(piece, 128 << 10);
    }

    /// How much of a column to fetch at once.
    [[nodiscard]] std::size_t piece_bytes() const {
        return piece_bytes_ != 0 ? static_cast<std::size_t>(piece_bytes_) : bytes_;
    }

    /// Exactly these bytes. Use it inside `guarded`.
    [[nodiscard]] std::shared_ptr<arrow::Buffer> fetch(std::uint64_t offset, std::size_t length) const {
        if (offset > bytes_ || length > bytes_ - offset) {
            throw parquet::ParquetException("the footer points past the end of the file");
        }
        PARQUET_ASSIGN_OR_THROW(auto bytes,
                                input_->ReadAt(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(length)));
        return std::cmp_equal(bytes->size(), length)
                   ? bytes
                   : throw parquet::ParquetException("the file is shorter than it was");
    }

    /// `group` is of `open_columns`. Use it inside `guarded`.
    [[nodiscard]] std::shared_ptr<parquet::ColumnReader> open_flat(parquet::RowGroupReader& group, int column) const {
        if (!pages_) {
            return group.Column(column);
        }
        return parquet::ColumnReader::Make(metadata_->schema()->Column(column),
                                           pages_(*this, *group.metadata()->ColumnChunk(column)));
    }

    /// A column reader for one thread. Use it inside `guarded`.
    [[nodiscard]] std::unique_ptr<parquet::ParquetFileReader> open_columns() const {
        parquet::ReaderProperties properties;
        properties.set_page_checksum_verification(true);
        if (piece_bytes_ != 0) {
            properties.enable_buffered_stream();
            properties.set_buffer_size(piece_bytes_);
        }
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
    std::uint64_t best_read_bytes_ = 0;  ///< 0 if it is all in memory.
    std::int64_t piece_bytes_ = 0;
    PageSource pages_;
    std::int64_t batch_bytes_ = 16 << 20;
    std::shared_ptr<StorageFault> fault_ = std::make_shared<StorageFault>();
    std::shared_ptr<arrow::io::RandomAccessFile> input_;
    std::shared_ptr<parquet::FileMetaData> metadata_;
};

}  // namespace dredge::detail
