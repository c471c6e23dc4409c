#pragma once

#include <dredge/lake/policy.hpp>

#include "command.hpp"

#include <string>

// What needs the component lake_policy. A build without it has no such commands, and refuses a policy file.
namespace dredge::cli {

void add_policy_commands(Command& root);
[[nodiscard]] lake::Policy read_policy_file(const std::string& file);

}  // namespace dredge::cli
