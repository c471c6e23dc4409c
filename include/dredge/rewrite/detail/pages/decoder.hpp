#pragma once

#include <dredge/rewrite/detail/pages/compression.hpp>
#include <dredge/rewrite/detail/pages/page_reader.hpp>
#include <dredge/rewrite/detail/pages/slots.hpp>

#include <parquet/column_reader.h>
#include <parquet/encoding.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace dredge::rewrite::detail {

/// The definition levels of `slots` values, as one run. The top level must fit a byte.
inline std::string levels_without_nulls(const LeafForm& form, std::uint64_t slots) {
    std::string levels;
    if (form.top_definition != 0) {
        append_varint(levels, slots << 1U);
        levels += static_cast<char>(form.top_definition);
    }
    return levels;
}

/// Turns the pages of one column chunk into slots. Plain values are used where they lie, and a dictionary's stay coded.
/// It throws `corrupt`, or what Parquet throws.
class PageDecoder {
public:
    PageDecoder(const LeafForm& form, Codec codec) : form_(form), codec_(codec) {}

    void set_dictionary(const Page& page) {
        const PageHeader& header = page.header;
        if (dictionary_ || (header.encoding != parquet::Encoding::PLAIN && !header.is_coded())) {
            throw_damaged("a column has a second dictionary, or one in an unknown encoding");
        }
        dictionary_ =
            read_values(parquet::Encoding::PLAIN, decompressed(codec_, page.body, header.plain_bytes), header.slots);
        entries_ = header.slots;
        keep_block(*dictionary_, page);
    }

    /// Null until it is set.
    [[nodiscard]] const std::shared_ptr<Values>& dictionary() const { return dictionary_; }

    /// Instead, for a caller that wants only indices. Coded slots then have no values.
    void pass_over_dictionary(const Page& page) { entries_ = page.header.slots; }

    [[nodiscard]] Slots decode(const Page& page) const {
        const PageHeader& header = page.header;
        Slots slots{.count = header.slots, .is_coded = header.is_coded()};
        Bytes rest = header.kind == PageKind::data ? read_levels(page, slots) : read_v2_levels(page, slots);
        const std::size_t count = SlotRange{}.next(slots, form_, slots.count).values;
        if (count == slots.count) {
            slots.definitions.clear();
        }
        if (count == 0) {
            slots.is_coded = false;
            slots.values = std::make_shared<Values>(form_.width);
        } else if (slots.is_coded) {
            slots.values = dictionary_;
            slots.indices = read_indices(rest.view, count);
        } else {
            slots.values = read_values(header.encoding, std::move(rest), count);
            if (header.kind == PageKind::data_v2 && header.encoding == parquet::Encoding::PLAIN) {
                keep_block(*slots.values, page);
            }
        }
        return slots;
    }

private:
    /// For plain values that were compressed without their levels.
    void keep_block(Values& values, const Page& page) const {
        if (codec_ == Codec::SNAPPY && page.header.is_compressed && form_.type != parquet::Type::BOOLEAN &&
            values.plain().size() == page.header.plain_bytes - page.lead.view.size()) {
            values.set_snappy_block(page.body);
        }
    }

    /// Each returns the bytes of the values.
    Bytes read_levels(const Page& page, Slots& slots) const {
        Bytes rest = decompressed(codec_, page.body, page.header.plain_bytes);
        const auto take = [&](parquet::Encoding::type encoding, std::int16_t top, std::vector<std::int16_t>& levels) {
            if (top == 0) {
                return;
            }
            parquet::LevelDecoder decoder;
            const int length = decoder.SetData(encoding, top, static_cast<int>(slots.count), data_of(rest.view),
                                               static_cast<std::int32_t>(rest.view.size()));
            if (length < 0 || std::cmp_greater(length, rest.view.size())) {
                throw_damaged("a page's levels run past its end");
            }
            const bool is_full =
                &levels == &slots.definitions && encoding == parquet::Encoding::RLE &&
                has_no_null(rest.view.substr(0, static_cast<std::size_t>(length)).substr(4), slots.count);
            if (!is_full) {
                levels = take_levels(decoder, slots.count);
            }
            rest.view.remove_prefix(static_cast<std::size_t>(length));
        };
        take(page.header.repetition_encoding, form_.top_repetition, slots.repetitions);
        take(page.header.definition_encoding, form_.top_definition, slots.definitions);
        return rest;
    }

    Bytes read_v2_levels(const Page& page, Slots& slots) const {
        const PageHeader& header = page.header;
        const auto read = [&](std::size_t offset, std::size_t length, std::int16_t top) {
            if (top == 0) {
                return std::vector<std::int16_t>();
            }
            parquet::LevelDecoder decoder;
            decoder.SetDataV2(static_cast<std::int32_t>(length), top, static_cast<int>(slots.count),
                              data_of(page.lead.view) + offset);
            return take_levels(decoder, slots.count);
        };
        slots.repetitions = read(0, header.repetition_bytes, form_.top_repetition);
        if (!has_no_null(page.lead.view.substr(header.repetition_bytes), slots.count)) {
            slots.definitions = read(header.repetition_bytes, header.definition_bytes, form_.top_definition);
        }
        return decompressed(header.is_compressed ? codec_ : Codec::UNCOMPRESSED, page.body,
                            header.plain_bytes - page.lead.view.size());
    }

    /// Most columns have no null in most pages, and say so in a few bytes.
    [[nodiscard]] bool has_no_null(std::string_view definitions, std::size_t count) const {
        return form_.top_definition <= UINT8_MAX && definitions == levels_without_nulls(form_, count);
    }

    /// Arrow's decoder checks their range.
    static std::vector<std::int16_t> take_levels(parquet::LevelDecoder& decoder, std::size_t count) {
        std::vector<std::int16_t> levels(count);
        if (std::cmp_not_equal(decoder.Decode(static_cast<int>(count), levels.data()), count)) {
            throw_damaged("a page has fewer levels than it says");
        }
        return levels;
    }

    /// In runs of a fixed length, which compilers vectorise.
    static bool are_all_below(std::span<const std::uint32_t> numbers, std::uint32_t limit) {
        constexpr std::size_t run = 64;
        std::uint32_t strays = 0;
        for (; numbers.size() >= run; numbers = numbers.subspan(run)) {
            for (const std::uint32_t number : numbers.first<run>()) {
                strays |= number >= limit ? UINT32_MAX : 0;
            }
        }
        return strays == 0 && std::ranges::all_of(numbers, [&](std::uint32_t number) { return number < limit; });
    }

    [[nodiscard]] std::vector<std::uint32_t> read_indices(std::string_view bytes, std::size_t count) const {
        thread_local const auto decoder = parquet::MakeDictDecoder<parquet::Int32Type>();
        std::vector<std::uint32_t> indices(count);
        decoder->SetData(static_cast<int>(count), data_of(bytes), static_cast<int>(bytes.size()));
        const int found =
            decoder->DecodeIndices(static_cast<int>(count), reinterpret_cast<std::int32_t*>(indices.data()));
        if (std::cmp_not_equal(found, count) || !are_all_below(indices, static_cast<std::uint32_t>(entries_))) {
            throw_damaged("a page refers to a value that its dictionary lacks");
        }
        return indices;
    }

    [[nodiscard]] std::shared_ptr<Values> read_values(parquet::Encoding::type encoding, Bytes bytes,
                                                      std::size_t count) const {
        if (encoding == parquet::Encoding::PLAIN && form_.type != parquet::Type::BOOLEAN) {
            return std::make_shared<Values>(form_.width, std::move(bytes), count);
        }
        switch (form_.type) {
            case parquet::Type::BOOLEAN: return read_by_arrow<parquet::BooleanType>(encoding, bytes.view, count);
            case parquet::Type::INT32: return read_by_arrow<parquet::Int32Type>(encoding, bytes.view, count);
            case parquet::Type::INT64: return read_by_arrow<parquet::Int64Type>(encoding, bytes.view, count);
            case parquet::Type::FLOAT: return read_by_arrow<parquet::FloatType>(encoding, bytes.view, count);
            case parquet::Type::DOUBLE: return read_by_arrow<parquet::DoubleType>(encoding, bytes.view, count);
            case parquet::Type::BYTE_ARRAY: return read_by_arrow<parquet::ByteArrayType>(encoding, bytes.view, count);
            case parquet::Type::FIXED_LEN_BYTE_ARRAY:
                return read_by_arrow<parquet::FLBAType>(encoding, bytes.view, count);
            default: throw_damaged("a page has an encoding that its type does not allow");
        }
    }

    template <class Physical>
    [[nodiscard]] std::shared_ptr<Values> read_by_arrow(parquet::Encoding::type encoding, std::string_view bytes,
                                                        std::size_t count) const {
        using Value = typename Physical::c_type;
        const auto node = parquet::schema::PrimitiveNode::Make(
            "", parquet::Repetition::REQUIRED, form_.type, parquet::ConvertedType::NONE, static_cast<int>(form_.width));
        const parquet::ColumnDescriptor column(node, 0, 0);
        const auto decoder = parquet::MakeTypedDecoder<Physical>(encoding, &column);
        decoder->SetData(static_cast<int>(count), data_of(bytes), static_cast<int>(bytes.size()));
        auto values = std::make_shared<Values>(form_.width);
        std::array<Value, 512> some{};
        while (values->size() < count) {
            const int found =
                decoder->Decode(some.data(), static_cast<int>(std::min(some.size(), count - values->size())));
            if (found <= 0) {
                throw_damaged("a page has fewer values than it says");
            }
            for (const Value& value : std::span(some).first(static_cast<std::size_t>(found))) {
                if constexpr (std::is_arithmetic_v<Value>) {
                    values->add(bytes_in(value));
                } else if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
                    values->add({reinterpret_cast<const char*>(value.ptr), value.len});
                } else {
                    values->add({reinterpret_cast<const char*>(value.ptr), form_.width});
                }
            }
        }
        return values;
    }

    LeafForm form_;
    Codec codec_;
    std::shared_ptr<Values> dictionary_;
    std::size_t entries_ = 0;
};

}  // namespace dredge::rewrite::detail
