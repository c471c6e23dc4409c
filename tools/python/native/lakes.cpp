#include <dredge/lake.hpp>
#include <dredge/lake/frontend/limits.hpp>
#include <dredge/lake/jobs/rewrites.hpp>
#include <dredge/lake/policy_file.hpp>
#include <dredge/lake/shell.hpp>

#include "call.hpp"

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dredge::python {

namespace {

using MaybePath = std::optional<std::string>;
using Patterns = std::vector<std::string>;

constexpr auto lake_json = [](const auto& result) { return lake::as_json(result); };

struct PolicyChoice {
    MaybePath file;
    std::optional<std::vector<std::string>> jobs;
    bool is_strict = false;

    [[nodiscard]] std::shared_ptr<const lake::Policy> policy(const lake::Session& session) const {
        if (!file && !jobs) {
            return nullptr;
        }
        const std::vector<lake::AnyJob> known = lake::sweep_jobs(lake::rewrite_jobs());
        lake::Policy result = file ? lake::read_policy(session, *file, known) : lake::Policy{.jobs = known};
        result.only_jobs = jobs;
        lake::validate(result);
        return std::make_shared<const lake::Policy>(std::move(result));
    }
};

struct SweepChoice {
    lake::Intent intent;
    /// A number of files, or a size.
    std::optional<std::string> max_delete;
    MaybePath history;
    MaybePath metrics;

    [[nodiscard]] lake::SweepRequest request(const Call& call) const {
        lake::SweepOptions options{.stop = call.stop_token(), .progress = call.reporter("planning")};
        if (max_delete) {
            lake::set_max_delete(options, *max_delete);
        }
        return {.intent = intent,
                .options = options,
                .apply_progress = call.reporter("sweeping"),
                .keeps_planned_files = false,
                .history = history};
    }
};

/// False if that fails. It goes on after a stop, which the metrics are to show.
bool write_metrics(const Connection& through, const MaybePath& file, const lake::SweepOutcome& outcome) {
    try {
        if (const std::stop_source never; file) {
            until_stopped(never.get_token(),
                          [&] { through.session.write_output(*file, lake::sweep_metrics(outcome)); });
        }
        return true;
    } catch (const Error& error) {
        through.call.notice(std::string("The metrics were not written: ") + error.what());
        return false;
    }
}

Answer answer_for_sweep(const Connection& through, const MaybePath& metrics,
                        const std::function<lake::SweepOutcome()>& sweep) {
    const Time started = SystemClock::now();
    lake::SweepOutcome outcome;
    try {
        outcome = sweep();
    } catch (const Error& error) {
        write_metrics(through, metrics, {.started = started, .finished = SystemClock::now(), .error = error});
        throw;
    }
    through.call.notices(lake::notices_of(outcome));
    const bool ok = write_metrics(through, metrics, outcome) && outcome.ok() && !*through.has_missed_folders;
    const bool was_applied = !outcome.run.empty();
    return Answer::of(std::move(outcome), ok, lake_json).of_run(was_applied);
}

Answer sweep_lake(const Connection& through, const lake::Scope& scope, const PolicyChoice& policy,
                  const SweepChoice& choice) {
    return answer_for_sweep(through, choice.metrics, [&] {
        lake::SweepRequest request = choice.request(through.call);
        request.options.started = SystemClock::now();
        request.options.policy = policy.policy(through.session);
        request.is_strict = policy.is_strict;
        return through.session.sweep(through.session.find(scope), request);
    });
}

Answer apply_plan(const Connection& through, const std::string& file, const SweepChoice& choice) {
    lake::SessionOptions options = through.session.options();
    options.jobs = lake::all_jobs();
    const lake::Session session(std::move(options));
    return answer_for_sweep(through, choice.metrics,
                            [&] { return session.apply(session.read_plan(file), choice.request(through.call)); });
}

Answer list_tables(const Connection& through, const lake::Scope& scope) {
    lake::Lake found = through.session.find(scope);
    return Answer::of(std::move(found), !*through.has_missed_folders, lake_json);
}

Answer examine(const Connection& through, const lake::Scope& scope, const PolicyChoice& policy,
               std::optional<double> price, const MaybePath& html) {
    const lake::DoctorOptions options{.catalog_arguments = through.catalog_arguments,
                                      .threads = through.threads(),
                                      .progress = through.call.reporter("examining"),
                                      .policy = policy.policy(through.session),
                                      .rewrites = lake::rewrite_jobs(),
                                      .price = price,
                                      .is_strict = policy.is_strict};
    const lake::Lake found = through.session.find(scope);
    lake::Checkup checkup = lake::examine_lake(through.session.options().clock, found, options);
    through.call.notices(checkup.notices);
    if (html) {
        lake::Checkup spelt = checkup;
        lake::command_spelling().apply_to(spelt);
        const std::string title = scope.root ? found.sight->root : through.catalog_arguments.at(1);
        through.session.write_output(*html, lake::html_report(spelt, title, SystemClock::now()));
    }
    const bool ok = checkup.strict_failures.empty() && !*through.has_missed_folders;
    return Answer::of(std::move(checkup), ok, lake_json);
}

Answer check_policy_file(const Connection& through, const lake::Scope& scope, const std::string& file) {
    const auto policy = PolicyChoice{.file = file}.policy(through.session);
    lake::PolicyCheck check = lake::check_policy(*policy, through.session.find(scope), through.threads());
    through.call.notices(check.notices);
    const bool ok = std::ranges::none_of(check.tables, [](const auto& table) { return table.error.has_value(); });
    return Answer::of(std::move(check), ok, lake_json);
}

std::string draft_policy_file(const Connection& through, const lake::Scope& scope) {
    return lake::draft_policy(through.session.find(scope), lake::sweep_jobs(lake::rewrite_jobs()), through.threads());
}

Answer read_history(const Connection& through, const MaybePath& root, const MaybePath& folder) {
    const lake::RunHistory history = through.session.history(root, folder);
    for (const Error& error : history.unreadable) {
        through.call.notice(std::string("A receipt is left out: ") + error.what());
    }
    return Answer::of(lake::as_json(history));
}

Answer undo_run(const Connection& through, const std::string& root, const std::string& run, bool reset_commit_times) {
    std::vector<lake::UndoReceipt> receipts =
        through.session.undo(root, run, {.reset_commit_times = reset_commit_times, .stop = through.call.stop_token()});
    bool ok = !*through.has_missed_folders;
    for (const lake::UndoReceipt& table : receipts) {
        through.call.notices(table.notices);
        ok = ok && table.ok();
    }
    return Answer::of(std::move(receipts), ok, [run](const auto& spelt) { return lake::as_json(run, spelt); })
        .of_run(true);
}

Answer list_trash(const Connection& through, const std::string& root) {
    const auto runs =
        lake::list_trash(through.stores().open(root).fs, through.session.table_paths(root), through.threads());
    return Answer::of(lake::as_json(runs), !*through.has_missed_folders);
}

Answer empty_trash(const Connection& through, const std::string& root, const std::string& older_than,
                   const Patterns& places, bool apply) {
    const auto [fs, path] = through.stores().open(root);
    const std::vector<std::string> tables = through.session.table_paths(root);
    const lake::EmptyTrashOptions options{parse_duration(older_than), through.threads(),
                                          through.stores().spellings_of(places)};
    const auto json = [](const auto& spelt) { return dredge::as_json(spelt); };
    if (!apply) {
        Plan plan = lake::plan_empty_trash(fs, SystemClock{}, path, tables, options);
        through.call.notices(plan.notices);
        return Answer::of(std::move(plan), !*through.has_missed_folders, json).of_run(false);
    }
    const ApplyOptions how{
        .threads = through.threads(), .stop = through.call.stop_token(), .progress = through.call.reporter("deleting")};
    Receipt receipt = lake::empty_trash(fs, SystemClock{}, path, tables, options, how);
    through.call.notices(receipt.notices);
    const bool ok = receipt.ok() && !*through.has_missed_folders;
    return Answer::of(std::move(receipt), ok, json).of_run(true);
}

}  // namespace

void bind_lakes(nb::module_& module) {
    nb::class_<lake::Scope>(module, "Scope").def(nb::init<MaybePath, Patterns, Patterns, MaybePath, Patterns>());
    nb::class_<PolicyChoice>(module, "PolicyChoice").def(nb::init<MaybePath, decltype(PolicyChoice::jobs), bool>());
    nb::class_<SweepChoice>(module, "SweepChoice")
        .def(nb::init<lake::Intent, decltype(SweepChoice::max_delete), MaybePath, MaybePath>());
    def_call(module, "sweep", &sweep_lake);
    def_call(module, "apply", &apply_plan);
    def_call(module, "tables", &list_tables);
    def_call(module, "doctor", &examine);
    def_call(module, "check_policy", &check_policy_file);
    def_call(module, "draft_policy", &draft_policy_file);
    def_call(module, "history", &read_history);
    def_call(module, "undo", &undo_run);
    def_call(module, "trash", &list_trash);
    def_call(module, "empty_trash", &empty_trash);
}

}  // namespace dredge::python
