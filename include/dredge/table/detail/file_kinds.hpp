#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/core/path.hpp>
#include <dredge/core/reason.hpp>

#include <algorithm>
#include <string>
#include <string_view>

// Names that the writers of more than one format give their files.
namespace dredge::detail {

inline Reason companion_reason() { return {"checksum_of_deleted_file"_code, "Hadoop checksum of a deleted file"}; }
inline Reason temporary_reason() { return {"abandoned_temporary"_code, "abandoned temporary file"}; }
inline Reason link_reason() { return {"symbolic_link"_code, "symbolic links, which are never followed"}; }

/// Engines pass over such names, and so does a search for orphans.
constexpr bool is_hidden_name(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

/// The file that Hadoop's ".<name>.crc" belongs to; empty for any other name.
constexpr std::string_view companion_owner(std::string_view name) {
    return take_prefix(name, ".") && take_suffix(name, ".crc") ? name : "";
}

/// The path of the file whose checksum this is, or else the path itself.
inline std::string without_companion(std::string_view path) {
    const std::string_view owner = companion_owner(base_name(path));
    return owner.empty() ? std::string(path) : join_path(parent_path(path), owner);
}

inline std::string companion_name(std::string_view owner) { return "." + std::string(owner) + ".crc"; }

/// In `shape`, "9" stands for a digit, "f" for a hex digit, "z" for a digit or a letter, and "~" for "_" or "-".
constexpr bool has_shape(std::string_view name, std::string_view shape) {
    return std::ranges::equal(name, shape, [](char letter, char wanted) {
        switch (wanted) {
            case '9': return is_digit(letter);
            case 'f': return is_digit(letter) || (letter >= 'a' && letter <= 'f');
            case 'z': return is_digit(letter) || is_letter(letter);
            case '~': return letter == '_' || letter == '-';
            default: return letter == wanted;
        }
    });
}

/// Trino names a data file by its query's id and a UUID, with no extension.
constexpr bool is_trino_name(std::string_view name) {
    return has_shape(name, "99999999_999999_99999_zzzzz~ffffffff-ffff-ffff-ffff-ffffffffffff");
}

/// What `PosixFs` leaves behind if it is killed while it publishes a file.
constexpr bool is_own_temporary(std::string_view name) {
    return take_prefix(name, ".dredge-") && take_suffix(name, ".tmp") && has_shape(name, "ffffffffffffffffffffffff");
}

}  // namespace dredge::detail
