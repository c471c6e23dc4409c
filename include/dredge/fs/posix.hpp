#pragma once

#include <dredge/core/file_system.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/fs/detail/descriptor.hpp>
#include <dredge/fs/detail/posix_writer.hpp>

#include <dirent.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dredge {

/// The local file system. A commit or a move is synced, with its folder, before it returns.
///
/// What is added to a table or its trash has the mode, owner and group of its neighbours, as far as the process
/// may set them. Every other file and folder follows the umask.
class PosixFs {
public:
    template <class Visit>
    static void list(std::string_view folder, std::string_view from, Visit&& visit) {
        const Stream stream(::opendir(detail::system_path(folder).c_str()));
        if (!stream) {
            if (errno == ENOENT || errno == ENOTDIR) {
                return;
            }
            detail::throw_system_error("list", folder);
        }
        std::string names;
        for (const std::string_view key : sorted_keys(stream.get(), folder, from, names)) {
            std::optional<FileInfo> entry = describe_child(::dirfd(stream.get()), folder, key);
            if (entry && !visit(std::move(*entry))) {
                return;
            }
        }
    }

    [[nodiscard]] static std::optional<FileInfo> stat(std::string_view path) {
        struct ::stat status{};
        if (::stat(detail::system_path(path).c_str(), &status) != 0) {
            if (errno == ENOENT || errno == ENOTDIR) {
                return std::nullopt;
            }
            detail::throw_system_error("look up", path);
        }
        if (S_ISDIR(status.st_mode)) {
            return std::nullopt;
        }
        return describe(detail::base_name(path), status);
    }

    [[nodiscard]] static std::string read(std::string_view path, ByteRange range) {
        // O_NONBLOCK keeps a named pipe from hanging the open.
        const auto file = detail::open_at(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
        struct ::stat status{};
        if (!file.is_open() || ::fstat(file.get(), &status) != 0) {
            detail::throw_system_error("read", path, errno == ENOTDIR ? ENOENT : errno);
        }
        if (!S_ISREG(status.st_mode)) {
            throw Error(ErrorKind::not_found, path, "cannot read: it is not a regular file");
        }
        const auto size = static_cast<std::uint64_t>(status.st_size);
        std::string bytes(std::min(range.length, size - std::min(size, range.offset)), '\0');
        for (std::size_t filled = 0; filled < bytes.size();) {
            const ssize_t got =
                ::pread(file.get(), &bytes[filled], bytes.size() - filled, static_cast<off_t>(range.offset + filled));
            if (got > 0) {
                filled += static_cast<std::size_t>(got);
            } else if (got == 0) {
                bytes.resize(filled);
            } else if (errno != EINTR) {
                detail::throw_system_error("read", path);
            }
        }
        return bytes;
    }

    /// Small enough to be still in the processor's cache when the caller uses it.
    [[nodiscard]] static std::uint64_t best_read_bytes() { return 256 << 10; }

    /// What is kept for the superuser does not count as free.
    [[nodiscard]] static std::optional<DiskSpace> disk_space(std::string_view folder) {
        struct ::statvfs disk{};
        if (::statvfs(detail::system_path(folder).c_str(), &disk) != 0 || disk.f_blocks == 0) {
            return std::nullopt;
        }
        return DiskSpace{.total_bytes = disk.f_blocks * disk.f_frsize, .free_bytes = disk.f_bavail * disk.f_frsize};
    }

    using Writer = detail::PosixWriter;

    [[nodiscard]] static Writer create(std::string_view path, WriteMode mode) { return {path, mode}; }

    /// The file keeps its modification time.
    static void move(std::string_view root, std::string_view from, std::string_view to) {
        detail::require_inside(root, from);
        detail::require_inside(root, to);
        const auto source = detail::open_below(root, detail::parent_path(from));
        if (!source.is_open()) {
            detail::throw_system_error("move", join_path(root, from));
        }
        const auto target = detail::table_access::make_move_target(root, from, to);
        if (!target.is_open() || !detail::rename_if_absent(source.get(), std::string(detail::base_name(from)),
                                                           target.get(), std::string(detail::base_name(to)))) {
            const int code = errno;
            detail::throw_system_error("move", join_path(root, code == ENOENT ? from : to), code);
        }
        detail::sync_folder(target, root);
        detail::sync_folder(source, root);
    }

    [[nodiscard]] static std::vector<Removal> remove(std::string_view root, std::span<const std::string_view> paths) {
        std::vector<Removal> results;
        results.reserve(paths.size());
        detail::Descriptor folder;
        std::string_view folder_path;
        std::string name;
        for (std::string_view path : paths) {
            if (auto rejection = detail::reject_if_outside(path)) {
                results.push_back(std::move(*rejection));
                continue;
            }
            const int flags = detail::take_suffix(path, "/") ? AT_REMOVEDIR : 0;
            if (!folder.is_open() || folder_path != detail::parent_path(path)) {
                folder_path = detail::parent_path(path);
                folder = detail::open_below(root, folder_path);
            }
            name = detail::base_name(path);
            const bool removed = folder.is_open() && ::unlinkat(folder.get(), name.c_str(), flags) == 0;
            results.push_back(removed ? Removal{} : removal_from(errno));
        }
        return results;
    }

private:
    struct CloseStream {
        void operator()(DIR* stream) const { ::closedir(stream); }
    };
    using Stream = std::unique_ptr<DIR, CloseStream>;

    static Removal removal_from(int code) {
        if (code == ENOENT || code == ENOTEMPTY) {
            return {Removal::Outcome::missing};
        }
        if (code == ENOTDIR || code == ELOOP) {
            return {Removal::Outcome::failed, "its path leads through a symbolic link or a file"};
        }
        return {Removal::Outcome::failed, std::generic_category().message(code)};
    }

    static bool is_folder(DIR* stream, std::string_view folder, const dirent& entry) {
        if (entry.d_type != DT_UNKNOWN) {
            return entry.d_type == DT_DIR;
        }
        struct ::stat status{};
        if (::fstatat(::dirfd(stream), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 && errno != ENOENT) {
            const int code = errno;
            detail::throw_system_error("look up", join_path(folder, entry.d_name), code);
        }
        return S_ISDIR(status.st_mode);
    }

    /// The children's names, a folder's with a final slash. Each is a NUL-terminated view of `names`.
    static std::vector<std::string_view> sorted_keys(DIR* stream, std::string_view folder, std::string_view from,
                                                     std::string& names) {
        while (true) {
            errno = 0;
            const dirent* entry = ::readdir(stream);  // NOLINT(concurrency-mt-unsafe): the stream is ours alone.
            if (entry == nullptr) {
                break;
            }
            const std::string_view name = entry->d_name;
            if (name != "." && name != "..") {
                names += name;
                names.append(is_folder(stream, folder, *entry) ? 1 : 0, '/');
                names += '\0';
            }
        }
        if (errno != 0) {
            detail::throw_system_error("list", folder);
        }
        std::vector<std::string_view> keys = detail::split(names, '\0');
        std::erase_if(keys, [&](std::string_view key) { return key.empty() || key < from; });
        std::ranges::sort(keys);
        return keys;
    }

    /// Nothing if the child vanished after it was listed. A link has its target's size and time.
    static std::optional<FileInfo> describe_child(int parent, std::string_view folder, std::string_view key) {
        if (detail::take_suffix(key, "/")) {
            return FileInfo{.name = std::string(key), .kind = FileKind::folder};
        }
        const char* name = key.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): see sorted_keys.
        struct ::stat status{};
        if (::fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            const int code = errno;
            if (code == ENOENT) {
                return std::nullopt;
            }
            detail::throw_system_error("look up", join_path(folder, key), code);
        }
        const bool is_regular = S_ISREG(status.st_mode);
        if (S_ISLNK(status.st_mode)) {
            ::fstatat(parent, name, &status, 0);
        }
        FileInfo info = describe(key, status);
        info.kind = is_regular ? FileKind::file : FileKind::link;
        return info;
    }

    static FileInfo describe(std::string_view name, const struct ::stat& status) {
        const auto modified = std::chrono::seconds{status.st_mtim.tv_sec} +
                              std::chrono::floor<Duration>(std::chrono::nanoseconds{status.st_mtim.tv_nsec});
        return {
            .name = std::string(name), .bytes = static_cast<std::uint64_t>(status.st_size), .modified = Time{modified}};
    }
};

}  // namespace dredge
