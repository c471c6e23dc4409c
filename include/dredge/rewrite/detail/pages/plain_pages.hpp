#pragma once

#include <dredge/rewrite/detail/pages/compression.hpp>
#include <dredge/rewrite/detail/reading/stored_file.hpp>

#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

namespace dredge::rewrite::detail {

/// Gives Arrow's column readers the pages of a chunk, which are checked and decompressed faster here than by Arrow.
class PlainPages final : public parquet::PageReader {
public:
    /// `path` is for messages.
    PlainPages(Fetch fetch, const parquet::ColumnChunkMetaData& chunk, std::size_t window_bytes, std::string path)
        : pages_(std::move(fetch), place_of(chunk), window_bytes),
          codec_(chunk.compression()),
          path_(std::move(path)) {}

    std::shared_ptr<parquet::Page> NextPage() override {
        return blaming(path_, [&]() -> std::shared_ptr<parquet::Page> {
            const std::optional<Page> page = pages_.next();
            return page ? plain(*page) : nullptr;
        });
    }

    void set_max_page_header_size(std::uint32_t /*size*/) override {}

private:
    /// It lasts until the next.
    std::shared_ptr<parquet::Page> plain(const Page& page) {
        const PageHeader& header = page.header;
        current_ = decompressed(header.is_compressed ? codec_ : Codec::UNCOMPRESSED, page.body,
                                header.plain_bytes - page.lead.view.size());
        if (!page.lead.view.empty()) {
            current_ = Bytes::of(std::string(page.lead.view).append(current_.view));
        }
        const auto bytes = std::make_shared<arrow::Buffer>(current_.view);
        const auto slots = static_cast<std::int32_t>(header.slots);
        switch (header.kind) {
            case PageKind::dictionary: return std::make_shared<parquet::DictionaryPage>(bytes, slots, header.encoding);
            case PageKind::data:
                return std::make_shared<parquet::DataPageV1>(bytes, slots, header.encoding, header.definition_encoding,
                                                             header.repetition_encoding, bytes->size());
            case PageKind::data_v2:
                // A reader goes by the levels, and not by the counts of nulls and rows.
                return std::make_shared<parquet::DataPageV2>(
                    bytes, slots, 0, slots, header.encoding, static_cast<std::int32_t>(header.definition_bytes),
                    static_cast<std::int32_t>(header.repetition_bytes), bytes->size());
            default: throw_damaged("a page is of an unknown kind");
        }
    }

    detail::PageReader pages_;
    Codec codec_;
    std::string path_;
    Bytes current_;
};

}  // namespace dredge::rewrite::detail
