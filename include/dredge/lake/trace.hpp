#pragma once

#include <dredge/lake/session.hpp>
#include <dredge/table/json.hpp>
#include <dredge/trace/report.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dredge::lake {

struct TraceRequest {
    std::string where{};  ///< A WHERE clause that compares plain columns with constants.
    /// The table's files under this root may be read, and a table there that needs one is named as its holder.
    std::optional<std::string> lake{};
    std::vector<std::string> data_locations{};
    /// Added to the commands for a catalog's table, as in {"--catalog", url}.
    std::vector<std::string> catalog_arguments{};
    std::function<void(std::size_t, std::size_t)> progress{};
};

/// Every place in which the table of that name still stores matching rows or their values, with the commands that would
/// remove each. The table may be of any format. It changes nothing, and needs the component `lake_rewrite`.
[[nodiscard]] trace::Report trace_rows(const Session& session, const std::string& table, const TraceRequest& request);

[[nodiscard]] JsonValue as_json(const trace::Report& report);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/trace.hpp>
#endif
