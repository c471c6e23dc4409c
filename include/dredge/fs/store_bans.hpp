#pragma once

#include <dredge/core/error.hpp>
#include <dredge/fs/stores.hpp>

#include <string>
#include <string_view>

namespace dredge {

/// What a table's catalog or service forbids its clients. Each is a clause that names the ban, or else empty.
struct StoreBans {
    std::string deletes{};
    std::string listing{};

    /// Throws `refused` if deletes are banned.
    void require_deletes_allowed(std::string_view root) const {
        if (!deletes.empty()) {
            throw Error(ErrorKind::refused, root, deletes);
        }
    }
};

[[nodiscard]] inline StoreBans table_bucket_bans() {
    return {.deletes = "S3 Tables allows no deleting or moving, and removes unreferenced files itself",
            .listing = "S3 Tables allows no listing"};
}

/// Those that follow from a table's location, and from the settings that its catalog gives.
[[nodiscard]] inline StoreBans bans_on(std::string_view root, const StoreProperties& settings) {
    if (detail::split_uri(root).authority.ends_with("--table-s3")) {
        return table_bucket_bans();
    }
    const auto deletes = settings.find("s3.delete-enabled");
    if (deletes != settings.end() && detail::lower_case(detail::trim(deletes->second)) != "true") {
        return {.deletes = "the catalog sets s3.delete-enabled to false"};
    }
    return {};
}

}  // namespace dredge
