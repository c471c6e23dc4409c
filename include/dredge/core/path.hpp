#pragma once

#include <dredge/core/detail/text.hpp>

#include <algorithm>
#include <string>
#include <string_view>

// Paths are plain strings with "/" between their parts, on every file system.
namespace dredge {

/// Joins with exactly one slash. An empty side yields the other.
[[nodiscard]] inline std::string join_path(std::string_view folder, std::string_view name) {
    std::string path;
    path.reserve(folder.size() + 1 + name.size());
    path += folder;
    if (!folder.empty() && !name.empty() && !folder.ends_with('/')) {
        path += '/';
    }
    path += name;
    return path;
}

namespace detail {

constexpr std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Empty for a bare name.
constexpr std::string_view parent_path(std::string_view path) {
    const auto slash = path.rfind('/');
    return slash == std::string_view::npos ? "" : path.substr(0, std::max<std::size_t>(slash, 1));
}

constexpr std::string_view without_final_slashes(std::string_view path) {
    while (path.size() > 1 && path.ends_with('/')) {
        path.remove_suffix(1);
    }
    return path;
}

/// Whether `path` names something below a root, with no empty, "." or ".." part.
constexpr bool stays_inside(std::string_view path) {
    if (path.find('\0') != std::string_view::npos) {
        return false;
    }
    while (true) {
        const auto slash = path.find('/');
        const std::string_view part = path.substr(0, slash);
        if (part.empty() || part == "." || part == "..") {
            return false;
        }
        if (slash == std::string_view::npos) {
            return true;
        }
        path.remove_prefix(slash + 1);
    }
}

/// Whether `path` is somewhere below `folder`, by their spelling alone.
constexpr bool is_under(std::string_view path, std::string_view folder) {
    return take_prefix(path, folder) && (folder.ends_with('/') ? !path.empty() : path.starts_with('/'));
}

constexpr bool is_at_or_under(std::string_view path, std::string_view folder) {
    return path == folder || is_under(path, folder);
}

/// The rest of a `path` that is at or under `folder`.
constexpr std::string_view path_from(std::string_view folder, std::string_view path) {
    path.remove_prefix(folder.size());
    take_prefix(path, "/");
    return path;
}

/// Decodes each "%XX" once. A "+" and a "%" without two hex digits stay as they are.
inline std::string percent_decode(std::string_view text) {
    std::string decoded;
    decoded.reserve(text.size());
    for (auto mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%')) {
        decoded += text.substr(0, mark);
        const std::string_view digits = text.substr(mark + 1, 2);
        const auto byte = digits.size() == 2 ? parse_integer<unsigned char>(digits, 16) : std::nullopt;
        decoded += byte ? static_cast<char>(*byte) : '%';
        text.remove_prefix(mark + (byte ? 3 : 1));
    }
    decoded += text;
    return decoded;
}

/// A location taken apart. `parse_uri` makes one in which a store's other schemes compare equal too.
struct Uri {
    std::string scheme{};     ///< Lower case. Empty for local files.
    std::string authority{};  ///< Bucket or host.
    std::string path;         ///< No doubled or final slash, and "." and ".." resolved. Not decoded.

    bool operator==(const Uri&) const = default;
};

inline std::string normal_path(std::string_view path) {
    std::string result = path.starts_with('/') ? "/" : "";
    for (const std::string_view part : split(path, '/')) {
        const std::string_view last = base_name(result);
        if (part == ".." && !last.empty() && last != "..") {
            result.resize(parent_path(result).size());
        } else if (!part.empty() && part != ".") {
            result += result.empty() || result.ends_with('/') ? "" : "/";
            result += part;
        }
    }
    return result;
}

/// The "hdfs" of "hdfs://host" or the "file" of "file:/a"; empty for a plain path.
constexpr std::string_view scheme_of(std::string_view location) {
    const std::string_view scheme = take_while(location, [](char letter) {
        return is_letter(letter) || is_digit(letter) || letter == '+' || letter == '-' || letter == '.';
    });
    return !scheme.empty() && is_letter(scheme.front()) && location.starts_with(":/") ? scheme : "";
}

inline Uri split_uri(std::string_view location) {
    Uri uri;
    uri.scheme = lower_case(scheme_of(location));
    if (!uri.scheme.empty()) {
        location.remove_prefix(uri.scheme.size() + 1);
        if (take_prefix(location, "//")) {
            uri.authority = take_while(location, [](char letter) { return letter != '/'; });
        }
    }
    if (uri.scheme == "file" && (uri.authority.empty() || uri.authority == "localhost")) {
        uri = {};
    }
    uri.path = normal_path(location);
    return uri;
}

/// A location as file systems take it.
inline std::string spelled(const Uri& uri) {
    return uri.scheme.empty() ? uri.path : uri.scheme + "://" + uri.authority + uri.path;
}

}  // namespace detail
}  // namespace dredge
