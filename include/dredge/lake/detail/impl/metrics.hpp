#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/lake/detail/common.hpp>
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

/// A label must be UTF-8, so another name also has its bytes, which keep its series apart.
inline std::string labels_of(const TableOutcome& table) {
    const std::string& name = table.catalog_name.empty() ? table.path : table.catalog_name;
    return "table=" + label_value(name) + ",format=" + label_value(to_string(table.format)) +
           (as_utf8(name) == name ? "" : ",table_hex=" + label_value(to_hex(name)));
}

/// One metric and its samples.
class Gauge {
public:
    Gauge(std::string& text, const std::string& name, const char* help) : text_(&text), name_("dredge_sweep_" + name) {
        text += "# HELP " + name_ + " " + help + "\n# TYPE " + name_ + " gauge\n";
    }

    template <class Number>
    void add(Number value, const std::string& labels = "") const {
        *text_ += name_ + (labels.empty() ? "" : "{" + labels + "}") + " " + std::to_string(value) + "\n";
    }

    template <class Tables, class Value>
    void add_each(const Tables& tables, Value value) const {
        for (const auto& table : tables) {
            add(std::invoke(value, table), labels_of(table));
        }
    }

private:
    std::string* text_;
    std::string name_;
};

inline std::string outcome_label(Outcome outcome) { return "outcome=" + label_value(to_string(outcome)); }

/// With `ended_early`, the sweep failed before it came to any table.
inline std::string table_metrics(std::span<const TablePlan> plans, std::span<const TableReceipt> receipts, bool trashed,
                                 Time finished, bool ended_early) {
    std::string text;
    Gauge(text, "planned_bytes", "Bytes that the plan would delete.").add_each(plans, &TablePlan::bytes);
    Gauge(text, "freed_bytes", "Bytes deleted that the store does not keep.")
        .add_each(receipts, [&](const TableReceipt& table) { return table.freed_bytes(trashed); });
    Gauge(text, "trashed_bytes", "Bytes moved to the trash.").add_each(receipts, [&](const TableReceipt& table) {
        return table.trashed_bytes(trashed);
    });
    const Gauge failed(text, "failed", "1 if the table failed or was refused.");
    if (ended_early) {
        failed.add(1, R"(table="",format="")");
    } else if (receipts.empty()) {
        failed.add_each(plans, [](const TablePlan& table) { return table.error ? 1 : 0; });
    } else {
        failed.add_each(receipts, [](const TableReceipt& table) { return table.ok() ? 0 : 1; });
    }
    Gauge(text, "finished_timestamp_seconds", "When the sweep ended.")
        .add(std::chrono::floor<std::chrono::seconds>(finished).time_since_epoch().count());
    return text;
}

template <class Tables>
void add_outcome_metrics(std::string& text, const Tables& tables) {
    const Gauge outcomes(text, "table_outcome", "1 for what became of the table.");
    for (const auto& table : tables) {
        outcomes.add(1, labels_of(table) + "," + outcome_label(table.outcome()));
    }
    Gauge(text, "deferred_bytes", "Bytes that a budget left to delete or rewrite.")
        .add_each(tables, &TableOutcome::deferred_bytes);
}

}  // namespace detail

DREDGE_INLINE std::string sweep_metrics(std::span<const TablePlan> plans, std::span<const TableReceipt> receipts,
                                        bool trashed, Time finished) {
    return detail::table_metrics(plans, receipts, trashed, finished, false);
}

DREDGE_INLINE std::string sweep_metrics(const SweepOutcome& outcome) {
    using detail::Gauge;
    std::string text = detail::table_metrics(outcome.plans, outcome.receipts, outcome.trashed, outcome.finished,
                                             outcome.error.has_value());
    outcome.run.empty() ? detail::add_outcome_metrics(text, outcome.plans)
                        : detail::add_outcome_metrics(text, outcome.receipts);
    Gauge(text, "rewritten_bytes", "Bytes that rewrites replaced.")
        .add_each(outcome.receipts, &TableReceipt::rewritten_bytes);
    const Gauge tables(text, "tables", "Tables with this outcome.");
    for (const Outcome each : all_outcomes) {
        tables.add(outcome.count(each), detail::outcome_label(each));
    }
    const Gauge whole(text, "outcome", "1 for what became of the whole sweep.");
    for (const Outcome each : all_outcomes) {
        whole.add(outcome.outcome() == each ? 1 : 0, detail::outcome_label(each));
    }
    Gauge(text, "unmatched_patterns", "Patterns that match no table.").add(outcome.unmatched_patterns);
    Gauge(text, "duration_seconds", "How long the sweep took.")
        .add(std::chrono::duration<double>(outcome.finished - outcome.started).count());
    return text;
}

}  // namespace dredge::lake
