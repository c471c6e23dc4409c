#include <dredge/lake/json.hpp>

#include "lake/flags.hpp"
#include "lake/groups.hpp"
#include "lake/sweep_view.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dredge::cli {
namespace {

void show_runs(const Console& console, std::span<const lake::PastRun> runs) {
    constexpr std::size_t most_runs = 14;
    const std::size_t earlier = console.verbose ? 0 : runs.size() - std::min(runs.size(), most_runs);
    runs = runs.subspan(earlier);
    Rows rows{{"run", "outcome", "took", "freed", "trashed", "rewritten", "left", "tables"}};
    for (const lake::PastRun& run : runs) {
        rows.push_back({run.run, std::string(to_string(run.outcome)),
                        fmt::format("{:.1f} s", std::chrono::duration<double>(run.finished - run.started).count()),
                        format_bytes(run.freed_bytes), format_bytes(run.trashed_bytes),
                        format_bytes(run.rewritten_bytes), format_bytes(run.deferred_bytes),
                        format_outcomes(run.outcomes)});
    }
    Console::heading(earlier == 0
                         ? format_count(runs.size(), "run")
                         : fmt::format("The last {} runs; --verbose shows {} before them", runs.size(), earlier));
    Console::table(rows, "llrrrrr", [&](std::size_t row) {
        for (const std::string& problem : row == 0 ? std::vector<std::string>{} : runs[row - 1].problems) {
            Console::line("    " + spelling().of(problem));
        }
    });
}

void show_trend(const std::vector<lake::WeekOfRuns>& weeks) {
    constexpr std::uint64_t longest_bar = 20;
    const std::uint64_t most = std::ranges::max(weeks, {}, &lake::WeekOfRuns::freed_bytes).freed_bytes;
    Rows rows{{"week from", "runs", "troubled", "rewritten", "left", "freed"}};
    for (const lake::WeekOfRuns& week : weeks) {
        rows.push_back({format_time(week.start).substr(0, 10), std::to_string(week.runs),
                        std::to_string(week.troubled_runs), format_bytes(week.rewritten_bytes),
                        format_bytes(week.deferred_bytes), format_bytes(week.freed_bytes),
                        std::string(week.freed_bytes / ((most / longest_bar) + 1), '#')});
    }
    Console::heading("Trend");
    Console::table(rows, "lrrrrr");
}

void show_history(Console& console, const lake::RunHistory& history) {
    for (const Error& error : history.unreadable) {
        Console::notice(std::string("A receipt is left out: ") + error.what());
        console.exit_status = console.exit_status == 1 ? 1 : exit_status_for(error.kind());
    }
    if (console.json) {
        Console::print(as_json(history));
    } else if (history.runs.empty()) {
        Console::line("No run is stored. A sweep stores its receipt with --apply, and --policy or --history.");
    } else {
        show_runs(console, history.runs);
        show_trend(history.weeks);
    }
}

}  // namespace

void add_history(Command& root) {
    static ScopeFlags scope;
    static std::optional<std::string> folder;
    static std::optional<std::string> run;
    root.command("history", "Show the stored receipts of past sweeps, and their trend", "dredge history s3://lake")
        .arguments("ROOT", scope.roots, "The root of those sweeps; it may be left out with --history", false)
        .option("--history", folder, "The folder of the receipts; the default is ROOT/_dredge_history")
        .option("--run", run, "Print this run's whole receipt, as JSON")
        .run([](Console& console) {
            const lake::Session session = start_session(console);
            if (run) {
                const Location place = session.history_place(scope.with_root().root, folder);
                Console::print(lake::read_receipt(place.fs, place.path, *run));
            } else {
                show_history(console, session.history(scope.with_root().root, folder));
            }
        });
}

}  // namespace dredge::cli
