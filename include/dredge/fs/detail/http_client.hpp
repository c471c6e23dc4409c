#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/core/error.hpp>
#include <dredge/fs/detail/certificates.hpp>

#include <httplib.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>

namespace dredge::detail {

/// Keeps a write to a closed connection on this thread from ending the process. httplib's client does not.
class SigpipeGuard {
public:
    SigpipeGuard() {
        ::sigemptyset(&pipe_);
        ::sigaddset(&pipe_, SIGPIPE);
        ::pthread_sigmask(SIG_BLOCK, &pipe_, &before_);
    }
    SigpipeGuard(const SigpipeGuard&) = delete;
    SigpipeGuard& operator=(const SigpipeGuard&) = delete;

    ~SigpipeGuard() {
        if (::sigismember(&before_, SIGPIPE) == 0) {
            const timespec no_wait{};
            ::sigtimedwait(&pipe_, nullptr, &no_wait);
            ::pthread_sigmask(SIG_UNBLOCK, &pipe_, nullptr);
        }
    }

private:
    sigset_t pipe_{};
    sigset_t before_{};
};

inline ssize_t write_without_expect(httplib::Stream& stream, const httplib::Headers& headers) {
    std::string text;
    for (const auto& [name, value] : headers) {
        text += name == "Expect" ? "" : name + ": " + value + "\r\n";
    }
    return stream.write(text + "\r\n");
}

/// Trusts those in `ca_file`, or else the machine's. OpenSSL goes by its own variables if a folder is named in one.
inline void trust(httplib::Client& client, const std::string& ca_file) {
    const bool is_left_to_us = ca_file.empty() && first_variable({"SSL_CERT_DIR"}).empty();
    client.set_ca_cert_path(is_left_to_us ? system_certificates() : ca_file);
}

/// A client that checks certificates, against `ca_file` if that is not empty, and takes paths as already encoded.
///
/// Give each request an empty Expect header, which is not sent. Without one, httplib waits for "100 Continue" before a
/// body of 1 KiB. Over TLS 1.3 it takes a session ticket for that reply, and a server that sends none never gets the
/// body.
inline httplib::Client make_http_client(const std::string& origin, Duration timeout, const std::string& ca_file) {
    httplib::Client client(origin);
    if (!client.is_valid()) {
        throw Error(ErrorKind::invalid_argument, origin, "the port is not a number from 1 to 65535");
    }
    client.set_header_writer(write_without_expect);
    client.set_path_encode(false);
    client.set_connection_timeout(std::min<Duration>(timeout, std::chrono::seconds{10}));
    client.set_read_timeout(timeout);
    client.set_write_timeout(timeout);
    client.enable_server_certificate_verification(true);
    trust(client, ca_file);
    return client;
}

}  // namespace dredge::detail
