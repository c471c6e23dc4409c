#pragma once

#include <dredge/rewrite/cells.hpp>
#include <dredge/rewrite/json.hpp>
#include <dredge/rewrite/plan.hpp>
#include <dredge/rewrite/read.hpp>
#include <dredge/rewrite/rounds.hpp>
#include <dredge/rewrite/run.hpp>
#include <dredge/rewrite/write.hpp>
