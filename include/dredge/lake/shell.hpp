#pragma once

#include <dredge/core/spelling.hpp>
#include <dredge/lake/detail/shell_word.hpp>

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <string_view>

// The words of the dredge command, for messages and advice.
namespace dredge::lake {

/// The words as a line for a POSIX shell, each quoted if it must be.
[[nodiscard]] inline std::string shell_line(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += (line.empty() ? "" : " ") + detail::shell_word(word);
    }
    return line;
}

/// Spells options as the command's flags, and functions as its commands.
[[nodiscard]] inline Spelling command_spelling() {
    using Names = std::map<std::string_view, std::string>;
    const auto flag_for = [](std::string_view option) {
        static const Names irregular{
            {"catalog", "--catalog URL"},          {"credentials", "--credentials, or DREDGE_USER and DREDGE_PASSWORD"},
            {"data_locations", "--data-location"}, {"in_namespace", "--namespace"},
            {"max_bytes", "--max-delete"},         {"max_files", "--max-delete"},
            {"snapshot_ids", "--expire-snapshot"}};
        std::string flag = "--" + std::string(option);
        std::ranges::replace(flag, '_', '-');
        return irregular.contains(option) ? irregular.at(option) : flag;
    };
    const auto command_for = [](std::string_view function) {
        static const Names commands{{"check_versions", "delta versions"},
                                    {"find_tables", "tables"},
                                    {"list_trash", "trash ls"},
                                    {"undo", "undo"},
                                    {"write_checkpoint", "delta checkpoint"}};
        return commands.contains(function) ? "'dredge " + commands.at(function) + "'" : std::string(function);
    };
    return {.option = flag_for, .function = command_for};
}

}  // namespace dredge::lake
