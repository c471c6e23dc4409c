#include "plans.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <span>

namespace dredge::cli {
namespace {

using Stages = std::span<const Stage>;

/// Snapshot ids need all 64 bits, which many JSON readers lose in a number.
Json version_json(const Findings& findings, std::int64_t version) {
    return findings.kind == RootKind::iceberg ? Json(std::to_string(version)) : Json(version);
}

Json findings_json(const Findings& findings, Stages stages, std::uint64_t bytes, bool applied) {
    Json document{{"applied", applied}, {"path", findings.root}, {"bytes", bytes}};
    for (const char* list : {"files", "versions_lost", "held", "failed", "lost", "settings"}) {
        document[list] = Json::array();
    }
    for (const Stage& stage : stages) {
        for (const PlannedFile& file : stage) {
            document["files"].push_back({{"path", file.path}, {"bytes", file.bytes}, {"reason", file.reason}});
        }
    }
    for (const std::int64_t version : findings.versions_lost) {
        document["versions_lost"].push_back(version_json(findings, version));
    }
    for (const Held& held : findings.held) {
        document["held"].push_back({{"reason", held.reason}, {"files", held.files}, {"bytes", held.bytes}});
    }
    for (const Setting& setting : findings.settings) {
        document["settings"].push_back({{"name", setting.name}, {"value", setting.value}, {"origin", setting.origin}});
    }
    return document;
}

Rows group_rows(const std::vector<Held>& groups) {
    Rows rows;
    for (const Held& group : groups) {
        rows.push_back({detail::counted(group.files, "file"), format_bytes(group.bytes), group.reason});
    }
    return rows;
}

void show_files(const Console& console, Stages stages) {
    constexpr std::size_t most_reasons = 12;
    std::vector<Held> by_reason;
    Rows rows;
    for (const Stage& stage : stages) {
        for (const PlannedFile& file : stage) {
            const bool has_room =
                by_reason.size() < most_reasons || std::ranges::count(by_reason, file.reason, &Held::reason) != 0;
            detail::hold(by_reason, {.text = has_room ? file.reason : "other reasons; see --verbose"}, file.bytes);
            if (console.verbose) {
                rows.push_back({file.path, format_bytes(file.bytes), file.reason});
            }
        }
    }
    Console::table(console.verbose ? rows : group_rows(by_reason), console.verbose ? "lr" : "rr");
}

void show_findings(const Console& console, const Findings& findings, Stages stages, const std::string& summary) {
    Console::heading(findings.root);
    Rows settings;
    for (const Setting& setting : findings.settings) {
        settings.push_back({setting.name, setting.value, "(" + setting.origin + ")"});
    }
    Console::table(settings);
    Console::heading(summary);
    show_files(console, stages);
    if (!findings.versions_lost.empty()) {
        const char* noun = findings.kind == RootKind::iceberg ? "snapshot" : "version";
        Console::line(fmt::format("Time travel loses {}: {}", detail::counted(findings.versions_lost.size(), noun),
                                  format_versions(findings.versions_lost)));
    }
    if (!findings.held.empty()) {
        Console::heading("Kept");
        Console::table(group_rows(findings.held), "rr");
    }
}

void show_notices(const Findings& findings) {
    for (const std::string& notice : findings.notices) {
        Console::notice(notice);
    }
}

void print_with(Json document, const Json& extra) {
    document.update(extra);
    Console::print(document);
}

/// Lost files are never cut short: their names are all that the user has to go on.
void show_failures(const Console& console, const Receipt& receipt) {
    constexpr std::size_t most_failures = 10;
    if (receipt.failed.empty()) {
        return;
    }
    Console::heading(receipt.lost.empty()
                         ? detail::counted(receipt.failed.size(), "failure") + "; running again is safe"
                         : "Lost " + detail::counted(receipt.lost.size(), "file") + " that a table now needs");
    Rows rows;
    for (const Failure& failure : receipt.failed) {
        if (console.verbose || !receipt.lost.empty() || rows.size() < most_failures) {
            rows.push_back({failure.path, failure.error});
        }
    }
    Console::table(rows);
}

void show_receipt(Console& console, const Receipt& receipt, const Json& extra, std::string_view verb) {
    show_notices(receipt);
    console.exit_status = receipt.ok() ? console.exit_status : 1;
    if (console.json) {
        print_with(receipt_json(receipt), extra);
        return;
    }
    const auto files = detail::counted(receipt.removed.size(), "file");
    show_findings(console, receipt, {&receipt.removed, 1},
                  fmt::format("{} {}, {}", verb, files, format_bytes(receipt.bytes())));
    show_failures(console, receipt);
    if (receipt.cancelled) {
        Console::line("Stopped before the end. Run it again to finish.");
    }
}

}  // namespace

std::string format_versions(const std::vector<std::int64_t>& versions) {
    constexpr std::size_t most_ranges = 8;
    std::string text;
    for (std::size_t first = 0, ranges = 0; first < versions.size(); ++ranges) {
        if (ranges == most_ranges) {
            return text + fmt::format(" and {} more", versions.size() - first);
        }
        std::size_t end = first + 1;
        while (end < versions.size() && versions[end] > versions[end - 1] && versions[end] - 1 == versions[end - 1]) {
            ++end;
        }
        text += fmt::format("{}{}", text.empty() ? "" : ", ", versions[first]);
        text += end - first > 1 ? fmt::format("-{}", versions[end - 1]) : "";
        first = end;
    }
    return text;
}

Json plan_json(const Plan& plan) { return findings_json(plan, plan.stages, plan.bytes(), false); }

Json receipt_json(const Receipt& receipt) {
    Json document = findings_json(receipt, {&receipt.removed, 1}, receipt.bytes(), true);
    for (const Failure& failure : receipt.failed) {
        document["failed"].push_back({{"path", failure.path}, {"error", failure.error}});
    }
    document["lost"] = receipt.lost;
    document["cancelled"] = receipt.cancelled;
    return document;
}

void show(Console& console, const Plan& plan, const Json& extra) {
    show_notices(plan);
    if (console.json) {
        print_with(plan_json(plan), extra);
    } else if (plan.file_count() == 0) {
        show_findings(console, plan, plan.stages, "Nothing to delete");
    } else {
        const auto files = detail::counted(plan.file_count(), "file");
        show_findings(console, plan, plan.stages,
                      fmt::format("Would delete {}, {}", files, format_bytes(plan.bytes())));
        Console::line("Nothing was changed. Add --apply to carry this out.");
    }
}

void show(Console& console, const Receipt& receipt, const Json& extra) {
    show_receipt(console, receipt, extra, "Deleted");
}

void show_trash_advice(const std::string& run) {
    Console::line("The space is still in use until 'dredge trash empty'. To put the files back: dredge undo ROOT " +
                  run);
}

void show_trashed(Console& console, const Receipt& receipt, const std::string& run) {
    show_receipt(console, receipt, {{"trashed", true}, {"freed_bytes", 0}, {"run", run}}, "Moved to the trash:");
    if (!console.json && !receipt.removed.empty()) {
        show_trash_advice(run);
    }
}

void show(Console& console, const Plan& plan) { show(console, plan, Json::object()); }

void show(Console& console, const Receipt& receipt) { show(console, receipt, Json::object()); }

}  // namespace dredge::cli
