#pragma once

#include <dredge/rewrite/detail/pages/recasting.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Finds whether a reader could decode a page that has no checksum.
namespace dredge::rewrite::detail {

/// Any bytes are plain values of one width. So a page of them with no null is sound if it has the right levels and
/// size, and would decompress. False may only mean that it cannot be told in this way.
inline bool is_evidently_sound(const Page& page, const LeafForm& form, Codec codec) {
    const PageHeader& header = page.header;
    if (codec != Codec::SNAPPY || !header.is_compressed || header.encoding != parquet::Encoding::PLAIN ||
        form.width == Values::varying || form.type == parquet::Type::BOOLEAN || form.repeats() ||
        form.top_definition > UINT8_MAX || header.slots == 0) {
        return false;
    }
    std::string levels = levels_without_nulls(form, header.slots);
    const std::size_t value_bytes = header.slots * form.width;
    if (header.kind == PageKind::data_v2) {
        return page.lead.view == levels && header.plain_bytes == levels.size() + value_bytes &&
               is_sound_snappy(page.body.view, value_bytes);
    }
    if (!levels.empty()) {
        levels.insert(0, bytes_in(static_cast<std::uint32_t>(levels.size())));
    }
    return header.plain_bytes == levels.size() + value_bytes &&
           first_literal(snappy_elements(page.body.view, header.plain_bytes)).starts_with(levels) &&
           is_sound_snappy(page.body.view, header.plain_bytes);
}

/// Throws as decoding it would. `dictionary` is that of its chunk.
inline void require_decodable(const Page& page, const std::optional<Page>& dictionary, const LeafForm& form,
                              Codec codec) {
    PageDecoder decoder(form, codec);
    if (page.header.kind == PageKind::dictionary) {
        decoder.set_dictionary(page);
    } else if (!is_evidently_sound(page, form, codec)) {
        if (dictionary) {
            decoder.pass_over_dictionary(*dictionary);
        }
        static_cast<void>(decoder.decode(page));
    }
}

}  // namespace dredge::rewrite::detail
