#pragma once

#include <dredge/core/path.hpp>
#include <dredge/properties/detail/names.hpp>

#include <array>
#include <string>
#include <string_view>

namespace dredge::properties::detail {

enum class Route { unknown, insert, query, remove, types, records, remove_entity, ping, markers, compact, metrics };

inline constexpr std::array<std::string_view, 11> route_names{"unknown", "insert",  "query",         "delete",
                                                              "types",   "records", "delete_entity", "ping",
                                                              "markers", "compact", "metrics"};

/// A request line, taken apart before it is decoded so that "%2F" stays inside its name.
struct Call {
    explicit Call(std::string_view target) {
        const auto question = target.find('?');
        std::string_view path = dredge::detail::without_final_slashes(target.substr(0, question));
        if (question != std::string_view::npos) {
            query = target.substr(question + 1);
        }
        if (path == "/metrics") {
            set("GET", Route::metrics);
        } else if (path == "/dredge/v1/markers") {
            set("GET", Route::markers);
        } else if (path == "/dredge/v1/compact") {
            set("POST", Route::compact);
        } else if (path == "/api/v1/ping") {
            set("GET", Route::ping);
        } else if (take_prefix(path, "/api/v1/properties/")) {
            parse_properties(path);
        } else if (take_prefix(path, "/api/v1/entities/")) {
            if (dredge::detail::take_suffix(path, "/property-types")) {
                set("GET", Route::types, path);
            } else if (path.find('/') == std::string_view::npos) {
                set("DELETE", Route::remove_entity, path);
            }
        }
    }

    /// Empty if it is absent. A "+" stays one, as in a zone offset.
    [[nodiscard]] std::string parameter(std::string_view name) const {
        for (std::string_view pair : dredge::detail::split(query, '&')) {
            if (take_prefix(pair, name) && take_prefix(pair, "=")) {
                return dredge::detail::percent_decode(pair);
            }
        }
        return {};
    }

    Route route = Route::unknown;
    std::string_view method;
    std::string entity;
    std::string type;
    std::string_view query;

private:
    void set(std::string_view its_method, Route its_route, std::string_view encoded_entity = {}) {
        method = its_method;
        route = its_route;
        entity = dredge::detail::percent_decode(encoded_entity);
    }

    /// Axibase's Python client does not encode a slash in a name, so these are split at "/types".
    void parse_properties(std::string_view path) {
        constexpr std::string_view separator = "/types/";
        if (path == "insert") {
            set("POST", Route::insert);
        } else if (path == "query") {
            set("POST", Route::query);
        } else if (path == "delete") {
            set("POST", Route::remove);
        } else if (const auto split = path.find(separator); split != std::string_view::npos) {
            set("GET", Route::records, path.substr(0, split));
            type = dredge::detail::percent_decode(path.substr(split + separator.size()));
        } else if (dredge::detail::take_suffix(path, "/types")) {
            set("GET", Route::types, path);
        }
    }
};

}  // namespace dredge::properties::detail
