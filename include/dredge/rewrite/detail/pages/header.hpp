#pragma once

#include <dredge/rewrite/detail/common.hpp>

#include <parquet/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// A page's header, in Thrift's compact protocol. Arrow reads one only together with its decompressed page.
namespace dredge::rewrite::detail {

enum class PageKind : std::uint8_t { data, index, dictionary, data_v2 };

struct PageHeader {
    PageKind kind = PageKind::data;
    std::size_t plain_bytes = 0;
    std::size_t stored_bytes = 0;
    std::optional<std::uint32_t> checksum{};
    /// Values and nulls of a data page, or entries of a dictionary.
    std::size_t slots = 0;
    parquet::Encoding::type encoding = parquet::Encoding::PLAIN;
    parquet::Encoding::type definition_encoding = parquet::Encoding::RLE;
    parquet::Encoding::type repetition_encoding = parquet::Encoding::RLE;
    // Of a V2 page, whose levels are never compressed.
    std::size_t definition_bytes = 0;
    std::size_t repetition_bytes = 0;
    bool is_compressed = true;

    [[nodiscard]] bool is_coded() const {
        return encoding == parquet::Encoding::RLE_DICTIONARY || encoding == parquet::Encoding::PLAIN_DICTIONARY;
    }
};

enum class ThriftType : std::uint8_t {
    stop,
    yes,
    no,
    byte,
    int16,
    int32,
    int64,
    real,
    binary,
    list,
    set,
    map,
    record,
};

class HeaderParser {
public:
    /// The bytes end before the header does.
    struct CutShort {};

    explicit HeaderParser(std::string_view bytes) : rest_(bytes) {}

    /// Throws `corrupt` or `CutShort`.
    PageHeader parse() {
        unsigned seen = 0;
        for_each_field([&](std::int64_t id, ThriftType type) {
            seen |= id >= 1 && id <= 3 ? 1U << id : 0;
            switch (id) {
                case 1: header_.kind = static_cast<PageKind>(take_count(type, 3)); break;
                case 2: header_.plain_bytes = take_count(type); break;
                case 3: header_.stored_bytes = take_count(type); break;
                case 4: header_.checksum = static_cast<std::uint32_t>(take_number(type)); break;
                case 5: parse_part(type, PageKind::data); break;
                case 7: parse_part(type, PageKind::dictionary); break;
                case 8: parse_part(type, PageKind::data_v2); break;
                default: skip(type, 0);
            }
        });
        if (seen != 0b1110 || header_.kind != part_.value_or(PageKind::index)) {
            throw_damaged("a page's header is incomplete");
        }
        return header_;
    }

    [[nodiscard]] std::size_t unread_bytes() const { return rest_.size(); }

private:
    static constexpr int deepest = 16;

    void parse_part(ThriftType part_type, PageKind kind) {
        if (part_type != ThriftType::record || std::exchange(part_, kind)) {
            throw_damaged("a page's header is malformed");
        }
        const bool is_v1 = kind == PageKind::data;
        const bool is_v2 = kind == PageKind::data_v2;
        for_each_field([&](std::int64_t id, ThriftType type) {
            if (id == 1) {
                header_.slots = take_count(type);
            } else if (id == (is_v2 ? 4 : 2)) {
                header_.encoding = take_encoding(type);
            } else if (is_v1 && (id == 3 || id == 4)) {
                (id == 3 ? header_.definition_encoding : header_.repetition_encoding) = take_encoding(type);
            } else if (is_v2 && (id == 5 || id == 6)) {
                (id == 5 ? header_.definition_bytes : header_.repetition_bytes) = take_count(type);
            } else if (is_v2 && id == 7 && type == ThriftType::no) {
                header_.is_compressed = false;
            } else {
                skip(type, 0);
            }
        });
    }

    template <class Visit>
    void for_each_field(Visit visit) {
        std::int64_t id = 0;
        for (unsigned byte = take_byte(); byte != 0; byte = take_byte()) {
            id = byte >= 0x10 ? id + (byte >> 4U) : static_cast<std::int16_t>(take_number(ThriftType::int32));
            visit(id, static_cast<ThriftType>(byte & 0xFU));
        }
    }

    void skip(ThriftType type, int depth) {
        if (depth > deepest) {
            throw_damaged("a page's header is nested too deeply");
        }
        switch (type) {
            case ThriftType::yes:
            case ThriftType::no: break;
            case ThriftType::byte: take(1); break;
            case ThriftType::int16:
            case ThriftType::int32:
            case ThriftType::int64: take_varint(); break;
            case ThriftType::real: take(sizeof(double)); break;
            case ThriftType::binary: take(take_varint()); break;
            case ThriftType::list:
            case ThriftType::set: skip_list(depth); break;
            case ThriftType::record:
                for_each_field([&](std::int64_t /*id*/, ThriftType member) { skip(member, depth + 1); });
                break;
            default: throw_damaged("a page's header is malformed");
        }
    }

    void skip_list(int depth) {
        const unsigned byte = take_byte();
        const auto item = static_cast<ThriftType>(byte & 0xFU);
        for (std::uint64_t left = byte >= 0xF0 ? take_varint() : byte >> 4U; left != 0; --left) {
            skip(item == ThriftType::yes || item == ThriftType::no ? ThriftType::byte : item, depth + 1);
        }
    }

    std::string_view take(std::uint64_t count) {
        if (count > rest_.size()) {
            throw CutShort{};  // NOLINT(hicpp-exception-baseclass): it never leaves the page reader.
        }
        return std::exchange(rest_, rest_.substr(count)).substr(0, count);
    }

    unsigned take_byte() { return static_cast<unsigned char>(take(1).front()); }

    std::uint64_t take_varint() {
        std::uint64_t number = 0;
        for (unsigned shift = 0; shift < 64; shift += 7) {
            const unsigned byte = take_byte();
            number |= std::uint64_t{byte & 0x7FU} << shift;
            if (byte < 0x80) {
                return number;
            }
        }
        throw_damaged("a number in a page's header is too long");
    }

    std::int32_t take_number(ThriftType type) {
        const std::uint64_t zigzag = take_varint();
        if (type != ThriftType::int32 || zigzag > UINT32_MAX) {
            throw_damaged("a page's header is malformed");
        }
        return static_cast<std::int32_t>((zigzag >> 1U) ^ (0 - (zigzag & 1U)));
    }

    std::size_t take_count(ThriftType type, std::int32_t most = INT32_MAX) {
        const std::int32_t count = take_number(type);
        if (count < 0 || count > most) {
            throw_damaged("a page's header has an impossible number");
        }
        return static_cast<std::size_t>(count);
    }

    parquet::Encoding::type take_encoding(ThriftType type) {
        return static_cast<parquet::Encoding::type>(take_count(type, parquet::Encoding::UNDEFINED));
    }

    std::string_view rest_;
    PageHeader header_;
    std::optional<PageKind> part_;
};

inline void append_varint(std::string& bytes, std::size_t number) {
    for (; number >= 0x80; number >>= 7U) {
        bytes += static_cast<char>(number | 0x80U);
    }
    bytes += static_cast<char>(number);
}

/// Of a V1 data page or a dictionary page, with a checksum.
inline std::string format_header(const PageHeader& header) {
    std::string bytes;
    const auto put_field = [&](unsigned id_step, ThriftType type) {
        bytes += static_cast<char>((id_step << 4U) | static_cast<unsigned>(type));
    };
    const auto put_next = [&](auto value) {
        const auto bits = static_cast<std::uint32_t>(value);
        put_field(1, ThriftType::int32);
        append_varint(bytes, (bits << 1U) ^ (0 - (bits >> 31U)));
    };
    put_next(header.kind);
    put_next(header.plain_bytes);
    put_next(header.stored_bytes);
    put_next(header.checksum.value());
    put_field(header.kind == PageKind::data ? 1 : 3, ThriftType::record);
    put_next(header.slots);
    put_next(header.encoding);
    if (header.kind == PageKind::data) {
        put_next(parquet::Encoding::RLE);
        put_next(parquet::Encoding::RLE);
    }
    return bytes.append(2, static_cast<char>(ThriftType::stop));
}

}  // namespace dredge::rewrite::detail
