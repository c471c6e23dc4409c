#pragma once

#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/parallel.hpp>
#include <dredge/lake/detail/policy/explanation.hpp>
#include <dredge/lake/policy.hpp>

namespace dredge::lake {

DREDGE_INLINE std::vector<std::string> policy_keys(std::span<const AnyJob> jobs) {
    std::vector<std::string> keys{"jobs", "force", "min_retention"};
    for (const AnyJob& job : jobs) {
        for (const detail::KeyedOption& keyed : detail::keyed_options(job)) {
            detail::add_once(keys, keyed.key);
        }
    }
    return keys;
}

DREDGE_INLINE void validate(const Policy& policy) {
    const std::vector<std::string> keys = policy_keys(policy.jobs);
    for (const PolicyRule& rule : policy.rules) {
        detail::validate_rule(rule, policy.jobs, keys);
    }
    for (const std::string& name : policy.only_jobs.value_or(std::vector<std::string>{})) {
        detail::require_among(name, detail::names_of(policy.jobs), "job");
    }
}

DREDGE_INLINE PolicyCheck check_policy(const Policy& policy, const Lake& lake, std::size_t threads) {
    validate(policy);
    PolicyCheck check{std::vector<TableSettings>(lake.tables.size()), detail::unmatched_rules(policy, lake)};
    detail::parallel_waits(lake.tables.size(), threads, [&](std::size_t i) {
        const Table& table = lake.tables[i];
        TableSettings& result =
            check.tables[i] = {.path = table.path, .format = table.format, .name = table.name, .error = table.error};
        if (!table.error) {
            const detail::TablePolicy rules(policy, table, lake.sight ? lake.sight->root : "");
            detail::contain(result.error, table.path,
                            [&] { detail::explain_settings(rules, OpenTable(table, threads), result); });
        }
    });
    return check;
}

}  // namespace dredge::lake
