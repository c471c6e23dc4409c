#pragma once

#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/catalogs/options.hpp>

namespace dredge::cli {

/// Only its own source file knows which catalogs the command was built with.
[[nodiscard]] iceberg::AnyCatalog connect(const iceberg::CatalogOptions& options);

}  // namespace dredge::cli
