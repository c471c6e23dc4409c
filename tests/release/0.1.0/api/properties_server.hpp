#pragma once

#include <dredge/properties/server.hpp>

#include "properties_store.hpp"

namespace pin {

PIN_FIELDS(properties::RouteOptions, FIELD(user, std::string), FIELD(password, std::string),
           FIELD(max_body_bytes, std::size_t));
PIN_FIELDS(properties::ListenOptions, FIELD(host, std::string), FIELD(port, int), FIELD(certificate_file, std::string),
           FIELD(key_file, std::string), FIELD(max_connections, std::size_t),
           FIELD(idle_timeout, std::chrono::seconds));

inline void serving_properties(httplib::Server& own_server, OwnStore& store, const properties::RouteOptions& routes) {
    properties::add_routes(own_server, store, routes);
    properties::add_routes(own_server, store, routes, given<std::stop_token>());

    returns<properties::Server>(properties::Server(store, routes));
    const properties::Server server(store, routes, given<properties::ListenOptions>());
    returns<int>(server.port());
    returns<const std::string&>(server.url());
}

}  // namespace pin
