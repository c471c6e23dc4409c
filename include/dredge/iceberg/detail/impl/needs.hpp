#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/detail/reach/live_files.hpp>
#include <dredge/iceberg/detail/reach/needs_walk.hpp>
#include <dredge/iceberg/needs.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace dredge::iceberg {

DREDGE_INLINE void declare_needs(const TableHandle& table, Time now, std::size_t threads, NeedsCollector& needs) {
    const Table& state = table.state();
    const bool can_matter_to_others = !table.memo().keeps_to_its_folder || state.is_moved() || state.is_apart() ||
                                      !outside_folders(state).empty() || needs.is_contested();
    if (can_matter_to_others) {
        detail::collect_needs(table.fs(), state, now, threads, needs);
    }
    needs.set_state(table.fingerprint());
}

DREDGE_INLINE void salvage_needs(const AnyFs& fs, const std::string& root, std::size_t threads, NeedsCollector& needs) {
    const std::string folder = join_path(root, detail::iceberg_mark);
    std::vector<FileInfo> files = list_folder(fs, folder);
    std::erase_if(files, [](const FileInfo& file) { return !detail::is_iceberg_metadata_name(file.name); });
    std::ranges::stable_sort(files, {}, &FileInfo::modified);
    std::optional<Table> table;
    for (; !table && !files.empty(); files.pop_back()) {
        detail::attempt([&] { table = open_table(fs, join_path(folder, files.back().name)); });
    }
    if (table) {
        detail::NeedsWalk(fs, *table, threads, needs).salvage();
        if (table->is_moved()) {
            needs.add_if_in_a_table(
                join_path(detail::normal_location(table->metadata().location), detail::iceberg_mark));
        }
    }
}

DREDGE_INLINE NeedsTest needs_test(const TableHandle& table, std::size_t threads) {
    // The run itself checked the totals, or was told not to.
    const auto live = std::make_shared<detail::LiveFiles>(ReadOptions{.threads = threads, .check_totals = false});
    live->add_table(table.fs(), table.state());
    return [live](const SetAsideFile& file) { return live->protects(file.path); };
}

DREDGE_INLINE Plan empty_plan(const TableHandle& table, std::size_t threads) {
    detail::require_deletes_allowed(table.state());
    Plan plan = detail::start_plan(table, {}, threads);
    plan.needs_guard = false;
    return plan;
}

DREDGE_INLINE std::vector<std::string> outside_folders(const Table& table) {
    std::vector<std::string> folders;
    for (detail::WriteFolder& folder : detail::write_folders(table)) {
        if (!folder.is_inside) {
            folders.push_back(std::move(folder.path));
        }
    }
    return folders;
}

DREDGE_INLINE std::string derivation(const Table& table) { return detail::derivation_of(table); }

DREDGE_INLINE void require_own_folder(const TableHandle& table, std::size_t threads) {
    static_cast<void>(detail::require_ours(table, threads));
}

}  // namespace dredge::iceberg
