#pragma once

// Reading Apache Hudi tables. Nothing here writes to one.
#include <dredge/hudi/json.hpp>
#include <dredge/hudi/read.hpp>
#include <dredge/hudi/survey.hpp>
#include <dredge/hudi/table.hpp>
