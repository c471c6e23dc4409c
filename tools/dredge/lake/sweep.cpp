#include <dredge/lake/json.hpp>
#include <dredge/lake/metrics.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "lake/rewriting.hpp"
#include "plans.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace dredge::cli {
namespace {

const Findings& findings_of(const lake::JobPlan& job) { return job.plan; }
const Findings& findings_of(const lake::JobReceipt& job) { return job.receipt; }

std::string table_remark(const lake::TableOutcome& table, const Json& json) {
    if (!json["lost"].empty()) {
        return "lost " + format_count(json["lost"].size(), "file") + " that a commit made during the run needs";
    }
    if (table.error) {
        return std::string("error: ") + table.error->what();
    }
    if (!json["failed"].empty()) {
        return format_count(json["failed"].size(), "failure") +
               ", such as: " + json["failed"][0]["error"].get<std::string>();
    }
    if (!table.skip_reason.empty()) {
        return "skipped: " + table.skip_reason;
    }
    const char* noun = version_noun(table.format);
    return json["versions_lost"].empty() ? "" : "time travel loses " + format_count(json["versions_lost"].size(), noun);
}

template <class Outcome>
void show_table_notices(const Outcome& table) {
    std::set<std::string> notices(table.notices.begin(), table.notices.end());
    for (const auto& job : table.jobs) {
        notices.insert(findings_of(job).notices.begin(), findings_of(job).notices.end());
    }
    for (const std::string& notice : notices) {
        Console::notice(table.path + ": " + notice);
    }
}

/// A failure outranks a refusal in the exit status.
template <class Outcome>
void report_tables(Console& console, const std::vector<Outcome>& tables, const Json& entries) {
    Rows rows;
    for (std::size_t i = 0; i < tables.size(); ++i) {
        const Outcome& table = tables[i];
        const Json& json = entries[i];
        show_table_notices(table);
        if (table.error || !json["failed"].empty()) {
            const bool is_refusal = table.error && exit_status_for(table.error->kind()) == 3;
            console.exit_status = is_refusal && console.exit_status != 1 ? 3 : 1;
        }
        rows.push_back({table.catalog_name.empty() ? table.path : table.catalog_name,
                        std::string(to_string(table.format)), format_count(table.file_count(), "file"),
                        format_bytes(table.bytes()), table_remark(table, json)});
        for (const auto& job : table.jobs) {
            if (job.job == lake::Job::other && job.change) {
                rows.push_back({"  " + std::string(job.name()), "", "", "", job.change->summary});
            }
        }
        for (const Json& path : json["lost"]) {
            rows.push_back({"  " + path.get<std::string>(), "", "", "", "lost"});
        }
        if (console.verbose && !console.json) {
            const auto lists = table.files();
            for (const PlannedFile& file : std::views::join(lists)) {
                rows.push_back({"  " + file.path, "", "", format_bytes(file.bytes), file.reason});
            }
        }
    }
    if (!console.json) {
        Console::table(rows, "llrr");
    }
}

void show_sweep(Console& console, const lake::SweepOutcome& outcome) {
    const Json document = outline_json(outcome);
    const Json& entries = document["tables"];
    outcome.run.empty() ? report_tables(console, outcome.plans, entries)
                        : report_tables(console, outcome.receipts, entries);
    console.exit_status = outcome.cancelled ? 1 : console.exit_status;
    if (console.json) {
        write_json(outcome, [](std::string_view text) { fmt::print("{}", text); });
        fmt::print("\n");
        return;
    }
    const std::string amount = format_bytes(document["bytes"]) + " in " + format_count(entries.size(), "table");
    if (outcome.run.empty()) {
        Console::heading("Would delete " + amount + ". Add --apply to carry this out.");
    } else {
        const bool is_freed = std::ranges::none_of(outcome.receipts, &lake::TableReceipt::is_still_stored);
        const std::string deleted =
            is_freed ? "Freed " + amount : "Deleted " + amount + "; the store keeps the bytes for now";
        Console::heading(outcome.trashed ? "Moved " + amount + " to the trash" : deleted);
    }
    if (outcome.trashed) {
        show_trash_advice(outcome.run);
    }
    if (outcome.cancelled) {
        Console::line("Stopped before the end. Run it again to finish.");
    }
}

struct SweepFlags {
    lake::Intent intent;
    std::optional<std::string> max_delete;
    std::optional<std::string> metrics;

    void add_limits_to(Command& command) {
        command
            .option("--max-delete", max_delete,
                    "Change nothing if the plan is larger: a number of files, or a size such as 50GiB")
            .option("--metrics", metrics, "Write Prometheus text metrics to this file");
    }

    [[nodiscard]] lake::SweepRequest request() const {
        lake::SweepOptions options{.stop = Console::stop_on_signal(), .progress = Console::progress_bar("Planning")};
        if (max_delete) {
            options.max_files = parse_whole_number<std::uint64_t>(*max_delete);
            options.max_bytes = options.max_files ? std::nullopt : std::optional(parse_size(*max_delete));
        }
        return {.intent = intent,
                .options = options,
                .apply_progress = Console::progress_bar("Sweeping"),
                .keeps_planned_files = false};
    }

    void report(Console& console, const lake::Session& session, const lake::SweepOutcome& outcome) const {
        show_sweep(console, outcome);
        // The receipt is out, so a failure here must not print a second document.
        try {
            if (metrics) {
                session.write_output(*metrics, lake::sweep_metrics(outcome.plans, outcome.receipts, outcome.trashed,
                                                                   SystemClock::now()));
            }
        } catch (const Error& error) {
            Console::notice(std::string("The metrics were not written: ") + error.what());
            console.exit_status = 1;
        }
    }
};

}  // namespace

void add_sweeps(Command& root) {
    static ScopeFlags scope;
    static SweepFlags flags;
    static std::string plan_file;

    Command sweep = root.command("sweep", "Run every table's cleaners under its own retention",
                                 "dredge sweep s3://lake --trash --max-delete 500GiB --apply");
    scope.add_to(sweep);
    add_intent_flags(sweep, flags.intent);
    flags.add_limits_to(sweep);
    sweep.run([](Console& console) {
        const lake::Session session = start_session(console, scope.catalog);
        const lake::Lake lake = session.find(scope.with_root());
        flags.report(console, session, spelt(session.sweep(lake, flags.request())));
    });

    Command apply =
        root.command("apply", "Plan again, and do what is also in a saved plan", "dredge apply reviewed.json");
    apply.argument("PLAN_FILE", plan_file, "A file from --save-plan")
        .flag("--trash", flags.intent.trash, "Move files to the trash, even if the plan does not say so");
    flags.add_limits_to(apply);
    scope.catalog.add_to(apply);
    apply.run([](Console& console) {
        const lake::Session session = start_session(console, scope.catalog, rewrite_jobs());
        const lake::SavedPlan saved = session.read_plan(plan_file);
        flags.report(console, session, spelt(session.apply(saved, flags.request())));
    });
}

}  // namespace dredge::cli
