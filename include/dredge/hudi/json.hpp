#pragma once

#include <dredge/hudi/table.hpp>
#include <dredge/table/json.hpp>

namespace dredge::hudi {

[[nodiscard]] JsonValue as_json(const FileGroup& group);
/// Its settings, timeline and file groups.
[[nodiscard]] JsonValue as_json(const Table& table);

}  // namespace dredge::hudi

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/hudi/detail/impl/json.hpp>
#endif
