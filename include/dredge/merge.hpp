#pragma once

// Merging typed records. It needs only the Boost headers; for Arrow, see <dredge/merge/columnar.hpp>.
#include <dredge/merge/fold.hpp>
#include <dredge/merge/key.hpp>
#include <dredge/merge/merger.hpp>
#include <dredge/merge/per_field.hpp>
#include <dredge/merge/sorted_runs.hpp>
#include <dredge/merge/strategies.hpp>
#include <dredge/merge/strict.hpp>
