#pragma once

#include <dredge/codec/detail/parquet_reader.hpp>
#include <dredge/hudi/detail/avro_columns.hpp>
#include <dredge/hudi/detail/log_format.hpp>

#include <memory>
#include <string>

// The rows of a data block, in the types that its writer gave them.
namespace dredge::hudi::detail {

using dredge::detail::BatchCursor;

/// It holds one batch and one window of the file at a time.
class AvroBlockRows {
public:
    AvroBlockRows(const LogBlock& block, const arrow::Schema& wanted, std::string path)
        : path_(std::move(path)),
          schema_(block.header(Header::schema), path_),
          columns_(schema_.root().without_null(), wanted, path_),
          records_(block, path_) {}
    AvroBlockRows(const AvroBlockRows&) = delete;
    AvroBlockRows& operator=(const AvroBlockRows&) = delete;
    ~AvroBlockRows() = default;

    /// Null at the end.
    Batch next() {
        constexpr std::size_t most_bytes = 8U << 20U;
        for (std::size_t bytes = 0; bytes < most_bytes && columns_.rows() < dredge::detail::max_batch_rows;) {
            const std::optional<std::string_view> record = records_.next();
            if (!record) {
                break;
            }
            columns_.append(*record);
            bytes += record->size();
        }
        return columns_.rows() == 0 ? nullptr : columns_.finish();
    }

private:
    std::string path_;
    avro::Schema schema_;
    AvroColumns columns_;
    AvroRecords records_;
};

inline void require_data_block(const LogBlock& block, std::string_view path) {
    if (block.type != BlockType::avro && block.type != BlockType::parquet) {
        const std::string type =
            block.type == BlockType::hfile ? "HFile" : std::to_string(static_cast<std::uint32_t>(block.type));
        throw Error(ErrorKind::unsupported, path, "log blocks of type " + type + " are not supported");
    }
}

/// The columns that `wanted` has by name.
inline BatchCursor rows_of_block(const LogBlock& block, const arrow::Schema& wanted, const std::string& path) {
    require_data_block(block, path);
    if (block.type == BlockType::avro) {
        return [rows = std::make_shared<AvroBlockRows>(block, wanted, path)] { return rows->next(); };
    }
    const auto content = std::make_shared<LogBytes>(block.content);
    const auto file = std::make_shared<dredge::detail::ParquetFile>(
        std::make_shared<arrow::Buffer>(content->take(content->remaining())), path);
    return [content, batches = dredge::detail::read_parquet_columns(file, &wanted, 1)] { return batches.next(); };
}

}  // namespace dredge::hudi::detail
