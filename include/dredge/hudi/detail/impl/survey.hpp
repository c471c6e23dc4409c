#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/hudi/detail/history.hpp>
#include <dredge/hudi/detail/instant_time.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/table/detail/stored_files.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi {

namespace detail {

inline void take_inventory(const AnyFs& fs, const std::string& path, std::size_t threads, Inventory& inventory) {
    dredge::detail::StoredFiles unclaimed =
        dredge::detail::list_stored_files(fs, path, dredge::detail::hudi_mark, threads, inventory);
    const Table table = open_table(fs, path, {.threads = threads});
    const auto claim = [&](const FileSlice& slice, auto count) {
        std::vector<DataFile> files = slice.logs;
        if (slice.base) {
            files.push_back(*slice.base);
        }
        for (const DataFile& file : files) {
            unclaimed.erase(file.path);
            count(file.bytes);
        }
    };
    for (const FileGroup& group : table.file_groups) {
        claim(group.current, [&](std::uint64_t bytes) { inventory.add_live_file(bytes); });
        for (const FileSlice& slice : group.superseded) {
            claim(slice, [&](std::uint64_t bytes) { inventory.history_bytes += bytes; });
        }
        inventory.missing_files += group.missing_paths.size();
    }
    for (const auto& [name, bytes] : unclaimed) {
        const bool is_data =
            name.ends_with(".parquet") || (name.find(".log.") != std::string::npos && !name.ends_with(".crc"));
        inventory.orphan_bytes += is_data && !dredge::detail::is_under(name, dredge::detail::hudi_mark) ? bytes : 0;
    }
    for (const Instant& instant : table.timeline) {
        const auto time = instant_as_time(instant.time);
        if (time && instant.state == InstantState::completed && instant.action.ends_with("commit")) {
            inventory.history.push_back({*time, instant.time >= table.history->earliest_retained});
        }
    }
    if (inventory.missing_files != 0 && !inventory.history.empty()) {
        inventory.history.back().readable = false;
    }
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
    const auto add_slice = [&](const FileSlice& slice) {
        for (const DataFile& log : slice.logs) {
            needs.add_inside(log.path);
        }
        if (slice.base) {
            needs.add_inside(slice.base->path);
        }
    };
    for (const FileGroup& group : open_table(fs, path, {.threads = threads}).file_groups) {
        add_slice(group.current);
        std::ranges::for_each(group.superseded, add_slice);
    }
}

}  // namespace dredge::hudi
