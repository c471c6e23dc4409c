#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/fs/detail/object/clients.hpp>

#include <cstddef>
#include <string>

namespace dredge {

/// How `GcsFs` reaches Google Cloud Storage.
///
/// Without a token it signs in with Application Default Credentials: the file that `GOOGLE_APPLICATION_CREDENTIALS`
/// names, then gcloud's, then the machine's service account. For an emulator it takes only the first.
struct GcsOptions {
    /// If empty, `CLOUD_STORAGE_EMULATOR_ENDPOINT` or `STORAGE_EMULATOR_HOST`, and otherwise Google's.
    std::string endpoint{};
    std::string access_token{};
    /// A file of credentials, in place of the default ones.
    std::string credentials_file{};
    bool is_anonymous = false;
    /// The project that is billed, for a bucket whose requesters pay.
    std::string user_project{};
    /// Tries for each request. With 0 there are 6, and while the store throttles, enough for over a minute.
    int max_attempts = 0;
    /// A larger file is uploaded in pieces. It is rounded up to a multiple of 256 KiB.
    std::size_t piece_bytes = std::size_t{16} << 20U;
    /// Sleeps between tries.
    AnyClock clock{};
    /// What such a file would hold. It comes before `credentials_file`.
    std::string credentials{};
};

/// `options`, overlaid with the "gcs.*" settings that a catalog vends.
[[nodiscard]] inline GcsOptions gcs_options_from(const StoreProperties& properties, GcsOptions options = {}) {
    if (properties.contains("gcs.encryption-key")) {
        throw Error(ErrorKind::unsupported, "", "Dredge cannot use a customer-supplied key, as in gcs.encryption-key");
    }
    detail::take_property(properties, "gcs.service.host", options.endpoint);
    detail::take_property(properties, "gcs.oauth2.token", options.access_token);
    detail::take_property(properties, "gcs.user-project", options.user_project);
    if (const auto found = properties.find("gcs.no-auth"); found != properties.end()) {
        options.is_anonymous = detail::lower_case(found->second) == "true";
    }
    return options;
}

}  // namespace dredge
