#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/detail/log/version_statuses.hpp>
#include <dredge/delta/versions.hpp>

#include <cstddef>
#include <string_view>

namespace dredge::delta {

DREDGE_INLINE Versions check_versions(const Table& table) {
    const detail::Log& log = table.state().log();
    const detail::History history = detail::HistoryReader(log, Time::max()).read();
    const detail::CommitTimes times(log, detail::newest_metadata(log, history));
    detail::FileIndex index(log.table(), history);
    index.look_for_files(log.fs(), log.threads());

    Versions result{.versions = detail::version_statuses(history, index, times)};
    std::size_t unchecked = 0;
    index.for_each(
        [&](const detail::LoggedFile& file) { unchecked += file.location.place == detail::Place::elsewhere ? 1 : 0; });
    if (unchecked != 0) {
        result.notices.push_back("The log names " + detail::counted(unchecked, "file") +
                                 " in other stores, which were not checked.");
    }
    return result;
}

}  // namespace dredge::delta
