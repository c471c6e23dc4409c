#pragma once

#include <dredge/fs/detail/uri.hpp>
#include <dredge/table/detail/tree_listing.hpp>
#include <dredge/trace/detail/subject.hpp>

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace dredge::trace::detail {

/// All that lies under some folders.
struct Listing {
    std::vector<Listed> files{};
    std::vector<std::string> links{};
    std::vector<std::string> folders{};
    std::vector<std::string> other_roots{};
    std::vector<Gap> gaps{};

    /// The paths of files under `folder` start with `prefix`.
    void add(const AnyFs& fs, const std::string& folder, const std::string& prefix, std::size_t threads) {
        std::mutex mutex;
        const TreeListing listing(fs, folder, threads);
        walk_folders(listing.pace(), [&](const std::string& below) {
            const std::string path = join_path(prefix, below);
            std::vector<FileInfo> entries;
            bool is_other_root = false;
            std::optional<Error> error;
            contain(error, path, [&] {
                entries = list_folder(listing.fs(), join_path(folder, below));
                is_other_root = !path.empty() && !root_kinds(listing.fs(), join_path(folder, below), entries).empty();
            });
            const std::scoped_lock lock(mutex);
            if (error) {
                gaps.push_back({{{Hold::unknown}}, path, "it cannot be listed: " + error->message()});
            }
            if (is_other_root) {
                other_roots.push_back(path);
            }
            std::vector<std::string> names;
            for (FileInfo& entry : entries) {
                const std::string own = join_path(path, entry.name);
                if (entry.kind == FileKind::file) {
                    files.push_back(
                        {own, join_path(join_path(folder, below), entry.name), entry.bytes, origin_of(own)});
                } else if (entry.kind == FileKind::link) {
                    links.push_back(own);
                } else {
                    folders.push_back(own);
                    names.push_back(std::move(entry.name));
                }
            }
            return names;
        });
    }

    /// Where the trash starts in a path; `npos` for one that is in none.
    [[nodiscard]] static std::size_t trash_in(const std::string& path) {
        return ("/" + path).find("/" + std::string(trash_folder) + "/");
    }

private:
    /// The trash has "<run>/files/" before a file's old path.
    static std::string origin_of(const std::string& path) {
        const std::size_t trash = trash_in(path);
        const std::size_t run_end =
            trash == std::string::npos ? trash : path.find('/', trash + trash_folder.size() + 1);
        std::string_view rest = std::string_view(path).substr(std::min(run_end, path.size()));
        return take_prefix(rest, "/files/") ? path.substr(0, trash) + std::string(rest) : path;
    }
};

}  // namespace dredge::trace::detail
