#pragma once

// Which jobs a sweep runs on which tables, with which options, within which budget. `policy_file.hpp` reads one.
#include <dredge/lake/policy/types.hpp>
#include <dredge/lake/table.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace dredge::lake {

/// Every key that a rule may have.
[[nodiscard]] std::vector<std::string> policy_keys(std::span<const AnyJob> jobs);

/// Throws `invalid_argument` for an unknown key or job or a bad value, with its origin and a suggestion.
void validate(const Policy& policy);

/// Reads only the tables' properties.
[[nodiscard]] PolicyCheck check_policy(const Policy& policy, const Lake& lake, std::size_t threads = 0);

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/policy.hpp>
#endif
