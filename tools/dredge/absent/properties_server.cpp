#include "commands.hpp"

void dredge::cli::add_properties_commands(Command& /*root*/) {}
