#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/iceberg/detail/common.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Streams a folder of the table to `visit(const FileInfo&)`, so that a folder of a million files
/// costs no memory here. Returns the kind of any other root that the folder turns out to be.
template <FileSystem Fs, class Visit>
std::optional<RootKind> list_table_folder(const Fs& fs, std::string_view root, std::string_view folder, Visit visit) {
    const std::string path = join_path(root, folder);
    std::vector<FileInfo> possible_marks;
    fs.list(path, "", [&](FileInfo&& entry) {
        visit(std::as_const(entry));
        const bool is_file_mark =
            entry.name == volume_mark || entry.name == tier_mark || entry.name == property_store_mark;
        const bool is_own_mark = folder.empty() && entry.name == iceberg_mark;
        if ((entry.kind != FileKind::file || is_file_mark) && !is_own_mark) {
            possible_marks.push_back(std::move(entry));
        }
        return true;
    });
    const std::vector<RootKind> kinds = root_kinds(fs, path, possible_marks);
    return kinds.empty() ? std::nullopt : std::optional{kinds.front()};
}

[[noreturn]] inline void refuse_other_root(std::string_view root, std::string_view folder, RootKind kind) {
    throw Error(ErrorKind::refused, join_path(root, folder),
                "this folder holds another table or store (" + std::string(to_string(kind)) +
                    "), whose files Dredge cannot tell from waste; give each its own folder");
}

}  // namespace dredge::iceberg::detail
