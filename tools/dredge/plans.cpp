#include "plans.hpp"

#include <fmt/format.h>

#include <span>

namespace dredge::cli {
namespace {

using Stages = std::span<const Stage>;

/// "0-9, 12" for Delta versions; a plain list for snapshot ids.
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

Rows group_rows(const std::vector<Held>& groups) {
    Rows rows;
    for (const Held& group : groups) {
        rows.push_back({format_count(group.files, "file"), format_bytes(group.bytes), group.reason});
    }
    return rows;
}

void show_files(const Console& console, Stages stages) {
    constexpr std::size_t most_reasons = 12;
    std::vector<Held> by_reason;
    Rows rows;
    for (const Stage& stage : stages) {
        for (const PlannedFile& file : stage) {
            auto group = std::ranges::find(by_reason, file.reason, &Held::reason);
            if (group == by_reason.end() && by_reason.size() > most_reasons) {
                group = std::prev(group);
            } else if (group == by_reason.end()) {
                group = by_reason.insert(
                    group, {by_reason.size() < most_reasons ? file.reason : "other reasons; see --verbose"});
            }
            ++group->files;
            group->bytes += file.bytes;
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
        Console::line(fmt::format("Time travel loses {}: {}",
                                  format_count(findings.versions_lost.size(), version_noun(findings.kind)),
                                  format_versions(findings.versions_lost)));
    }
    show_held(findings);
}

void show_notices(const Findings& findings) {
    for (const std::string& notice : findings.notices) {
        Console::notice(notice);
    }
}

/// Lost files are never cut short: their names are all that the user has to go on.
void show_failures(const Console& console, const Receipt& receipt) {
    constexpr std::size_t most_failures = 10;
    if (receipt.failed.empty()) {
        return;
    }
    Console::heading(receipt.lost.empty()
                         ? format_count(receipt.failed.size(), "failure") + "; running again is safe"
                         : "Lost " + format_count(receipt.lost.size(), "file") + " that a table now needs");
    Rows rows;
    for (const Failure& failure : receipt.failed) {
        if (console.verbose || !receipt.lost.empty() || rows.size() < most_failures) {
            rows.push_back({failure.path, failure.error});
        }
    }
    Console::table(rows);
}

}  // namespace

const char* version_noun(RootKind format) {
    switch (format) {
        case RootKind::iceberg: return "snapshot";
        case RootKind::hudi: return "instant";
        default: return "version";
    }
}

void show(const Console& console, const Plan& plan, const MakeJson& json) {
    show_notices(plan);
    if (console.json) {
        Console::print(json());
    } else if (plan.file_count() == 0) {
        show_findings(console, plan, plan.stages, "Nothing to delete");
    } else {
        show_findings(
            console, plan, plan.stages,
            fmt::format("Would delete {}, {}", format_count(plan.file_count(), "file"), format_bytes(plan.bytes())));
        Console::line("Nothing was changed. Add --apply to carry this out.");
    }
}

void show(Console& console, const Receipt& receipt, const MakeJson& json, const std::string& trash_run) {
    show_notices(receipt);
    console.exit_status = receipt.ok() ? console.exit_status : 1;
    if (console.json) {
        Console::print(json());
        return;
    }
    show_findings(console, receipt, {&receipt.removed, 1},
                  fmt::format("{} {}, {}", trash_run.empty() ? "Deleted" : "Moved to the trash:",
                              format_count(receipt.removed.size(), "file"), format_bytes(receipt.bytes())));
    show_ending(console, receipt);
    if (!trash_run.empty() && !receipt.removed.empty()) {
        show_trash_advice(trash_run);
    }
}

void show_held(const Findings& findings) {
    if (!findings.held.empty()) {
        Console::heading("Kept");
        Console::table(group_rows(findings.held), "rr");
    }
}

void show_ending(const Console& console, const Receipt& receipt) {
    show_failures(console, receipt);
    if (receipt.cancelled) {
        Console::line("Stopped before the end. Run it again to finish.");
    }
}

void show_trash_advice(const std::string& run) {
    Console::line("The space is still in use until 'dredge trash empty'. To put the files back: dredge undo ROOT " +
                  run);
}

}  // namespace dredge::cli
