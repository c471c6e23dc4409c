#pragma once

#include <dredge/codec/detail/writing/file_assembly.hpp>
#include <dredge/core/version.hpp>
#include <dredge/rewrite/detail/schema/layout.hpp>
#include <dredge/rewrite/detail/writing/chunk_pages.hpp>

#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// Gives a chunk's bytes to the sink.
using ChunkSource = std::function<ChunkRecord(Sink)>;

/// Keeps a chunk's bytes until it is their turn.
class HeldChunk {
public:
    [[nodiscard]] Sink sink() const {
        return [pieces = pieces_](Bytes bytes) { pieces->push_back(std::move(bytes)); };
    }

    [[nodiscard]] ChunkSource source(ChunkRecord record) const {
        return [pieces = pieces_, record = std::move(record)](const Sink& sink) mutable {
            std::ranges::for_each(std::exchange(*pieces, {}), sink);
            return std::move(record);
        };
    }

private:
    std::shared_ptr<std::vector<Bytes>> pieces_ = std::make_shared<std::vector<Bytes>>();
};

struct GroupRecord {
    std::uint64_t rows = 0;
    std::vector<ChunkRecord> chunks{};
};

/// Parquet's bounds leave NaN out, while Spark ranks it highest and skips by bounds. So what holds one gets none.
inline parquet::EncodedStatistics statistics_of(const Summary& summary, const parquet::ColumnDescriptor& column) {
    parquet::EncodedStatistics statistics;
    statistics.set_null_count(static_cast<std::int64_t>(summary.nulls));
    statistics.all_null_value = summary.nulls == summary.slots;
    statistics.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
    if (!summary.bounds || summary.nans != 0 || summary.bounds->is_too_long_to_state()) {
        return statistics;
    }
    Bounds bounds = *summary.bounds;
    if (column.physical_type() == parquet::Type::FLOAT || column.physical_type() == parquet::Type::DOUBLE) {
        // The format wants a zero to be -0 as a lower bound, and +0 as an upper one.
        const std::string zero(bounds.lower.size(), '\0');
        const std::string minus_zero = zero.substr(1) + '\x80';
        bounds = {bounds.lower == zero ? minus_zero : bounds.lower, bounds.upper == minus_zero ? zero : bounds.upper};
    }
    return statistics.set_min(bounds.lower).set_max(bounds.upper);
}

/// Lays out a Parquet file, and remembers what it put there. It throws what Parquet throws.
class OutputFile {
public:
    OutputFile(const std::shared_ptr<arrow::io::OutputStream>& output, const Layout& layout, Codec codec)
        : output_(output), layout_(&layout), assembly_(output, layout.schema(), properties_for(codec)) {}

    /// Chunks lie in the order of the schema, as Spark needs.
    void add_row_group(std::uint64_t rows, std::span<const ChunkSource> chunks) {
        GroupRecord& group = groups_.emplace_back(GroupRecord{.rows = rows});
        std::vector<ReadyChunk> ready;
        for (const ChunkSource& chunk : chunks) {
            ready.emplace_back([&](const ChunkSlot& slot) {
                const std::uint64_t offset = bytes();
                ChunkRecord& record = group.chunks.emplace_back(chunk([&](const Bytes& piece) {
                    if (!piece.view.empty()) {
                        PARQUET_THROW_NOT_OK(output_->Write(piece.view.data(), std::ssize(piece.view)));
                    }
                }));
                record.offset = offset;
                return describe(record, slot);
            });
        }
        assembly_.add_row_group(static_cast<std::int64_t>(rows), ready);
    }

    void finish(const std::shared_ptr<const arrow::KeyValueMetadata>& footer) {
        for (std::int32_t group = 0; GroupRecord& record : groups_) {
            for (std::int32_t column = 0; ChunkRecord& chunk : record.chunks) {
                if (const auto filter = std::exchange(chunk.bloom_filter, nullptr)) {
                    assembly_.add_bloom_filter(group, column, *filter);
                }
                ++column;
            }
            ++group;
        }
        assembly_.finish(footer);
    }

    [[nodiscard]] std::uint64_t bytes() const { return static_cast<std::uint64_t>(unwrap(output_->Tell(), "")); }
    [[nodiscard]] const Layout& layout() const { return *layout_; }
    [[nodiscard]] const std::vector<GroupRecord>& groups() const { return groups_; }

private:
    static std::shared_ptr<parquet::WriterProperties> properties_for(Codec codec) {
        return parquet::WriterProperties::Builder()
            .compression(codec)
            ->created_by("dredge version " + std::string(library_version))
            ->build();
    }

    /// Returns the chunk's size before compression.
    static std::int64_t describe(ChunkRecord& chunk, const ChunkSlot& slot) {
        const parquet::ColumnDescriptor& column = *slot.metadata.descr();
        std::map<parquet::Encoding::type, std::int32_t> dictionaries;
        std::map<parquet::Encoding::type, std::int32_t> data_pages;
        const auto start = static_cast<std::int64_t>(chunk.offset);
        std::int64_t first_data = start;
        std::int64_t end = start;
        std::int64_t plain_bytes = 0;
        std::int64_t rows = 0;
        for (PageRecord& page : chunk.pages) {
            const bool is_dictionary = page.header.kind == PageKind::dictionary;
            ++(is_dictionary ? dictionaries : data_pages)[page.header.encoding];
            if (chunk.has_page_index && !is_dictionary) {
                slot.column_index.AddPage(statistics_of(page.summary, column), {});
                slot.offset_index.AddPage(end, static_cast<std::int32_t>(page.bytes()), rows);
            }
            rows += static_cast<std::int64_t>(std::exchange(page.summary, {}).rows);
            end += static_cast<std::int64_t>(page.bytes());
            plain_bytes += static_cast<std::int64_t>(page.header_bytes + page.header.plain_bytes);
            first_data = is_dictionary ? end : first_data;
        }
        slot.column_index.Finish();
        slot.offset_index.Finish(0);
        if (chunk.has_statistics) {
            slot.metadata.SetStatistics(statistics_of(chunk.summary, column));
        }
        const bool has_dictionary = !dictionaries.empty();
        slot.metadata.Finish(static_cast<std::int64_t>(chunk.summary.slots), has_dictionary ? start : 0, -1, first_data,
                             end - start, plain_bytes, has_dictionary,
                             has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionaries, data_pages);
        return plain_bytes;
    }

    std::shared_ptr<arrow::io::OutputStream> output_;
    const Layout* layout_;
    FileAssembly assembly_;
    std::vector<GroupRecord> groups_;
};

}  // namespace dredge::rewrite::detail
