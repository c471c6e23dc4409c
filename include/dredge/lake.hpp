#pragma once

// Whole lakes: finding tables, jobs, their health, sweeping them, saved plans, the trash and undo.
#include <dredge/delta.hpp>
#include <dredge/hudi/table.hpp>
#include <dredge/iceberg.hpp>
#include <dredge/lake/doctor.hpp>
#include <dredge/lake/frontend/limits.hpp>
#include <dredge/lake/frontend/notices.hpp>
#include <dredge/lake/history.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/json.hpp>
#include <dredge/lake/metrics.hpp>
#include <dredge/lake/neighbourhood.hpp>
#include <dredge/lake/open_trash.hpp>
#include <dredge/lake/policy.hpp>
#include <dredge/lake/report.hpp>
#include <dredge/lake/saved_plan.hpp>
#include <dredge/lake/session.hpp>
#include <dredge/lake/sweep.hpp>
#include <dredge/lake/sweep_options.hpp>
#include <dredge/lake/table.hpp>
#include <dredge/lake/tables.hpp>
#include <dredge/lake/trash.hpp>
#include <dredge/lake/undo.hpp>
