#pragma once

#include <dredge/core/plan.hpp>

#include <nlohmann/json.hpp>

#include <optional>
#include <span>
#include <string>

// The documents that the command prints. Each component has its own in a "json.hpp". This one needs nlohmann_json.
namespace dredge {

/// Its keys stay in the order in which they were added.
using JsonValue = nlohmann::ordered_json;

/// Snapshot ids are strings, because many JSON readers lose 64-bit numbers. Times are ISO 8601 in UTC.
[[nodiscard]] JsonValue as_json(const Plan& plan);
[[nodiscard]] JsonValue as_json(const Receipt& receipt);
/// The same with "files" left empty, and the way to fill such a list.
[[nodiscard]] JsonValue outline_json(const Plan& plan);
[[nodiscard]] JsonValue outline_json(const Receipt& receipt);
void add_files(JsonValue& list, std::span<const PlannedFile> files);

[[nodiscard]] JsonValue as_json(const Error& error);
/// The whole document of a call that failed.
[[nodiscard]] inline JsonValue failure_json(const Error& error) { return {{"error", as_json(error)}}; }

/// As text, on one line if `indent` is negative. A byte that is not UTF-8 becomes the replacement character.
[[nodiscard]] std::string format_json(const JsonValue& value, int indent = -1);

template <class Item>
[[nodiscard]] JsonValue or_null(const std::optional<Item>& item) {
    return item ? JsonValue(*item) : JsonValue();
}

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/table/detail/impl/json.hpp>
#endif
