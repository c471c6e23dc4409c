// The library's interface in release 0.1.0. If this does not compile, a change has broken it.

// The order matters: a part comes before those whose headers would make up for a gap in its own.
// clang-format off
#include "api/core.hpp"
#include "api/fs.hpp"
#include "api/testing.hpp"
#include "api/delta_log_cleanup.hpp"
#include "api/s3.hpp"
#include "api/merge.hpp"
#include "api/columnar.hpp"
#include "api/avro.hpp"
#include "api/delta.hpp"
#include "api/iceberg_metadata.hpp"
#include "api/iceberg_scans.hpp"
#include "api/iceberg_cleanup.hpp"
#include "api/iceberg_rest.hpp"
#include "api/iceberg_testing.hpp"
#include "api/hudi.hpp"
#include "api/lake.hpp"
#include "api/lake_trash.hpp"
#include "api/tier_policies.hpp"
#include "api/tier_volumes.hpp"
#include "api/properties_policies.hpp"
#include "api/properties_store.hpp"
#include "api/properties_server.hpp"
#include "api/headers.hpp"
// clang-format on
