#pragma once

#include <dredge/hudi/detail/read_config.hpp>
#include <dredge/hudi/detail/slicing.hpp>
#include <dredge/hudi/table_types.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::hudi::detail {

/// An open table, and the rest of what was seen while opening it.
struct TableState {
    Table table;
    std::string timeline_folder{};
    std::vector<InstantFile> instant_files{};
    std::vector<Action> actions{};
    LooseFiles loose{};

    [[nodiscard]] const History& history() const { return *table.history; }
    [[nodiscard]] const Config& config() const { return table.config; }
};

inline void require_retained(const History& history, std::string_view table) {
    if (history.as_of() && *history.as_of() < history.earliest_retained &&
        !history.savepoints.contains(history.last_commit)) {
        throw Error(ErrorKind::not_found, table,
                    "a clean has deleted files that " + *history.as_of() +
                        " may need; the earliest time that can be read is " +
                        dredge::detail::in_quotes(history.earliest_retained));
    }
}

inline TableState load_state(const AnyFs& fs, std::string_view path, const OpenOptions& options) {
    const auto as_of = options.as_of ? std::optional(to_instant_time(*options.as_of)) : std::nullopt;
    TableState state{
        {.path = std::string(dredge::detail::without_final_slashes(path)), .config = read_config(fs, path)}};
    Table& table = state.table;
    // The timeline comes first: every file of a commit that it shows is there by the time we list.
    state.timeline_folder = timeline_folder_of(table.path, table.config);
    state.instant_files = list_instants(fs, state.timeline_folder);
    state.actions = read_actions(fs, state.timeline_folder, state.instant_files, table.config, options.threads);
    std::ranges::transform(state.actions, std::back_inserter(table.timeline), &Action::instant);
    table.history = std::make_shared<History>(state.actions, as_of, table.config.version);
    require_retained(*table.history, table.path);

    Listing listing = list_data_files(fs, table.path, *table.history, options.threads);
    table.file_groups = Slicer(*table.history).slice_all(listing);
    table.notices = std::move(listing.notices);
    state.loose = std::move(listing.loose);
    if (as_of && table.file_groups.empty() && table.history->last_commit.empty()) {
        table.notices.push_back("the table has no commit at or before " + *as_of);
    }
    if (!table.history->foreign_file.empty()) {
        table.notices.push_back(table.history->foreign_file + ": a commit names this file, which Hudi did not write");
    }
    return state;
}

/// The slices of such a table leave out the files that its commits name.
inline void require_hudis_files(const Table& table) {
    if (const std::string& file = table.history->foreign_file; !file.empty()) {
        throw Error(ErrorKind::unsupported, table.path,
                    "its commits name files that Hudi did not write, such as " + dredge::detail::in_quotes(file) +
                        ", which is not supported; read the table in the format that it was made from");
    }
}

/// Oldest first. A replaced group has no current one.
inline std::vector<const FileSlice*> slices_of(const FileGroup& group) {
    std::vector<const FileSlice*> slices;
    std::ranges::transform(group.superseded, std::back_inserter(slices), [](const FileSlice& slice) { return &slice; });
    if (group.current.base || !group.current.logs.empty()) {
        slices.push_back(&group.current);
    }
    return slices;
}

/// The base comes first.
inline std::vector<DataFile> files_of(const FileSlice& slice) {
    std::vector<DataFile> files(slice.base ? 1 : 0, slice.base.value_or(DataFile{}));
    files.insert(files.end(), slice.logs.begin(), slice.logs.end());
    files.insert(files.end(), slice.change_logs.begin(), slice.change_logs.end());
    return files;
}

/// Hudi's "base instant". The slice must have a base or a log.
inline const std::string& start_of(const FileSlice& slice) {
    return slice.base ? slice.base->instant : slice.logs.front().instant;
}

}  // namespace dredge::hudi::detail
