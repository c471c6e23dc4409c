#include <dredge/iceberg/rest_catalog.hpp>

#include "lake/connect.hpp"

namespace dredge::cli {

iceberg::AnyCatalog connect_to_rest_catalog(const iceberg::RestOptions& options) {
    return iceberg::AnyCatalog(iceberg::RestCatalog(options));
}

}  // namespace dredge::cli
