#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/core/spelling.hpp>
#include <dredge/lake/jobs/any_job.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dredge::lake {

struct PolicyValue {
    JsonValue value;
    std::string origin{};  ///< Such as "nightly.toml, line 7".
};

/// Keys are "jobs", "force", "min_retention", and the options of the jobs under the names that `policy_keys` gives.
struct PolicyRule {
    /// Patterns, as in `FindOptions`. With none, the rule is for every table.
    std::vector<std::string> match{};
    std::map<std::string, PolicyValue, std::less<>> values{};
    std::string origin{};
};

/// For one sweep, over all its tables. What it leaves is deferred, and the next sweep finds it again.
struct Budget {
    std::optional<std::uint64_t> max_rewrite{};  ///< The bytes of data files that compactions replace.
    std::optional<std::uint64_t> max_deleted_files{};
    /// From the start of the sweep. Rewrites stop after nine tenths of it, so that the cleaners still have their turn.
    std::optional<Duration> max_time{};
};

struct Policy {
    /// Those that it may name, in the order in which they run, as `sweep_jobs` gives them.
    std::vector<AnyJob> jobs{};
    /// A later rule beats an earlier one, and any beats a table's own properties.
    std::vector<PolicyRule> rules{};
    Budget budget{};
    /// Takes the place of the jobs that are set for every table. Those of a rule with patterns still narrow it.
    std::optional<std::vector<std::string>> only_jobs{};
    std::string path{};  ///< Of its file; empty if it has none.
};

/// What a sweep would go by on one table.
struct TableSettings {
    std::string path{};
    RootKind format = RootKind::delta;
    std::string name{};
    std::vector<Setting> settings{};
    /// The table could not be read, or one of its jobs would be refused.
    std::optional<Error> error{};
};

struct PolicyCheck {
    std::vector<TableSettings> tables{};
    std::vector<std::string> notices{};  ///< Of patterns that match no table.
};

inline void respell(PolicyCheck& check, const Spelling& spelling) {
    for (TableSettings& table : check.tables) {
        spelling.apply_to(table.error);
    }
}

}  // namespace dredge::lake
