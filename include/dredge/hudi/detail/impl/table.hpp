#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/hudi/detail/read_config.hpp>
#include <dredge/hudi/detail/slicing.hpp>
#include <dredge/hudi/table.hpp>

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::hudi {

namespace detail {

inline void require_retained(const History& history, std::string_view table) {
    if (history.as_of() && *history.as_of() < history.earliest_retained && !history.is_savepointed) {
        throw Error(ErrorKind::not_found, table,
                    "Hudi's cleaner has deleted files that " + *history.as_of() +
                        " may need; the earliest time that can be read is " +
                        dredge::detail::in_quotes(history.earliest_retained));
    }
}

}  // namespace detail

DREDGE_INLINE Table open_table(const AnyFs& fs, std::string_view path, const OpenOptions& options) {
    const auto as_of = options.as_of ? std::optional(detail::to_instant_time(*options.as_of)) : std::nullopt;
    Table table{.path = std::string(dredge::detail::without_final_slashes(path)),
                .config = detail::read_config(fs, path)};
    // The timeline comes first: every file of a commit that it shows is there by the time we list.
    const std::vector<detail::Action> actions = detail::read_actions(fs, table.path, table.config, options.threads);
    std::ranges::transform(actions, std::back_inserter(table.timeline), &detail::Action::instant);
    table.history = std::make_shared<detail::History>(actions, as_of);
    detail::require_retained(*table.history, table.path);

    detail::Listing listing = detail::list_data_files(fs, table.path, *table.history, options.threads);
    table.file_groups = detail::Slicer(*table.history, table.config.version).slice_all(listing);
    table.notices = std::move(listing.notices);
    if (as_of && table.file_groups.empty() && table.history->last_commit.empty()) {
        table.notices.push_back("the table has no commit at or before " + *as_of);
    }
    return table;
}

DREDGE_INLINE void require_not_in_table(const AnyFs& fs, std::string_view path) {
    using dredge::detail::folder_above;
    for (auto folder = folder_above(path); folder; folder = folder_above(*folder)) {
        bool is_table = false;
        // Credentials often reach the output's folder and nothing above it.
        dredge::detail::attempt(
            [&] { is_table = fs.stat(join_path(*folder, ".hoodie/hoodie.properties")).has_value(); });
        if (is_table) {
            throw Error(ErrorKind::refused, path, "this is inside a Hudi table; write the output somewhere else");
        }
    }
}

}  // namespace dredge::hudi
