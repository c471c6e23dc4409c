#pragma once

#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/detail/reading/leaf_reader.hpp>
#include <dredge/rewrite/detail/writing/chunk_encoder.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

namespace dredge::rewrite::detail {

/// A row group has page indexes if any of its parts had, and a chunk has a bloom filter if any of its own had.
inline ChunkSettings settings_for(std::span<const Part> parts, std::size_t leaf, ChunkSettings settings) {
    for (const Part& part : parts) {
        const std::vector<SourceChunk>& chunks = part.group->chunks;
        settings.has_bloom_filter = settings.has_bloom_filter || chunks[leaf].has_bloom_filter;
        settings.has_page_index = settings.has_page_index || std::ranges::any_of(chunks, &SourceChunk::has_page_index);
    }
    return settings;
}

/// Makes one chunk of a leaf of some parts, by the least work that each page allows:
///
/// - A part that stands alone and needs no change is copied whole, with its dictionary.
/// - Plain pages that need no change are joined as they are, unless the chunk is better off with a dictionary.
/// - Pages that use a dictionary get new indices into a merged one.
/// - All others are decoded and encoded.
class ChunkTransfer {
public:
    ChunkTransfer(std::span<const Part> parts, std::size_t leaf, const ChunkSettings& settings, Sink sink)
        : parts_(parts),
          index_(leaf),
          leaf_(parts.front().source->layout().leaves()[leaf]),
          settings_(settings),
          sink_(std::move(sink)) {}

    ChunkRecord run() && {
        for (const Part& part : parts_) {
            LeafReader reader(part, index_);
            const SourceChunk& chunk = reader.chunk();
            if (chunk.is_worth_copying() && chunk.codec == settings_.codec && reader.changes_nothing()) {
                add_pages(reader);
                continue;
            }
            while (const std::optional<Slots> slots = reader.next()) {
                require_not_stopped();
                encoder().add(*slots);
            }
        }
        return std::move(encoder()).finish();
    }

private:
    ChunkEncoder& encoder() { return encoder_ ? *encoder_ : encoder_.emplace(leaf_, settings_, std::move(sink_)); }

    void add_pages(LeafReader& reader) {
        const Vouched* vouched = settings_.has_bloom_filter ? nullptr : reader.chunk().vouched.get();
        Summary read;
        for (std::size_t number = 0; const std::optional<Page> page = reader.next_page(); ++number) {
            require_not_stopped();
            const bool may_copy = is_copyable(page->header, reader.chunk());
            if (!encoder_ && may_copy) {
                start_with(*page, reader);
            }
            const bool is_copied = may_copy && !encoder().is_coding() && (is_whole_ || is_plain(page->header));
            if (const auto summary = is_copied ? stated_summary(vouched, number, *page) : std::nullopt) {
                check_unread(reader, *page);
                encoder().copy_unread(*page, *summary);
                continue;
            }
            const Slots slots = reader.decode(*page);
            read.add({.slots = slots.count, .rows = slots.count, .nulls = slots.count - slots.value_count()},
                     leaf_.ranking);
            is_copied ? encoder().copy(*page, slots) : encoder().add(slots);
        }
        if (vouched != nullptr && read.slots != vouched->whole.slots) {
            encoder().vouch_for(vouched->whole, read);
        }
    }

    static bool is_plain(const PageHeader& page) { return page.encoding == parquet::Encoding::PLAIN; }

    [[nodiscard]] bool is_copyable(const PageHeader& page, const SourceChunk& chunk) const {
        const LeafForm& form = leaf_.form;
        const bool has_whole_rows = !form.repeats() || chunk.has_page_index || page.slots == chunk.place.slots;
        return page.kind == PageKind::data && has_whole_rows &&
               (form.top_definition == 0 || page.definition_encoding == parquet::Encoding::RLE) &&
               (form.top_repetition == 0 || page.repetition_encoding == parquet::Encoding::RLE);
    }

    /// The chunk's first page could be copied, so it may do without a dictionary of its own.
    void start_with(const Page& page, const LeafReader& reader) {
        std::int64_t plain_lead = 0;
        for (const Part& part : parts_) {
            const SourceChunk& chunk = part.group->chunks[index_];
            const bool is_joinable = chunk.is_worth_copying() && !chunk.has_dictionary;
            plain_lead += static_cast<std::int64_t>(chunk.place.slots) * (is_joinable ? 1 : -1);
        }
        is_whole_ = parts_.size() == 1;
        settings_.tries_dictionary = !is_whole_ && !(is_plain(page.header) && plain_lead > 0);
        if (is_whole_ && reader.dictionary()) {
            encoder().copy_unread(*reader.dictionary());
        }
    }

    /// Nothing if the page must be read to learn what the new file has to say of it.
    [[nodiscard]] std::optional<Summary> stated_summary(const Vouched* vouched, std::size_t number,
                                                        const Page& page) const {
        if (vouched == nullptr || (settings_.has_page_index && number >= vouched->pages.size())) {
            return std::nullopt;
        }
        Summary summary = settings_.has_page_index ? vouched->pages[number] : Summary{};
        summary.slots = summary.rows = page.header.slots;
        return summary;
    }

    /// Damage would get a fresh checksum, and spread to the whole output. Without an old one, only decoding finds it.
    void check_unread(LeafReader& reader, const Page& page) const {
        if (page.was_checked || !settings_.has_digest) {
            reader.pass_over(page);
        } else {
            reader.decode(page);
        }
    }

    std::span<const Part> parts_;
    std::size_t index_;
    Leaf leaf_;
    ChunkSettings settings_;
    Sink sink_;
    std::optional<ChunkEncoder> encoder_;
    bool is_whole_ = false;
};

}  // namespace dredge::rewrite::detail
