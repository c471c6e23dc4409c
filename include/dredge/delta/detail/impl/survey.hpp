#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/log/version_statuses.hpp>
#include <dredge/delta/detail/vacuum/data_folders.hpp>
#include <dredge/delta/survey.hpp>
#include <dredge/table/detail/stored_files.hpp>

#include <algorithm>
#include <string_view>

namespace dredge::delta {

namespace detail {

inline bool is_delta_data(std::string_view path, const Metadata& metadata) {
    for (auto folder = parent_path(path); !folder.empty(); folder = parent_path(folder)) {
        if (!is_searched_folder(parent_path(folder), base_name(folder), metadata)) {
            return false;
        }
    }
    return !is_hidden_name(base_name(path)) && looks_like_table_data(base_name(path));
}

inline void take_inventory(TableState& state, Inventory& inventory) {
    const Log& log = state.log();
    const Replay& latest = state.latest(Reading::files);
    latest.for_each_in_force([&](const FileAction& file) {
        if (file.role == FileRole::add) {
            inventory.add_live_file(file.bytes);
        }
    });
    const History history = HistoryReader(log, Time::max()).read();
    FileIndex index(log.table(), history);
    for (const ActionBatch& batch : history.batches) {
        for (const FileAction& action : batch.files) {
            index.files_of(action);
        }
    }
    for (const auto& [path, bytes] : list_stored_files(log.fs(), log.table(), delta_mark, log.threads(), inventory)) {
        if (LoggedFile* file = index.find(path)) {
            file->exists = true;
            inventory.history_bytes += file->is_live ? 0 : bytes;
        } else if (is_delta_data(path, latest.metadata())) {
            inventory.orphan_bytes += bytes;
        }
    }
    index.look_for_files(log.fs(), log.threads());
    index.for_each([&](const LoggedFile& file) {
        if (file.exists) {
            (file.is_live ? inventory.live_paths : inventory.history_paths).emplace_back(file.location.path);
        }
    });
    for (const VersionStatus& status : version_statuses(history, index, CommitTimes(log, latest.metadata()))) {
        const auto checkpoints = log.checkpoints_at(status.version);
        const Time fallback = checkpoints.empty() ? Time{} : checkpoints.front().parts.front().modified;
        const Time previous = inventory.history.empty() ? Time{} : inventory.history.back().time;
        inventory.history.push_back({status.timestamp.value_or(std::max(fallback, previous)), status.readable()});
        if (!inventory.travels_since && status.readable()) {
            inventory.travels_since = status.timestamp;
        }
        inventory.missing_files = status.missing_files;
    }
}

}  // namespace detail

DREDGE_INLINE Inventory survey(const Table& table) {
    Inventory inventory;
    detail::contain(inventory.error, table.path(), [&] { detail::take_inventory(table.state(), inventory); });
    return inventory;
}

}  // namespace dredge::delta
