#pragma once

#include <dredge/properties/store.hpp>
#include <dredge/table/json.hpp>

#include <utility>
#include <vector>

// What the server answers under "/dredge/v1". This header is part of `properties_server`.
namespace dredge::properties {

[[nodiscard]] inline JsonValue as_json(const std::vector<Marker>& markers) {
    JsonValue list = JsonValue::array();
    for (const Marker& marker : markers) {
        const bool of_entity = marker.type.empty();
        list.push_back({{"type", of_entity ? JsonValue() : JsonValue(marker.type)},
                        {"entity", marker.entity},
                        {"key", marker.key},
                        {"time", format_time(marker.time)}});
    }
    return {{"markers", std::move(list)}};
}

[[nodiscard]] inline JsonValue as_json(const CompactionReport& report) {
    return {{"markers_removed", report.markers_removed},
            {"values_removed", report.values_removed},
            {"bytes_before", report.bytes_before},
            {"bytes_after", report.bytes_after},
            {"freed_bytes", report.freed_bytes()}};
}

}  // namespace dredge::properties
