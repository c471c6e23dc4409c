#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/table.hpp>

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

namespace dredge::lake::detail {

/// `root` is empty for a catalog alone.
inline bool matches(std::string_view pattern, const Table& table, std::string_view root) {
    take_prefix(pattern, "./");
    const std::string glob(pattern.empty() ? "." : without_final_slashes(pattern));
    const auto matches_on_the_way = [&](std::string_view path) {
        for (; !path.empty() && path != "/"; path = parent_path(path)) {
            if (::fnmatch(glob.c_str(), std::string(path).c_str(), 0) == 0) {
                return true;
            }
        }
        return false;
    };
    if (glob.starts_with('/') || !scheme_of(glob).empty()) {
        return matches_on_the_way(table.path);
    }
    std::string_view below;
    if (!root.empty() && is_under(table.path, root)) {
        below = std::string_view(table.path).substr(root.size());
        take_prefix(below, "/");
    }
    return matches_on_the_way(table.name) || matches_on_the_way(below) || matches_on_the_way(base_name(below)) ||
           std::ranges::any_of(table.listed_as, matches_on_the_way);
}

inline bool matches_none(std::string_view pattern, std::span<const Table> tables, std::string_view root) {
    return std::ranges::none_of(tables, [&](const Table& table) { return matches(pattern, table, root); });
}

/// The pattern that matches this text, and no other.
inline std::string literal_pattern(std::string_view text) {
    std::string pattern;
    for (const char letter : text) {
        pattern += std::string_view("*?[\\").find(letter) == std::string_view::npos ? "" : "\\";
        pattern += letter;
    }
    return pattern;
}

}  // namespace dredge::lake::detail
