#pragma once

// Reading and cleaning Apache Hudi tables. For compaction, see <dredge/hudi/compact.hpp>.
#include <dredge/hudi/clean.hpp>
#include <dredge/hudi/json.hpp>
#include <dredge/hudi/read.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/hudi/table.hpp>
