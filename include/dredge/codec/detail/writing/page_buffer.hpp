#pragma once

#include <dredge/core/detail/short_text.hpp>

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>
#include <arrow/util/bitmap_ops.h>
#include <parquet/exception.h>
#include <parquet/types.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

namespace dredge::detail {

/// The bytes of one Parquet page, in Parquet's encodings, before they are compressed.
class PageBuffer {
public:
    static_assert(std::endian::native == std::endian::little);

    /// Empties it. What is then written must fit in `most_bytes`, and a few bytes of headers.
    void start(std::size_t most_bytes) {
        bytes_.Rewind(0);
        PARQUET_THROW_NOT_OK(bytes_.Reserve(static_cast<std::int64_t>(most_bytes) + slack_bytes));
        end_ = bytes_.mutable_data();
    }

    [[nodiscard]] std::span<const std::uint8_t> bytes() const {
        return {bytes_.data(), static_cast<const std::uint8_t*>(end_)};
    }

    /// The definition levels of a flat column. Bit-packed, they are Arrow's validity bitmap as it is.
    void put_levels(const arrow::ArrayData& values) {
        std::uint8_t* const length = std::exchange(end_, end_ + sizeof(std::uint32_t));
        const std::int64_t nulls = values.GetNullCount();
        const auto count = static_cast<std::size_t>(values.length);
        if (nulls == 0 || nulls == values.length) {
            put_run(count, nulls == 0 ? 1 : 0, 1);
        } else {
            const std::size_t groups = (count + 7) / 8;
            put_varint((groups << 1U) | 1U);
            std::memset(end_, 0, groups);
            arrow::internal::CopyBitmap(values.buffers[0]->data(), values.offset, values.length, end_, 0);
            end_ += groups;
        }
        set_length(length);
    }

    /// `count` levels of any column, of at most `top`. If `levels` is empty, they are all `top`.
    void put_levels(std::span<const std::int16_t> levels, std::size_t count, std::int16_t top) {
        if (top == 0) {
            return;
        }
        const auto width = static_cast<unsigned>(std::bit_width(static_cast<unsigned>(top)));
        std::uint8_t* const length = std::exchange(end_, end_ + sizeof(std::uint32_t));
        if (levels.empty()) {
            put_run(count, static_cast<std::uint32_t>(top), width);
        } else {
            put_hybrid(std::span(reinterpret_cast<const std::uint16_t*>(levels.data()), levels.size()), width);
        }
        set_length(length);
    }

    /// Booleans, from a byte each.
    void put_flags(std::span<const std::uint8_t> flags) {
        const std::size_t bytes = (flags.size() + 7) / 8;
        std::memset(end_, 0, bytes);
        for (std::size_t i = 0; i < flags.size(); ++i) {
            end_[i / 8] |= static_cast<std::uint8_t>(flags[i] << (i % 8));
        }
        end_ += bytes;
    }

    template <class Number>
    void put_plain(std::span<const Number> numbers) {
        end_ = std::ranges::copy(std::span(reinterpret_cast<const std::uint8_t*>(numbers.data()), numbers.size_bytes()),
                                 end_)
                   .out;
    }

    void put_plain(std::span<const parquet::ByteArray> texts) {
        std::uint8_t* out = end_;
        for (const parquet::ByteArray& text : texts) {
            std::memcpy(out, &text.len, sizeof text.len);
            copy_text(text.ptr, text.len, out + sizeof text.len);
            out += sizeof text.len + text.len;
        }
        end_ = out;
    }

    /// Dictionary indices of `width` bits. They take at most one byte more each than an `Index` has.
    template <class Index>
    void put_indices(std::span<const Index> indices, unsigned width) {
        *end_++ = static_cast<std::uint8_t>(width);
        put_hybrid(indices, width);
    }

private:
    /// For headers, and for stores of a whole word.
    static constexpr std::int64_t slack_bytes = 64;

    /// Of all that has been put since.
    void set_length(std::uint8_t* length) const {
        const auto size = static_cast<std::uint32_t>(static_cast<std::size_t>(end_ - length) - sizeof(std::uint32_t));
        std::memcpy(length, &size, sizeof size);
    }

    /// Runs, and bit-packed groups of eight.
    template <class Index>
    void put_hybrid(std::span<const Index> indices, unsigned width) {
        constexpr std::size_t shortest_run = 16;
        std::size_t packed_from = 0;
        for (std::size_t at = 0; at + shortest_run <= indices.size();) {
            std::size_t end = at + 1;
            if (indices[at] == indices[at + shortest_run - 1]) {
                while (end < indices.size() && indices[end] == indices[at]) {
                    ++end;
                }
            }
            if (end - at < shortest_run) {
                at += 8;
                continue;
            }
            put_packed(indices.subspan(packed_from, at - packed_from), width);
            put_run(end - at, indices[at], width);
            packed_from = at = end;
        }
        put_packed(indices.subspan(packed_from), width);
    }

    void put_varint(std::size_t number) {
        for (; number >= 0x80; number >>= 7U) {
            *end_++ = static_cast<std::uint8_t>(number | 0x80U);
        }
        *end_++ = static_cast<std::uint8_t>(number);
    }

    void put_run(std::size_t count, std::uint32_t value, unsigned width) {
        put_varint(count << 1U);
        std::memcpy(end_, &value, sizeof value);
        end_ += (width + 7) / 8;
    }

    /// Only the last of a page may end inside a group, which is filled with zeros.
    template <class Index>
    void put_packed(std::span<const Index> indices, unsigned width) {
        if (indices.empty()) {
            return;
        }
        put_varint((((indices.size() + 7) / 8) << 1U) | 1U);
        for (; indices.size() >= 8; indices = indices.subspan(8)) {
            put_group(indices.data(), width);
        }
        if (!indices.empty()) {
            std::array<Index, 8> last{};
            std::ranges::copy(indices, last.begin());
            put_group(last.data(), width);
        }
    }

    template <class Index>
    void put_group(const Index* eight, unsigned width) {
        __extension__ using Wide = unsigned __int128;
        if (sizeof(Index) > 2 && width > 16) {
            std::memset(end_, 0, width + sizeof(std::uint64_t));
            for (unsigned i = 0, bit = 0; i < 8; ++i, bit += width) {
                const std::uint64_t word = end_[bit / 8] | (std::uint64_t{eight[i]} << (bit % 8));
                std::memcpy(end_ + (bit / 8), &word, sizeof word);
            }
            end_ += width;
            return;
        }
        const auto four = [&](const Index* from) {
            return from[0] | (std::uint64_t{from[1]} << width) | (std::uint64_t{from[2]} << (2 * width)) |
                   (std::uint64_t{from[3]} << (3 * width));
        };
        const Wide bits = four(eight) | (Wide{four(eight + 4)} << (4 * width));
        std::memcpy(end_, &bits, sizeof bits);
        end_ += width;
    }

    arrow::BufferBuilder bytes_;
    std::uint8_t* end_ = nullptr;
};

}  // namespace dredge::detail
