#pragma once

// Whole lakes: finding tables, their health, sweeping them, saved plans, the trash and undo.
#include <dredge/lake/doctor.hpp>
#include <dredge/lake/metrics.hpp>
#include <dredge/lake/neighbourhood.hpp>
#include <dredge/lake/open_trash.hpp>
#include <dredge/lake/report.hpp>
#include <dredge/lake/saved_plan.hpp>
#include <dredge/lake/sweep.hpp>
#include <dredge/lake/sweep_options.hpp>
#include <dredge/lake/table.hpp>
#include <dredge/lake/tables.hpp>
#include <dredge/lake/trash.hpp>
#include <dredge/lake/undo.hpp>
