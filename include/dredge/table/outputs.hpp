#pragma once

#include <dredge/table/detail/ownership.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace dredge {

/// Throws `refused` if writing to `path` would replace a file in the folder of a table, a volume, a
/// tier or a property store. `path` is absolute or a URL. Folders that deny access are passed over.
template <FileSystem Fs>
void require_outside_tables(const Fs& fs, std::string_view path) {
    bool exists = true;
    detail::unless_denied([&] { exists = fs.stat(path).has_value(); });
    if (const auto root = exists ? detail::root_above(fs, path) : std::nullopt) {
        throw Error(ErrorKind::refused, path,
                    "this file lies in " + detail::root_named(root->second, root->first) +
                        ", which may need it; write the output somewhere else");
    }
}

/// False for a name that no table's writer gives a file, such as "report.html" or "plan.json" outside
/// a log or a metadata folder.
[[nodiscard]] inline bool could_be_table_file(std::string_view path) {
    const auto is_mark = [](std::string_view part) {
        return std::ranges::count(detail::root_marks, part, &detail::RootMark::name) != 0 ||
               part == detail::trash_folder;
    };
    constexpr std::array<std::string_view, 5> report_endings{".json", ".html", ".htm", ".prom", ".txt"};
    return std::ranges::any_of(detail::split(path, '/'), is_mark) || detail::is_iceberg_metadata_name(path) ||
           std::ranges::none_of(report_endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

}  // namespace dredge
