#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/pages/decoder.hpp>
#include <dredge/rewrite/detail/pages/digest.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>
#include <dredge/rewrite/detail/writing/output_file.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dredge::rewrite::detail {

/// All that follows a file's last chunk.
struct Tail {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint32_t checksum = 0;
};

/// Reads an output back from its store, by the offsets in its own footer. A copied page must have the checksum that it
/// had in its input. The others are decoded, and must give the digest of the slots that were read from the inputs.
class Verifier {
public:
    Verifier(const OutputFile& written, Codec codec, const Tail& tail)
        : written_(&written), codec_(codec), tail_(tail) {}

    /// Throws `corrupt`, unless it is the store that fails.
    void check(const AnyFs& fs, const std::string& path, std::size_t threads) const {
        constexpr std::uint64_t most_small_bytes = std::uint64_t{8} << 20U;
        const std::uint64_t bytes = tail_.offset + tail_.bytes;
        const StoredFile file(fs, path, bytes, bytes <= most_small_bytes);
        blaming(path, [&] {
            require(file.bytes() == bytes, "its size");
            require(file.read(0, 4).view == "PAR1", "its first bytes");
            const std::vector<ChunkPlace> places = check_footer(file.read(tail_.offset, tail_.bytes));
            const std::size_t columns = written_->layout().leaves().size();
            Pace pace = pace_of(fs.traits(), path, threads);
            pace.most_threads = pace.work == Work::waiting && threads != 1 ? 16 : pace.most_threads;
            pace.for_each(places.size(), [&](std::size_t i) {
                check_chunk(file.pages(places[i], pace.work == Work::waiting ? 4U << 20U : 1U << 20U),
                            written_->groups()[i / columns].chunks[i % columns],
                            written_->layout().leaves()[i % columns].form);
            });
        });
    }

private:
    static void require(bool holds, const char* what) {
        if (!holds) {
            throw_damaged(std::string("the new file was read back, and is not as it should be in ") + what);
        }
    }

    [[nodiscard]] std::vector<ChunkPlace> check_footer(const Bytes& tail) const {
        require(checksum_of(tail.view) == tail_.checksum, "its footer");
        const auto footer = parquet::ReadMetaData(
            std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(tail.view)));
        const Layout& layout = written_->layout();
        require(footer->num_columns() == layout.schema().num_columns(), "its columns");
        require(std::cmp_equal(footer->num_row_groups(), written_->groups().size()), "its row groups");
        std::vector<ChunkPlace> places;
        std::uint64_t next_offset = 4;
        for (int index = 0; const GroupRecord& record : written_->groups()) {
            const auto group = footer->RowGroup(index++);
            require(std::cmp_equal(group->num_rows(), record.rows), "a row group's rows");
            for (int column = 0; const ChunkRecord& chunk : record.chunks) {
                const auto stated = group->ColumnChunk(column++);
                const ChunkPlace& place = places.emplace_back(place_of(*stated));
                require(place.offset == std::exchange(next_offset, next_offset + place.bytes), "a column's offset");
                require(chunk.summary.rows == record.rows && place.slots == chunk.summary.slots, "a column's count");
                require(stated->compression() == codec_, "a column's codec");
            }
        }
        require(next_offset == tail_.offset, "the size of its columns");
        return places;
    }

    void check_chunk(PageReader pages, const ChunkRecord& chunk, const LeafForm& form) const {
        PageDecoder decoder(form, codec_);
        Digest digest;
        for (const PageRecord& expected : chunk.pages) {
            require_not_stopped();
            const std::optional<Page> page = pages.next();
            require(page && page->header.checksum && format_header(page->header) == format_header(expected.header) &&
                        page->header.definition_encoding == page->header.repetition_encoding,
                    "a page");
            if (expected.is_copied) {
                continue;
            }
            if (page->header.kind == PageKind::dictionary) {
                decoder.set_dictionary(*page);
            } else {
                digest.add(decoder.decode(*page), form);
            }
        }
        require(!pages.next() && digest.result() == chunk.digest, "a column's values");
    }

    const OutputFile* written_;
    Codec codec_;
    Tail tail_;
};

}  // namespace dredge::rewrite::detail
