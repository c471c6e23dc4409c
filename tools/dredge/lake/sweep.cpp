#include <dredge/lake/frontend/limits.hpp>
#include <dredge/lake/metrics.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "lake/rewriting.hpp"
#include "lake/sweep_view.hpp"
#include "storage.hpp"

namespace dredge::cli {
namespace {

struct SweepFlags {
    ScopeFlags scope;
    PolicyFlags policy;
    lake::Intent intent;
    std::optional<std::string> max_delete;
    std::optional<std::string> metrics;
    std::optional<std::string> history;
    Time started = SystemClock::now();

    void add_limits_to(Command& command) {
        command
            .option("--max-delete", max_delete,
                    "Change nothing if the plan is larger: a number of files, or a size such as 50GiB")
            .early_option("--metrics", "Write Prometheus text metrics to this file, however the run ends",
                          [this](const std::string& file) {
                              metrics = file;
                              Console::on_failure() = [this](const Error& error) {
                                  write_metrics({.started = started, .finished = SystemClock::now(), .error = error});
                              };
                          });
    }

    [[nodiscard]] lake::SweepRequest request(const Console& console) const {
        lake::SweepOptions options{.stop = Console::stop_on_signal(),
                                   .progress = Console::progress_bar("Planning"),
                                   .policy = policy.policy(),
                                   .started = started,
                                   .names_held_files = console.verbose && !console.json};
        if (max_delete) {
            lake::set_max_delete(options, *max_delete);
        }
        return {.intent = intent,
                .options = options,
                .apply_progress = Console::progress_bar("Sweeping"),
                .keeps_planned_files = false,
                .history = history,
                .is_strict = policy.is_strict};
    }

    /// False if that fails. The run's own result is out by now, so this must not print a second document.
    bool write_metrics(
        const lake::SweepOutcome& outcome) const {  // NOLINT(modernize-use-nodiscard): a failed run has failed anyway.
        try {
            if (metrics) {
                lake::Session({.stores = stores()}).write_output(*metrics, lake::sweep_metrics(outcome));
            }
            return true;
        } catch (const Error& error) {
            Console::notice(std::string("The metrics were not written: ") + error.what());
            return false;
        }
    }

    void report(Console& console, const lake::SweepOutcome& outcome, const std::string& root) const {
        // They come first, so that a closed pipe cannot prevent them.
        const bool has_metrics = write_metrics(outcome);
        show_sweep(console, outcome, root, scope.catalog);
        console.exit_status = has_metrics ? console.exit_status : 1;
    }
};

}  // namespace

void add_sweeps(Command& root) {
    static SweepFlags flags;
    static std::string plan_file;

    Command sweep = root.command("sweep", "Run every table's cleaners under its own retention, or the jobs of a policy",
                                 "dredge sweep s3://lake --policy nightly.toml --trash --strict --apply");
    flags.scope.add_to(sweep);
    flags.policy.add_to(sweep);
    add_intent_flags(sweep, flags.intent);
    flags.add_limits_to(sweep);
    sweep.option("--history", flags.history,
                 "Store the receipt in this folder; with a policy the default is ROOT/_dredge_history");
    sweep.run([](Console& console) {
        if (flags.policy.file || !flags.policy.jobs.empty()) {
            prepare_for_rewrites(flags.scope.roots.empty() || !is_local(flags.scope.roots.front()));
        }
        const lake::SweepRequest request = flags.request(console);
        const lake::Session session = start_session(console, flags.scope.catalog);
        const lake::Lake lake = session.find(flags.scope.with_root());
        flags.report(console, spelt(session.sweep(lake, request)), lake.sight->root);
    });

    Command apply =
        root.command("apply", "Plan again, and do what is also in a saved plan", "dredge apply reviewed.json");
    apply.argument("PLAN_FILE", plan_file, "A file from --save-plan")
        .flag("--trash", flags.intent.trash, "Move files to the trash, even if the plan does not say so");
    flags.add_limits_to(apply);
    flags.scope.catalog.add_to(apply);
    apply.run([](Console& console) {
        const lake::Session session = start_session(console, flags.scope.catalog, saved_plan_jobs());
        const lake::SavedPlan saved = session.read_plan(plan_file);
        flags.report(console, spelt(session.apply(saved, flags.request(console))), saved.lake);
    });
}

}  // namespace dredge::cli
