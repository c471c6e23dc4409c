#pragma once

#include <dredge/core/roots.hpp>
#include <dredge/fs/detail/descriptor.hpp>

#include <dirent.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A table belongs to its writers, whoever cleans it. So what is added to it or to its trash takes
// its mode, owner and group from what is there. Every other file is left to the umask.
namespace dredge::detail::table_access {

struct Access {
    uid_t owner = 0;
    gid_t group = 0;
    mode_t mode = 0;
};

inline Access access_in(const struct ::stat& status) {
    const mode_t kept = S_ISDIR(status.st_mode) ? 03777 : 0666;
    return {status.st_uid, status.st_gid, status.st_mode & kept};
}

inline std::optional<Access> access_of(const Descriptor& file) {
    struct ::stat status{};
    return file.is_open() && ::fstat(file.get(), &status) == 0 ? std::optional(access_in(status)) : std::nullopt;
}

/// Sets what the process and the file system allow, and ignores the rest.
inline void grant(const Descriptor& file, Access access) {
    if (::fchown(file.get(), static_cast<uid_t>(-1), access.group) != 0) {
        // Another group must not gain what only the table's has.
        access.mode &= ~mode_t{S_IRWXG} | ((access.mode & S_IRWXO) << 3U);
    }
    ::fchmod(file.get(), access.mode);
    // Last, because it can cost the right to do the others.
    [[maybe_unused]] const int ignored = ::fchown(file.get(), access.owner, static_cast<gid_t>(-1));
}

/// Opens a child folder, never through a link, and first makes it durably with `access` if it is missing.
/// On failure the result is not open, and `errno` says why.
inline Descriptor enter(const Descriptor& parent, std::string_view name, Access access, std::string_view path) {
    access.mode |= S_IRWXU;
    const bool is_new = ::mkdirat(parent.get(), system_path(name).c_str(), access.mode) == 0;
    if (!is_new && errno != EEXIST) {
        return {};
    }
    Descriptor folder = open_at(parent.get(), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (is_new && folder.is_open()) {
        grant(folder, access);
        sync_folder(parent, path);
    }
    return folder;
}

inline std::vector<std::string_view> parts_of(std::string_view path) {
    std::vector<std::string_view> parts = split(path, '/');
    std::erase(parts, "");
    return parts;
}

/// Opens `relative` below `root`, making each missing folder like `root`. Those at the end that `twin`
/// ends in too are made like the twin's instead, so that a private partition stays private in the trash.
inline Descriptor make_below(std::string_view root, std::string_view relative, std::string_view twin = {}) {
    Descriptor folder = open_below(root, relative);
    if (folder.is_open() || errno != ENOENT) {
        return folder;
    }
    folder = open_folder(root);
    const std::optional<Access> of_root = access_of(folder);
    if (!of_root) {
        return {};
    }
    const std::vector<std::string_view> parts = parts_of(relative);
    std::vector<Access> models(parts.size(), *of_root);
    for (std::size_t depth = parts.size(); depth > 0 && base_name(twin) == parts[depth - 1]; --depth) {
        models[depth - 1] = access_of(open_below(root, twin)).value_or(*of_root);
        twin = parent_path(twin);
    }
    for (std::size_t i = 0; i < parts.size() && folder.is_open(); ++i) {
        folder = enter(folder, parts[i], models[i], root);
    }
    return folder;
}

/// The folder that a move from `from` to `to` ends in, made if need be.
inline Descriptor make_move_target(std::string_view root, std::string_view from, std::string_view to) {
    if (is_under(from, trash_folder) || is_under(to, trash_folder)) {
        return make_below(root, parent_path(to), parent_path(from));
    }
    return open_below(root, parent_path(to), true);
}

inline bool is_commit_name(std::string_view name) { return take_while(name, is_digit).size() == 20 && name == ".json"; }

/// That of the newest of the first few versions in `folder`. Nothing if it has none, and so is no table's.
inline std::optional<Access> access_of_versions(std::string_view folder, bool (&is_version)(std::string_view)) {
    constexpr int enough = 32;
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> stream(::opendir(system_path(folder).c_str()), close);
    std::optional<struct ::stat> newest;
    for (int seen = 0; stream && seen < enough;) {
        const dirent* entry = ::readdir(stream.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone.
        if (entry == nullptr) {
            break;
        }
        struct ::stat status{};
        if (is_version(entry->d_name) &&
            ::fstatat(::dirfd(stream.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode)) {
            ++seen;
            newest = newest && newest->st_mtime > status.st_mtime ? *newest : status;
        }
    }
    return newest ? std::optional(access_in(*newest)) : std::nullopt;
}

/// A journal is "<table>/_dredge_trash/<run>/<name>", and follows the table's own folder.
inline std::optional<Access> prepare_journal(std::string_view run_folder) {
    const std::string_view table = parent_path(parent_path(run_folder));
    std::optional<Access> access = access_of(open_folder(table));
    if (!access || !make_below(table, join_path(trash_folder, base_name(run_folder))).is_open()) {
        return std::nullopt;
    }
    access->mode &= (access->mode & S_ISVTX) != 0 ? 0644 : 0666;
    return access;
}

/// Hudi's timeline and markers follow its properties, and a base file follows the mark of its partition.
inline std::optional<Access> prepare_for_hudi(std::string_view path) {
    const auto access_at = [](const std::string& model) {
        return access_of(open_at(AT_FDCWD, model, O_RDONLY | O_NONBLOCK));
    };
    const std::string_view folder = parent_path(path);
    std::string_view meta = folder;
    while (meta.size() > 1 && base_name(meta) != hudi_mark) {
        meta = parent_path(meta);
    }
    if (base_name(meta) != hudi_mark) {
        return path.ends_with(".parquet") ? access_at(join_path(folder, ".hoodie_partition_metadata")) : std::nullopt;
    }
    const std::optional<Access> access = access_at(join_path(meta, "hoodie.properties"));
    return access && (meta == folder || make_below(meta, path_from(meta, folder)).is_open()) ? access : std::nullopt;
}

inline bool has_uuid(std::string_view name) {
    constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const auto fits = [](char found, char wanted) {
        return wanted == '-' ? found == '-' : is_digit(found) || (found >= 'a' && found <= 'f');
    };
    return !std::ranges::search(name, shape, fits).empty();
}

inline bool is_parquet_name(std::string_view name) { return name.ends_with(".parquet"); }

/// That of the versions of the Delta or Iceberg table at `root`, if there is one.
inline std::optional<Access> access_of_table(std::string_view root) {
    const std::optional<Access> of_delta = access_of_versions(join_path(root, delta_mark), is_commit_name);
    return of_delta ? of_delta : access_of_versions(join_path(root, iceberg_mark), is_iceberg_metadata_name);
}

/// A data or delete file follows the data beside it, which may be more private than the table's versions.
inline std::optional<Access> prepare_for_data(std::string_view folder) {
    for (std::string_view root = folder; root != parent_path(root); root = parent_path(root)) {
        if (const std::optional<Access> of_table = access_of_table(root)) {
            if (root != folder && !make_below(root, path_from(root, folder)).is_open()) {
                return std::nullopt;
            }
            return access_of_versions(folder, is_parquet_name).value_or(*of_table);
        }
    }
    return std::nullopt;
}

/// If `path` is one of a table's own files, makes its folder and returns the access that it is to have.
///
/// Outputs and copies are written with `replace`. A table needs that only for checkpoints, hints, properties, and
/// files that a UUID names.
inline std::optional<Access> prepare(std::string_view path, WriteMode mode) {
    const std::string_view name = base_name(path);
    const bool may_be_replaced = name.find("checkpoint") != std::string_view::npos ||
                                 name.find("version-hint") != std::string_view::npos ||
                                 name.starts_with("hoodie.properties") || has_uuid(name);
    if (mode == WriteMode::replace && !may_be_replaced) {
        return std::nullopt;
    }
    const std::string_view folder = parent_path(path);
    const std::string_view above = parent_path(folder);
    if (base_name(above) == trash_folder) {
        return mode == WriteMode::if_absent ? prepare_journal(folder) : std::nullopt;
    }
    if (base_name(folder) == iceberg_mark) {
        return access_of_versions(folder, is_iceberg_metadata_name);
    }
    if (base_name(folder) == delta_mark) {
        return access_of_versions(folder, is_commit_name);
    }
    if (base_name(above) == delta_mark) {
        const std::optional<Access> access = access_of_versions(above, is_commit_name);
        return access && make_below(above, base_name(folder)).is_open() ? access : std::nullopt;
    }
    const std::optional<Access> of_hudi = prepare_for_hudi(path);
    return of_hudi || !has_uuid(name) ? of_hudi : prepare_for_data(folder);
}

}  // namespace dredge::detail::table_access
