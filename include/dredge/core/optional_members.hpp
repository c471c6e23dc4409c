#pragma once

#include <dredge/core/detail/declarer.hpp>
#include <dredge/core/file_system.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// What a `FileSystem` may add. Call the functions here, which use a model's member of the same name if they may.
//
// A class that overrides `list` loses the `list_tree` of its base, and one that overrides `read` or `create` loses
// `read_tagged` and `replace_if`, so that no override is ever bypassed. For that to be told, all of these must be
// neither static nor overloaded.
namespace dredge {

/// What a model's `traits()` gives.
struct StoreTraits {
    /// The most paths that `remove` deletes in one request.
    std::size_t delete_batch = 1000;
    /// How many requests one loop should keep going. With 0, a path goes by the cores and a URL by the executor's
    /// limit.
    std::size_t requests_in_flight = 0;
    /// False if a moved file is known to get a new modification time.
    bool move_keeps_time = true;
    /// The size of read that it serves fastest. By default, bulk jobs make as few requests as they can.
    std::uint64_t best_read_bytes = std::numeric_limits<std::uint64_t>::max();
    /// `traits_of` clears each of these unless the model has the member. Only a wrapper need set them.
    bool has_list_tree = true;
    bool has_replace_if = true;
};

/// A model's `best_read_bytes()`, if it has one, overrules its `traits()`.
template <ReadableFileSystem Fs>
[[nodiscard]] StoreTraits traits_of(const Fs& fs) {
    StoreTraits traits;
    if constexpr (requires { traits = fs.traits(); }) {
        traits = fs.traits();
    }
    if constexpr (requires { fs.best_read_bytes(); }) {
        traits.best_read_bytes = fs.best_read_bytes();
    }
    traits.delete_batch = std::max<std::size_t>(traits.delete_batch, 1);
    traits.best_read_bytes = std::max<std::uint64_t>(traits.best_read_bytes, 1);
    traits.has_list_tree = traits.has_list_tree && detail::ListsTrees<Fs>;
    traits.has_replace_if = traits.has_replace_if && detail::Replaces<Fs>;
    return traits;
}

using TreeVisitor = std::function<void(FileInfo&&)>;

/// Calls `visit` once for each file and link below `folder`, whose path from there is its `name`. Folders may be given
/// too. The calls come in any order and on any thread, but one at a time. A missing folder is empty.
///
/// The fallback lists each folder, so a model needs its own only if that takes fewer requests.
template <ReadableFileSystem Fs>
void list_tree(const Fs& fs, std::string_view folder, const TreeVisitor& visit) {
    if constexpr (detail::ListsTrees<Fs>) {
        fs.list_tree(folder, visit);
    } else {
        for (std::vector<std::string> waiting{""}; !waiting.empty();) {
            const std::string below = std::move(waiting.back());
            waiting.pop_back();
            for (FileInfo& entry : list_folder(fs, join_path(folder, below))) {
                entry.name = join_path(below, entry.name);
                if (entry.kind == FileKind::folder) {
                    waiting.push_back(entry.name);
                }
                visit(std::move(entry));
            }
        }
    }
}

/// A small file, and a text that tells this state of it from those with other content.
struct TaggedFile {
    std::string content;
    std::string tag;
};

/// Throws like `read`, and `unsupported` unless `traits_of(fs).has_replace_if`.
template <ReadableFileSystem Fs>
[[nodiscard]] TaggedFile read_tagged(const Fs& fs, std::string_view path) {
    if constexpr (detail::Replaces<Fs>) {
        return fs.read_tagged(path);
    } else {
        throw Error(ErrorKind::unsupported, path, "this store cannot replace a file on a condition");
    }
}

/// Replaces the file if it still has `tag`, and returns the new tag. Otherwise, and if the file is gone, it throws
/// `conflict`. At most one racing writer wins. It has no fallback, because none would be atomic.
template <ReadableFileSystem Fs>
std::string replace_if(const Fs& fs, std::string_view path, std::string_view content, std::string_view tag) {
    if constexpr (detail::Replaces<Fs>) {
        return fs.replace_if(path, content, tag);
    } else {
        throw Error(ErrorKind::unsupported, path, "this store cannot replace a file on a condition");
    }
}

/// Sentences that say why deleting under `root` frees no space yet, and what will. Empty if it does.
template <ReadableFileSystem Fs>
[[nodiscard]] std::string why_not_freed(const Fs& fs, std::string_view root) {
    if constexpr (requires { fs.why_not_freed(root); }) {
        return fs.why_not_freed(root);
    } else {
        return {};
    }
}

struct DiskSpace {
    std::uint64_t total_bytes = 0;
    std::uint64_t free_bytes = 0;
};

/// Of the disk that holds `folder`. Nothing if the store has no known end.
template <ReadableFileSystem Fs>
[[nodiscard]] std::optional<DiskSpace> disk_space(const Fs& fs, std::string_view folder) {
    if constexpr (requires { fs.disk_space(folder); }) {
        return fs.disk_space(folder);
    } else {
        return std::nullopt;
    }
}

/// For a model whose `remove` only sets files aside: undoes that for one file, and says whether it did.
/// `apply` calls it for a file that a racing commit needs.
template <ReadableFileSystem Fs>
bool bring_back(const Fs& fs, std::string_view root, std::string_view path) {
    if constexpr (requires { fs.bring_back(root, path); }) {
        return fs.bring_back(root, path);
    } else {
        return false;
    }
}

}  // namespace dredge
