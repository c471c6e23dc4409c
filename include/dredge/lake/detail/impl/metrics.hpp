#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/stored_json.hpp>
#include <dredge/lake/metrics.hpp>

#include <chrono>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace dredge::lake {

namespace detail {

inline std::string label_value(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : as_utf8(text)) {
        quoted += letter == '\\' || letter == '"' || letter == '\n' ? "\\" : "";
        quoted += letter == '\n' ? 'n' : letter;
    }
    return quoted + '"';
}

template <class Outcome, class Value>
std::string table_gauge(const std::string& name, const char* help, std::span<const Outcome> tables, Value value) {
    std::string text = "# HELP " + name + " " + help + "\n# TYPE " + name + " gauge\n";
    for (const Outcome& table : tables) {
        text += name + "{table=" + label_value(table.catalog_name.empty() ? table.path : table.catalog_name) +
                ",format=" + label_value(to_string(table.format)) + "} " + std::to_string(value(table)) + "\n";
    }
    return text;
}

}  // namespace detail

DREDGE_INLINE std::string sweep_metrics(std::span<const TablePlan> plans, std::span<const TableReceipt> receipts,
                                        bool trashed, Time finished) {
    using detail::table_gauge;
    std::string text = table_gauge("dredge_sweep_planned_bytes", "Bytes that the plan would delete.", plans,
                                   std::mem_fn(&TablePlan::bytes));
    text += table_gauge("dredge_sweep_freed_bytes", "Bytes deleted that the store does not keep.", receipts,
                        [&](const TableReceipt& table) { return table.freed_bytes(trashed); });
    text += table_gauge("dredge_sweep_trashed_bytes", "Bytes moved to the trash.", receipts,
                        [&](const TableReceipt& table) { return trashed ? table.bytes() : 0; });
    const char* failed = "1 if the table failed or was refused.";
    text += receipts.empty() ? table_gauge("dredge_sweep_failed", failed, plans,
                                           [](const TablePlan& table) { return table.error ? 1 : 0; })
                             : table_gauge("dredge_sweep_failed", failed, receipts,
                                           [](const TableReceipt& table) { return table.ok() ? 0 : 1; });
    const auto seconds = std::chrono::floor<std::chrono::seconds>(finished).time_since_epoch().count();
    return text +
           "# HELP dredge_sweep_finished_timestamp_seconds When the sweep ended.\n# TYPE "
           "dredge_sweep_finished_timestamp_seconds gauge\n" +
           "dredge_sweep_finished_timestamp_seconds " + std::to_string(seconds) + "\n";
}

}  // namespace dredge::lake
