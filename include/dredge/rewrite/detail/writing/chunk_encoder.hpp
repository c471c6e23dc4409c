#pragma once

#include <dredge/codec/detail/writing/page_buffer.hpp>
#include <dredge/rewrite/detail/writing/bloom.hpp>
#include <dredge/rewrite/detail/writing/chunk_pages.hpp>
#include <dredge/rewrite/detail/writing/dictionary.hpp>
#include <dredge/rewrite/detail/writing/splicer.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace dredge::rewrite::detail {

struct ChunkSettings {
    Codec codec = Codec::SNAPPY;
    bool tries_dictionary = true;
    bool has_page_index = false;
    ColumnTuning column{};
    bool inherits_bloom_filter = true;
    bool has_digest = true;
    std::optional<int> compression_level{};
    /// Small enough for a page index to skip by.
    std::size_t page_slots = 20'000;
    std::size_t page_bytes = std::size_t{1} << 20U;
    std::size_t dictionary_bytes = std::size_t{1} << 20U;

    /// Pages that other writers made are taken to be of the usual sizes.
    [[nodiscard]] bool may_copy_pages() const {
        const ChunkSettings usual;
        return page_slots == usual.page_slots && page_bytes == usual.page_bytes &&
               dictionary_bytes == usual.dictionary_bytes;
    }
};

/// Writes one column chunk, of slots that it encodes and of pages that it copies, in any mix.
/// As with other writers, the pages that use a dictionary come first, and plain ones follow once that is full.
class ChunkEncoder {
public:
    ChunkEncoder(const Leaf& leaf, const ChunkSettings& settings, Sink sink)
        : leaf_(leaf), settings_(settings), pages_(std::move(sink)), pending_(Slots::empty(leaf.form)) {
        const bool is_boolean = leaf.form.type == parquet::Type::BOOLEAN;
        if (settings.tries_dictionary && !is_boolean) {
            pending_.values = dictionary_.emplace(leaf.form.width).entries();
            pending_.is_coded = true;
        }
        if (settings.column.has_bloom_filter && !is_boolean) {
            bloom_.emplace();
        }
    }

    void add(const Slots& slots) {
        if (settings_.has_digest) {
            digest_.add(slots, leaf_.form);
        }
        const bool fits_a_page =
            slots.count <= settings_.page_slots && slots.values->plain().size() <= settings_.page_bytes;
        if (!dictionary_ && settings_.codec == Codec::SNAPPY && fits_a_page && SnappySplicer::takes(slots)) {
            splice(slots);
            return;
        }
        const std::size_t value_bytes = 1 + (slots.values->plain().size() / (slots.values->size() + 1));
        const std::size_t step = std::clamp<std::size_t>(settings_.page_bytes / 8 / value_bytes, 1,
                                                         std::min<std::size_t>(settings_.page_slots, 2048));
        for (SlotRange range; range.end() < slots.count;) {
            if (slots.starts_row(range.end())) {
                end_page_if_full();
            }
            std::size_t end = std::min(range.end() + step, slots.count);
            while (end < slots.count && !slots.starts_row(end)) {
                ++end;
            }
            range = range.next(slots, leaf_.form, end - range.end());
            add_levels(pending_, slots, range, leaf_.form);
            if (dictionary_) {
                dictionary_->code(slots, range, pending_.indices);
            } else {
                add_values(*pending_.values, slots, range);
            }
        }
    }

    /// While it is, nothing may be copied.
    [[nodiscard]] bool is_coding() const { return dictionary_.has_value(); }

    /// A V1 page of this leaf and codec, which holds whole rows. `slots` is its content.
    void copy(const Page& page, const Slots& slots) {
        end_page();
        add_page(page, slots, true);
    }

    /// The same unread, for a chunk without a bloom filter. `summary` is for the page index alone, so the caller must
    /// also `vouch_for` it. It also takes the dictionary of a chunk that is copied whole.
    void copy_unread(const Page& page, Summary summary = {}) {
        end_page();
        pages_.add(page, std::move(summary), true);
    }

    /// Takes the word of an input's footer for its whole chunk, of which `read` has been seen already.
    void vouch_for(Summary whole, const Summary& read) {
        whole.slots -= read.slots;
        whole.rows -= read.rows;
        whole.nulls -= read.nulls;
        summary_.add(whole, leaf_.ranking);
    }

    /// About what it holds so far.
    [[nodiscard]] std::uint64_t bytes() const { return pages_.bytes() + (pending_.values->plain().size() / 2); }

    [[nodiscard]] ChunkRecord finish() && {
        if (dictionary_) {
            end_dictionary(pages_.needs_dictionary() || is_dictionary_smaller());
        }
        end_page();
        return {.pages = pages_.take_records(),
                .summary = std::move(summary_),
                .digest = digest_.result(),
                .has_page_index = settings_.has_page_index && settings_.column.has_statistics,
                .has_statistics = settings_.column.has_statistics,
                .bloom_filter = bloom_ ? std::move(*bloom_).finish(settings_.column) : nullptr};
    }

private:
    void splice(const Slots& slots) {
        if (slots.starts_row(0)) {
            end_page_if_full();
        }
        const SlotRange all{.count = slots.count, .values = slots.value_count()};
        add_levels(pending_, slots, all, leaf_.form);
        splicer_.add(pending_.values->plain(), *slots.values);
        pending_.values->add_range(*slots.values, 0, all.values);
    }

    void end_page_if_full() {
        const bool is_full =
            pending_.values->plain().size() >= (dictionary_ ? settings_.dictionary_bytes : settings_.page_bytes);
        if (!is_full && pending_.count < settings_.page_slots) {
            return;
        }
        // So few repeats in a first page mean more distinct values than a dictionary could hold.
        const bool is_telling =
            !pages_.needs_dictionary() && (is_full || pending_.indices.size() > settings_.page_slots / 2);
        const bool is_futile = is_telling && pending_.values->size() * 100 > pending_.indices.size() * 95;
        if (dictionary_ && (is_full || is_futile)) {
            end_dictionary(!is_futile);
        }
        end_page();
    }

    [[nodiscard]] unsigned index_width() const {
        return static_cast<unsigned>(std::bit_width(std::max<std::size_t>(pending_.values->size(), 2) - 1));
    }

    [[nodiscard]] bool is_dictionary_smaller() const {
        const std::size_t entries = pending_.values->size();
        const std::size_t saved = (pending_.indices.size() - entries) * pending_.values->plain().size();
        return saved > entries * pending_.indices.size() * index_width() / 8;
    }

    void end_dictionary(bool is_used) {
        const std::shared_ptr<Values> entries = pending_.values;
        if (is_used) {
            end_page();
            pages_.add(packed({.kind = PageKind::dictionary, .slots = entries->size()}, entries->plain()), {}, false);
        }
        pending_.values = std::make_shared<Values>(leaf_.form.width);
        pending_.values->add_chosen(*entries, pending_.indices);
        pending_.indices = {};
        pending_.is_coded = false;
        dictionary_.reset();
    }

    void end_page() {
        if (pending_.count == 0) {
            return;
        }
        const LeafForm& form = leaf_.form;
        const std::string_view plain = dictionary_ ? "" : pending_.values->plain();
        // An index takes at most 5 bytes, and each level 3.
        buffer_.start(plain.size() + (11 * pending_.count));
        buffer_.put_levels(pending_.repetitions, pending_.count, form.top_repetition);
        buffer_.put_levels(pending_.definitions, pending_.count, form.top_definition);
        if (dictionary_) {
            buffer_.put_indices(std::span<const std::uint32_t>(pending_.indices), index_width());
        } else if (form.type == parquet::Type::BOOLEAN) {
            buffer_.put_flags(std::span(data_of(plain), plain.size()));
        } else if (splicer_.is_empty()) {
            buffer_.put_plain(std::span(plain));
        }
        const PageHeader header{.slots = pending_.count,
                                .encoding = dictionary_ ? parquet::Encoding::RLE_DICTIONARY : parquet::Encoding::PLAIN};
        const std::string_view buffered(reinterpret_cast<const char*>(buffer_.bytes().data()), buffer_.bytes().size());
        add_page(splicer_.is_empty()
                     ? packed(header, buffered)
                     : page_of(header, buffered.size() + plain.size(), splicer_.finish(buffered, plain)),
                 pending_, false);
        pending_.clear();
        if (!dictionary_) {
            pending_.values->clear();
        }
    }

    static Page page_of(PageHeader header, std::size_t plain_bytes, Bytes body) {
        header.plain_bytes = plain_bytes;
        header.stored_bytes = body.view.size();
        return {header, std::move(body)};
    }

    [[nodiscard]] Page packed(const PageHeader& header, std::string_view plain) const {
        return page_of(header, plain.size(), compressed(settings_.codec, plain, settings_.compression_level));
    }

    void add_page(const Page& page, const Slots& slots, bool is_copied) {
        Summary summary = leaf_.summarise(slots);
        summary_.add(summary, leaf_.ranking);
        if (bloom_) {
            bloom_->add(slots);
        }
        pages_.add(page, std::move(summary), is_copied);
    }

    Leaf leaf_;
    ChunkSettings settings_;
    ChunkPages pages_;
    Slots pending_;  ///< The page that is being filled. While there is a dictionary, its values are the entries.
    std::optional<MergedDictionary> dictionary_;
    std::optional<BloomBuilder> bloom_;
    PageBuffer buffer_;
    SnappySplicer splicer_;
    Summary summary_;
    Digest digest_;
};

}  // namespace dredge::rewrite::detail
