#pragma once

// Delta Lake. <dredge/delta/log_cleanup.hpp> by itself needs no library; the rest need
// Parquet, simdjson, nlohmann_json and the Boost headers.
#include <dredge/delta/actions.hpp>
#include <dredge/delta/checkpoint.hpp>
#include <dredge/delta/cleanup.hpp>
#include <dredge/delta/features.hpp>
#include <dredge/delta/json.hpp>
#include <dredge/delta/log_cleanup.hpp>
#include <dredge/delta/log_paths.hpp>
#include <dredge/delta/needs.hpp>
#include <dredge/delta/options.hpp>
#include <dredge/delta/restore.hpp>
#include <dredge/delta/scan.hpp>
#include <dredge/delta/schema.hpp>
#include <dredge/delta/snapshot.hpp>
#include <dredge/delta/survey.hpp>
#include <dredge/delta/table.hpp>
#include <dredge/delta/touch.hpp>
#include <dredge/delta/vacuum.hpp>
#include <dredge/delta/versions.hpp>
