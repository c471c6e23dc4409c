#pragma once

#include <dredge/codec/row_report.hpp>
#include <dredge/lake/doctor.hpp>
#include <dredge/lake/health.hpp>
#include <dredge/lake/history/types.hpp>
#include <dredge/lake/policy.hpp>
#include <dredge/lake/requests.hpp>
#include <dredge/lake/undo.hpp>
#include <dredge/table/json.hpp>

#include <functional>
#include <span>
#include <string_view>

namespace dredge::lake {

/// A plan or a receipt, with the job's name, its options, and the fields of its change.
[[nodiscard]] JsonValue as_json(const JobPlan& job);
[[nodiscard]] JsonValue as_json(const JobReceipt& job);
[[nodiscard]] JsonValue as_json(const JobOutcome& outcome);

/// A table's jobs as one plan or receipt, with each job's own total under "jobs".
[[nodiscard]] JsonValue as_json(const TablePlan& table);
[[nodiscard]] JsonValue as_json(const TableReceipt& table);
[[nodiscard]] JsonValue as_json(const SweepOutcome& outcome);
/// The same with each table's "files" left empty.
[[nodiscard]] JsonValue outline_json(const SweepOutcome& outcome);
/// Gives `write` the text of `format_json(as_json(outcome), 2)` in pieces, without ever holding all of it.
void write_json(const SweepOutcome& outcome, const std::function<void(std::string_view)>& write);

[[nodiscard]] JsonValue as_json(const Lake& lake);
[[nodiscard]] JsonValue as_json(const Health& table);
[[nodiscard]] JsonValue as_json(std::span<const Health> report);

[[nodiscard]] JsonValue as_json(const Checkup& checkup);
[[nodiscard]] JsonValue as_json(const PolicyCheck& check);
[[nodiscard]] JsonValue as_json(const RunHistory& history);
[[nodiscard]] JsonValue as_json(std::span<const TrashedRun> runs);
[[nodiscard]] JsonValue as_json(std::string_view run, std::span<const UndoReceipt> receipts);

[[nodiscard]] JsonValue as_json(const RowReport& report);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/json.hpp>
#include <dredge/lake/detail/impl/report_json.hpp>
#endif
