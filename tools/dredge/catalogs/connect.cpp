#include <dredge/iceberg/catalogs/connect.hpp>

#include "lake/connect.hpp"
#include "storage.hpp"

#ifdef DREDGE_WITH_HIVE
#include <thrift/TOutput.h>
#endif

namespace dredge::cli {

iceberg::AnyCatalog connect(const iceberg::CatalogOptions& options) {
#ifdef DREDGE_WITH_HIVE
    // Thrift would also print each error that it throws.
    apache::thrift::GlobalOutput.setOutputFunction([](const char* /*message*/) {});
#endif
    return iceberg::connect_to_catalog(options, stores());
}

}  // namespace dredge::cli
