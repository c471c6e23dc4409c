#pragma once

#include <dredge/merge/merger.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace dredge {
namespace detail::merging {

template <class Record, FieldName... Names>
bool same_fields(const Record& left, const Record& right, Fields<Names...> /*names*/) {
    return ((get<Names>(left) == get<Names>(right)) && ...);
}

template <class Record>
bool same_result(const std::optional<Record>& left, const std::optional<Record>& right) {
    return left && right ? same_fields(*left, *right, FieldsOf<Record>{}) : left.has_value() == right.has_value();
}

/// Checks `holds` on each pair of samples, and reports the first that breaks it.
template <class Record, class Law>
void check_pairs(testing::LawChecker& checker, const std::string& law, const std::vector<Record>& samples, Law holds) {
    bool held = true;
    for (std::size_t i = 0; held && i < samples.size() * samples.size(); ++i) {
        const std::size_t first = i / samples.size();
        const std::size_t second = i % samples.size();
        held = false;
        checker.check(law + ", starting from samples " + std::to_string(first) + " and " + std::to_string(second),
                      [&] { return held = holds(samples[first], samples[second]); });
    }
}

}  // namespace detail::merging

namespace testing {

/// Checks `Policy` on every pair and triple of `samples`, which are versions of one key. A few dozen
/// that include ties, nulls and deletes are enough. Associativity is checked if the policy claims it.
template <MergePolicy Policy, HanaRecord Record, class Settings = NoSettings>
[[nodiscard]] Violations check_merge_laws(const std::vector<Record>& samples, const Settings& settings = {}) {
    using namespace dredge::detail::merging;
    using Version = std::optional<Record>;
    constexpr Merger<Policy> merger;
    const auto step = [&](const Version& older, const Version& newer) {
        return older && newer ? merger.merge_keeping_deletes(*older, *newer, settings) : newer;
    };

    LawChecker checker;
    checker.check("there are samples", [&] { return !samples.empty(); });
    checker.check("the strategy id is a UUID", [&] {
        return merger.strategy_id().size() == 36 && std::ranges::count(merger.strategy_id(), '-') == 4;
    });
    check_pairs(checker, "merging is repeatable", samples, [&](const Record& older, const Record& newer) {
        const Version first = step(older, newer);
        return same_result(first, step(older, newer));
    });
    if constexpr (!MergesStructs<Policy>) {
        check_pairs(checker, "partial_merge of whole records is merge", samples,
                    [&](const Record& older, const Record& newer) {
                        return same_result(merger.template partial_merge<Record>(older, newer, settings),
                                           merger.merge(older, newer, settings));
                    });
    }
    if constexpr (requires { requires Policy::associative; }) {
        check_pairs(checker, "merging is associative", samples, [&](const Record& first, const Record& second) {
            return std::ranges::all_of(samples, [&](const Record& third) {
                return same_result(step(step(first, second), third), step(first, step(second, third)));
            });
        });
    }
    return std::move(checker).violations();
}

}  // namespace testing
}  // namespace dredge
