#pragma once

#include <dredge/rewrite/run.hpp>
#include <dredge/table/json.hpp>

namespace dredge::rewrite {

/// The document that the command prints.
[[nodiscard]] JsonValue as_json(const Report& report);

/// The values that pass between the steps, whole. A format puts them in a document that has a version.
/// Reading throws the JSON library's exceptions.
[[nodiscard]] JsonValue as_json(const Group& group);
[[nodiscard]] JsonValue as_json(const GroupResult& result);
[[nodiscard]] JsonValue as_json(const CompactOptions& options, const Packing& packing);
void read_json(const JsonValue& json, CompactOptions& options, Packing& packing);
[[nodiscard]] Group group_from_json(const JsonValue& json);
[[nodiscard]] GroupResult result_from_json(const JsonValue& json);

/// As JSON with a format version. Parsing throws `corrupt`, or `unsupported` for a newer version.
[[nodiscard]] std::string format_group_result(const GroupResult& result);
[[nodiscard]] GroupResult parse_group_result(std::string_view text, std::string_view path = {});

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/json.hpp>
#endif
