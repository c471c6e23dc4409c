#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/time.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/json.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

namespace dredge::lake {

namespace detail {

inline JsonValue job_fields(const JobPlan& job) {
    JsonValue fields{{"job", job.name()}, {"options", job_of(job).options()}};
    fields.update(job.change ? job.change->fields : JsonValue::object());
    return fields;
}

inline JsonValue job_fields(const JobReceipt& job) {
    JsonValue fields{{"job", job.name()},
                     {"options", job.definition ? job.definition->options() : JsonValue::object()}};
    fields.update(job.change ? job.change->fields : JsonValue::object());
    return fields;
}

inline JsonValue files_json(const JobPlan& job) { return dredge::as_json(job.plan); }
inline JsonValue files_json(const JobReceipt& job) { return dredge::as_json(job.receipt); }

template <class Outcome>
JsonValue table_json(const Outcome& table) {
    constexpr bool applied = std::same_as<Outcome, TableReceipt>;
    JsonValue json{
        {"path", table.path}, {"format", to_string(table.format)}, {"applied", applied}, {"bytes", table.bytes()}};
    constexpr std::array lists{"files", "versions_lost", "held", "failed", "lost", "settings", "jobs"};
    for (const char* list : lists) {
        json[list] = JsonValue::array();
    }
    for (const auto& job : table.jobs) {
        JsonValue part = files_json(job);
        JsonValue total = job_fields(job);
        total.update({{"files", part["files"].size()}, {"bytes", part["bytes"]}});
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
    }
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
    const bool applied = !outcome.run.empty();
    std::uint64_t bytes = 0;
    JsonValue tables = JsonValue::array();
    const auto add_all = [&](const auto& outcomes) {
        for (const auto& table : outcomes) {
            bytes += table.bytes();
            tables.push_back(as_json(table));
        }
    };
    applied ? add_all(outcome.receipts) : add_all(outcome.plans);
    JsonValue json{{"applied", applied},
                   {"bytes", bytes},
                   {"freed_bytes", outcome.freed_bytes()},
                   {"trashed", outcome.trashed},
                   {"cancelled", outcome.cancelled},
                   {"run", applied ? JsonValue(outcome.run) : JsonValue()}};
    json["tables"] = std::move(tables);
    return json;
}

DREDGE_INLINE JsonValue as_json(const Lake& lake) {
    JsonValue tables = JsonValue::array();
    for (const Table& table : lake.tables) {
        tables.push_back({{"path", table.path},
                          {"format", to_string(table.format)},
                          {"name", table.name},
                          {"nested_in", table.nested_in.empty() ? JsonValue() : JsonValue(table.nested_in)},
                          {"shared_with", table.shared_with}});
        if (table.error) {
            tables.back()["error"] = dredge::as_json(*table.error);
        }
    }
    return {{"tables", std::move(tables)}};
}

DREDGE_INLINE JsonValue as_json(const Health& table) {
    const auto since = table.readable_since();
    JsonValue json{{"path", table.plan.path},
                   {"format", to_string(table.plan.format)},
                   {"name", table.name},
                   {"reclaimable_bytes", table.plan.bytes()},
                   {"live_files", table.live_files},
                   {"live_bytes", table.live_bytes},
                   {"history_bytes", table.history_bytes},
                   {"orphan_bytes", table.orphan_bytes},
                   {"trash_bytes", table.trash_bytes},
                   {"small_files", table.sizes.small_files()},
                   {"missing_files", table.missing_files},
                   {"versions", table.history.size()},
                   {"readable_versions", std::ranges::count_if(table.history, &HistoryPoint::readable)},
                   {"readable_since", since ? JsonValue(format_time(*since)) : JsonValue()},
                   {"log_files", table.log_files},
                   {"log_bytes", table.log_bytes},
                   {"log_bytes_per_day", table.log_bytes_per_day()},
                   {"advice", JsonValue::array()}};
    for (const Advice& advice : table.advice) {
        json["advice"].push_back({{"finding", advice.finding},
                                  {"command", advice.command.empty() ? JsonValue() : JsonValue(advice.command)}});
    }
    if (table.plan.error) {
        json["error"] = dredge::as_json(*table.plan.error);
    }
    return json;
}

DREDGE_INLINE JsonValue as_json(std::span<const Health> report) {
    std::uint64_t reclaimable = 0;
    JsonValue tables = JsonValue::array();
    for (const Health& table : report) {
        reclaimable += table.plan.bytes();
        tables.push_back(as_json(table));
    }
    return {{"reclaimable_bytes", reclaimable}, {"tables", std::move(tables)}};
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
