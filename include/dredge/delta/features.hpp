#pragma once

#include <dredge/core/error.hpp>
#include <dredge/delta/actions.hpp>
#include <dredge/delta/detail/feature_table.hpp>

#include <cstdint>
#include <string>
#include <string_view>

namespace dredge::delta {

/// The kinds of thing that Dredge does to a table. Each has its own duties toward a table's features.
enum class Capability { read, delete_files, checkpoint, rewrite };

/// False for a feature that Dredge does not know.
[[nodiscard]] constexpr bool allows(std::string_view feature, Capability capability) {
    const detail::FeatureRule rule = detail::rule_for(feature);
    switch (capability) {
        case Capability::read: return rule.read;
        case Capability::delete_files: return rule.delete_files;
        case Capability::checkpoint: return rule.checkpoint;
        case Capability::rewrite: return rule.rewrite;
    }
    return false;
}

/// Throws `unsupported` unless every feature that bears on the capability allows it, those that an old
/// writer version implies included. A change to a table that a catalog manages is `refused`. `table` is for messages.
inline void require_capability(std::string_view table, const Protocol& protocol, Capability capability) {
    const auto require_version = [&](const std::string& role, std::int64_t version, std::int64_t newest) {
        if (version > newest) {
            throw Error(ErrorKind::unsupported, table,
                        "the table needs " + role + " version " + std::to_string(version) + "; Dredge knows up to " +
                            std::to_string(newest));
        }
    };
    const auto require_allowed = [&](std::string_view feature, Capability wanted) {
        if (!allows(feature, wanted)) {
            throw Error(ErrorKind::unsupported, table,
                        "the table uses the feature " + detail::in_quotes(feature) + ", which Dredge " +
                            (allows(feature, Capability::read) ? "cannot honour in this job" : "does not know") +
                            (wanted == Capability::read ? ", so it cannot read the table"
                                                        : ", so it will not change the table"));
        }
    };
    require_version("reader", protocol.min_reader_version, 3);
    for (const std::string& feature : protocol.reader_features) {
        require_allowed(feature, Capability::read);
    }
    if (capability == Capability::read) {
        return;
    }
    if (detail::is_catalog_managed(protocol)) {
        throw Error(ErrorKind::refused, table,
                    "the table is catalog-managed, so its newest commits may not be in the log; maintain it through "
                    "its catalog");
    }
    require_version("writer", protocol.min_writer_version, 7);
    for (const auto* features : {&protocol.reader_features, &protocol.writer_features}) {
        for (const std::string& feature : *features) {
            require_allowed(feature, capability);
        }
    }
    for (const auto& [feature, since] : detail::implied_features) {
        if (detail::supports_feature(protocol, feature)) {
            require_allowed(feature, capability);
        }
    }
}

}  // namespace dredge::delta
