#pragma once

#include <dredge/core/error.hpp>
#include <dredge/core/path.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace dredge::detail {

[[noreturn]] inline void throw_system_error(std::string_view action, std::string_view path, int code = errno) {
    ErrorKind kind = ErrorKind::io;
    if (code == ENOENT) {
        kind = ErrorKind::not_found;
    } else if (code == EEXIST) {
        kind = ErrorKind::already_exists;
    }
    const std::string message = "cannot " + std::string(action) + ": " + std::generic_category().message(code);
    throw code == EACCES || code == EPERM ? Error::denied(path, message) : Error(kind, path, message);
}

/// `path` for a system call, which would silently cut it short at a NUL.
inline std::string system_path(std::string_view path) {
    if (path.find('\0') != std::string_view::npos) {
        throw Error(ErrorKind::invalid_argument, path, "a path cannot hold a NUL character");
    }
    return path.empty() ? "." : std::string(path);
}

/// Owns a POSIX file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }

    ~Descriptor() {
        if (is_open()) {
            const int saved = errno;
            ::close(number_);
            errno = saved;
        }
    }

    [[nodiscard]] bool is_open() const { return number_ >= 0; }
    [[nodiscard]] int get() const { return number_; }
    int release() noexcept { return std::exchange(number_, -1); }

private:
    int number_ = -1;
};

/// On failure the result is not open, and `errno` says why.
inline Descriptor open_at(int folder, std::string_view path, int flags) {
    return Descriptor(::openat(folder, system_path(path).c_str(), flags | O_CLOEXEC, 0666));
}

inline Descriptor open_folder(std::string_view path) { return open_at(AT_FDCWD, path, O_RDONLY | O_DIRECTORY); }

inline void sync(const Descriptor& file, std::string_view path) {
    if (::fsync(file.get()) != 0) {
        throw_system_error("sync", path);
    }
}

/// Some network and FUSE file systems cannot sync a folder, and say so with EINVAL.
inline void sync_folder(const Descriptor& folder, std::string_view path) {
    if (::fsync(folder.get()) != 0 && errno != EINVAL) {
        throw_system_error("sync the folder", path);
    }
}

/// Opens the folder, first creating it and its parents durably if need be.
inline Descriptor make_folders(std::string_view path) {
    path = without_final_slashes(path);
    Descriptor folder = open_folder(path);
    if (!folder.is_open() && errno == ENOENT && !path.empty()) {
        const Descriptor parent = make_folders(parent_path(path));
        if (::mkdir(system_path(path).c_str(), 0777) != 0 && errno != EEXIST) {
            throw_system_error("create the folder", path);
        }
        sync_folder(parent, path);
        folder = open_folder(path);
    }
    if (!folder.is_open()) {
        throw_system_error("open the folder", path);
    }
    return folder;
}

/// Opens the folder `relative` below `root` one part at a time, never through a link.
/// On failure the result is not open, and `errno` says why.
inline Descriptor open_below(std::string_view root, std::string_view relative, bool create = false) {
    Descriptor folder = open_folder(root);
    for (const std::string_view part : split(relative, '/')) {
        if (part.empty() || !folder.is_open()) {
            break;
        }
        if (create && ::mkdirat(folder.get(), system_path(part).c_str(), 0777) == 0) {
            sync_folder(folder, root);
        }
        folder = open_at(folder.get(), part, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    }
    return folder;
}

/// Renames unless the new name is taken. Returns false with `errno` set if it did not.
inline bool rename_if_absent(int from_folder, const std::string& from, int to_folder, const std::string& to) {
#ifdef RENAME_NOREPLACE
    if (::renameat2(from_folder, from.c_str(), to_folder, to.c_str(), RENAME_NOREPLACE) == 0) {
        return true;
    }
    if (errno != EINVAL && errno != ENOSYS) {
        return false;
    }
#endif
    // NFS has no exclusive rename, but its links are exclusive.
    return ::linkat(from_folder, from.c_str(), to_folder, to.c_str(), 0) == 0 &&
           ::unlinkat(from_folder, from.c_str(), 0) == 0;
}

}  // namespace dredge::detail
