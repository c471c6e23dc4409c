#pragma once

#include <dredge/fs/detail/object/requests.hpp>

#include <filesystem>
#include <string>

namespace dredge::detail {

/// The file of the certificates that this machine trusts; empty if it has none. A bundled TLS library looks only
/// where it was built, so every client is told.
inline std::string system_certificates() {
    std::string named = first_variable({"SSL_CERT_FILE"});
    if (!named.empty()) {
        return named;
    }
    for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                             "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
        if (std::error_code ignored; std::filesystem::is_regular_file(file, ignored)) {
            return file;
        }
    }
    return {};
}

}  // namespace dredge::detail
