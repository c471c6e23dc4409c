#pragma once

#include <dredge/core/time.hpp>
#include <dredge/properties/detail/names.hpp>
#include <dredge/properties/kv.hpp>

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

// How records lie in the key-value store. Names and values are never empty and hold no bare NUL,
// so a row ends at its first two NULs.
//
//   row = 'r' type NUL entity NUL (name NUL value NUL)* NUL
//
//   row 'd'                       -> the time of the row's marker
//   row 't' inverted time, name   -> one tag's value, newest first
//   'e' entity                    -> nothing; the entity is deleted
//   'f'                           -> the format version
//
// Each write has keys of its own, so an insert never has to read.
namespace dredge::properties::detail {

inline constexpr int format_version = 1;
inline constexpr std::string_view format_key = "f";
inline constexpr std::string_view entity_space = "e";
inline constexpr std::string_view row_space = "r";
inline constexpr char marker_cell = 'd';
inline constexpr char tag_cell = 't';
inline constexpr std::size_t time_bytes = 8;

inline constexpr Time latest_date =
    std::chrono::sys_days{std::chrono::year{2106} / 2 / 7} + std::chrono::hours{7} - Duration{1};

inline void require_known_format(std::string_view version, std::string_view path) {
    const auto number = dredge::detail::parse_integer<int>(trim(version));
    if (!number) {
        throw Error(ErrorKind::corrupt, path, "the format version of the property store is unreadable");
    }
    if (*number != format_version) {
        throw Error(ErrorKind::unsupported, path,
                    "the property store has format " + std::to_string(*number) + "; use a newer Dredge");
    }
}

[[noreturn]] inline void throw_malformed_entry() {
    throw Error(ErrorKind::corrupt, "", "the property store holds a malformed entry");
}

/// The first key after all that start with `prefix`, whose last byte is not 0xFF.
inline std::string prefix_end(std::string_view prefix) {
    std::string end(prefix);
    end.back() = static_cast<char>(static_cast<unsigned char>(end.back()) + 1);
    return end;
}

using StoredTime = std::array<char, time_bytes>;

/// Later times sort first.
inline StoredTime stored_time(Time time) {
    const auto bits = ~static_cast<std::uint64_t>(time.time_since_epoch().count());
    return std::bit_cast<StoredTime>(std::endian::native == std::endian::big ? bits : __builtin_bswap64(bits));
}

inline std::string_view view_of(const StoredTime& bytes) { return {bytes.data(), bytes.size()}; }

inline Time read_time(std::string_view bytes) {
    if (bytes.size() < time_bytes) {
        throw_malformed_entry();
    }
    std::uint64_t bits = 0;
    for (const char byte : bytes.substr(0, time_bytes)) {
        bits = (bits << 8U) | static_cast<unsigned char>(byte);
    }
    return Time{Duration{static_cast<std::int64_t>(~bits)}};
}

inline std::string entity_marker_key(std::string_view entity) { return std::string(entity_space).append(entity); }

inline std::string type_prefix(std::string_view type) { return std::string(row_space).append(type) + '\0'; }

inline std::string entity_prefix(std::string_view type, std::string_view entity) {
    return type_prefix(type).append(entity) + '\0';
}

inline void append_row(std::string& out, std::string_view type, std::string_view entity, const CleanFields& key) {
    out.append(row_space).append(type).push_back('\0');
    out.append(entity).push_back('\0');
    for (const auto& [name, value] : key) {
        out.append(name).push_back('\0');
        for (const char byte : value) {
            if (byte == '\0' || byte == '\1') {
                out += '\1';
                out += static_cast<char>(byte + 1);
            } else {
                out += byte;
            }
        }
        out += '\0';
    }
    out += '\0';
}

/// The row that `key`, the key of one of its cells, starts with.
inline std::string_view row_of(std::string_view key) {
    const auto end = key.find(std::string_view("\0\0", 2));
    if (end == std::string_view::npos || end + 2 == key.size()) {
        throw_malformed_entry();
    }
    return key.substr(0, end + 2);
}

/// The parts of a row, as views of it.
class RowName {
public:
    explicit RowName(std::string_view row) : key_(row.substr(1)) {
        type = take_part(key_);
        entity = take_part(key_);
    }

    [[nodiscard]] NamedValues key() const {
        NamedValues fields;
        for (std::string_view rest = key_; rest.size() > 1;) {
            std::string& value = fields.emplace_hint(fields.end(), take_part(rest), "")->second;
            const std::string_view stored = take_part(rest);
            for (std::size_t i = 0; i < stored.size(); ++i) {
                const bool is_escape = stored[i] == '\1' && i + 1 < stored.size();
                i += is_escape ? 1 : 0;
                value += static_cast<char>(stored[i] - (is_escape ? 1 : 0));
            }
        }
        return fields;
    }

    std::string_view type;
    std::string_view entity;

private:
    static std::string_view take_part(std::string_view& text) {
        const std::string_view part = text.substr(0, text.find('\0'));
        text.remove_prefix(std::min(part.size() + 1, text.size()));
        return part;
    }

    std::string_view key_;
};

}  // namespace dredge::properties::detail
