#include "plans.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>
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

bool is_checksum(const PlannedFile& file) { return file.code == "checksum_of_deleted_file"_code; }

void show_file(const std::string& indent, const std::string& path, std::uint64_t bytes) {
    Console::line(fmt::format("{}{:>12}  {}", indent, format_bytes(bytes), path));
}

std::vector<HeldFile> by_path(std::vector<HeldFile> files) {
    std::ranges::sort(files, {}, &HeldFile::path);
    return files;
}

void show_files(const Console& console, Stages stages) {
    if (console.verbose) {
        list_files(std::vector<std::span<const PlannedFile>>(stages.begin(), stages.end()), "  ");
        return;
    }
    constexpr std::size_t most_reasons = 12;
    std::vector<Held> by_reason;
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
        }
    }
    Console::table(group_rows(by_reason), "rr");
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
    show_held(console, findings);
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

void show(Console& console, const Receipt& receipt, const MakeJson& json, const std::string& undo_line) {
    show_notices(receipt);
    console.exit_status = receipt.ok() ? console.exit_status : 1;
    if (console.json) {
        Console::print(json());
        return;
    }
    show_findings(console, receipt, {&receipt.removed, 1},
                  fmt::format("{} {}, {}", undo_line.empty() ? "Deleted" : "Moved to the trash:",
                              format_count(receipt.removed.size(), "file"), format_bytes(receipt.bytes())));
    show_ending(console, receipt);
    if (!undo_line.empty() && !(receipt.removed.empty() && receipt.versions_lost.empty())) {
        show_trash_advice({undo_line});
    }
}

void show_held(const Console& console, const Findings& findings) {
    if (!findings.held.empty()) {
        Console::heading("Kept");
        Console::table(group_rows(findings.held), "rr", [&](std::size_t i) {
            for (const HeldFile& file : console.verbose ? by_path(findings.held[i].named) : std::vector<HeldFile>{}) {
                show_file("    ", file.path, file.bytes);
            }
        });
    }
}

void list_files(std::span<const std::span<const PlannedFile>> lists, const std::string& indent) {
    std::map<std::pair<bool, std::string_view>, std::vector<const PlannedFile*>> by_reason;
    for (const PlannedFile& file : std::views::join(lists)) {
        by_reason[{is_checksum(file), file.reason}].push_back(&file);
    }
    for (const auto& [key, files] : by_reason) {
        Console::line(indent + std::string(key.second));
        for (const PlannedFile* file : files) {
            show_file(indent, file->path, file->bytes);
        }
    }
}

void list_held(const Findings& findings, const std::string& indent) {
    for (const Held& held : findings.held) {
        Console::line(fmt::format("{}kept, {}: {}", indent, format_count(held.files, "file"), held.reason));
        for (const HeldFile& file : by_path(held.named)) {
            show_file(indent, file.path, file.bytes);
        }
    }
}

void show_ending(const Console& console, const Receipt& receipt) {
    show_failures(console, receipt);
    if (receipt.cancelled) {
        Console::line("Stopped before the end. Run it again to finish.");
    }
}

void show_trash_advice(const std::vector<std::string>& undo_lines) {
    Console::line("The space is still in use until 'dredge trash empty'. To put the files back:");
    for (const std::string& line : undo_lines) {
        Console::line("  " + line);
    }
}

}  // namespace dredge::cli
