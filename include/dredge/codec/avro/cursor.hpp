#pragma once

#include <dredge/codec/avro/type.hpp>
#include <dredge/core/error.hpp>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace dredge::avro {

/// Decodes Avro's binary encoding in place. Every read is checked, and throws `corrupt` if the bytes
/// cannot be right. It is cheap to copy, and a copy in a local variable stays in registers.
class Cursor {
public:
    static constexpr int max_depth = 200;

    /// `path` is for messages. It and `bytes` must outlive the cursor and the views that it returns.
    explicit Cursor(std::string_view bytes, std::string_view path = {})
        : next_(bytes.data()), end_(bytes.data() + bytes.size()), path_(path) {}

    [[nodiscard]] std::size_t remaining() const { return static_cast<std::size_t>(end_ - next_); }
    [[nodiscard]] std::string_view rest() const { return {next_, remaining()}; }
    [[nodiscard]] std::string_view path() const { return path_; }

    [[gnu::always_inline]] std::int64_t read_long() {
        std::uint64_t bits = next_byte();
        if (bits >= 0x80) {
            bits &= 0x7FU;
            for (unsigned shift = 7;; shift += 7) {
                const std::uint64_t byte = next_byte();
                require(shift < 63 || byte <= 1, "a number is longer than 64 bits");
                bits |= (byte & 0x7FU) << shift;
                if (byte < 0x80) {
                    break;
                }
            }
        }
        return static_cast<std::int64_t>((bits >> 1U) ^ (0 - (bits & 1U)));
    }

    std::int32_t read_int() {
        const std::int64_t value = read_long();
        require(std::in_range<std::int32_t>(value), "an int is longer than 32 bits");
        return static_cast<std::int32_t>(value);
    }

    bool read_boolean() {
        const unsigned byte = next_byte();
        require(byte <= 1, "a boolean is neither 0 nor 1");
        return byte == 1;
    }

    float read_float() { return read_raw<float>(); }
    double read_double() { return read_raw<double>(); }

    /// A string or bytes. UTF-8 is not checked.
    [[gnu::always_inline]] std::string_view read_bytes() { return read_fixed(static_cast<std::size_t>(read_long())); }

    [[gnu::always_inline]] std::string_view read_fixed(std::size_t size) {
        require(size <= remaining(), cut_short);
        return {std::exchange(next_, next_ + size), size};
    }

    /// The position of a union's branch or an enumeration's symbol, of which there are `count`.
    [[gnu::always_inline]] std::size_t read_index(std::size_t count) {
        const auto index = static_cast<std::size_t>(read_long());
        require(index < count, "a union or enum has no such member");
        return index;
    }

    /// For a union, reads which branch follows. Any other type gives itself, and reads nothing.
    [[gnu::always_inline]] const Type& read_branch(const Type& type) {
        // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a Schema owns every Type.
        return type.kind == Kind::choice ? *type.branches[read_index(type.branches.size())] : type;
    }

    /// Calls `read_item()` for each item of an array or a map. A map's item starts with its key.
    template <class ReadItem>
    [[gnu::always_inline]] void read_items(ReadItem read_item) {
        read_blocks([&](std::uint64_t count) {
            for (; count != 0; --count) {
                read_item();
            }
        });
    }

    /// The same, a block at a time: `read_block(count)` must read that many items.
    template <class ReadBlock>
    [[gnu::always_inline]] void read_blocks(ReadBlock read_block) {
        // Items may take no bytes, but a count that the input cannot back must not spin for hours.
        constexpr std::uint64_t most_empty_items = 1024;
        std::uint64_t allowed = remaining() + most_empty_items;
        for (std::int64_t signed_count = read_long(); signed_count != 0; signed_count = read_long()) {
            auto count = static_cast<std::uint64_t>(signed_count);
            if (signed_count < 0) {
                count = 0 - count;
                read_long();  // The block's size in bytes.
            }
            require(count <= allowed, cut_short);
            allowed -= count;
            read_block(count);
        }
    }

    /// Passes over that many ints or longs, by counting the bytes that end one. It does not check their lengths.
    [[gnu::always_inline]] void skip_longs(std::uint64_t count) {
        constexpr std::uint64_t low_bits = 0x0101010101010101;
        while (count != 0 && remaining() >= sizeof low_bits) {
            std::uint64_t word = 0;
            std::memcpy(&word, next_, sizeof word);
            // Each byte says how many numbers have ended, up to and including it.
            const std::uint64_t ended = ((~word >> 7U) & low_bits) * low_bits;
            if (ended >> 56U >= count) {
                const std::uint64_t has_enough = (ended + ((0x80 - count) * low_bits)) & (low_bits << 7U);
                next_ += (std::countr_zero(has_enough) / 8) + 1;
                return;
            }
            count -= ended >> 56U;
            next_ += sizeof word;
        }
        for (; count != 0; --count) {
            read_long();
        }
    }

    /// Passes over that many pairs of an int and bytes.
    [[gnu::always_inline]] void skip_numbered_bytes(std::uint64_t count) {
        constexpr std::size_t longest_short_pair = 2 + 16;
        for (; count != 0; --count) {
            std::uint16_t head = UINT16_MAX;
            if (remaining() >= longest_short_pair) {
                std::memcpy(&head, next_, sizeof head);
            }
            // Mostly the int and the length take a byte each. A branch for each usual length lets the processor guess
            // where the next pair starts, and not wait for this one.
            const unsigned shape = head & 0xFF80U;
            if (shape == 8U << 9U) {
                next_ += sizeof head + 8;
            } else if (shape == 4U << 9U) {
                next_ += sizeof head + 4;
            } else if (shape == 16U << 9U) {
                next_ += sizeof head + 16;
            } else {
                read_long();
                read_bytes();
            }
        }
    }

    /// Passes over one value. Throws `limit_exceeded` if it is nested more than `max_depth` deep.
    [[gnu::always_inline]] void skip(const Type& type) { next_ = after(*this, type, 0); }

    [[gnu::always_inline]] void require(bool holds, const char* problem) const {
        if (!holds) [[unlikely]] {
            fail(path_, problem);
        }
    }

private:
    static_assert(std::endian::native == std::endian::little, "Dredge needs a little-endian machine");

    static constexpr const char* cut_short = "it ends in the middle of a value";

    [[noreturn, gnu::cold, gnu::noinline]] static void fail(std::string_view path, const char* problem) {
        throw Error(ErrorKind::corrupt, path, std::string("the Avro data is damaged or cut short: ") + problem);
    }

    [[gnu::always_inline]] unsigned next_byte() {
        require(next_ != end_, cut_short);
        return static_cast<unsigned char>(*next_++);
    }

    template <class Number>
    Number read_raw() {
        Number value{};
        const std::string_view bytes = read_fixed(sizeof value);
        std::memcpy(&value, bytes.data(), bytes.size());
        return value;
    }

    /// Skips a value that holds no other, and says whether `type` is of that sort.
    [[gnu::always_inline]] bool skip_scalar(const Type& type) {
        switch (type.kind) {
            case Kind::int32:
            case Kind::int64:
            case Kind::enumeration: read_long(); return true;
            case Kind::bytes:
            case Kind::string: read_bytes(); return true;
            case Kind::boolean: read_fixed(1); return true;
            case Kind::float32: read_fixed(sizeof(float)); return true;
            case Kind::float64: read_fixed(sizeof(double)); return true;
            case Kind::fixed: read_fixed(type.size); return true;
            default: return type.takes_no_bytes;
        }
    }

    /// Skips an array whose items take no bytes, in a time that does not depend on how many it claims.
    void skip_block_counts() {
        for (std::int64_t count = read_long(); count != 0; count = read_long()) {
            if (count < 0) {
                read_long();
            }
        }
    }

    /// Where the value ends. It takes a copy, so that the caller's cursor never needs an address.
    static const char* after(Cursor cursor, const Type& declared, int depth) {
        const Type& type = cursor.read_branch(declared);
        if (cursor.skip_scalar(type)) {
            return cursor.next_;
        }
        if (depth >= max_depth) {
            throw Error(ErrorKind::limit_exceeded, cursor.path_,
                        "an Avro value is nested more than " + std::to_string(max_depth) + " deep");
        }
        const auto skip_member = [&](const Type& member) {
            const Type& chosen = cursor.read_branch(member);
            if (!cursor.skip_scalar(chosen)) {
                cursor.next_ = after(cursor, chosen, depth + 1);
            }
        };
        if (type.kind == Kind::record) {
            for (const Field& field : type.fields) {
                skip_member(*field.type);
            }
            return cursor.next_;
        }
        if (type.kind == Kind::array && type.items->takes_no_bytes) {
            cursor.skip_block_counts();
            return cursor.next_;
        }
        cursor.read_items([&] {
            if (type.kind == Kind::map) {
                cursor.read_bytes();
            }
            skip_member(*type.items);
        });
        return cursor.next_;
    }

    const char* next_;
    const char* end_;
    std::string_view path_;
};

}  // namespace dredge::avro
