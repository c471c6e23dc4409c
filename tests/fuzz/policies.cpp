#include <dredge/lake/jobs/rewrites.hpp>
#include <dredge/lake/jobs/runner.hpp>
#include <dredge/lake/policy_file.hpp>

#include "target.hpp"

namespace dredge::fuzz {
namespace {

/// A policy that parses can be laid over any table.
void policies(std::string_view input) {
    static const std::vector<lake::AnyJob> jobs = lake::sweep_jobs(lake::rewrite_jobs());
    const lake::Policy policy = lake::parse_policy(input, "policy.toml", jobs);
    const lake::Lake lake{.tables = {{.path = "/lake/trips", .format = RootKind::hudi, .name = "trips"}}};
    const std::optional<Error> error = lake::check_policy(policy, lake, 1).tables.at(0).error;
    require(!error || error->kind() == ErrorKind::refused, "a valid policy gives each job valid options");
}

std::vector<std::string> policy_seeds() {
    return {lake::draft_policy({}, lake::sweep_jobs(lake::rewrite_jobs())),
            "format_version = 1\n[defaults]\njobs = ['clean', 'compact', 'leftovers']\nforce = ['leftover_age']\n"
            "[budget]\nmax_time = '2h'\nmax_rewrite = '1GiB'\n"
            "[[tables]]\nmatch = ['t*']\nkeep_commits = 3\nwhere = 'a = 1'\nmemory = 1024\nleftover_age = '1h'\n"};
}

const Registration policy_target("policies", {policies, policy_seeds});

}  // namespace
}  // namespace dredge::fuzz
