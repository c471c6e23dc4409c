// The commands that move, check and compact a volume's data.
#include <dredge/core/time.hpp>

#include "plans.hpp"
#include "volumes.hpp"

#include <cstdio>

namespace dredge::cli {
namespace {

struct Offload {
    std::string volume;
    std::vector<std::string> names;
    bool all = false;
    std::optional<Duration> older_than;
    std::optional<std::uint64_t> min_bytes;

    void declare(Command& command) {
        command.arguments("names", names, "Files or folders; without any, those that meet the volume's rule", false)
            .flag("--all", all, "Every file, whatever the rule says")
            .option("--older-than", older_than, "In place of the rule's age")
            .size_option("--min-size", min_bytes, "In place of the rule's size");
    }

    void run(const Console& console) const {
        if ((older_than || min_bytes) && (all || !names.empty())) {
            throw Error(ErrorKind::invalid_argument, "", "--older-than and --min-size go with neither names nor --all");
        }
        const auto opened = open_volume(volume);
        tier::OffloadRule rule = all ? tier::OffloadRule{} : opened.settings().rule;
        rule = {older_than.value_or(rule.min_age), min_bytes.value_or(rule.min_bytes)};
        const tier::JobOptions job = job_options(console, "Offloading");
        const tier::TransferReport report =
            names.empty() ? opened.offload(rule, job) : opened.offload_files(names, job);
        if (names.empty() && !all && report.bytes + report.purged_bytes == 0) {
            Console::notice(fmt::format("No local file is both {} old and at least {}. Add --all to ignore the rule.",
                                        format_duration(rule.min_age), format_bytes(rule.min_bytes)));
        }
        const std::string dropped =
            report.purged_bytes == 0 ? "" : ", and dropped " + format_bytes(report.purged_bytes) + " of recalled data";
        say(console, as_json(report),
            fmt::format("Offloaded {} in {}{}", format_bytes(report.bytes), format_count(report.objects, "object"),
                        dropped));
    }
};

struct Recall {
    std::string volume;
    std::vector<std::string> names;

    void declare(Command& command) {
        command.arguments("names", names, "Files or folders; without any, every file", false);
    }

    void run(const Console& console) const {
        const auto opened = open_volume(volume);
        const tier::JobOptions job = job_options(console, "Recalling");
        const tier::TransferReport report = names.empty() ? opened.recall(job) : opened.recall_files(names, job);
        say(console, as_json(report), "Recalled " + format_bytes(report.bytes));
    }
};

struct Verify {
    std::string volume;
    bool repair = false;

    void declare(Command& command) { command.flag("--repair", repair, "Rebuild what is damaged from what is intact"); }

    void run(Console& console) const {
        const tier::VerifyReport report = open_volume(volume).verify(repair, job_options(console, "Verifying"));
        console.exit_status = report.ok() ? 0 : 1;
        if (console.json) {
            Console::print(as_json(report));
            return;
        }
        Rows rows;
        for (const tier::Damage& each : report.damage) {
            rows.push_back({each.repaired ? "repaired" : "damaged", each.path, each.problem});
        }
        for (const Failure& each : report.unread) {
            rows.push_back({"unread", each.path, each.error});
        }
        for (const std::string& name : report.lost_files) {
            rows.push_back({"lost", name, "no copy of some of its data can be read"});
        }
        const std::size_t problems = report.damage.size() + report.unread.size();
        Console::heading(fmt::format("Checked {} in {}: {}", format_bytes(report.bytes),
                                     format_count(report.objects, "object"),
                                     rows.empty() ? "all is sound" : format_count(problems, "problem")));
        Console::table(rows);
    }
};

Rows figures_rows(const tier::CompactionFigures& figures) {
    return {
        {"freed on the tier", format_bytes(figures.freed_bytes)},
        {"moved", format_bytes(figures.moved_bytes),
         fmt::format("from {} into {}", format_count(figures.objects_rewritten, "object"), figures.objects_written)},
        {"recalled data purged", format_bytes(figures.purged_bytes)}};
}

struct CoalescingFlags {
    std::string volume;
    std::optional<std::uint64_t> budget;
    std::optional<Duration> min_age;

    void declare_limits(Command& command) {
        command.size_option("--max-rewrite", budget, "The most live data that one run may move")
            .option("--min-object-age", min_age, "Do not coalesce younger objects");
    }

    [[nodiscard]] tier::CompactionOptions options(bool force_recall_expiry = false) const {
        const tier::CompactionOptions defaults;
        return {force_recall_expiry, budget.value_or(defaults.max_rewrite_bytes),
                min_age.value_or(defaults.min_object_age)};
    }
};

struct Compact : CoalescingFlags {
    bool applies = false;
    bool force_recall_expiry = false;

    void declare(Command& command) {
        command.flag("--apply", applies, "Carry the plan out")
            .flag("--force-recall-expiry", force_recall_expiry, "Purge all unchanged recalled data now");
        declare_limits(command);
    }

    void run(Console& console) const {
        const auto opened = open_volume(volume);
        Rows rows;
        if (applies) {
            const auto receipt = opened.compact(options(force_recall_expiry), job_options(console, "Coalescing"));
            show(console, receipt, [&] { return tier::as_json(receipt); });
            rows = figures_rows(receipt.figures);
        } else {
            const auto plan = opened.plan_compaction(options(force_recall_expiry));
            show(console, plan, [&] { return tier::as_json(plan); });
            rows = figures_rows(plan.figures);
            rows.push_back({"requests, about", std::to_string(plan.requests)});
        }
        if (!console.json) {
            Console::heading(applies ? "In all" : "With --apply");
            Console::table(rows, "lr");
        }
    }
};

struct Watch : CoalescingFlags {
    void declare(Command& command) { declare_limits(command); }

    /// Each run is logged as it ends. The one JSON document comes when the watch is stopped.
    void run(Console& console) const {
        const auto opened = open_volume(volume);
        tier::Scheduler scheduler(opened, options(), {.threads = console.threads, .stop = Console::stop_on_signal()});
        tier::WatchTotals totals;
        const auto log = [&](const std::string& text) {
            (console.json ? Console::notice : Console::line)(format_time(SystemClock::now()) + " " + text);
            std::fflush(stdout);
        };
        const auto on_done = [&](const tier::CompactionReceipt& receipt) {
            ++totals.runs;
            totals.failures += receipt.failed.empty() ? 0 : 1;
            totals.freed_bytes += receipt.figures.freed_bytes;
            log(fmt::format("Freed {} on the tier, and purged {}", format_bytes(receipt.figures.freed_bytes),
                            format_bytes(receipt.figures.purged_bytes)));
            if (!receipt.failed.empty()) {
                log(format_count(receipt.failed.size(), "failure") + ", the first: " + receipt.failed.front().error);
            }
        };
        log("Watching " + volume + " on the schedule " + format_quoted(opened.settings().schedule));
        scheduler.run(on_done, [&](const Error& error) {
            ++totals.failures;
            log(std::string("Failed: ") + error.what());
        });
        console.exit_status = totals.failures == 0 ? 0 : 1;
        say(console, as_json(totals), "Stopped after " + format_count(totals.runs, "run"));
    }
};

}  // namespace

void add_tier_job_commands(Command group) {
    add_volume_command<Offload>(group, "offload", "Move data to the tier, and free the local copy",
                                "offload ./vol --all");
    add_volume_command<Recall>(group, "recall", "Bring a copy of offloaded data back", "recall ./vol photos");
    add_volume_command<Verify>(group, "verify", "Read and check every copy of all live data", "verify ./vol --repair");
    add_volume_command<Compact>(group, "compact", "Reclaim stale data on the tier, and purge expired recalled data",
                                "compact ./vol --apply");
    add_volume_command<Watch>(group, "watch", "Compact on the volume's schedule until stopped", "watch ./vol");
}

}  // namespace dredge::cli
