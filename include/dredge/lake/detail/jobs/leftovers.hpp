#pragma once

#include <dredge/lake/detail/inventory.hpp>
#include <dredge/lake/detail/trash/layout.hpp>
#include <dredge/lake/jobs/job.hpp>
#include <dredge/table/detail/file_kinds.hpp>
#include <dredge/table/detail/leftovers.hpp>
#include <dredge/table/detail/tree_listing.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace dredge::lake::detail {

/// One staging folder, or one half-copied file.
struct Leftover {
    std::vector<FileInfo> files{};  ///< By their paths from the table.
    std::vector<std::string> folders{};
    Reason obstacle{};
};

/// By their `leftover_root`.
using LeftoverMap = std::map<std::string, Leftover, std::less<>>;

inline LeftoverMap find_leftovers(const OpenTable& table) {
    LeftoverMap found;
    std::mutex mutex;
    const TreeListing listing(table.fs(), table.path(), table.threads());
    listing.walk([&](const std::string& folder, std::vector<FileInfo>& entries) {
        const bool is_other_root =
            !folder.empty() && !root_kinds(listing.fs(), join_path(table.path(), folder), entries).empty();
        const std::string staging(leftover_root(folder + "/"));
        if (folder == trash_folder || folder == hudi_mark || folder == delta_mark ||
            (is_other_root && staging.empty())) {
            entries.clear();
        }
        const std::scoped_lock lock(mutex);
        if (!staging.empty()) {
            found[staging].folders.push_back(folder);
        }
        if (!staging.empty() && is_other_root) {
            found[staging].obstacle = {"inside_other_table"_code, "staged, but a table lies among them"};
        }
        for (const FileInfo& entry : entries) {
            const std::string path = join_path(folder, entry.name);
            if (const std::string_view root = leftover_root(path); entry.kind != FileKind::folder && !root.empty()) {
                found[std::string(root)].files.push_back({path, entry.bytes, entry.modified, entry.kind});
            }
        }
    });
    return found;
}

/// Throws if the table cannot be read whole.
inline void hold_what_the_table_names(const OpenTable& table, LeftoverMap& leftovers) {
    const Inventory inventory = take_inventory(table);
    if (inventory.error) {
        throw Error(*inventory.error);
    }
    for (const auto* paths : {&inventory.live_paths, &inventory.history_paths}) {
        for (const std::string& path : *paths) {
            if (const auto found = leftovers.find(leftover_root(path)); found != leftovers.end()) {
                found->second.obstacle = {"needed_by_table"_code, "staged, but the table names a file among them"};
            }
        }
    }
}

inline void plan_leftovers(const LeftoverMap& leftovers, Time cutoff, Plan& plan) {
    const Reason too_young{"too_young"_code, "staged by a write that may still be running"};
    Stage& stage = plan.stages.emplace_back();
    for (const auto& [root, leftover] : leftovers) {
        const bool is_young =
            std::ranges::any_of(leftover.files, [&](const FileInfo& file) { return file.modified >= cutoff; });
        const Reason& obstacle = leftover.obstacle.empty() && is_young ? too_young : leftover.obstacle;
        for (const FileInfo& file : leftover.files) {
            if (obstacle.empty() && file.kind == FileKind::file) {
                stage.push_back({file.name, file.bytes, "staged by a write that never ended", "leftover"_code});
            } else {
                hold_file(plan.held, obstacle.empty() ? link_reason() : obstacle, file.name, file.bytes);
            }
        }
    }
    std::ranges::sort(stage, {}, &PlannedFile::path);
}

/// Removes the empty folders of each leftover that lost a file. What is left does no harm.
inline void prune_leftovers(const AnyFs& fs, const Receipt& receipt, LeftoverMap leftovers) {
    for (const PlannedFile& file : receipt.removed) {
        if (auto taken = leftovers.extract(std::string(leftover_root(file.path)))) {
            std::ranges::sort(taken.mapped().folders, std::greater{});
            for (const std::string& folder : taken.mapped().folders) {
                remove_if_empty(fs, receipt.root, folder);
            }
        }
    }
}

}  // namespace dredge::lake::detail
