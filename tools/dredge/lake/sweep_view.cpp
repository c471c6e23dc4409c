#include <dredge/lake/frontend/notices.hpp>
#include <dredge/lake/json.hpp>

#include "lake/sweep_view.hpp"
#include "plans.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace dredge::cli {
namespace {

const Findings& findings_of(const lake::JobPlan& job) { return job.plan; }
const Findings& findings_of(const lake::JobReceipt& job) { return job.receipt; }

std::vector<std::span<const PlannedFile>> files_of(const lake::JobPlan& job) {
    return {job.plan.stages.begin(), job.plan.stages.end()};
}
std::vector<std::span<const PlannedFile>> files_of(const lake::JobReceipt& job) { return {job.receipt.removed}; }

std::string in_words(std::string_view outcome) {
    std::string words(outcome);
    std::ranges::replace(words, '_', ' ');
    return words;
}

std::string short_name(const lake::TableOutcome& table, const std::string& root) {
    if (!table.catalog_name.empty()) {
        return table.catalog_name;
    }
    return !root.empty() && table.path.starts_with(root + "/") ? table.path.substr(root.size() + 1) : table.path;
}

void show_cautions(const std::vector<lake::TablePlan>& plans, const std::string& root) {
    std::map<std::string, std::vector<std::string>> tables;
    for (const lake::TablePlan& plan : plans) {
        for (const std::string& caution : plan.cautions) {
            tables[caution].push_back(short_name(plan, root));
        }
    }
    for (const auto& [caution, names] : tables) {
        Console::notice(fmt::format("{}: {}", fmt::join(names, ", "), caution));
    }
}

void show_troubles(const lake::TableOutcome& table, const Json& json) {
    if (!table.skip_reason.empty()) {
        Console::line("    skipped: " + table.skip_reason);
    }
    const auto tells_error = [&](const lake::Setback& setback) {
        return table.error && setback.reason.text == table.error->what();
    };
    if (table.error && std::ranges::none_of(table.setbacks, tells_error)) {
        Console::line(std::string("    error: ") + table.error->what());
    }
    for (const lake::Setback& setback : table.setbacks) {
        const std::string amount = setback.files == 0 ? ""
                                                      : fmt::format(" ({}, {})", format_count(setback.files, "file"),
                                                                    format_bytes(setback.bytes));
        Console::line(
            fmt::format("    {} {}{}: {}", setback.job, to_string(setback.outcome), amount, setback.reason.text));
    }
    if (!json["lost"].empty()) {
        Console::line("    lost " + format_count(json["lost"].size(), "file") +
                      " that a commit made during the run needs");
    }
    for (const Json& path : json["lost"]) {
        Console::line("      " + path.get<std::string>());
    }
}

template <class Job>
void show_job(const Console& console, const Job& job) {
    const std::string name = "    " + std::string(job.name());
    if (job.change) {
        Console::line(name + ": " + job.change->summary);
    } else if (console.verbose && (job.file_count() != 0 || !findings_of(job).held.empty())) {
        Console::line(name);
        list_files(files_of(job), "      ");
    }
    if (console.verbose) {
        list_held(findings_of(job), "      ");
    }
    if constexpr (std::same_as<Job, lake::JobPlan>) {
        if (job.is_provisional && findings_of(job).kind != RootKind::delta) {
            Console::line(name + ": It is planned again after the rewrite, and may then take what that has replaced.");
        }
    }
}

template <class Table>
void show_tables(const Console& console, const std::vector<Table>& tables, const Json& entries,
                 const std::string& root) {
    Rows rows;
    for (std::size_t i = 0; const Table& table : tables) {
        const std::size_t lost = entries[i++]["versions_lost"].size();
        rows.push_back({short_name(table, root), std::string(to_string(table.format)),
                        in_words(to_string(table.outcome())), format_count(table.file_count(), "file"),
                        format_bytes(table.bytes()),
                        lost == 0 ? "" : "time travel loses " + format_count(lost, version_noun(table.format))});
    }
    Console::table(rows, "lllrr", [&](std::size_t i) {
        for (const auto& job : tables[i].jobs) {
            show_job(console, job);
        }
        show_troubles(tables[i], entries[i]);
    });
}

void show_preview_total(const lake::SweepOutcome& outcome, const Json& document) {
    const auto deleting =
        std::ranges::count_if(outcome.plans, [](const lake::TablePlan& plan) { return plan.file_count() != 0; });
    const std::string amount =
        fmt::format("Would delete {} in {}.", format_bytes(document["bytes"]), format_count(deleting, "table"));
    Console::heading(outcome.count(lake::Outcome::planned) == 0 ? "There is nothing to carry out."
                                                                : amount + " Add --apply to carry this out.");
}

void show_receipt_total(const lake::SweepOutcome& outcome, const Json& document) {
    const auto amount = [&](auto bytes_of) {
        std::uint64_t bytes = 0;
        std::uint64_t tables = 0;
        for (const lake::TableReceipt& table : outcome.receipts) {
            bytes += bytes_of(table);
            tables += bytes_of(table) == 0 ? 0 : 1;
        }
        return format_bytes(bytes) + " in " + format_count(tables, "table");
    };
    const std::string deleted =
        amount([&](const lake::TableReceipt& table) { return table.bytes() - table.trashed_bytes(outcome.trashed); });
    if (document["trashed_bytes"] != 0) {
        Console::heading("Moved " + amount([](const lake::TableReceipt& table) { return table.trashed_bytes(true); }) +
                         " to the trash");
    }
    if (document["trashed_bytes"] != document["bytes"]) {
        const bool is_freed = std::ranges::none_of(outcome.receipts, &lake::TableReceipt::is_still_stored);
        Console::heading(is_freed ? "Freed " + deleted : "Deleted " + deleted + "; the store keeps the bytes for now");
    } else if (document["bytes"] == 0) {
        Console::heading("Nothing was deleted");
    }
    if (document["rewritten_bytes"] != 0) {
        Console::heading("Rewrote " + amount([](const lake::TableReceipt& table) { return table.rewritten_bytes(); }));
    }
}

void show_way_back(const lake::SweepOutcome& outcome, const std::string& root, const CatalogFlags& catalog) {
    std::set<std::string> lines;
    for (const lake::TableReceipt& table : outcome.receipts) {
        const auto has_moved = [&](const lake::JobReceipt& job) {
            return !job.change && job.went_to_trash(outcome.trashed) && job.outcome() != lake::Outcome::nothing_to_do;
        };
        const bool is_under_root =
            !root.empty() && (table.path + "/").starts_with(root.ends_with('/') ? root : root + "/");
        if (std::ranges::any_of(table.jobs, has_moved)) {
            lines.insert(undo_line(is_under_root ? root : short_name(table, ""), outcome.run, catalog));
        }
    }
    if (!lines.empty()) {
        show_trash_advice({lines.begin(), lines.end()});
    }
}

}  // namespace

std::string format_outcomes(const Json& counts) {
    std::vector<std::string> parts;
    for (const auto& item : counts.items()) {
        if (item.value() != 0) {
            parts.push_back(format_json(item.value()) + " " + in_words(item.key()));
        }
    }
    return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

void show_sweep(Console& console, const lake::SweepOutcome& outcome, const std::string& root,
                const CatalogFlags& catalog) {
    const bool is_applied = !outcome.run.empty();
    std::ranges::for_each(lake::notices_of(outcome), Console::notice);
    if (!is_applied) {
        show_cautions(outcome.plans, root);
    }
    if (!outcome.ok()) {
        console.exit_status = outcome.outcome() == lake::Outcome::refused && console.exit_status != 1 ? 3 : 1;
    }
    if (console.json) {
        write_json(outcome, Console::write);
        Console::line();
    } else {
        const Json document = outline_json(outcome);
        is_applied ? show_tables(console, outcome.receipts, document["tables"], root)
                   : show_tables(console, outcome.plans, document["tables"], root);
        Console::line("Tables: " + format_outcomes(document["outcomes"]));
        is_applied ? show_receipt_total(outcome, document) : show_preview_total(outcome, document);
        if (document["deferred_bytes"] != 0) {
            Console::line("The budget leaves " + format_bytes(document["deferred_bytes"]) + " for the next run.");
        }
        show_way_back(outcome, root, catalog);
        if (outcome.cancelled) {
            Console::line("Stopped before the end. Run it again to finish.");
        }
    }
    console.fail_strictly(outcome.strict_failures);
}

}  // namespace dredge::cli
