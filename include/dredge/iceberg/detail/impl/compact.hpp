#pragma once

#include <dredge/codec/detail/stored_json.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/compact.hpp>
#include <dredge/iceberg/detail/data/compactor.hpp>

#include <string>
#include <utility>

namespace dredge::iceberg {
DREDGE_INLINE CompactionReport compact(const TableHandle& table, const CompactOptions& options,
                                       const CommitOptions& commit, const rewrite::RunOptions& run,
                                       const ReadOptions& read) {
    return detail::Compactor(table, options, commit, run, read).run();
}

DREDGE_INLINE CompactionPlan plan_compaction(const TableHandle& table, const CompactOptions& options,
                                             const ReadOptions& read) {
    detail::PositionTargets targets;
    return detail::CompactionPlanner(table, options, read, rewrite::admitting(options.only_files), targets).run();
}

DREDGE_INLINE rewrite::GroupResult write_group(const AnyFs& fs, const CompactionPlan& plan, std::size_t group,
                                               const rewrite::WriteOptions& options) {
    return detail::FileRules(fs, plan).write_group(group, options);
}

DREDGE_INLINE CompactionLanding commit_compaction(const TableHandle& table, const AnyClock& clock,
                                                  const CompactionPlan& plan,
                                                  std::span<const rewrite::GroupResult> results,
                                                  const ReadOptions& read, const std::stop_token& stop) {
    const detail::StopScope heeding(stop);
    const detail::FileRules rules(table.fs(), plan);
    detail::PositionTargets targets;
    detail::GroupCommit commit(plan, rules, results, false, targets, read);
    CompactionLanding landing = commit.run(table, clock, stop);
    if (commit.is_in_doubt() && !landing.conflicts.empty()) {
        throw Error(ErrorKind::unknown_outcome, plan.table,
                    "the table's history no longer shows whether an earlier try landed; keep the new files");
    }
    return landing;
}

DREDGE_INLINE CompactionReport preview(const CompactionPlan& plan) {
    CompactionReport report{rewrite::preview(plan.packing, plan.options.target_size.value_or(1)),
                            {plan.deletes_removed.size(), plan.deletes_added}};
    report.version = plan.snapshot_id;
    report.notices = plan.notices;
    return report;
}

DREDGE_INLINE std::string format_compaction_plan(const CompactionPlan& plan) {
    return detail::plan_text(plan, parse_metadata(plan.definition, plan.table));
}

DREDGE_INLINE CompactionPlan parse_compaction_plan(std::string_view text, std::string_view path) {
    return detail::compaction_format.parse(text, path, [&](const JsonValue& document) {
        CompactionPlan plan;
        document.at("table").get_to(plan.table);
        if (const JsonValue& id = document.at("snapshot_id"); !id.is_null()) {
            plan.snapshot_id = detail::parse_integer<std::int64_t>(id.get<std::string>());
        }
        document.at("sequence_number").get_to(plan.sequence_number);
        document.at("definition").get_to(plan.definition);
        document.at("data_folder").get_to(plan.data_folder);
        document.at("recorded_data_folder").get_to(plan.recorded_data_folder);
        document.at("deletes_removed").get_to(plan.deletes_removed);
        rewrite::read_json(document, plan.options, plan.packing);
        const Metadata metadata = parse_metadata(plan.definition, path);
        for (const JsonValue& record : document.at("deletes").get_ref<const JsonValue::array_t&>()) {
            plan.deletes.push_back(detail::file_in(record, metadata));
        }
        return plan;
    });
}

}  // namespace dredge::iceberg
