#pragma once

#include <dredge/rewrite/detail/pages/decoder.hpp>
#include <dredge/rewrite/detail/pages/snappy.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

// Gives pages the form that an output needs, with their values still compressed.
namespace dredge::rewrite::detail {

/// Whether `as_v1` takes it.
inline bool has_v1_form(const PageHeader& page, const LeafForm& form, Codec codec) {
    if (page.kind == PageKind::data_v2) {
        return (page.is_coded() || page.encoding == parquet::Encoding::PLAIN) &&
               (codec == Codec::SNAPPY || codec == Codec::UNCOMPRESSED);
    }
    return (form.top_definition == 0 || page.definition_encoding == parquet::Encoding::RLE) &&
           (form.top_repetition == 0 || page.repetition_encoding == parquet::Encoding::RLE);
}

/// Every reader takes V1 pages. They differ from V2 in that their levels have lengths, and are compressed with the
/// values.
inline Page as_v1(Page page, const LeafForm& form, Codec codec) {
    PageHeader& header = page.header;
    if (header.kind != PageKind::data_v2) {
        return page;
    }
    std::string lead;
    const auto add_levels = [&](std::string_view levels, std::int16_t top) {
        if (top != 0) {
            lead.append(bytes_in(static_cast<std::uint32_t>(levels.size()))).append(levels);
        }
    };
    add_levels(page.lead.view.substr(0, header.repetition_bytes), form.top_repetition);
    add_levels(page.lead.view.substr(header.repetition_bytes), form.top_definition);
    const std::size_t value_bytes = header.plain_bytes - page.lead.view.size();
    const std::size_t plain_bytes = lead.size() + value_bytes;
    const bool is_packed = codec == Codec::SNAPPY && header.is_compressed && value_bytes != 0;
    page.body.view = is_packed ? snappy_elements(page.body.view, value_bytes) : page.body.view.substr(0, value_bytes);
    if (!is_packed && page.body.view.size() != value_bytes) {
        throw_damaged("a page is shorter than it says");
    }
    if (codec == Codec::SNAPPY) {
        lead.insert(0, snappy_start(plain_bytes, is_packed ? lead.size() : plain_bytes));
    }
    return {{.plain_bytes = plain_bytes,
             .stored_bytes = lead.size() + page.body.view.size(),
             .slots = header.slots,
             .encoding = header.encoding},
            std::move(page.body),
            Bytes::of(std::move(lead))};
}

/// A writer that puts a dictionary on every column leaves many in which no value repeats. Such a dictionary is the
/// column itself, so this gives it as one plain V2 page, if `pages` are those of such a chunk of `slots` rows.
inline std::optional<Page> dictionary_as_page(PageReader pages, const LeafForm& form, Codec codec,
                                              std::uint64_t slots) {
    std::optional<Page> dictionary = pages.next();
    if (!dictionary || dictionary->header.kind != PageKind::dictionary || dictionary->header.slots != slots ||
        form.repeats()) {
        return std::nullopt;
    }
    PageDecoder decoder(form, codec);
    decoder.pass_over_dictionary(*dictionary);
    std::uint32_t expected = 0;
    std::uint32_t strays = 0;
    while (const std::optional<Page> page = pages.next()) {
        if (page->header.kind == PageKind::dictionary || !page->header.is_coded()) {
            return std::nullopt;
        }
        for (const std::uint32_t index : decoder.decode(*page).indices) {
            strays |= index ^ expected++;
        }
    }
    if (strays != 0 || expected != slots || form.top_definition > UINT8_MAX) {
        return std::nullopt;
    }
    std::string levels = levels_without_nulls(form, slots);
    PageHeader& header = dictionary->header;
    header.kind = PageKind::data_v2;
    header.encoding = parquet::Encoding::PLAIN;
    header.plain_bytes += header.definition_bytes = levels.size();
    dictionary->lead = Bytes::of(std::move(levels));
    return dictionary;
}

}  // namespace dredge::rewrite::detail
