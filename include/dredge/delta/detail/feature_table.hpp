#pragma once

#include <dredge/core/detail/text.hpp>
#include <dredge/delta/actions.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace dredge::delta::detail {

using namespace dredge::detail;

/// What Dredge may do to a table that has a feature. A capability is granted only once its code meets the feature's
/// duties.
struct FeatureRule {
    std::string_view name;
    bool read = false;
    bool delete_files = false;
    bool checkpoint = false;
    bool rewrite = false;
};

/// It bears on neither the log's upkeep nor which files a table needs, or Dredge honours it there.
constexpr FeatureRule maintained(std::string_view name) {
    return {.name = name, .read = true, .delete_files = true, .checkpoint = true};
}

/// A rewrite honours it too. Those for Iceberg must also be turned off.
constexpr FeatureRule rewritten(std::string_view name) {
    return {.name = name, .read = true, .delete_files = true, .checkpoint = true, .rewrite = true};
}

/// With these, the newest commits may be known only to a catalog.
inline constexpr auto catalog_features =
    std::to_array<std::string_view>({"catalogManaged", "catalogOwned", "coordinatedCommits", "managedCommit"});

inline constexpr std::array feature_rules{
    rewritten("allowColumnDefaults"),
    rewritten("appendOnly"),
    rewritten("changeDataFeed"),
    rewritten("checkConstraints"),
    rewritten("checkpointProtection"),
    rewritten("clustering"),
    maintained("collations"),
    rewritten("columnMapping"),
    rewritten("deletionVectors"),
    rewritten("domainMetadata"),
    rewritten("generatedColumns"),
    maintained("geospatial"),
    rewritten("icebergCompatV1"),
    rewritten("icebergCompatV2"),
    rewritten("icebergCompatV3"),
    rewritten("icebergWriterCompatV1"),
    rewritten("icebergWriterCompatV3"),
    rewritten("identityColumns"),
    rewritten("inCommitTimestamp"),
    rewritten("invariants"),
    maintained("liquid"),
    rewritten("materializePartitionColumns"),
    rewritten("rowTracking"),
    rewritten("timestampNtz"),
    rewritten("timestampWithoutTimezone"),
    rewritten("typeWidening"),
    rewritten("v2Checkpoint"),
    rewritten("vacuumProtocolCheck"),
    rewritten("variantShredding"),
    rewritten("variantType"),
};

/// The features that a writer version below 7 stands for, each with the first version that has it.
inline constexpr auto implied_features = std::to_array<std::pair<std::string_view, std::int64_t>>({
    {"appendOnly", 2},
    {"invariants", 2},
    {"checkConstraints", 3},
    {"changeDataFeed", 4},
    {"generatedColumns", 4},
    {"columnMapping", 5},
    {"identityColumns", 6},
});

constexpr std::string_view without_preview(std::string_view feature) {
    take_suffix(feature, "-preview");
    return feature;
}

inline bool has_feature(const Protocol& protocol, std::string_view name) {
    return std::ranges::count(protocol.writer_features, name, without_preview) != 0 ||
           std::ranges::count(protocol.reader_features, name, without_preview) != 0;
}

/// By its name, or by a writer version that stands for it.
inline bool supports_feature(const Protocol& protocol, std::string_view feature) {
    const auto is_implied = [&](const auto& implied) {
        return implied.first == feature && protocol.min_writer_version >= implied.second &&
               protocol.min_writer_version < 7;
    };
    return has_feature(protocol, feature) || std::ranges::any_of(implied_features, is_implied);
}

inline bool is_catalog_managed(const Protocol& protocol) {
    return std::ranges::any_of(catalog_features, [&](std::string_view name) { return has_feature(protocol, name); });
}

/// A feature that is not listed is allowed nothing.
constexpr FeatureRule rule_for(std::string_view feature) {
    const std::string_view name = without_preview(feature);
    const auto* const found = std::ranges::find(feature_rules, name, &FeatureRule::name);
    return found != feature_rules.end()
               ? *found
               : FeatureRule{.name = name, .read = std::ranges::count(catalog_features, name) != 0};
}

}  // namespace dredge::delta::detail
