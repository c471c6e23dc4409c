#include "commands.hpp"

void dredge::cli::add_tier_commands(Command& /*root*/) {}
