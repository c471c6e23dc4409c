#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/delta/compact.hpp>
#include <dredge/delta/detail/data/compactor.hpp>
#include <dredge/rewrite/json.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace dredge::delta {

DREDGE_INLINE rewrite::Report compact(const Table& table, const CompactOptions& options, const CommitOptions& commit,
                                      const rewrite::RunOptions& run) {
    return detail::compact_in_rounds(table, options, commit, run);
}

DREDGE_INLINE CompactionPlan plan_compaction(const Table& table, const CompactOptions& options) {
    return detail::CompactionPlanner(table, options, rewrite::admitting(options.only_files)).run();
}

DREDGE_INLINE rewrite::GroupResult write_group(const AnyFs& fs, const CompactionPlan& plan, std::size_t group,
                                               const rewrite::WriteOptions& options) {
    return detail::write_planned_group(detail::FileRules(fs, plan), plan, group, options);
}

DREDGE_INLINE rewrite::Landing commit_compaction(const AnyFs& fs, const AnyClock& clock, const CompactionPlan& plan,
                                                 std::span<const rewrite::GroupResult> results,
                                                 const CommitOptions& options) {
    const detail::StopScope heeding(options.stop);
    const detail::FileRules rules(fs, plan);
    detail::require_safe_writers(detail::Log(fs, plan.table, 0), options);
    return detail::GroupCommitter(clock, plan, rules, options, 0).commit(results);
}

DREDGE_INLINE rewrite::Report preview(const Table& table, const CompactionPlan& plan, const CommitOptions& options) {
    rewrite::Report report = rewrite::preview(plan.packing, plan.options.target_size.value_or(1));
    report.version = plan.version;
    report.notices = plan.notices;
    const std::string doubt = report.groups.empty() ? "" : detail::doubt_about_writers(table.state().log(), options);
    if (!doubt.empty()) {
        report.notices.push_back(doubt);
    }
    return report;
}

DREDGE_INLINE std::string format_compaction_plan(const CompactionPlan& plan) { return detail::plan_text(plan); }

DREDGE_INLINE CompactionPlan parse_compaction_plan(std::string_view text, std::string_view path) {
    return detail::compaction_format.parse(text, path, [](const JsonValue& document) {
        CompactionPlan plan;
        document.at("table").get_to(plan.table);
        document.at("version").get_to(plan.version);
        document.at("stamp").get_to(plan.stamp);
        document.at("table_actions").get_to(plan.table_actions);
        rewrite::read_json(document, plan.options, plan.packing);
        return plan;
    });
}

}  // namespace dredge::delta
