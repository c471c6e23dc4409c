#include "commands.hpp"

void dredge::cli::add_lake_commands(Command& /*root*/) {}
