#pragma once

#include <dredge/delta/actions.hpp>
#include <dredge/delta/detail/log/log_name.hpp>

#include <algorithm>
#include <array>
#include <string_view>

namespace dredge::delta::detail {

/// Features that Dredge honours, or that do not bear on the log or on which files a table needs.
inline constexpr auto known_features = std::to_array<std::string_view>({
    "allowColumnDefaults",
    "appendOnly",
    "changeDataFeed",
    "checkConstraints",
    "checkpointProtection",
    "clustering",
    "collations",
    "columnMapping",
    "deletionVectors",
    "domainMetadata",
    "generatedColumns",
    "geospatial",
    "icebergCompatV1",
    "icebergCompatV2",
    "icebergCompatV3",
    "icebergWriterCompatV1",
    "icebergWriterCompatV3",
    "identityColumns",
    "inCommitTimestamp",
    "invariants",
    "liquid",
    "materializePartitionColumns",
    "rowTracking",
    "timestampNtz",
    "timestampWithoutTimezone",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantShredding",
    "variantType",
});

/// With these, the newest commits may be known only to a catalog.
inline constexpr auto catalog_features =
    std::to_array<std::string_view>({"catalogManaged", "catalogOwned", "coordinatedCommits", "managedCommit"});

constexpr std::string_view without_preview(std::string_view feature) {
    take_suffix(feature, "-preview");
    return feature;
}

inline bool has_feature(const Protocol& protocol, std::string_view name) {
    return std::ranges::count(protocol.writer_features, name, without_preview) != 0 ||
           std::ranges::count(protocol.reader_features, name, without_preview) != 0;
}

inline bool is_catalog_managed(const Protocol& protocol) {
    return std::ranges::any_of(catalog_features, [&](std::string_view name) { return has_feature(protocol, name); });
}

inline void require_known(std::string_view table, const std::vector<std::string>& features,
                          std::string_view consequence) {
    for (const std::string& feature : features) {
        const std::string_view name = without_preview(feature);
        if (std::ranges::count(known_features, name) == 0 && std::ranges::count(catalog_features, name) == 0) {
            throw Error(ErrorKind::unsupported, table,
                        "the table uses the feature " + in_quotes(feature) + ", which Dredge does not know, so " +
                            std::string(consequence));
        }
    }
}

inline void require_readable(std::string_view table, const Protocol& protocol) {
    if (protocol.min_reader_version > 3) {
        throw Error(
            ErrorKind::unsupported, table,
            "the table needs reader version " + std::to_string(protocol.min_reader_version) + "; Dredge reads up to 3");
    }
    require_known(table, protocol.reader_features, "it cannot read the table");
}

/// Anything that writes or deletes must pass this.
inline void require_maintainable(std::string_view table, const Protocol& protocol) {
    require_readable(table, protocol);
    if (is_catalog_managed(protocol)) {
        throw Error(ErrorKind::refused, table,
                    "the table is catalog-managed, so its newest commits may not be in the log; maintain it through "
                    "its catalog");
    }
    if (protocol.min_writer_version > 7) {
        throw Error(ErrorKind::unsupported, table,
                    "the table needs writer version " + std::to_string(protocol.min_writer_version) +
                        "; Dredge writes up to 7");
    }
    require_known(table, protocol.writer_features, "it will not change the table");
}

}  // namespace dredge::delta::detail
