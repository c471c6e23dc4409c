#pragma once

#include <dredge/rewrite/detail/pages/header.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

namespace dredge::rewrite::detail {

/// As it is stored: its header, its lead, and its body.
struct Page {
    PageHeader header{};
    Bytes body{};
    Bytes lead{};  ///< A V2 page's levels.
};

/// Gives exactly the bytes of a file that are asked for.
using Fetch = std::function<Bytes(std::uint64_t offset, std::size_t length)>;

/// Where a column chunk lies, and how many values and nulls it holds.
struct ChunkPlace {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
    std::uint64_t slots = 0;
};

/// Goes through the pages of a column chunk, holding only a window of it.
class PageReader {
public:
    static constexpr std::size_t most_page_bytes = std::size_t{1} << 30U;
    static constexpr std::size_t most_page_slots = std::size_t{1} << 27U;

    PageReader(Fetch fetch, const ChunkPlace& place, std::size_t window_bytes = std::size_t{4} << 20U)
        : fetch_(std::move(fetch)), rest_(place), window_bytes_(window_bytes) {}

    /// Nothing once the chunk has given all its slots. Throws `corrupt` if a page fails its checksum.
    std::optional<Page> next() {
        while (rest_.slots != 0) {
            Page page{.header = take_header()};
            const PageHeader& header = page.header;
            if (std::max(header.plain_bytes, header.stored_bytes) > most_page_bytes || header.slots > most_page_slots) {
                throw Error(ErrorKind::limit_exceeded, "", "a page has more than 1 GiB, or 134 million values");
            }
            page.body = peek(header.stored_bytes).part(0, header.stored_bytes);
            advance(header.stored_bytes);
            if (header.checksum && header.checksum != checksum_of(page.body.view)) {
                throw_damaged("a page does not match its checksum");
            }
            const std::size_t level_bytes = header.repetition_bytes + header.definition_bytes;
            if (level_bytes > std::min(header.stored_bytes, header.plain_bytes)) {
                throw_damaged("a page's levels run past its end");
            }
            page.lead = page.body.part(0, level_bytes);
            page.body.view.remove_prefix(level_bytes);
            if (header.kind == PageKind::dictionary) {
                return page;
            }
            if (header.slots > rest_.slots) {
                throw_damaged("a column has more values than the footer says");
            }
            if (header.slots != 0) {
                rest_.slots -= header.slots;
                return page;
            }
        }
        return std::nullopt;
    }

    /// Of the first byte that has not been read.
    [[nodiscard]] std::uint64_t offset() const { return rest_.offset; }

private:
    static constexpr std::size_t most_header_bytes = std::size_t{16} << 20U;

    PageHeader take_header() {
        for (std::size_t wanted = 64;; wanted = std::min(wanted * 64, most_header_bytes)) {
            const std::string_view bytes = peek(std::min<std::uint64_t>(wanted, rest_.bytes)).view;
            try {
                HeaderParser parser(bytes);
                const PageHeader header = parser.parse();
                advance(bytes.size() - parser.unread_bytes());
                return header;
            } catch (const HeaderParser::CutShort&) {
                if (bytes.size() >= std::min<std::uint64_t>(rest_.bytes, most_header_bytes)) {
                    throw_damaged("a column has fewer values than the footer says");
                }
            }
        }
    }

    /// At least `count` bytes.
    const Bytes& peek(std::size_t count) {
        if (count > rest_.bytes) {
            throw_damaged("a page runs past the end of its column");
        }
        if (window_.view.size() < count) {
            window_ = fetch_(rest_.offset, std::min<std::uint64_t>(std::max(count, window_bytes_), rest_.bytes));
        }
        return window_;
    }

    void advance(std::size_t count) {
        window_.view.remove_prefix(count);
        rest_.offset += count;
        rest_.bytes -= count;
    }

    Fetch fetch_;
    ChunkPlace rest_;
    std::size_t window_bytes_;
    Bytes window_;
};

}  // namespace dredge::rewrite::detail
