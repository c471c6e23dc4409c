#pragma once

#include "command.hpp"

namespace dredge::cli {

// Each is defined in its component's folder, or in absent/ if the command is built without that component.
void add_lake_commands(Command& root);
void add_properties_commands(Command& root);
void add_tier_commands(Command& root);

}  // namespace dredge::cli
