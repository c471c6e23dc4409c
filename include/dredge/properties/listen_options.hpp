#pragma once

#include <dredge/core/clock.hpp>

#include <chrono>
#include <cstddef>
#include <string>

namespace dredge::properties {

struct ListenOptions {
    std::string host = "127.0.0.1";
    int port = 0;  ///< 0 picks a free one.
    /// PEM files. With both, the server speaks only TLS.
    std::string certificate_file{};
    std::string key_file{};
    /// Connections served at once; fewer if the store would run out of descriptors. A further one takes the place of
    /// the client that has kept the server waiting longest, or else waits its turn.
    std::size_t max_connections = 1024;
    /// A connection that sends nothing for this long is closed. A client may also fall this far behind the least rate.
    std::chrono::seconds idle_timeout{5};
    /// Of a request and of its reply, over the time that the server waits for the client.
    std::size_t least_bytes_per_second = 1024;
    /// From a request's first byte until it has shown the password. `RouteOptions::request_timeout` holds after that.
    Duration login_timeout = std::chrono::seconds{10};
    /// How long requests in flight may go on once the server stops.
    Duration shutdown_timeout = std::chrono::seconds{5};
};

}  // namespace dredge::properties
