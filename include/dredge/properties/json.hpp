#pragma once

#include <dredge/properties/store.hpp>
#include <dredge/table/json.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

// The server's own documents, as under "/dredge/v1". This header is part of `properties_server`.
namespace dredge::properties {

[[nodiscard]] inline JsonValue as_json(const Marker& marker) {
    const bool of_entity = marker.type.empty();
    return {{"type", of_entity ? JsonValue() : JsonValue(marker.type)},
            {"entity", marker.entity},
            {"key", marker.key},
            {"time", format_time(marker.time)}};
}

[[nodiscard]] inline JsonValue as_json(const std::vector<Marker>& markers) {
    JsonValue list = JsonValue::array();
    for (const Marker& marker : markers) {
        list.push_back(as_json(marker));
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

/// What a server says once it listens. Give the password only if it was generated, so that nobody else knows it.
[[nodiscard]] inline JsonValue listening_json(const std::string& url, const std::string& user,
                                              const std::optional<std::string>& password) {
    JsonValue document{{"url", url}, {"user", user}};
    if (password) {
        document["password"] = *password;
    }
    return document;
}

}  // namespace dredge::properties
