#pragma once

#include <dredge/delta/detail/log/properties.hpp>
#include <dredge/delta/detail/log/replay.hpp>
#include <dredge/table/detail/ownership.hpp>
#include <dredge/table/surroundings.hpp>

#include <algorithm>
#include <string>
#include <vector>

// What a Delta job must know before it changes a table.
namespace dredge::delta::detail {

/// UniForm's Iceberg and Hudi metadata describe the Delta table's own files.
inline View view_of(const std::string& table, const Replay& latest) {
    View view{.root = table, .format = RootKind::delta, .derivation = xtable_evidence(latest.metadata().properties)};
    const std::string formats =
        Properties(table, latest.metadata()).word("delta.universalFormat.enabledFormats").value_or("");
    const bool is_iceberg_compatible = std::ranges::any_of(
        latest.protocol().writer_features, [](const std::string& name) { return name.starts_with("icebergCompat"); });
    if (is_iceberg_compatible || formats.find("iceberg") != std::string::npos) {
        view.own_views.push_back(RootKind::iceberg);
    }
    if (formats.find("hudi") != std::string::npos) {
        view.own_views.push_back(RootKind::hudi);
    }
    return view;
}

/// Throws unless Dredge may change the table as `latest` found it. Returns notices.
[[nodiscard]] inline std::vector<std::string> require_changeable(const Log& log, const Replay& latest,
                                                                 Capability capability) {
    std::vector<std::string> notices = require_original(log.fs(), view_of(log.table(), latest), log.threads());
    require_capability(log.table(), latest.protocol(), capability);
    return notices;
}

/// For a job that changes only the log. It may share the root with views that were made from it.
inline void require_own_log(const Log& log, const Replay& latest) {
    View view = view_of(log.table(), latest);
    const std::vector<RootKind> sharers = probe_sharers(log.fs(), view, log.threads());
    for (const RootKind kind : sharers) {
        if (std::ranges::count(view.own_views, kind) == 0 && is_second_view(log.fs(), log.table(), kind)) {
            view.own_views.push_back(kind);
        }
    }
    require_alone(view, sharers);
}

/// An empty plan. Throws like `require_changeable`.
inline Plan start_plan(const Log& log, const Replay& latest, const Surroundings& surroundings) {
    Plan plan;
    plan.root = log.table();
    plan.version = latest.version;
    plan.base.table_id = latest.metadata().id;
    plan.notices = latest.notices;
    std::ranges::move(require_changeable(log, latest, Capability::delete_files), std::back_inserter(plan.notices));
    std::ranges::copy(surroundings.notices, std::back_inserter(plan.notices));
    return plan;
}

}  // namespace dredge::delta::detail
