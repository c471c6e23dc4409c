#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/expire/reinstate.hpp>
#include <dredge/iceberg/orphans.hpp>
#include <dredge/lake/detail/trash/trash_fs.hpp>
#include <dredge/lake/jobs/iceberg.hpp>

namespace dredge::lake {

namespace detail {

inline iceberg::ExpiryOptions expiry_options(const Expire::Options& options, const JobContext& context) {
    return {.older_than = options.older_than,
            .keep_last = options.keep_last,
            .snapshot_ids = options.snapshot_ids,
            .read = {.threads = context.threads, .check_totals = !options.ignore_totals},
            .surroundings = context.surroundings,
            .drop_unused = options.drop_unused,
            .min_retention = options.min_retention.value_or(Duration{})};
}

inline iceberg::OrphanOptions orphan_options(const Orphans::Options& options, const JobContext& context) {
    return {.older_than = options.older_than,
            .force = options.force,
            .read = {.threads = context.threads, .check_totals = !options.ignore_totals},
            .unknown_files = options.unknown_files,
            .surroundings = context.surroundings};
}

/// The metadata file itself may be gone by the time of an undo.
inline void record_earlier_metadata(const iceberg::TableHandle& table, const JobRun& run) {
    const Plan& plan = *run.how.approved;
    Json journal = start_journal(run.clock.now());
    journal.update(
        {{"metadata_file", table.state().metadata_file()}, {"snapshot_ids", Json::array()}, {"refs", plan.refs_lost}});
    for (const std::int64_t id : plan.versions_lost) {
        journal["snapshot_ids"].push_back(std::to_string(id));
    }
    if (table.catalog().writes_metadata()) {
        journal["earlier_metadata"] = iceberg::read_metadata_text(table.fs(), table.state().metadata_file());
    }
    write_journal(table.fs(), plan.root, run.trash_run, journal);
}

/// These cleaners plan as they run, so the trash's journal is of the approved plan, which holds all that they can take.
inline iceberg::TableHandle table_to_clean(const JobRun& run) {
    const iceberg::TableHandle& table = run.table.as_iceberg();
    const iceberg::Table& state = table.state();
    if (parse_uri(state.root()) != parse_uri(run.table.path())) {
        throw Error(ErrorKind::refused, run.table.path(),
                    "the table has moved to " + in_quotes(state.root()) + " since the plan");
    }
    if (run.how.approved == nullptr && !run.trash_run.empty()) {
        throw Error(ErrorKind::invalid_argument, state.root(),
                    "this job needs an approved plan to use the trash; see function `run_job`");
    }
    if (run.how.approved == nullptr || state.is_guess()) {
        return table;
    }
    require_approval_for(state.root(), state.metadata().uuid, *run.how.approved);
    if (run.trash_run.empty()) {
        return table;
    }
    if (!state.bans().deletes.empty()) {
        throw Error(ErrorKind::refused, state.root(), "option `trash` cannot work here: " + state.bans().deletes);
    }
    if (!run.how.approved->versions_lost.empty() || run.how.approved->changes_metadata) {
        record_earlier_metadata(table, run);
    }
    Plan journalled = *run.how.approved;
    journalled.base.metadata_file = state.metadata_file();
    return table.through(run.storage_for(journalled));
}

}  // namespace detail

DREDGE_INLINE Plan Expire::plan(const JobContext& context) const {
    return iceberg::plan_expiry(context.table.as_iceberg(), context.now, detail::expiry_options(options, context));
}

DREDGE_INLINE Receipt Expire::run(const JobRun& run) const {
    return iceberg::expire_snapshots(detail::table_to_clean(run), run.clock, detail::expiry_options(options, run),
                                     run.how);
}

DREDGE_INLINE Plan Orphans::plan(const JobContext& context) const {
    return iceberg::plan_orphan_removal(context.table.as_iceberg(), context.now,
                                        detail::orphan_options(options, context));
}

DREDGE_INLINE Receipt Orphans::run(const JobRun& run) const {
    return iceberg::remove_orphans(detail::table_to_clean(run), run.now, detail::orphan_options(options, run), run.how);
}

}  // namespace dredge::lake
