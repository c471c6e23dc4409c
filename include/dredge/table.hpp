#pragma once

// What the table formats share: who owns a place, and who else needs a file. Needs only `core`.
#include <dredge/table/outputs.hpp>
#include <dredge/table/surroundings.hpp>
