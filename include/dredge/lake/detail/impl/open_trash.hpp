#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>
#include <dredge/lake/open_trash.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

inline Json journal_for(const AnyFs& fs, const Plan& plan, Time now) {
    Json journal = start_journal(now);
    if (plan.retention) {
        journal["retention_ms"] = plan.retention->count();
    }
    if (plan.kind == RootKind::iceberg && !plan.versions_lost.empty()) {
        journal["metadata_file"] = plan.base.metadata_file;
    }
    std::optional<std::vector<FileInfo>> log;
    for (const Stage& stage : plan.stages) {
        for (const PlannedFile& file : stage) {
            Json entry{{"path", file.path}, {"bytes", file.bytes}, {"reason", file.reason}};
            if (is_delta_commit(file.path)) {
                if (!log) {
                    log = list_folder(fs, join_path(plan.root, delta_mark));
                }
                const auto listed = std::ranges::lower_bound(*log, base_name(file.path), {}, &FileInfo::name);
                if (listed != log->end() && listed->name == base_name(file.path)) {
                    entry["modified_ms"] = listed->modified.time_since_epoch().count();
                }
            }
            journal["files"].push_back(std::move(entry));
        }
    }
    return journal;
}

}  // namespace detail

DREDGE_INLINE std::string new_run_id(Time now) {
    std::string id = format_time(now).substr(0, 19);
    std::erase_if(id, [](char letter) { return letter == '-' || letter == ':'; });
    return id + "Z-" + detail::random_hex(6);
}

DREDGE_INLINE AnyFs open_trash(const AnyFs& fs, const Plan& plan, std::string_view run, Time now) {
    static_cast<void>(detail::run_folder(run));
    if (plan.file_count() != 0 || !plan.versions_lost.empty()) {
        detail::write_journal(fs, plan.root, run, detail::journal_for(fs, plan, now));
    }
    return AnyFs(detail::TrashFs(fs, plan.root, run, now));
}

}  // namespace dredge::lake
