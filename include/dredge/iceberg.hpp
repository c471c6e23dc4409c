#pragma once

// Apache Iceberg: metadata, scan planning, snapshot expiry, orphan removal and manifest compaction.
// Each catalog's client needs a library of its own, so include those by name.
#include <dredge/iceberg/any_catalog.hpp>
#include <dredge/iceberg/catalog.hpp>
#include <dredge/iceberg/catalogs/pointer_catalog.hpp>
#include <dredge/iceberg/commit.hpp>
#include <dredge/iceberg/compact/manifests.hpp>
#include <dredge/iceberg/expire.hpp>
#include <dredge/iceberg/expire/reinstate.hpp>
#include <dredge/iceberg/filter.hpp>
#include <dredge/iceberg/json.hpp>
#include <dredge/iceberg/manifests.hpp>
#include <dredge/iceberg/needs.hpp>
#include <dredge/iceberg/orphans.hpp>
#include <dredge/iceberg/path_catalog.hpp>
#include <dredge/iceberg/scan.hpp>
#include <dredge/iceberg/scan/fields.hpp>
#include <dredge/iceberg/survey.hpp>
#include <dredge/iceberg/table.hpp>
#include <dredge/iceberg/table_handle.hpp>
