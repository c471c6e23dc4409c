#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/iceberg/detail/common.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::iceberg::detail {

/// Streams a folder to `visit(const FileInfo&)`, so that a folder of a million files costs no memory
/// here. Returns the kind of any other root that the folder turns out to be.
template <class Visit>
std::optional<RootKind> list_table_folder(const TreeListing& listing, std::string_view path, bool is_own_root,
                                          Visit visit) {
    std::vector<FileInfo> possible_marks;
    listing.fs().list(path, "", [&](FileInfo&& entry) {
        visit(std::as_const(entry));
        if (mark_named_like(entry) != nullptr && !(is_own_root && entry.name == iceberg_mark)) {
            possible_marks.push_back(std::move(entry));
        }
        return true;
    });
    const std::vector<RootKind> kinds = root_kinds(listing.store(), path, possible_marks);
    return kinds.empty() ? std::nullopt : std::optional{kinds.front()};
}

[[noreturn]] inline void refuse_other_root(std::string_view root, std::string_view folder, RootKind kind) {
    throw Error(ErrorKind::refused, join_path(root, folder),
                "this folder holds another table or store (" + std::string(to_string(kind)) +
                    "), whose files Dredge cannot tell from waste; give each its own folder");
}

}  // namespace dredge::iceberg::detail
