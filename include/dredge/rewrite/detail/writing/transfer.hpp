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
        settings.column.has_bloom_filter |= settings.inherits_bloom_filter && chunks[leaf].has_bloom_filter;
        settings.has_page_index = settings.has_page_index || std::ranges::any_of(chunks, &SourceChunk::has_page_index);
    }
    return settings;
}

/// Makes one chunk of a leaf of some parts, by the least work that each page allows:
///
/// - A part that stands alone and needs no change is copied whole, with its dictionary.
/// - Plain pages that need no change are joined as they are, unless the chunk is better off with a dictionary.
///   So is a dictionary in which no value repeats.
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
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            prefetch_after(i);
            LeafReader reader(parts_[i], index_);
            const SourceChunk& chunk = reader.chunk();
            if (chunk.is_worth_copying() && chunk.codec == settings_.codec && settings_.may_copy_pages() &&
                reader.changes_nothing()) {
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

    /// Tiny chunks lie far apart, and each would wait for memory three times.
    void prefetch_after(std::size_t part) const {
        if (part + 3 >= parts_.size()) {
            return;
        }
        __builtin_prefetch(parts_[part + 3].group);
        __builtin_prefetch(&parts_[part + 2].group->chunks[index_]);
        __builtin_prefetch(&parts_[part + 2].source->file());
        parts_[part + 1].source->file().prefetch(parts_[part + 1].group->chunks[index_].place);
    }

    void add_pages(LeafReader& reader) {
        const Vouched* vouched = settings_.column.has_bloom_filter ? nullptr : reader.chunk().vouched.get();
        if (parts_.size() > 1 && reader.chunk().has_dictionary &&
            has_v1_form({.kind = PageKind::data_v2}, leaf_.form, settings_.codec)) {
            reader.prefer_dictionary_as_page();
        }
        Summary read;
        for (std::size_t number = 0; const std::optional<Page> page = reader.next_page(); ++number) {
            require_not_stopped();
            const bool may_copy = is_copyable(page->header, reader.chunk());
            if (!encoder_ && may_copy) {
                start_with(*page, reader);
            }
            const bool is_copied = may_copy && !encoder().is_coding() && (is_whole_ || is_plain(page->header));
            if (const auto summary = is_copied ? stated_summary(vouched, number, *page) : std::nullopt) {
                reader.pass_over(*page);
                encoder().copy_unread(reader.copy_of(*page, settings_.has_digest), *summary);
                continue;
            }
            const Slots slots = reader.decode(*page);
            read.add({.slots = slots.count, .rows = slots.count, .nulls = slots.count - slots.value_count()},
                     leaf_.ranking);
            is_copied ? encoder().copy(reader.copy_of(*page, false), slots) : encoder().add(slots);
        }
        if (vouched != nullptr && read.slots != vouched->whole.slots) {
            encoder().vouch_for(vouched->whole, read);
        }
    }

    static bool is_plain(const PageHeader& page) { return page.encoding == parquet::Encoding::PLAIN; }

    [[nodiscard]] bool is_copyable(const PageHeader& page, const SourceChunk& chunk) const {
        const bool has_whole_rows = !leaf_.form.repeats() || chunk.has_page_index || page.kind == PageKind::data_v2 ||
                                    page.slots == chunk.place.slots;
        return has_whole_rows && has_v1_form(page, leaf_.form, settings_.codec);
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
            encoder().copy_unread(reader.copy_of(*reader.dictionary(), settings_.has_digest));
        }
    }

    /// Nothing if the page must be read to learn what the new file has to say of it.
    [[nodiscard]] std::optional<Summary> stated_summary(const Vouched* vouched, std::size_t number,
                                                        const Page& page) const {
        if (vouched != nullptr && page.header.slots == vouched->whole.slots) {
            return vouched->whole;
        }
        if (vouched == nullptr || (settings_.has_page_index && number >= vouched->pages.size())) {
            return std::nullopt;
        }
        Summary summary = settings_.has_page_index ? vouched->pages[number] : Summary{};
        summary.slots = summary.rows = page.header.slots;
        return summary;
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
