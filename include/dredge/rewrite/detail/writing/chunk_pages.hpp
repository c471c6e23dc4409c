#pragma once

#include <dredge/rewrite/detail/pages/compression.hpp>
#include <dredge/rewrite/detail/pages/page_reader.hpp>
#include <dredge/rewrite/detail/writing/summary.hpp>

#include <parquet/bloom_filter.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// What was written of one page.
struct PageRecord {
    PageHeader header{};
    std::size_t header_bytes = 0;
    bool is_copied = false;
    Summary summary{};  ///< Of a page that was copied unread, it may have only the counts of slots and rows.

    [[nodiscard]] std::size_t bytes() const { return header_bytes + header.stored_bytes; }
};

/// What was written of one column chunk: enough to describe it in the footer, and to check it afterwards.
struct ChunkRecord {
    std::vector<PageRecord> pages{};  ///< The dictionary comes first.
    Summary summary{};
    std::uint64_t digest = 0;  ///< Of the slots that were encoded anew, as they were read.
    bool has_page_index = false;
    bool has_statistics = true;
    std::shared_ptr<parquet::BlockSplitBloomFilter> bloom_filter{};
    std::uint64_t offset = 0;  ///< In the file.
};

/// Takes a chunk's bytes, in order.
using Sink = std::function<void(Bytes)>;

/// Puts the pages of a chunk in order. Those that use a dictionary wait for it, since it must come before them.
class ChunkPages {
public:
    explicit ChunkPages(Sink sink) : sink_(std::move(sink)) {}

    /// A V1 page or a dictionary. One without a checksum gets one.
    void add(Page page, Summary summary, bool is_copied) {
        if (!page.header.checksum) {
            page.header.checksum = checksum_of(page.body.view, checksum_of(page.lead.view));
        }
        // Every page's summary is held until the chunk ends, and two long values can be much of a page.
        if (summary.bounds && summary.bounds->is_too_long_to_state()) {
            summary.bounds.reset();
        }
        Bytes header = Bytes::of(format_header(page.header));
        const bool is_dictionary = page.header.kind == PageKind::dictionary;
        const auto added = records_.insert(is_dictionary ? records_.begin() : records_.end(),
                                           {page.header, header.view.size(), is_copied, std::move(summary)});
        bytes_ += added->bytes();
        has_dictionary_ = has_dictionary_ || is_dictionary;
        if (page.header.is_coded() && !has_dictionary_) {
            waiting_.insert(waiting_.end(), {std::move(header), page.lead, page.body});
            return;
        }
        sink_(std::move(header));
        sink_(std::move(page.lead));
        sink_(std::move(page.body));
        for (Bytes& bytes : std::exchange(waiting_, {})) {
            sink_(std::move(bytes));
        }
    }

    [[nodiscard]] bool needs_dictionary() const { return !waiting_.empty(); }
    [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
    [[nodiscard]] std::vector<PageRecord> take_records() { return std::move(records_); }

private:
    Sink sink_;
    std::vector<PageRecord> records_;
    std::vector<Bytes> waiting_;
    std::uint64_t bytes_ = 0;
    bool has_dictionary_ = false;
};

}  // namespace dredge::rewrite::detail
