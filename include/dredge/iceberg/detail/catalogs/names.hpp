#pragma once

#include <dredge/iceberg/detail/common.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Splits at dots. A part in backticks may hold dots, and doubled backticks.
inline std::vector<std::string> split_identifier(std::string_view name) {
    std::vector<std::string> parts(1);
    bool is_quoted = false;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (is_quoted && name.substr(i, 2) == "``") {
            parts.back() += name[i++];
        } else if (name[i] == '`') {
            is_quoted = !is_quoted;
        } else if (name[i] == '.' && !is_quoted) {
            parts.emplace_back();
        } else {
            parts.back() += name[i];
        }
    }
    const auto is_only_dots = [](const std::string& part) { return part.find_first_not_of('.') == std::string::npos; };
    if (is_quoted || std::ranges::any_of(parts, is_only_dots)) {
        throw Error(ErrorKind::invalid_argument, "", in_quotes(name) + " is not a name like NAMESPACE.TABLE");
    }
    return parts;
}

inline std::string join_identifier(std::vector<std::string> parts) {
    for (std::string& part : parts) {
        if (part.find_first_of(".`") != std::string::npos) {
            part = "`" + replaced(part, "`", "``") + "`";
        }
    }
    return joined(parts, ".");
}

}  // namespace dredge::iceberg::detail
