#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/detail/commit/committer.hpp>
#include <dredge/delta/detail/commit/rewritable.hpp>
#include <dredge/delta/detail/log/table_state.hpp>
#include <dredge/delta/touch.hpp>

#include <algorithm>
#include <optional>

namespace dredge::delta {

DREDGE_INLINE TouchReport plan_touch(const Table& table, const CommitOptions& options) {
    const detail::Log& log = table.state().log();
    TouchReport report{table.version(),
                       detail::require_rewritable(log, table.state().latest(detail::Reading::table_only))};
    if (std::string doubt = detail::doubt_about_writers(log, options); !doubt.empty()) {
        report.notices.push_back(std::move(doubt));
    }
    return report;
}

DREDGE_INLINE TouchReport touch(const Table& table, const AnyClock& clock, const CommitOptions& options) {
    const detail::StopScope heeding(options.stop);
    const detail::Log& log = table.state().log();
    const detail::Replay& latest = table.state().latest(detail::Reading::table_only);
    TouchReport report{.notices = detail::require_rewritable(log, latest)};
    detail::require_safe_writers(log, options);
    bool is_overtaken = false;
    const detail::CommitBase base{table.path(), latest.version,
                                  detail::stamp_of(log.fs(), table.path(), latest.version), latest.table};
    detail::Committer committer(log.fs(), clock, base, options,
                                [&](std::int64_t version, const detail::ActionBatch& /*commit*/) {
                                    is_overtaken = true;
                                    report.version = version;
                                });
    const detail::Draft draft{.info = {{"operation", "Manual Update"},
                                       {"operationParameters", JsonValue::object()},
                                       {"readVersion", latest.version},
                                       {"isolationLevel", "SnapshotIsolation"},
                                       {"isBlindAppend", true}}};
    // Another writer's commit serves as well.
    if (const auto version = committer.commit([&] { return is_overtaken ? std::nullopt : std::optional(draft); })) {
        report.version = *version;
        std::ranges::move(committer.checkpoint_after(*version, log.threads()), std::back_inserter(report.notices));
    }
    return report;
}

}  // namespace dredge::delta
