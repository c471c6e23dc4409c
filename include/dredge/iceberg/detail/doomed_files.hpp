#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/iceberg/detail/folders.hpp>
#include <dredge/iceberg/detail/snapshot_walk.hpp>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// The files that only expired snapshots reach. A listing of their folders turns them into a plan:
/// it gives true sizes, and shows what is already gone, behind a link or inside another table.
class DoomedFiles {
public:
    /// `path` is relative to the table's folder.
    void add(std::string_view path, Role role) {
        folder_at(parent_path(path)).files.push_back({std::string(path), role});
    }

    template <FileSystem Fs>
    void add_to(Plan& plan, const Fs& fs, std::size_t threads) && {
        std::vector<Folders::value_type*> order;
        order.reserve(folders_.size());
        for (auto& folder : folders_) {
            order.push_back(&folder);
        }
        parallel_for(order.size(), threads,
                     [&](std::size_t i) { look_at(fs, plan.root, order[i]->first, order[i]->second); });
        plan.stages.resize(stage_of(Role::metadata) + 1);
        for (auto& [path, folder] : folders_) {
            if (path.empty() && folder.other_root) {
                refuse_other_root(plan.root, path, *folder.other_root);
            }
            const char* obstacle = obstacle_above(path);
            for (File& file : folder.files) {
                if (file.kind && (obstacle != nullptr || file.kind == FileKind::link)) {
                    hold(plan.held, obstacle != nullptr ? obstacle : behind_link, file.bytes);
                } else if (file.kind == FileKind::file) {
                    plan.stages[stage_of(file.role)].push_back(
                        {std::move(file.path), file.bytes, reason_for(file.role)});
                }
            }
        }
        std::erase_if(plan.stages, [](const Stage& stage) { return stage.empty(); });
    }

private:
    static constexpr const char* behind_link = "expired, but reached through a symbolic link";

    struct File {
        std::string path;
        Role role;
        std::optional<FileKind> kind{};  ///< Nothing if it is not there.
        std::uint64_t bytes = 0;
    };

    struct Folder {
        std::vector<File> files{};
        std::vector<std::string> links{};
        std::optional<RootKind> other_root{};
    };

    using Folders = std::map<std::string, Folder, std::less<>>;

    /// A file goes before whatever names it, so that a second run can find what a first one left.
    static constexpr std::size_t stage_of(Role role) {
        return static_cast<std::size_t>(std::max(role, Role::statistics)) - static_cast<std::size_t>(Role::statistics);
    }

    static constexpr const char* reason_for(Role role) {
        constexpr std::array reasons{
            "data file of expired snapshots",       "delete file of expired snapshots",
            "statistics of an expired snapshot",    "manifest of expired snapshots",
            "manifest list of an expired snapshot", "metadata file that left the metadata log"};
        return reasons.at(static_cast<std::size_t>(role));
    }

    /// Adds the folders above it too.
    Folder& folder_at(std::string_view path) {
        if (const auto found = folders_.find(path); found != folders_.end()) {
            return found->second;
        }
        for (std::string_view above = path; !above.empty();) {
            above = parent_path(above);
            folders_.try_emplace(std::string(above));
        }
        return folders_[std::string(path)];
    }

    /// The listing and the files are both in order, so one pass matches them.
    template <FileSystem Fs>
    static void look_at(const Fs& fs, std::string_view root, std::string_view path, Folder& folder) {
        std::ranges::sort(folder.files, {}, &File::path);
        const auto name_of = [&](const File& file) {
            return std::string_view(file.path).substr(path.empty() ? 0 : path.size() + 1);
        };
        auto next = folder.files.begin();
        folder.other_root = list_table_folder(fs, root, path, [&](const FileInfo& entry) {
            if (entry.kind == FileKind::link) {
                folder.links.push_back(entry.name);
            }
            while (entry.kind != FileKind::folder && next != folder.files.end() && name_of(*next) <= entry.name) {
                if (name_of(*next) == entry.name) {
                    next->kind = entry.kind;
                    next->bytes = entry.bytes;
                }
                ++next;
            }
        });
    }

    [[nodiscard]] const char* obstacle_above(std::string_view path) const {
        for (; !path.empty(); path = parent_path(path)) {
            if (folders_.find(path)->second.other_root) {
                return "expired, but inside another table's folder";
            }
            if (std::ranges::count(folders_.find(parent_path(path))->second.links, base_name(path)) != 0) {
                return behind_link;
            }
        }
        return nullptr;
    }

    Folders folders_;
};

}  // namespace dredge::iceberg::detail
