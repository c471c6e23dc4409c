#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge {

enum class FileKind : std::uint8_t {
    file,
    folder,
    link,  ///< A symbolic link, device or the like. Cleaners neither enter nor delete one.
};

struct FileInfo {
    std::string name;  ///< The last part of the path.
    std::uint64_t bytes = 0;
    Time modified{};
    FileKind kind = FileKind::file;
};

struct ByteRange {
    std::uint64_t offset = 0;
    std::uint64_t length = std::numeric_limits<std::uint64_t>::max();
};

enum class WriteMode { replace, if_absent };

/// What became of one file of a batch delete.
struct Removal {
    enum class Outcome : std::uint8_t { removed, missing, failed };

    Outcome outcome = Outcome::removed;
    std::string error{};  ///< The cause, if it failed.
};

/// A file being written. Nothing shows under its name until `commit` returns; by then the whole
/// content is there and durable. Destroying an uncommitted writer leaves nothing behind.
template <class W>
concept FileWriter = std::move_constructible<W> && requires(W& writer, std::string_view bytes) {
    writer.write(bytes);
    writer.commit();
};

/// The part of the storage policy that readers need.
///
/// A file system is a cheap handle: copies reach the same storage, from any thread. Failures are thrown as `Error`.
///
/// - `list(folder, from, visit)` calls `visit(FileInfo&&)` for each direct child not before `from`,
///   until it returns false. The order is bytewise, a folder sorting as its name plus "/". A missing
///   folder is empty. `visit` may use the file system.
/// - `stat(path)` describes a file. It gives nothing for a folder or a missing name.
/// - `read(path, range)` is short only at the end of the file. A missing file is `not_found`.
template <class Fs>
concept ReadableFileSystem =
    std::copy_constructible<Fs> && requires(const Fs& fs, std::string_view path, bool (&visit)(FileInfo&&)) {
        fs.list(path, path, visit);
        { fs.stat(path) } -> std::same_as<std::optional<FileInfo>>;
        { fs.read(path, ByteRange{}) } -> std::same_as<std::string>;
    };

/// The storage policy, shaped for object stores. `testing::check_file_system_laws` checks a model.
///
/// - `create(path, mode)` starts a `FileWriter`; folders appear as needed. With `if_absent`,
///   `commit` throws `already_exists` if the name is taken, and at most one racing writer wins.
/// - `move(root, from, to)` renames a file below `root`, and never overwrites (`already_exists`).
///   After a failure, the file has at least one of the two names.
/// - `remove(root, paths)` deletes files below `root` in any order, with one `Removal` for each.
///   A store that cannot tell may report a missing file as removed. A path that ends in "/" stands
///   for a folder, which goes only if it is empty, and is otherwise reported as missing.
///   It throws `cancelled` only if it has deleted nothing.
///
/// `move` and `remove` reject a path that would leave `root`, by ".." or through a link.
/// What else a model may offer is in `optional_members.hpp`.
template <class Fs>
concept FileSystem =
    ReadableFileSystem<Fs> && requires(const Fs& fs, std::string_view path, std::span<const std::string_view> paths) {
        { fs.create(path, WriteMode::replace) } -> FileWriter;
        fs.move(path, path, path);
        { fs.remove(path, paths) } -> std::same_as<std::vector<Removal>>;
    };

/// The direct children of `folder` that are not before `from`, in order.
template <ReadableFileSystem Fs>
[[nodiscard]] std::vector<FileInfo> list_folder(const Fs& fs, std::string_view folder, std::string_view from = {}) {
    std::vector<FileInfo> entries;
    fs.list(folder, from, [&](FileInfo&& entry) {
        entries.push_back(std::move(entry));
        return true;
    });
    return entries;
}

/// The whole file, in one request if it is under 256 MiB. Throws `limit_exceeded` if it is longer than `max_bytes`.
template <ReadableFileSystem Fs>
[[nodiscard]] std::string read_file(const Fs& fs, std::string_view path,
                                    std::uint64_t max_bytes = std::uint64_t{1} << 32U) {
    const auto require_within_limit = [&](std::uint64_t bytes) {
        if (bytes > max_bytes) {
            throw Error(ErrorKind::limit_exceeded, path,
                        "the file is larger than the limit of " + std::to_string(max_bytes) + " bytes");
        }
    };
    // Past this much, the size is asked for first, so that a huge file is refused without being held.
    const std::uint64_t unasked_bytes = std::min(max_bytes, std::uint64_t{256} << 20U);
    std::string content = fs.read(path, {.offset = 0, .length = unasked_bytes + 1});
    if (content.size() > unasked_bytes && content.size() <= max_bytes) {
        std::string().swap(content);
        const std::optional<FileInfo> file = fs.stat(path);
        require_within_limit(file ? file->bytes : 0);
        content = fs.read(path, {.offset = 0, .length = std::max(max_bytes, max_bytes + 1)});
    }
    require_within_limit(content.size());
    return content;
}

/// Publishes `content` atomically and durably.
template <FileSystem Fs>
void write_file(const Fs& fs, std::string_view path, std::string_view content, WriteMode mode = WriteMode::replace) {
    auto writer = fs.create(path, mode);
    writer.write(content);
    writer.commit();
}

namespace detail {

inline void require_inside(std::string_view root, std::string_view path) {
    if (!stays_inside(path)) {
        throw Error(ErrorKind::refused, root, in_quotes(path) + " is not a plain path inside this folder");
    }
}

/// The failure that `remove` reports for a path that would leave its root, if it would.
inline std::optional<Removal> reject_if_outside(std::string_view path) {
    take_suffix(path, "/");
    if (stays_inside(path)) {
        return std::nullopt;
    }
    return Removal{Removal::Outcome::failed, "it is not a plain path inside the root"};
}

}  // namespace detail
}  // namespace dredge
