#pragma once

#include <dredge/fs/aws_options.hpp>
#include <dredge/iceberg/catalogs/pointer.hpp>

#include <cstddef>
#include <memory>
#include <string>

namespace dredge::iceberg {

namespace detail {
class GlueClient;
}

/// The `MetadataPointer` of AWS Glue's Data Catalog. A swap is guarded by the entry's `VersionId`, and archives
/// nothing. Links to other catalogs' databases and tables are not followed. It needs the component `iceberg_aws`.
class GluePointer {
public:
    /// `catalog_id` is an account's number. By default it is that of the credentials.
    explicit GluePointer(const std::string& catalog_id = {}, const AwsOptions& options = {});

    [[nodiscard]] std::string get(const Identifier& name) const;
    void compare_and_swap(const Identifier& name, const PointerSwap& swap) const;
    [[nodiscard]] CatalogListing list(std::size_t threads = 0) const;

private:
    std::shared_ptr<const detail::GlueClient> client_;
};

}  // namespace dredge::iceberg

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/iceberg/detail/impl/glue.hpp>
#endif
