#pragma once

#include <dredge/lake/requests.hpp>
#include <dredge/lake/session.hpp>
#include <dredge/table/json.hpp>
#include <dredge/trace/report.hpp>

#include <string>

namespace dredge::lake {

/// Every place in which the table of that name still stores matching rows or their values, with the commands that would
/// remove each. The table may be of any format. It changes nothing, and needs the component `lake_rewrite`.
[[nodiscard]] trace::Report trace_rows(const Session& session, const std::string& table, const TraceRequest& request);

[[nodiscard]] JsonValue as_json(const trace::Report& report);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/trace.hpp>
#endif
