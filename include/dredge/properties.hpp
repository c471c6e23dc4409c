#pragma once

// The property store on RocksDB. Its HTTP server is <dredge/properties/server.hpp>.
#include <dredge/properties/dates.hpp>
#include <dredge/properties/kv.hpp>
#include <dredge/properties/record.hpp>
#include <dredge/properties/rocks_kv.hpp>
#include <dredge/properties/scan.hpp>
#include <dredge/properties/store.hpp>
#include <dredge/properties/work_calendar.hpp>
