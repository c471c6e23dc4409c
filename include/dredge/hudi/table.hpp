#pragma once

// What a Hudi table holds: its settings, timeline and file groups. To read rows, see <dredge/hudi/read.hpp>.
#include <dredge/hudi/config.hpp>
#include <dredge/hudi/detail/slicing.hpp>
#include <dredge/hudi/file_group.hpp>
#include <dredge/hudi/timeline.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi {

struct OpenOptions {
    /// Leaves out commits that started later. It is an instant time, or an ISO 8601 time. The timeline
    /// does not store the writer's zone, so write it as the writer's clock read, without a zone.
    std::optional<std::string> as_of{};
    std::size_t threads = 0;
};

/// A table as it was when opened. Later commits do not show.
struct Table {
    std::string path;
    Config config;
    std::vector<Instant> timeline;                   ///< Archived and active, oldest first, whatever `as_of` is.
    std::vector<FileGroup> file_groups;              ///< By partition and id.
    std::vector<std::string> notices;                ///< Files that were skipped, and why.
    std::shared_ptr<const detail::History> history;  ///< For `read`.
};

namespace detail {

inline void require_retained(const History& history, std::string_view table) {
    if (history.as_of() && *history.as_of() < history.earliest_retained && !history.is_savepointed) {
        throw Error(ErrorKind::not_found, table,
                    "Hudi's cleaner has deleted files that " + *history.as_of() +
                        " may need; the earliest time that can be read is " + in_quotes(history.earliest_retained));
    }
}

inline Table open_any_table(const AnyFs& fs, std::string_view path, const OpenOptions& options) {
    const auto as_of = options.as_of ? std::optional(to_instant_time(*options.as_of)) : std::nullopt;
    Table table{.path = std::string(dredge::detail::without_final_slashes(path)), .config = read_config(fs, path)};
    // The timeline comes first: every file of a commit that it shows is there by the time we list.
    const std::vector<Action> actions = read_actions(fs, table.path, table.config, options.threads);
    std::ranges::transform(actions, std::back_inserter(table.timeline), &Action::instant);
    table.history = std::make_shared<History>(actions, as_of);
    require_retained(*table.history, table.path);

    Listing listing = list_data_files(fs, table.path, *table.history, options.threads);
    table.file_groups = Slicer(*table.history, table.config.version).slice_all(listing);
    table.notices = std::move(listing.notices);
    if (as_of && table.file_groups.empty() && table.history->last_commit.empty()) {
        table.notices.push_back("the table has no commit at or before " + *as_of);
    }
    return table;
}

}  // namespace detail

/// Reads the properties and the timeline, and lists the data files. It opens none of them, and works
/// on a table whose merge strategy or features `read` would refuse.
///
/// Throws `not_found` if `path` is not a Hudi table or `as_of` has been cleaned away, and `unsupported`
/// unless its version is 6, 8 or 9.
template <FileSystem Fs>
[[nodiscard]] Table open_table(const Fs& fs, std::string_view path, const OpenOptions& options = {}) {
    return detail::open_any_table(AnyFs(fs), path, options);
}

}  // namespace dredge::hudi
