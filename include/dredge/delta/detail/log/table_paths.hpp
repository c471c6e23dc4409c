#pragma once

#include <dredge/core/path.hpp>
#include <dredge/delta/detail/actions/action_batch.hpp>
#include <dredge/fs/detail/uri.hpp>
#include <dredge/table/detail/placement.hpp>
#include <dredge/table/sql/value.hpp>

#include <optional>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

/// Nothing if the text is not Z85.
inline std::optional<std::string> z85_decoded(std::string_view text) {
    constexpr std::string_view alphabet =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    if (text.size() % 5 != 0 || text.find_first_not_of(alphabet) != std::string_view::npos) {
        return std::nullopt;
    }
    std::string bytes;
    for (; !text.empty(); text.remove_prefix(5)) {
        std::uint64_t word = 0;
        for (const char letter : text.substr(0, 5)) {
            word = word * alphabet.size() + alphabet.find(letter);
        }
        if (word > UINT32_MAX) {
            return std::nullopt;
        }
        for (unsigned shift = 32; shift != 0; shift -= 8) {
            bytes += static_cast<char>(word >> (shift - 8));
        }
    }
    return bytes;
}

/// The UUID that 20 characters of Z85 encode, in its usual spelling.
inline std::optional<std::string> z85_uuid(std::string_view text) {
    const std::optional<std::string> bytes = text.size() == 20 ? z85_decoded(text) : std::nullopt;
    return bytes ? std::optional(sql::format_value({.kind = sql::TypeKind::uuid}, *bytes)) : std::nullopt;
}

/// Turns the URIs in a log into the names that a listing gives. Results last as long as both this
/// and the logged text do.
class TablePaths {
public:
    explicit TablePaths(std::string_view table) : table_(table), root_(parse_uri(table)) {}

    PlacedPath of_data(std::string_view logged) {
        if (logged.find('%') == std::string_view::npos && scheme_of(logged).empty() && stays_inside(logged)) {
            return {logged};
        }
        // Parsing decodes a link by itself.
        return place(parse_uri(lower_case(scheme_of(logged)) == "https" ? logged : percent_decode(logged)));
    }

    /// Nothing for a vector that is stored in the log itself.
    std::optional<PlacedPath> of_vector(const DataFile& file) {
        const DeletionVector* vector = file.deletion_vector;
        if (vector == nullptr || vector->storage_type == 'i') {
            return std::nullopt;
        }
        const std::string_view text = vector->path_or_inline;
        if (vector->storage_type == 'p') {
            return of_data(text);
        }
        const std::string_view folder = text.substr(0, text.size() - std::min<std::size_t>(text.size(), 20));
        const auto uuid = z85_uuid(text.substr(folder.size()));
        if (!uuid) {
            throw Error(
                ErrorKind::corrupt, table_,
                "the deletion vector of " + in_quotes(file.path) + " has the malformed name " + in_quotes(text));
        }
        return place({.path = normal_path(join_path(folder, "deletion_vector_" + *uuid + ".bin"))});
    }

private:
    PlacedPath place(Uri uri) {
        if (uri.scheme.empty()) {
            if (stays_inside(uri.path)) {
                return {text_.keep(uri.path)};
            }
            uri = {root_.scheme, root_.authority,
                   uri.path.starts_with('/') ? uri.path : normal_path(join_path(root_.path, uri.path))};
        }
        const PlacedPath placed = place_file(uri, root_, {&root_, 1}, scratch_);
        return {text_.keep(placed.path), placed.place};
    }

    std::string table_;
    Uri root_;
    TextArena text_;
    std::string scratch_;
};

inline void require_in_reach(const PlacedPath& file, const std::string& table) {
    if (file.place == Place::elsewhere) {
        throw Error(ErrorKind::refused, table, in_quotes(file.path) + " lies in a store that was not named");
    }
}

inline std::string whole_path_of(const PlacedPath& file, const std::string& table) {
    require_in_reach(file, table);
    return file.place == Place::inside ? join_path(table, file.path) : std::string(file.path);
}

}  // namespace dredge::delta::detail
