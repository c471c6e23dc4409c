#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/jobs/leftovers.hpp>
#include <dredge/lake/detail/trash/emptier.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/jobs/housekeeping.hpp>

#include <utility>

namespace dredge::lake {

namespace detail {

inline Plan leftover_plan(const JobContext& context, const LeftoverOptions& options, LeftoverMap& leftovers) {
    const OpenTable& table = context.table;
    const Duration age = options.older_than.value_or(usual_leftover_age);
    if (age < std::chrono::days{1} && !options.force) {
        throw Error(ErrorKind::refused, table.path(),
                    "with an age under 24 hours, the files of a running write look like leftovers; add option `force` "
                    "if nothing is writing");
    }
    Plan plan = table.entry().format == RootKind::hudi ? Plan{{.root = table.path(), .kind = RootKind::hudi}}
                                                       : context.empty_plan();
    plan.needs_guard = false;  // No commit adds a file where it is staged.
    plan.settings.push_back(
        {"older than", format_duration(age), options.older_than ? "given for this run" : "default"});
    leftovers = find_leftovers(table);
    if (!leftovers.empty()) {
        hold_what_the_table_names(table, leftovers);
    }
    plan_leftovers(leftovers, time_before(context.now, age), plan);
    return plan;
}

inline TrashEmptier emptier_for(const JobContext& context, const OldTrashOptions& options) {
    const TrashEmptier::Settings settings{context.table.path(), context.surroundings.places,
                                          options.older_than.value_or(settled_trash_age), context.now, context.threads};
    return {context.table, context.surroundings, settings};
}

}  // namespace detail

DREDGE_INLINE Plan plan_leftover_removal(const JobContext& context, const LeftoverOptions& options) {
    detail::LeftoverMap leftovers;
    return detail::leftover_plan(context, options, leftovers);
}

DREDGE_INLINE Receipt remove_leftovers(const JobRun& run, const LeftoverOptions& options) {
    detail::LeftoverMap leftovers;
    Receipt receipt = run.apply(detail::leftover_plan(run, options, leftovers));
    detail::attempt([&] { detail::prune_leftovers(run.table.fs(), receipt, std::move(leftovers)); });
    return receipt;
}

DREDGE_INLINE Plan plan_old_trash_removal(const JobContext& context, const OldTrashOptions& options) {
    return detail::emptier_for(context, options).plan();
}

DREDGE_INLINE Receipt remove_old_trash(const JobRun& run, const OldTrashOptions& options) {
    return detail::emptier_for(run, options).empty(run.how);
}

}  // namespace dredge::lake
