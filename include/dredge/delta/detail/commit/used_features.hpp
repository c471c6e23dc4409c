#pragma once

#include <dredge/delta/detail/feature_table.hpp>
#include <dredge/delta/detail/log/properties.hpp>

#include <algorithm>
#include <string>
#include <string_view>

namespace dredge::delta::detail {

/// For one of `implied_features`.
inline bool uses_feature(std::string_view table, const Metadata& metadata, std::string_view feature) {
    const Properties properties(table, metadata);
    const auto marks_a_column = [&](const char* key) { return metadata.schema_json.find(key) != std::string::npos; };
    const auto is_constraint = [](const auto& property) {
        return lower_case(property.first).starts_with("delta.constraints.");
    };
    return (feature == "appendOnly" && properties.flag("delta.appendOnly").value_or(false)) ||
           (feature == "invariants" && marks_a_column("delta.invariants")) ||
           (feature == "checkConstraints" && std::ranges::any_of(metadata.properties, is_constraint)) ||
           (feature == "changeDataFeed" && properties.flag("delta.enableChangeDataFeed").value_or(false)) ||
           (feature == "generatedColumns" && marks_a_column("delta.generationExpression")) ||
           (feature == "columnMapping" && properties.word("delta.columnMapping.mode").value_or("none") != "none") ||
           (feature == "identityColumns" && marks_a_column("delta.identity."));
}

}  // namespace dredge::delta::detail
