#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/hudi/detail/clean/planner.hpp>
#include <dredge/hudi/detail/instant_time.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/table/detail/stored_files.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace dredge::hudi {

namespace detail {

/// Nothing if a clean would be refused.
inline std::uint64_t cleanable_bytes(const AnyFs& fs, const TableState& state) {
    std::uint64_t bytes = 0;
    dredge::detail::attempt([&] {
        const Surroundings alone;
        const CleanPolicy policy(state, {.keep_commits = usual_commits_kept}, "");
        bytes = CleanPlanner(fs, state, alone, nullptr).under(policy).plan.bytes();
    });
    return bytes;
}

inline void take_inventory(const AnyFs& fs, const std::string& path, std::size_t threads, Inventory& inventory) {
    dredge::detail::StoredFiles unclaimed =
        dredge::detail::list_stored_files(fs, path, dredge::detail::hudi_mark, threads, inventory);
    const TableState state = load_state(fs, path, {.threads = threads});
    require_hudis_files(state.table);
    for (const FileGroup& group : state.table.file_groups) {
        for (const FileSlice* slice : slices_of(group)) {
            for (const DataFile& file : files_of(*slice)) {
                unclaimed.erase(file.path);
                (slice == &group.current ? inventory.live_paths : inventory.history_paths).push_back(file.path);
                slice == &group.current ? inventory.add_live_file(file.bytes)
                                        : void(inventory.history_bytes += file.bytes);
            }
        }
        inventory.unmerged_bytes += group.current.log_bytes();
        inventory.missing_files += group.missing_paths.size();
    }
    for (const auto& [name, bytes] : unclaimed) {
        const bool is_data =
            name.ends_with(".parquet") || (name.find(".log.") != std::string::npos && !name.ends_with(".crc"));
        inventory.orphan_bytes += is_data && !dredge::detail::is_under(name, dredge::detail::hudi_mark) ? bytes : 0;
    }
    const std::set<std::string> readable = Readability(state).commits();
    for (const Action& action : state.actions) {
        if (const auto time = instant_as_time(action.instant.time); time && action.is_commit()) {
            inventory.history.push_back({*time, readable.contains(action.instant.time)});
        }
    }
    if (!inventory.history.empty()) {
        inventory.history.back().readable = inventory.missing_files == 0;
    }
    inventory.cleanable_bytes = cleanable_bytes(fs, state);
}

}  // namespace detail

DREDGE_INLINE Inventory survey(const AnyFs& fs, const std::string& path, std::size_t threads) {
    Inventory inventory;
    dredge::detail::contain(inventory.error, path, [&] { detail::take_inventory(fs, path, threads, inventory); });
    return inventory;
}

DREDGE_INLINE void declare_needs(const AnyFs& fs, const std::string& path, std::size_t threads, NeedsCollector& needs) {
    if (!needs.is_contested()) {
        return;
    }
    const Table table = open_table(fs, path, {.threads = threads});
    detail::require_hudis_files(table);
    for (const FileGroup& group : table.file_groups) {
        for (const FileSlice* slice : detail::slices_of(group)) {
            std::ranges::for_each(detail::files_of(*slice), [&](const DataFile& file) { needs.add_inside(file.path); });
        }
    }
}

}  // namespace dredge::hudi
