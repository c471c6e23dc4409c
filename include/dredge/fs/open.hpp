#pragma once

#include <dredge/fs/posix.hpp>
#include <dredge/fs/storage_options.hpp>
#include <dredge/fs/stores.hpp>

#include <string_view>

#ifdef DREDGE_WITH_S3
#include <dredge/fs/s3.hpp>
#define DREDGE_S3_NAMESPACE with_s3
#else
#define DREDGE_S3_NAMESPACE without_s3
#endif

#ifdef DREDGE_WITH_AZURE
#include <dredge/fs/azure.hpp>
#define DREDGE_AZURE_NAMESPACE with_azure
#else
#define DREDGE_AZURE_NAMESPACE without_azure
#endif

#ifdef DREDGE_WITH_GCS
#include <dredge/fs/gcs.hpp>
#define DREDGE_GCS_NAMESPACE with_gcs
#else
#define DREDGE_GCS_NAMESPACE without_gcs
#endif

// Each mix of stores has symbols of its own, so that one program may hold units of several kinds.
namespace dredge::inline DREDGE_S3_NAMESPACE::inline DREDGE_AZURE_NAMESPACE::inline DREDGE_GCS_NAMESPACE {

/// The local disk, and each of `dredge::s3`, `dredge::azure` and `dredge::gcs` that this unit is built with.
/// What the options leave empty takes its maker's standard settings.
[[nodiscard]] inline Stores linked_stores([[maybe_unused]] const StorageOptions& options = {}) {
    Stores stores;
#ifdef DREDGE_WITH_S3
    add_s3(stores, options.s3);
#endif
#ifdef DREDGE_WITH_AZURE
    add_azure(stores, options.azure);
#endif
#ifdef DREDGE_WITH_GCS
    add_gcs(stores, options.gcs);
#endif
    return stores;
}

[[nodiscard]] inline Location open_location(std::string_view text) { return linked_stores().open(text); }

}  // namespace dredge::inline DREDGE_S3_NAMESPACE::inline DREDGE_AZURE_NAMESPACE::inline DREDGE_GCS_NAMESPACE

#undef DREDGE_S3_NAMESPACE
#undef DREDGE_AZURE_NAMESPACE
#undef DREDGE_GCS_NAMESPACE
