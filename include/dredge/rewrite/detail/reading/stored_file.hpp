#pragma once

#include <dredge/fs/any.hpp>
#include <dredge/fs/memory.hpp>
#include <dredge/rewrite/detail/pages/page_reader.hpp>

#include <arrow/io/memory.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace dredge::rewrite::detail {

/// The bytes of a Parquet file. A small one is fetched whole and at once, and a large one as it is asked for.
class StoredFile {
public:
    /// `bytes` is its size as far as that is known.
    StoredFile(AnyFs fs, std::string path, std::uint64_t bytes, bool is_small)
        : fs_(std::move(fs)), path_(std::move(path)), bytes_(bytes) {
        if (is_small) {
            whole_ = Bytes::of(read_file(fs_, path_));
            bytes_ = whole_.view.size();
        } else if (const std::optional<FileInfo> file = fs_.stat(path_)) {
            bytes_ = file->bytes;
        }
    }

    /// One that is in memory already. `path` is for messages.
    StoredFile(std::string path, std::string content)
        : fs_(MemoryFs()), path_(std::move(path)), bytes_(content.size()), whole_(Bytes::of(std::move(content))) {}

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }

    [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t length) const {
        if (offset > bytes_ || length > bytes_ - offset) {
            throw Error(ErrorKind::corrupt, path_, "the footer points past the end of the file");
        }
        if (whole_.owner) {
            return whole_.part(offset, length);
        }
        std::string content = fs_.read(path_, {offset, length});
        if (content.size() != length) {
            throw Error(ErrorKind::corrupt, path_, "the file is shorter than it was");
        }
        return Bytes::of(std::move(content));
    }

    /// Brings a chunk's start into the processor's cache, if it is in memory.
    void prefetch(const ChunkPlace& place) const {
        constexpr std::uint64_t line_bytes = 64;
        const std::uint64_t end =
            std::min<std::uint64_t>(place.offset + std::min(place.bytes, 32 * line_bytes), whole_.view.size());
        for (std::uint64_t offset = place.offset; offset < end; offset += line_bytes) {
            __builtin_prefetch(whole_.view.data() + offset);
        }
    }

    /// It must outlive the result.
    [[nodiscard]] PageReader pages(const ChunkPlace& place, std::size_t window_bytes) const {
        return {[this](std::uint64_t offset, std::size_t length) { return read(offset, length); }, place, window_bytes};
    }

    /// Calls `use(parquet::ParquetFileReader&)`, and names this file in whatever goes wrong.
    template <class Use>
    auto with_footer(Use use) const {
        const auto fault = std::make_shared<StorageFault>();
        return blaming(path_, [&] {
            return fault->explain(path_, [&] {
                std::shared_ptr<arrow::io::RandomAccessFile> input;
                if (whole_.owner) {
                    input = std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(whole_.view));
                } else {
                    input = std::make_shared<ArrowInput<AnyFs>>(fs_, path_, bytes_, fault);
                }
                return use(*parquet::ParquetFileReader::Open(input));
            });
        });
    }

private:
    AnyFs fs_;
    std::string path_;
    std::uint64_t bytes_;
    Bytes whole_;
};

inline ChunkPlace place_of(const parquet::ColumnChunkMetaData& chunk) {
    std::int64_t start = chunk.data_page_offset();
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
        start = start > 0 ? std::min(start, chunk.dictionary_page_offset()) : chunk.dictionary_page_offset();
    }
    if (start < 0 || chunk.total_compressed_size() < 0 || chunk.num_values() < 0) {
        throw_damaged("the footer gives a column a negative offset or size");
    }
    return {static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(chunk.total_compressed_size()),
            static_cast<std::uint64_t>(chunk.num_values())};
}

}  // namespace dredge::rewrite::detail
