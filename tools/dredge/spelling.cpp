#include "console.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

namespace dredge::cli {

namespace {

using Names = std::map<std::string_view, std::string>;

std::string flag_for(std::string_view option) {
    static const Names irregular{
        {"catalog", "--catalog URL"},          {"credentials", "--credentials, or DREDGE_USER and DREDGE_PASSWORD"},
        {"data_locations", "--data-location"}, {"in_namespace", "--namespace"},
        {"max_bytes", "--max-delete"},         {"max_files", "--max-delete"},
        {"snapshot_ids", "--expire-snapshot"}};
    if (const auto found = irregular.find(option); found != irregular.end()) {
        return found->second;
    }
    std::string flag = "--" + std::string(option);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string command_for(std::string_view function) {
    static const Names commands{{"check_versions", "delta versions"},
                                {"find_tables", "tables"},
                                {"list_trash", "trash ls"},
                                {"undo", "undo"},
                                {"write_checkpoint", "delta checkpoint"}};
    const auto found = commands.find(function);
    return found == commands.end() ? std::string(function) : "'dredge " + found->second + "'";
}

}  // namespace

const Spelling& spelling() {
    static const Spelling flags{.option = flag_for, .function = command_for};
    return flags;
}

}  // namespace dredge::cli
