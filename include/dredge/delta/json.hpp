#pragma once

#include <dredge/delta/scan.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/versions.hpp>
#include <dredge/table/json.hpp>

namespace dredge::delta {

/// The protocol, the properties and the totals, without the list of files.
[[nodiscard]] JsonValue as_json(const Snapshot& snapshot);
[[nodiscard]] JsonValue as_json(const Scan& scan);
[[nodiscard]] JsonValue as_json(const Versions& report);

}  // namespace dredge::delta

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/delta/detail/impl/json.hpp>
#endif
