#pragma once

// Errors, clocks, threads, the file system concept, and plans. Needs only the standard library.
#include <dredge/core/apply.hpp>
#include <dredge/core/apply_options.hpp>
#include <dredge/core/backoff.hpp>
#include <dredge/core/clock.hpp>
#include <dredge/core/duration.hpp>
#include <dredge/core/error.hpp>
#include <dredge/core/executor.hpp>
#include <dredge/core/file_system.hpp>
#include <dredge/core/optional_members.hpp>
#include <dredge/core/path.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/core/reason.hpp>
#include <dredge/core/roots.hpp>
#include <dredge/core/schedule.hpp>
#include <dredge/core/size.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/core/stop.hpp>
#include <dredge/core/text.hpp>
#include <dredge/core/time.hpp>
#include <dredge/core/version.hpp>
