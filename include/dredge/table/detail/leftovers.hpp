#pragma once

#include <dredge/core/path.hpp>
#include <dredge/core/roots.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace dredge::detail {

/// The part of a path, relative to a table, that names what a known writer only stages, and leaves behind if it
/// crashes. Empty for any other path. Flink's files in progress are not among them: a restored job takes those up.
constexpr std::string_view leftover_root(std::string_view path) {
    // Of Hadoop's committers, Spark's dynamic overwrite, Hive, and Hadoop's magic committer.
    constexpr std::array<std::string_view, 2> folders{"_temporary", "__magic"};
    constexpr std::array<std::string_view, 3> folder_starts{".spark-staging-", ".hive-staging", "__magic_job-"};
    if (is_under(path, trash_folder) || is_under(path, hudi_mark) || is_under(path, delta_mark)) {
        return {};
    }
    std::string_view rest = path;
    for (auto slash = rest.find('/'); slash != std::string_view::npos; slash = rest.find('/')) {
        const std::string_view name = rest.substr(0, slash);
        rest.remove_prefix(slash + 1);
        if (std::ranges::count(folders, name) != 0 ||
            std::ranges::any_of(folder_starts, [&](std::string_view start) { return name.starts_with(start); })) {
            return path.substr(0, path.size() - rest.size() - 1);
        }
    }
    // Of DistCp, and of Hadoop's shell.
    return rest.starts_with(".distcp.tmp.") || rest.ends_with("._COPYING_") ? path : "";
}

}  // namespace dredge::detail
