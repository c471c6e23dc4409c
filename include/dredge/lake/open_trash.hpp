#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>

#include <optional>
#include <string>
#include <vector>

// Moving files to the trash. Unlike the rest of `lake`, this reads no table, and needs only nlohmann_json.
namespace dredge::lake {

/// A name for one run of the cleaners, such as "20250331T180000Z-3f9a1c".
[[nodiscard]] inline std::string new_run_id(Time now) {
    std::string id = format_time(now).substr(0, 19);
    std::erase_if(id, [](char letter) { return letter == '-' || letter == ':'; });
    return id + "Z-" + detail::random_hex(6);
}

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

/// Writes a journal of `plan` into its table's trash, and returns a file system on which deleting
/// moves files there. Run the job on that, with `plan` as the approved one.
[[nodiscard]] inline AnyFs open_trash(const AnyFs& fs, const Plan& plan, std::string_view run, Time now) {
    static_cast<void>(detail::run_folder(run));
    if (plan.file_count() != 0 || !plan.versions_lost.empty()) {
        detail::write_journal(fs, plan.root, run, detail::journal_for(fs, plan, now));
    }
    return AnyFs(detail::TrashFs(fs, plan.root, run, now));
}

}  // namespace dredge::lake
