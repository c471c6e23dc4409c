#include <dredge/lake/metrics.hpp>
#include <dredge/lake/saved_plan.hpp>
#include <dredge/lake/sweep.hpp>

#include "cleaner.hpp"
#include "lake/scope.hpp"
#include "plans.hpp"
#include "storage.hpp"

#include <fmt/format.h>

#include <set>

namespace dredge::cli {
namespace {

const Findings& findings_of(const lake::JobPlan& job) { return job.plan; }
const Findings& findings_of(const lake::JobReceipt& job) { return job.receipt; }
Json job_json(const lake::JobPlan& job) { return plan_json(job.plan); }
Json job_json(const lake::JobReceipt& job) { return receipt_json(job.receipt); }

/// A table's jobs as one plan or receipt, with each job's own total under "jobs".
template <class Outcome>
Json table_json(const Outcome& table) {
    constexpr bool applied = std::same_as<Outcome, lake::TableReceipt>;
    Json json{
        {"path", table.path}, {"format", to_string(table.format)}, {"applied", applied}, {"bytes", table.bytes()}};
    constexpr std::array lists{"files", "versions_lost", "held", "failed", "lost", "settings", "jobs"};
    for (const char* list : lists) {
        json[list] = Json::array();
    }
    for (const auto& job : table.jobs) {
        Json part = job_json(job);
        part["jobs"] = {{{"job", to_string(job.job)}, {"files", part["files"].size()}, {"bytes", part["bytes"]}}};
        for (const char* list : lists) {
            json[list].insert(json[list].end(), part[list].begin(), part[list].end());
        }
    }
    auto& lost = json["versions_lost"].get_ref<Json::array_t&>();
    std::sort(lost.begin(), lost.end());
    lost.erase(std::unique(lost.begin(), lost.end()), lost.end());
    if (!table.catalog_name.empty()) {
        json["catalog_name"] = table.catalog_name;
    }
    if (!table.skip_reason.empty()) {
        json["skip_reason"] = table.skip_reason;
    }
    if (table.error) {
        json["error"] = error_json(*table.error);
    }
    return json;
}

std::string table_remark(const lake::TableOutcome& table, const Json& json) {
    if (!json["lost"].empty()) {
        return "lost " + detail::counted(json["lost"].size(), "file") + " that a commit made during the run needs";
    }
    if (table.error) {
        return std::string("error: ") + table.error->what();
    }
    if (!json["failed"].empty()) {
        return detail::counted(json["failed"].size(), "failure") +
               ", such as: " + json["failed"][0]["error"].get<std::string>();
    }
    if (!table.skip_reason.empty()) {
        return "skipped: " + table.skip_reason;
    }
    const char* noun = table.format == RootKind::iceberg ? "snapshot" : "version";
    return json["versions_lost"].empty() ? ""
                                         : "time travel loses " + detail::counted(json["versions_lost"].size(), noun);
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

/// `run` is empty for a plan. A failure outranks a refusal in the exit status.
template <class Outcome>
void show_sweep(Console& console, const std::vector<Outcome>& tables, const std::string& run, bool trashed) {
    std::uint64_t bytes = 0;
    Json entries = Json::array();
    Rows rows;
    for (const Outcome& table : tables) {
        show_table_notices(table);
        bytes += table.bytes();
        const Json& json = entries.emplace_back(table_json(table));
        if (table.error || !json["failed"].empty()) {
            const bool is_refusal = table.error && exit_status_for(table.error->kind()) == 3;
            console.exit_status = is_refusal && console.exit_status != 1 ? 3 : 1;
        }
        rows.push_back({table.catalog_name.empty() ? table.path : table.catalog_name,
                        std::string(to_string(table.format)), detail::counted(json["files"].size(), "file"),
                        format_bytes(table.bytes()), table_remark(table, json)});
        for (const Json& path : json["lost"]) {
            rows.push_back({"  " + path.get<std::string>(), "", "", "", "lost"});
        }
        for (const Json& file : console.verbose ? json["files"] : Json::array()) {
            rows.push_back(
                {"  " + file["path"].get<std::string>(), "", "", format_bytes(file["bytes"]), file["reason"]});
        }
    }
    const bool cancelled = !run.empty() && Console::stop_on_signal().stop_requested();
    console.exit_status = cancelled ? 1 : console.exit_status;
    if (console.json) {
        Console::print({{"applied", !run.empty()},
                        {"bytes", bytes},
                        {"freed_bytes", run.empty() || trashed ? 0 : bytes},
                        {"trashed", trashed},
                        {"cancelled", cancelled},
                        {"run", run.empty() ? Json() : Json(run)},
                        {"tables", entries}});
        return;
    }
    Console::table(rows, "llrr");
    const std::string amount = format_bytes(bytes) + " in " + detail::counted(tables.size(), "table");
    if (run.empty()) {
        Console::heading("Would delete " + amount + ". Add --apply to carry this out.");
    } else {
        Console::heading(trashed ? "Moved " + amount + " to the trash" : "Freed " + amount);
    }
    if (trashed && !run.empty()) {
        show_trash_advice(run);
    }
    if (cancelled) {
        Console::line("Stopped before the end. Run it again to finish.");
    }
}

struct SweepFlags {
    CleanerFlags cleaner;
    std::optional<std::string> max_delete;
    std::optional<std::string> metrics;

    void add_limits_to(Command& command) {
        command
            .option("--max-delete", max_delete,
                    "Change nothing if the plan is larger: a number of files, or a size such as 50GiB")
            .option("--metrics", metrics, "Write Prometheus text metrics to this file");
    }

    [[nodiscard]] lake::SweepOptions options(const Console& console) const {
        lake::SweepOptions result{.threads = console.threads,
                                  .stop = Console::stop_on_signal(),
                                  .progress = Console::progress_bar("Planning")};
        if (max_delete) {
            result.max_files = detail::parse_integer<std::uint64_t>(detail::trim(*max_delete));
            result.max_bytes = result.max_files ? std::nullopt : std::optional(parse_size(*max_delete));
        }
        return result;
    }
};

void carry_out(Console& console, const SweepFlags& flags, const std::vector<lake::Table>& tables,
               const std::vector<lake::TablePlan>& plans) {
    lake::SweepOptions options = flags.options(console);
    lake::check_limits(plans, options);
    std::vector<lake::TableReceipt> receipts;
    if (flags.cleaner.apply) {
        const std::string run = lake::new_run_id(SystemClock::now());
        options.trash_run = flags.cleaner.trash ? run : "";
        options.progress = Console::progress_bar("Sweeping");
        receipts = lake::apply_sweep(SystemClock{}, tables, plans, options);
        show_sweep(console, receipts, run, flags.cleaner.trash);
    } else {
        show_sweep(console, plans, "", false);
    }
    // The receipt is out, so a failure here must not print a second document.
    try {
        if (flags.metrics) {
            write_output(*flags.metrics, lake::sweep_metrics(plans, receipts, flags.cleaner.trash, SystemClock::now()));
        }
    } catch (const Error& error) {
        Console::notice(std::string("The metrics were not written: ") + error.what());
        console.exit_status = 1;
    }
}

/// The lake as it is now, as far as the plan's maker looked at it.
std::shared_ptr<const lake::Sight> sight_of(Console& console, const lake::SavedPlan& saved,
                                            const CatalogFlags& catalog) {
    Scope scope;
    scope.roots = saved.lake.empty() ? std::vector<std::string>{} : std::vector{saved.lake};
    scope.catalog = saved.whole_catalog ? catalog : CatalogFlags{};
    scope.data_locations = saved.data_locations;
    if (scope.roots.empty() && !scope.catalog.url) {
        return std::make_shared<lake::Sight>(lake::Sight{.places = saved.data_locations});
    }
    return scope.find(console).sight;
}

/// A plan file never chooses the catalog that gets the user's credentials.
std::vector<lake::Table> tables_of(Console& console, const lake::SavedPlan& saved, const CatalogFlags& catalog) {
    const auto open_in_catalog = catalog.url ? catalog_opener(catalog.connect()) : nullptr;
    const auto sight = sight_of(console, saved, catalog);
    std::vector<lake::Table> tables;
    for (const lake::TablePlan& plan : saved.tables) {
        lake::Table& table = tables.emplace_back(lake::Table{.path = plan.path,
                                                             .format = plan.format,
                                                             .name = plan.catalog_name,
                                                             .in_catalog = !plan.catalog_name.empty(),
                                                             .sight = sight});
        if (plan.catalog_name.empty()) {
            table.open = [path = plan.path] { return lake::folder_access(open(path).fs, path); };
        } else if (open_in_catalog) {
            table.open = [open_in_catalog, name = plan.catalog_name] { return open_in_catalog(name); };
        } else {
            throw Error(ErrorKind::invalid_argument, "",
                        detail::in_quotes(plan.catalog_name) + " is in a catalog; name it with --catalog");
        }
    }
    return tables;
}

void add_sweep_commands(Command& root) {
    static Scope scope;
    static SweepFlags flags;
    static std::string plan_file;

    Command sweep = root.command("sweep", "Run every table's cleaners under its own retention",
                                 "dredge sweep s3://lake --trash --max-delete 500GiB --apply");
    scope.add_to(sweep);
    flags.cleaner.add_to(sweep);
    flags.cleaner.add_data_locations_to(sweep);
    flags.add_limits_to(sweep);
    sweep.run([](Console& console) {
        scope.data_locations = flags.cleaner.data_locations;
        const lake::Lake lake = scope.find(console);
        const auto plans = lake::plan_sweep(SystemClock{}, lake.tables, flags.options(console));
        if (flags.cleaner.save_plan) {
            flags.cleaner.lake = scope.roots.empty() ? std::nullopt : std::optional(scope.roots.front());
            flags.cleaner.save(plans, scope.catalog.url.has_value());
        }
        carry_out(console, flags, lake.tables, plans);
    });

    Command apply =
        root.command("apply", "Plan again, and delete what is also in a saved plan", "dredge apply reviewed.json");
    apply.argument("PLAN_FILE", plan_file, "A file from --save-plan")
        .flag("--trash", flags.cleaner.trash, "Move files to the trash, even if the plan does not say so");
    flags.add_limits_to(apply);
    scope.catalog.add_to(apply);
    apply.run([](Console& console) {
        const auto [fs, path] = open(plan_file);
        const lake::SavedPlan saved = lake::parse_saved_plan(read_file(fs, path), path);
        flags.cleaner.apply = true;
        flags.cleaner.trash = flags.cleaner.trash || saved.trash;
        carry_out(console, flags, tables_of(console, saved, scope.catalog), saved.tables);
    });
}

const CommandSet sweep_commands{"lake", add_sweep_commands};

}  // namespace
}  // namespace dredge::cli
