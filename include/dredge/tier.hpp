#pragma once

// Tiered volumes: files whose data moves to objects on a cold or warm tier, and their compactor.
#include <dredge/tier/any_tier.hpp>
#include <dredge/tier/cold.hpp>
#include <dredge/tier/copying.hpp>
#include <dredge/tier/index.hpp>
#include <dredge/tier/open.hpp>
#include <dredge/tier/recovery.hpp>
#include <dredge/tier/scheduler.hpp>
#include <dredge/tier/sqlite_index.hpp>
#include <dredge/tier/tier.hpp>
#include <dredge/tier/types.hpp>
#include <dredge/tier/volume.hpp>
#include <dredge/tier/warm.hpp>
