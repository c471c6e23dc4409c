#pragma once

#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/rest_options.hpp>

namespace dredge::cli {

/// Defined in iceberg_rest/, or else in absent/.
[[nodiscard]] iceberg::AnyCatalog connect_to_rest_catalog(const iceberg::RestOptions& options);

}  // namespace dredge::cli
