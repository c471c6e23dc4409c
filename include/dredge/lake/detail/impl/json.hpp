#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/json.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::lake {

namespace detail {

inline JsonValue job_fields(const JobPlan& job) {
    JsonValue fields{{"job", job.name()},
                     {"options", (job.job == Job::other && job.definition ? *job.definition : job_of(job)).options()}};
    fields.update(job.change ? job.change->fields : JsonValue::object());
    return fields;
}

inline JsonValue job_fields(const JobReceipt& job) {
    JsonValue fields{{"job", job.name()},
                     {"options", job.definition ? job.definition->options() : JsonValue::object()}};
    fields.update(job.change ? job.change->fields : JsonValue::object());
    return fields;
}

inline JsonValue setbacks_json(const TableOutcome& table) {
    JsonValue list = JsonValue::array();
    for (const Setback& setback : table.setbacks) {
        const std::string_view code = setback.reason.code.name();
        list.push_back({{"job", setback.job},
                        {"outcome", to_string(setback.outcome)},
                        {"reason", setback.reason.text},
                        {"code", code.empty() ? JsonValue() : JsonValue(code)},
                        {"files", setback.files},
                        {"bytes", setback.bytes}});
    }
    return list;
}

inline JsonValue totals_json(const SweepOutcome& outcome) {
    std::uint64_t trashed = 0;
    std::uint64_t rewritten = 0;
    std::uint64_t deferred = 0;
    for (const TableReceipt& table : outcome.receipts) {
        trashed += table.trashed_bytes(outcome.trashed);
        rewritten += table.rewritten_bytes();
        deferred += table.deferred_bytes();
    }
    for (const TablePlan& table : outcome.run.empty() ? std::span(outcome.plans) : std::span<const TablePlan>{}) {
        deferred += table.deferred_bytes();
    }
    JsonValue json{{"outcome", to_string(outcome.outcome())},
                   {"outcomes", JsonValue::object()},
                   {"trashed_bytes", trashed},
                   {"rewritten_bytes", rewritten},
                   {"deferred_bytes", deferred},
                   {"unmatched_patterns", outcome.unmatched_patterns},
                   {"strict_failures", outcome.strict_failures}};
    for (const Outcome each : all_outcomes) {
        json["outcomes"][std::string(to_string(each))] = outcome.count(each);
    }
    if (outcome.error) {
        json["error"] = dredge::as_json(*outcome.error);
    }
    return json;
}

inline JsonValue outline_of(const JobPlan& job) { return dredge::outline_json(job.plan); }
inline JsonValue outline_of(const JobReceipt& job) { return dredge::outline_json(job.receipt); }

template <class Result>
JsonValue table_outline(const Result& table) {
    constexpr bool applied = std::same_as<Result, TableReceipt>;
    JsonValue json{{"path", table.path},
                   {"format", to_string(table.format)},
                   {"applied", applied},
                   {"outcome", to_string(table.outcome())},
                   {"bytes", table.bytes()}};
    constexpr std::array lists{"files", "versions_lost", "held", "failed", "lost", "settings", "jobs"};
    for (const char* list : lists) {
        json[list] = JsonValue::array();
    }
    for (const auto& job : table.jobs) {
        JsonValue part = outline_of(job);
        JsonValue total = job_fields(job);
        total.update({{"outcome", to_string(job.outcome())}, {"files", job.file_count()}, {"bytes", part["bytes"]}});
        part["jobs"].push_back(std::move(total));
        for (const char* list : lists) {
            std::ranges::move(part[list].get_ref<JsonValue::array_t&>(),
                              std::back_inserter(json[list].get_ref<JsonValue::array_t&>()));
        }
    }
    auto& lost = json["versions_lost"].get_ref<JsonValue::array_t&>();
    std::sort(lost.begin(), lost.end());
    lost.erase(std::unique(lost.begin(), lost.end()), lost.end());
    if constexpr (applied) {
        json["still_stored"] = table.is_still_stored();
    } else {
        json["cautions"] = table.cautions;
    }
    json["setbacks"] = setbacks_json(table);
    if (!table.catalog_name.empty()) {
        json["catalog_name"] = table.catalog_name;
    }
    if (!table.skip_reason.empty()) {
        json["skip_reason"] = table.skip_reason;
        json["skip_code"] = table.skip_code.name();
    }
    if (table.error) {
        json["error"] = dredge::as_json(*table.error);
    }
    return json;
}

template <class Result>
JsonValue table_json(const Result& table) {
    JsonValue json = table_outline(table);
    for (const std::span<const PlannedFile> files : table.files()) {
        add_files(json["files"], files);
    }
    return json;
}

template <class TableJson>
JsonValue sweep_json(const SweepOutcome& outcome, TableJson json_of) {
    const bool applied = !outcome.run.empty();
    std::uint64_t bytes = 0;
    JsonValue tables = JsonValue::array();
    const auto add_all = [&](const auto& outcomes) {
        for (const auto& table : outcomes) {
            bytes += table.bytes();
            tables.push_back(json_of(table));
        }
    };
    applied ? add_all(outcome.receipts) : add_all(outcome.plans);
    JsonValue json{{"applied", applied},
                   {"bytes", bytes},
                   {"freed_bytes", outcome.freed_bytes()},
                   {"trashed", outcome.trashed},
                   {"cancelled", outcome.cancelled},
                   {"run", applied ? JsonValue(outcome.run) : JsonValue()}};
    json.update(totals_json(outcome));
    json["tables"] = std::move(tables);
    return json;
}

/// A line break and the indent of a table's fields. No string holds a raw line break.
inline constexpr std::string_view table_field_start = "\n      ";

/// Writes what stands between the brackets of a table's "files".
inline void write_files(const std::vector<std::span<const PlannedFile>>& lists,
                        const std::function<void(std::string_view)>& write) {
    constexpr std::size_t files_at_once = 1000;
    bool has_written = false;
    for (std::span<const PlannedFile> rest : lists) {
        while (!rest.empty()) {
            JsonValue some = JsonValue::array();
            add_files(some, rest.first(std::min(rest.size(), files_at_once)));
            rest = rest.subspan(some.size());
            const std::string text = format_json(some, 2);
            write(std::exchange(has_written, true) ? "," : "");
            write(replaced(std::string_view(text).substr(1, text.size() - 3), "\n", table_field_start));
        }
    }
    write(has_written ? table_field_start : "");
}

}  // namespace detail

DREDGE_INLINE JsonValue as_json(const JobPlan& job) {
    JsonValue json = dredge::as_json(job.plan);
    if (job.plan.kind == RootKind::iceberg) {
        json["guess"] = job.plan.is_guess;
    }
    json.update(detail::job_fields(job));
    return json;
}

DREDGE_INLINE JsonValue as_json(const JobReceipt& job) {
    JsonValue json = dredge::as_json(job.receipt);
    json.update(detail::job_fields(job));
    return json;
}

DREDGE_INLINE JsonValue as_json(const JobOutcome& outcome) {
    JsonValue json = outcome.receipt ? as_json(*outcome.receipt) : as_json(outcome.plan.value());
    if (!outcome.trash_run.empty()) {
        json.update({{"trashed", true}, {"freed_bytes", 0}, {"run", outcome.trash_run}});
    } else if (outcome.receipt && outcome.receipt->receipt.is_still_stored) {
        json["freed_bytes"] = 0;
    }
    return json;
}

DREDGE_INLINE JsonValue as_json(const TablePlan& table) { return detail::table_json(table); }

DREDGE_INLINE JsonValue as_json(const TableReceipt& table) { return detail::table_json(table); }

DREDGE_INLINE JsonValue as_json(const SweepOutcome& outcome) {
    return detail::sweep_json(outcome, [](const auto& table) { return detail::table_json(table); });
}

DREDGE_INLINE JsonValue outline_json(const SweepOutcome& outcome) {
    return detail::sweep_json(outcome, [](const auto& table) { return detail::table_outline(table); });
}

DREDGE_INLINE void write_json(const SweepOutcome& outcome, const std::function<void(std::string_view)>& write) {
    const std::string outline = format_json(outline_json(outcome), 2);
    const std::string opening = std::string(detail::table_field_start) + "\"files\": [";
    std::string_view rest = outline;
    const auto write_all = [&](const auto& outcomes) {
        for (const auto& table : outcomes) {
            const std::size_t inside = rest.find(opening) + opening.size();
            write(rest.substr(0, inside));
            rest.remove_prefix(inside);
            detail::write_files(table.files(), write);
        }
    };
    outcome.run.empty() ? write_all(outcome.plans) : write_all(outcome.receipts);
    write(rest);
}

DREDGE_INLINE JsonValue as_json(const Lake& lake) {
    JsonValue tables = JsonValue::array();
    for (const Table& table : lake.tables) {
        tables.push_back({{"path", table.path},
                          {"format", to_string(table.format)},
                          {"name", table.name},
                          {"nested_in", table.nested_in.empty() ? JsonValue() : JsonValue(table.nested_in)},
                          {"shared_with", table.shared_with}});
        if (!table.listed_as.empty()) {
            tables.back()["listed_as"] = table.listed_as;
        }
        if (table.error) {
            tables.back()["error"] = dredge::as_json(*table.error);
        }
    }
    return {{"tables", std::move(tables)}};
}

DREDGE_INLINE JsonValue as_json(std::span<const TrashedRun> runs) {
    std::uint64_t bytes = 0;
    JsonValue entries = JsonValue::array();
    for (const TrashedRun& run : runs) {
        bytes += run.bytes;
        entries.push_back({{"run", run.run},
                           {"path", run.path},
                           {"time", run.time ? JsonValue(format_time(*run.time)) : JsonValue()},
                           {"files", run.files},
                           {"bytes", run.bytes}});
    }
    return {{"bytes", bytes}, {"runs", std::move(entries)}};
}

DREDGE_INLINE JsonValue as_json(std::string_view run, std::span<const UndoReceipt> receipts) {
    std::uint64_t bytes = 0;
    JsonValue tables = JsonValue::array();
    for (const UndoReceipt& table : receipts) {
        const Receipt moves{{.root = table.path, .held = table.held}, table.restored, table.failed};
        bytes += moves.bytes();
        JsonValue& json = tables.emplace_back(dredge::as_json(moves));
        for (const char* unused : {"versions_lost", "lost", "settings", "cancelled", "still_stored"}) {
            json.erase(unused);
        }
        if (!table.metadata_file.empty()) {
            json["metadata_file"] = table.metadata_file;
        }
        json.update({{"snapshots_restored", JsonValue::array()},
                     {"refs_restored", table.refs_restored},
                     {"steps", table.steps}});
        for (const std::int64_t id : table.snapshots_restored) {
            json["snapshots_restored"].push_back(std::to_string(id));
        }
    }
    return {{"run", run}, {"bytes", bytes}, {"tables", std::move(tables)}};
}

DREDGE_INLINE JsonValue as_json(const RowReport& report) {
    JsonValue json{{"rows", report.rows}, {"columns", report.columns}};
    if (!report.output.empty()) {
        json["output"] = report.output;
        return json;
    }
    JsonValue& rows = json["first_rows"] = JsonValue::array();
    for (const std::string& line : report.first_lines) {
        rows.push_back(JsonValue::parse(line));
    }
    return json;
}

}  // namespace dredge::lake
