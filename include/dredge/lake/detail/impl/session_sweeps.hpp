#pragma once

#include <dredge/core/detail/freed_memory.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/sweep/read_cache.hpp>
#include <dredge/lake/detail/sweep/verdict.hpp>
#include <dredge/lake/open_trash.hpp>
#include <dredge/lake/session.hpp>
#include <dredge/lake/sweep.hpp>

#include <span>
#include <string>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

/// Iceberg's jobs write a trash run's journal from the approved plan, and so need its files.
inline void condense(std::span<TablePlan> plans, bool with_trash) {
    std::size_t files = 0;
    for (TablePlan& table : plans) {
        for (JobPlan& job : table.jobs) {
            if (job.job == Job::other || (with_trash && table.format == RootKind::iceberg)) {
                continue;
            }
            if (table.reads) {
                table.reads->listing.distrust_for(job.plan);
            }
            job.plan.condensed = PathDigest(std::exchange(job.plan.stages, {}));
            files += job.plan.file_count();
        }
    }
    return_freed_memory(files);
}

}  // namespace detail

DREDGE_INLINE SweepOutcome Session::sweep(const Lake& lake, const SweepRequest& request) const {
    SweepRequest timed = request;
    const Time started = timed.options.started.emplace(request.options.started.value_or(options_.clock.now()));
    SweepOutcome outcome;
    try {
        outcome = plan_and_carry_out(lake, timed);
    } catch (const Error& error) {
        outcome = {.run = new_run_id(started), .started = started, .finished = options_.clock.now(), .error = error};
        keep_receipt(lake, request, outcome);
        throw;
    }
    const Policy* policy = request.options.policy.get();
    outcome.notices = detail::unmatched_patterns(lake, policy, false);
    outcome.unmatched_patterns = detail::unmatched_patterns(lake, policy, true).size() - (lake.tables.empty() ? 1 : 0);
    outcome.unlisted_folders = lake.unlisted.size();
    if (request.is_strict) {
        outcome.strict_failures = detail::doubts_about(lake, policy);
        for (std::size_t i = 0; i < outcome.plans.size(); ++i) {
            const TableOutcome& planned = outcome.plans[i];
            detail::add_doubts_about(outcome.run.empty() ? planned : outcome.receipts[i], outcome.strict_failures);
        }
        if (!outcome.plans.empty()) {
            detail::add_unknown_needs(outcome.plans.front(), outcome.strict_failures);
        }
    }
    keep_receipt(lake, request, outcome);
    return outcome;
}

DREDGE_INLINE void Session::keep_receipt(const Lake& lake, const SweepRequest& request, SweepOutcome& outcome) const {
    const bool has_policy_file = request.options.policy && !request.options.policy->path.empty();
    if (!request.intent.apply || !(request.history || has_policy_file)) {
        return;
    }
    std::optional<Error> error;
    detail::contain(error, "", [&] {
        const detail::StopScope finishing = detail::StopScope::finishing();
        const bool has_root = lake.sight && !lake.sight->root.empty();
        const Location place =
            history_place(has_root ? std::optional(lake.sight->root) : std::nullopt, request.history);
        store_receipt(place.fs, place.path, outcome);
    });
    if (error) {
        outcome.notices.push_back(std::string("The history was not updated: ") + error->what() + ".");
    }
}

DREDGE_INLINE Location Session::history_place(const std::optional<std::string>& root,
                                              const std::optional<std::string>& folder) const {
    if (!root && !folder) {
        throw Error(ErrorKind::invalid_argument, "",
                    "without a root, receipts need a place; name one with option `history`");
    }
    Location place = options_.stores.open(folder ? *folder : *root);
    place.path = folder ? place.path : join_path(place.path, history_folder);
    return place;
}

DREDGE_INLINE RunHistory Session::history(const std::optional<std::string>& root,
                                          const std::optional<std::string>& folder) const {
    const Location place = history_place(root, folder);
    if (const std::string_view named = folder ? place.path : detail::parent_path(place.path);
        is_local(named) && !is_local_folder(std::string(named))) {
        throw Error(ErrorKind::not_found, named, "there is no such folder");
    }
    return read_history(place.fs, place.path, options_.clock.now(), options_.threads);
}

DREDGE_INLINE SweepOutcome Session::plan_and_carry_out(const Lake& lake, const SweepRequest& request) const {
    SweepOptions planning = request.options;
    planning.threads = options_.threads;
    planning.jobs = options_.jobs;
    planning.is_for_trash = request.intent.trash;
    std::vector<TablePlan> plans = plan_sweep(options_.clock, lake.tables, planning);
    if (request.intent.save_plan) {
        const Sight sight = lake.sight ? *lake.sight : Sight{};
        write_output(*request.intent.save_plan, format_saved_plan({.created = options_.clock.now(),
                                                                   .trash = request.intent.trash,
                                                                   .tables = plans,
                                                                   .lake = sight.root,
                                                                   .whole_catalog = sight.has_catalog,
                                                                   .data_locations = sight.data_locations}));
    }
    return carry_out(lake.tables, std::move(plans), request);
}

DREDGE_INLINE SavedPlan Session::read_plan(const std::string& file) const {
    const auto [fs, path] = options_.stores.open(file);
    return parse_saved_plan(read_file(fs, path), path, options_.jobs);
}

DREDGE_INLINE SweepOutcome Session::apply(const SavedPlan& saved, const SweepRequest& request) const {
    const bool with_catalog = saved.whole_catalog && options_.catalog;
    const Scope scope{.root = saved.lake.empty() ? std::nullopt : std::optional(saved.lake),
                      .data_locations = saved.data_locations};
    const auto sight = scope.root || with_catalog
                           ? search(scope, with_catalog).sight
                           : std::make_shared<const Sight>(Sight{.places = saved.data_locations});
    std::vector<Table> tables;
    for (const TablePlan& plan : saved.tables) {
        Table& planned = tables.emplace_back(Table{.path = plan.path,
                                                   .format = plan.format,
                                                   .name = plan.catalog_name,
                                                   .in_catalog = !plan.catalog_name.empty(),
                                                   .sight = sight});
        if (!planned.in_catalog) {
            planned.open = [this, path = plan.path] { return folder_access(options_.stores.open(path).fs, path); };
        } else if (options_.catalog) {
            planned.open = [this, name = plan.catalog_name] { return access_in_catalog(name); };
        } else {
            throw Error(ErrorKind::invalid_argument, "",
                        detail::in_quotes(plan.catalog_name) + " is in a catalog; name it with option `catalog`");
        }
    }
    SweepRequest applying = request;
    applying.intent = {.apply = true, .trash = request.intent.trash || saved.trash};
    return carry_out(tables, saved.tables, applying);
}

DREDGE_INLINE SweepOutcome Session::carry_out(std::span<const Table> tables, std::vector<TablePlan> plans,
                                              const SweepRequest& request) const {
    check_limits(plans, request.options);
    SweepOutcome outcome{.plans = std::move(plans), .started = request.options.started.value_or(options_.clock.now())};
    if (request.intent.apply) {
        outcome.run = new_run_id(options_.clock.now());
        outcome.trashed = request.intent.trash;
        SweepOptions applying = request.options;
        applying.threads = options_.threads;
        applying.trash_run = outcome.trashed ? outcome.run : "";
        applying.progress = request.apply_progress;
        applying.workers = options_.workers;
        if (!request.keeps_planned_files && !applying.workers) {
            detail::condense(outcome.plans, outcome.trashed);
        }
        outcome.receipts = apply_sweep(options_.clock, tables, outcome.plans, applying);
        outcome.cancelled = request.options.stop.stop_requested();
    }
    outcome.finished = options_.clock.now();
    return outcome;
}

}  // namespace dredge::lake
