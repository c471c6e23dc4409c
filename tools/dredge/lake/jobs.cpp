#include <dredge/lake/jobs/housekeeping.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/json.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "plans.hpp"

#include <algorithm>
#include <memory>
#include <string>

// The commands that run one job on one table. Their flags are bound to the job's own options.
namespace dredge::cli {

namespace {

void show_change(const Console& console, const Findings& findings, const lake::Change& change,
                 const lake::JobOutcome& outcome) {
    std::ranges::for_each(findings.notices, Console::notice);
    if (console.json) {
        Console::print(as_json(outcome));
        return;
    }
    Console::heading(findings.root);
    Console::line(change.summary + (change.is_needed && !outcome.receipt ? " Add --apply to carry this out." : ""));
}

void run_one_job(Console& console, const lake::AnyJob& job, const TableFlags& target, lake::JobRequest request) {
    const lake::Session session = target.start(console);
    if (job.is_cleaner()) {
        request.on_start = [&] { return console.apply_options(); };
    }
    const lake::JobOutcome outcome = spelt(session.run(job, target.table, request));
    const auto json = [&] { return as_json(outcome); };
    if (const auto& done = outcome.receipt) {
        const std::string place = target.catalog.url ? target.table : done->receipt.root;
        done->change ? show_change(console, done->receipt, *done->change, outcome)
                     : show(console, done->receipt, json,
                            outcome.trash_run.empty() ? "" : undo_line(place, outcome.trash_run, target.catalog));
        return;
    }
    const lake::JobPlan& planned = outcome.plan.value();
    planned.change ? show_change(console, planned.plan, *planned.change, outcome) : show(console, planned.plan, json);
    if (planned.plan.is_guess && !console.json) {
        Console::line("This plan is a guess, so --apply will be refused.");
    }
}

template <class Job>
struct JobCommand {
    Command command;
    Job job{};
    TableFlags target{};
    lake::JobRequest request{};

    void add_path() { command.argument("TABLE", target.table, "A path or a URL"); }

    void add_cleaner_flags() {
        add_intent_flags(command, request.intent);
        command.option("--lake", request.lake,
                       "Keep what any table under this folder needs; the table's data there may be deleted");
        if constexpr (Job::format == RootKind::iceberg) {
            add_data_locations_flag(command, request.data_locations);
            if constexpr (requires { job.options.ignore_totals; }) {
                target.add_to(command, job.options.ignore_totals);
            } else {
                target.add_to(command);
            }
        }
    }
};

/// The result lives as long as the command does.
template <class Job>
JobCommand<Job>& add_job(Command& group, const std::string& description, const std::string& example) {
    const auto state =
        std::make_shared<JobCommand<Job>>(JobCommand<Job>{group.command(std::string(Job::name), description, example)});
    state->command.run([state](Console& console) { run_one_job(console, state->job, state->target, state->request); });
    return *state;
}

template <RootKind Format>
void add_leftovers(Command& group) {
    auto& leftovers = add_job<lake::Leftovers<Format>>(
        group, "Delete what crashed writers have staged, such as _temporary/",
        "dredge " + std::string(to_string(Format)) + " leftovers lake/orders --older-than 7d --apply");
    if constexpr (Format != RootKind::iceberg) {
        leftovers.add_path();
    }
    leftovers.command
        .option("--older-than", leftovers.job.options.older_than, "Spare writes newer than this; the default is 7 days")
        .flag("--force", leftovers.job.options.force, "Allow an age under 24 hours");
    leftovers.add_cleaner_flags();
}

}  // namespace

void add_delta_jobs(Command& group) {
    auto& cleanup = add_job<lake::Cleanup>(group, "Delete expired log files",
                                           "dredge delta cleanup s3://lake/orders --retention 30d --apply");
    cleanup.add_path();
    cleanup.command
        .option("--retention", cleanup.job.options.retention, "Use this instead of delta.logRetentionDuration")
        .flag("--force", cleanup.job.options.force, "Let commits of the last 24 hours go; only if nothing is writing");
    cleanup.add_cleaner_flags();

    auto& vacuum = add_job<lake::Vacuum>(group, "Delete data files that no retained version needs",
                                         "dredge delta vacuum lake/orders --apply");
    lake::Vacuum::Options& options = vacuum.job.options;
    vacuum.add_path();
    vacuum.command.option("--retention", options.retention, "Use this instead of delta.deletedFileRetentionDuration")
        .flag("--log-only", options.log_only, "Delete only files that the log names; finds no orphans")
        .flag("--force", options.force, "Allow a retention below the table's")
        .flag("--unknown-files", options.unknown_files, "Also delete old orphans that Delta's writers do not make");
    vacuum.add_cleaner_flags();

    auto& checkpoint = add_job<lake::Checkpoint>(group, "Write a checkpoint of the latest version",
                                                 "dredge delta checkpoint lake/orders --apply");
    checkpoint.add_path();
    checkpoint.command.flag("--apply", checkpoint.request.intent.apply, "Write it, instead of showing the plan");
    add_leftovers<RootKind::delta>(group);
}

void add_hudi_jobs(Command& group) {
    auto& clean = add_job<lake::CleanHudi>(group, "Delete old file slices, as Hudi's cleaner would",
                                           "dredge hudi clean s3://lake/trips --keep-commits 10 --no-writers --apply");
    lake::CleanHudi::Options& options = clean.job.options;
    clean.add_path();
    clean.command.option("--keep-commits", options.keep_commits, "Keep what the last so many commits read")
        .option("--keep-versions", options.keep_versions, "Keep this many slices of each file group")
        .option("--keep-for", options.keep_for, "Keep what the commits of this long read")
        .option("--table-url", options.table_url,
                "The table's URL as its writers spell it; the default is that of an earlier clean");
    add_hudi_writer_flags(clean.command, options.no_writers, options.time_zone);
    clean.add_cleaner_flags();
    add_leftovers<RootKind::hudi>(group);
}

void add_iceberg_jobs(Command& group) {
    auto& expire = add_job<lake::Expire>(group, "Expire old snapshots, and delete the files that only they reach",
                                         "dredge iceberg expire lake/orders --older-than 7d --keep-last 10 --apply");
    expire.command
        .option("--older-than", expire.job.options.older_than,
                "Expire snapshots older than this; the default is the table's, or 5 days")
        .option("--keep-last", expire.job.options.keep_last,
                "Keep this many on each branch; the default is the table's, or 1")
        .option("--expire-snapshot", expire.job.options.snapshot_ids, "Also expire these snapshots, whatever their age")
        .flag("--drop-unused", expire.job.options.drop_unused,
              "Also remove partition specs and schemas that no kept snapshot needs");
    expire.add_cleaner_flags();

    auto& orphans =
        add_job<lake::Orphans>(group, "Delete old files that nothing in the table refers to",
                               "dredge iceberg orphans sales.orders --catalog https://catalog.example.com --apply");
    lake::Orphans::Options& options = orphans.job.options;
    orphans.command.option("--older-than", options.older_than, "Spare files newer than this; the default is 3 days")
        .flag("--force", options.force, "Allow an age under 24 hours")
        .flag("--unknown-files", options.unknown_files, "Also delete old orphans that Iceberg's writers do not make");
    orphans.add_cleaner_flags();
    add_leftovers<RootKind::iceberg>(group);
}

}  // namespace dredge::cli
