#pragma once

// What the table formats share: who owns a place, who else needs a file, and how to commit. Needs only `core`.
#include <dredge/table/commit.hpp>
#include <dredge/table/commit_options.hpp>
#include <dredge/table/inventory.hpp>
#include <dredge/table/needs.hpp>
#include <dredge/table/outputs.hpp>
#include <dredge/table/surroundings.hpp>
