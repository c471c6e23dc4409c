#pragma once

#include <dredge/fs/azure_options.hpp>
#include <dredge/fs/gcs_options.hpp>
#include <dredge/fs/s3_options.hpp>
#include <dredge/fs/stores.hpp>

namespace dredge {

/// The options of every object store, for `linked_stores`.
struct StorageOptions {
    S3Options s3{};
    AzureOptions azure{};
    GcsOptions gcs{};
};

/// Reads the keys of deltalake's `storage_options`, such as "AWS_ENDPOINT_URL", and PyIceberg's, such as
/// "s3.endpoint", in any case. Those that only tune their own client are passed over.
///
/// An unknown key is `invalid_argument`, since a misspelt endpoint would lead to another store. One whose wish Dredge
/// cannot meet is `unsupported`. No message has a value in it.
[[nodiscard]] StorageOptions parse_storage_options(const StoreProperties& given);

}  // namespace dredge

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/fs/detail/impl/storage_options.hpp>
#endif
