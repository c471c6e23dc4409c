#include "lake/policies.hpp"

namespace dredge::cli {

void add_policy_commands(Command& /*root*/) {}

lake::Policy read_policy_file(const std::string& file) {
    throw Error(ErrorKind::unsupported, file, "this build lacks the component lake_policy, which reads policy files");
}

}  // namespace dredge::cli
