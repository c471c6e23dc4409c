#pragma once

#include <dredge/core/detail/parallel.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/fs/any.hpp>
#include <dredge/fs/stores.hpp>
#include <dredge/iceberg/detail/reach/folders.hpp>
#include <dredge/iceberg/detail/reach/snapshot_walk.hpp>
#include <dredge/table/detail/file_kinds.hpp>

#include <array>
#include <map>
#include <string>
#include <vector>

namespace dredge::iceberg::detail {

/// The files that only expired snapshots reach. A listing of their folders turns them into a plan:
/// it gives true sizes, and shows what is already gone, behind a link or inside another table.
class DoomedFiles {
public:
    /// `base` is the table's folder, or else one outside it, whose files get whole paths in the plan.
    DoomedFiles(std::string_view base, bool is_outside) : base_(base), is_outside_(is_outside) {}

    /// `path` is relative to the base.
    void add(std::string_view path, Role role) {
        folder_at(parent_path(path)).files.push_back({std::string(path), role});
        ++counts_.at(stage_of(role));
    }

    /// `table_files` is about how many files the table has in all.
    void add_to(Plan& plan, const AnyFs& fs, std::size_t threads, std::size_t table_files) && {
        // Other tables may share a folder outside, so its size is not known.
        const TreeListing listing(fs, base_, threads,
                                  is_flat_cheaper(folders_.size(), is_outside_ ? 20 * table_files : table_files));
        std::vector<Folders::value_type*> order;
        order.reserve(folders_.size());
        for (auto& folder : folders_) {
            order.push_back(&folder);
        }
        listing.pace().for_each(order.size(), [&](std::size_t i) {
            const auto denial = unless_denied([&] { look_at(listing, order[i]->first, order[i]->second); });
            // A table's own folder has been checked for other tables as far as its credentials reach.
            const bool is_needless =
                order[i]->first.empty() && order[i]->second.files.empty() && !is_outside_ && !is_local(base_);
            if (denial && !is_needless) {
                throw Error(*denial);
            }
        });
        plan.stages.resize(counts_.size());
        for (std::size_t i = 0; i < counts_.size(); ++i) {
            plan.stages[i].reserve(counts_.at(i));
        }
        for (auto& [path, folder] : folders_) {
            if (path.empty() && folder.other_root && !is_outside_) {
                refuse_other_root(base_, path, *folder.other_root);
            }
            const std::optional<Reason> obstacle = obstacle_above(path);
            for (File& file : folder.files) {
                if (file.kind && (obstacle || file.kind == FileKind::link)) {
                    hold_file(plan.held, obstacle.value_or(behind_link()),
                              is_outside_ ? join_path(base_, file.path) : file.path, file.bytes);
                } else if (file.kind == FileKind::file) {
                    plan_file(path, file, plan.stages[stage_of(file.role)]);
                }
            }
            folder.files = std::vector<File>();
        }
    }

private:
    static Reason behind_link() { return {"symbolic_link"_code, "expired, but reached through a symbolic link"}; }

    struct File {
        std::string path;
        Role role;
        std::optional<FileKind> kind{};  ///< Nothing if it is not there.
        std::uint64_t bytes = 0;
        std::optional<std::uint64_t> companion_bytes{};
    };

    struct Folder {
        std::vector<File> files{};
        std::vector<std::string> links{};
        std::optional<RootKind> other_root{};
    };

    using Folders = std::map<std::string, Folder, std::less<>>;

    static constexpr auto stages =
        static_cast<std::size_t>(Role::metadata) - static_cast<std::size_t>(Role::statistics) + 1;

    /// A file goes before whatever names it, so that a second run can find what a first one left.
    static constexpr std::size_t stage_of(Role role) {
        return static_cast<std::size_t>(std::max(role, Role::statistics)) - static_cast<std::size_t>(Role::statistics);
    }

    static Reason reason_for(Role role) {
        switch (role) {
            case Role::data: return {"expired_data"_code, "data file of expired snapshots"};
            case Role::deletes: return {"expired_deletes"_code, "delete file of expired snapshots"};
            case Role::statistics: return {"expired_statistics"_code, "statistics of an expired snapshot"};
            case Role::manifest: return {"expired_manifest"_code, "manifest of expired snapshots"};
            case Role::manifest_list: return {"expired_manifest_list"_code, "manifest list of an expired snapshot"};
            default: return {"expired_metadata"_code, "metadata file that left the metadata log"};
        }
    }

    void plan_file(std::string_view folder, File& file, Stage& stage) const {
        const auto as_planned = [&](std::string path) {
            return is_outside_ ? join_path(base_, path) : std::move(path);
        };
        if (file.companion_bytes) {
            stage.push_back(planned_file(as_planned(join_path(folder, companion_name(base_name(file.path)))),
                                         *file.companion_bytes, companion_reason()));
        }
        stage.push_back(planned_file(as_planned(std::move(file.path)), file.bytes, reason_for(file.role)));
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
    void look_at(const TreeListing& listing, std::string_view path, Folder& folder) const {
        std::ranges::sort(folder.files, {}, &File::path);
        const auto name_of = [&](const File& file) {
            return std::string_view(file.path).substr(path.empty() ? 0 : path.size() + 1);
        };
        auto next = folder.files.begin();
        const bool is_own_root = path.empty() && !is_outside_;
        folder.other_root = list_table_folder(listing, join_path(base_, path), is_own_root, [&](const FileInfo& entry) {
            if (entry.kind == FileKind::link) {
                folder.links.push_back(entry.name);
            }
            if (const auto owner = companion_owner(entry.name); !owner.empty() && entry.kind == FileKind::file) {
                for (File& file : std::ranges::equal_range(folder.files, owner, {}, name_of)) {
                    file.companion_bytes = entry.bytes;
                }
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

    [[nodiscard]] std::optional<Reason> obstacle_above(std::string_view path) const {
        for (;; path = parent_path(path)) {
            if (folders_.find(path)->second.other_root) {
                return Reason{"inside_other_table"_code, "expired, but inside another table's folder"};
            }
            if (path.empty()) {
                return std::nullopt;
            }
            if (std::ranges::count(folders_.find(parent_path(path))->second.links, base_name(path)) != 0) {
                return behind_link();
            }
        }
    }

    std::string base_;
    bool is_outside_;
    Folders folders_;
    std::array<std::size_t, stages> counts_{};
};

}  // namespace dredge::iceberg::detail
