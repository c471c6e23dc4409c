#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/json.hpp>

#include <algorithm>
#include <span>
#include <string>

namespace dredge::lake {

namespace detail {

inline JsonValue account_json(const ByteAccount& account) {
    JsonValue json{{"total_bytes", account.total()}};
    for (const BytePart part : all_byte_parts) {
        json[std::string(to_string(part)) + "_bytes"] = account.of(part);
    }
    JsonValue& held = json["held"] = JsonValue::array();
    for (const Held& group : account.held) {
        held.push_back(
            {{"reason", group.reason}, {"code", group.code.name()}, {"files", group.files}, {"bytes", group.bytes}});
    }
    return json;
}

inline JsonValue rewriting_json(const Rewriting& figures) {
    return {{"files_in", figures.files_in},
            {"files_out", figures.files_out},
            {"bytes_in", figures.bytes_in},
            {"bytes_out", figures.bytes_out},
            {"rows_purged", figures.rows_purged}};
}

}  // namespace detail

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
                   {"leftover_bytes", table.account.of(BytePart::leftovers)},
                   {"account", detail::account_json(table.account)},
                   {"compaction", table.compaction ? detail::rewriting_json(*table.compaction) : JsonValue()},
                   {"outcome", to_string(table.plan.outcome())},
                   {"advice", JsonValue::array()}};
    if (table.plan.format == RootKind::hudi) {
        json.update({{"cleanable_bytes", table.cleanable_bytes}, {"unmerged_bytes", table.unmerged_bytes}});
    }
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

DREDGE_INLINE JsonValue as_json(const Checkup& checkup) {
    JsonValue json{{"account", detail::account_json(checkup.account)},
                   {"compaction", detail::rewriting_json(checkup.compaction())},
                   {"monthly_cost", nullptr},
                   {"strict_failures", checkup.strict_failures}};
    if (checkup.price) {
        JsonValue& cost = json["monthly_cost"] = {{"price_per_gib", *checkup.price},
                                                  {"total", checkup.monthly_cost(checkup.account.total())}};
        for (const BytePart part : all_byte_parts) {
            cost[std::string(to_string(part))] = checkup.monthly_cost(checkup.account.of(part));
        }
    }
    json.update(as_json(std::span(checkup.tables)));
    return json;
}

DREDGE_INLINE JsonValue as_json(const PolicyCheck& check) {
    JsonValue tables = JsonValue::array();
    for (const TableSettings& table : check.tables) {
        JsonValue& json = tables.emplace_back(JsonValue{{"path", table.path},
                                                        {"format", to_string(table.format)},
                                                        {"name", table.name},
                                                        {"settings", JsonValue::array()}});
        for (const Setting& setting : table.settings) {
            json["settings"].push_back({{"name", setting.name}, {"value", setting.value}, {"origin", setting.origin}});
        }
        if (table.error) {
            json["error"] = dredge::as_json(*table.error);
        }
    }
    return {{"tables", std::move(tables)}, {"unmatched_patterns", check.notices.size()}};
}

DREDGE_INLINE JsonValue as_json(const RunHistory& history) {
    JsonValue json{{"runs", JsonValue::array()}, {"trend", JsonValue::array()}, {"unreadable", JsonValue::array()}};
    for (const PastRun& run : history.runs) {
        json["runs"].push_back({{"run", run.run},
                                {"started", format_time(run.started)},
                                {"finished", format_time(run.finished)},
                                {"outcome", to_string(run.outcome)},
                                {"outcomes", run.outcomes},
                                {"freed_bytes", run.freed_bytes},
                                {"trashed_bytes", run.trashed_bytes},
                                {"rewritten_bytes", run.rewritten_bytes},
                                {"deferred_bytes", run.deferred_bytes},
                                {"problems", run.problems}});
    }
    for (const WeekOfRuns& week : history.weeks) {
        json["trend"].push_back({{"week_from", format_time(week.start)},
                                 {"runs", week.runs},
                                 {"troubled_runs", week.troubled_runs},
                                 {"freed_bytes", week.freed_bytes},
                                 {"rewritten_bytes", week.rewritten_bytes},
                                 {"deferred_bytes", week.deferred_bytes}});
    }
    for (const Error& error : history.unreadable) {
        json["unreadable"].push_back(dredge::as_json(error));
    }
    return json;
}

}  // namespace dredge::lake
