#pragma once

#include <dredge/merge/merger.hpp>
#include <dredge/merge/strict.hpp>
#include <dredge/testing/detail/merge_checks.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <string>
#include <vector>

namespace dredge::testing {

/// Checks `Policy` on every pair and triple of `samples`, which are versions of one key. A few dozen
/// that include ties and nulls are enough. If the record can be a delete and no sample is one, each
/// is tried as a delete too.
///
/// It checks what `StrictMergePolicy` does, associativity if the policy claims it, and that
/// `Merger::can_fold` is true only where a fold is safe.
template <MergePolicy Policy, HanaRecord Record, class Settings = NoSettings>
[[nodiscard]] Violations check_merge_laws(const std::vector<Record>& samples, const Settings& settings = {}) {
    using namespace dredge::detail::merging;
    using Faults = PolicyFaults<Policy, Record, Settings>;
    LawChecker checker;
    checker.check("there are samples", [&] { return !samples.empty(); });
    checker.check("the strategy id is a UUID", [] {
        constexpr std::string_view id = Merger<Policy>::strategy_id();
        return id.size() == 36 && std::ranges::count(id, '-') == 4;
    });
    Faults::each([&](std::string_view law, std::string_view name) {
        const std::string culprit = name.empty() ? "" : " (not so of " + dredge::detail::in_quotes(name) + ")";
        checker.check(std::string(law) + culprit, [] { return false; });
    });
    if constexpr (Faults::can_merge()) {
        MergeChecks<Policy, Record, Settings>(checker, samples, settings).run();
    }
    return std::move(checker).violations();
}

}  // namespace dredge::testing
