#pragma once

#include <dredge/merge/merger.hpp>
#include <dredge/testing/laws.hpp>

#include <algorithm>
#include <concepts>
#include <optional>
#include <string>
#include <vector>

namespace dredge::detail::merging {

/// Equal field by field, with NaN equal to itself.
template <class T>
bool same_value(const T& left, const T& right) {
    if constexpr (is_optional<T>) {
        return left && right ? same_value(*left, *right) : left.has_value() == right.has_value();
    } else if constexpr (Described<T>) {
        const auto all_same = [&]<FieldName... Names>(Fields<Names...>) {
            return (same_value(member<Names>(left), member<Names>(right)) && ...);
        };
        return all_same(FieldsOf<T>{});
    } else if constexpr (std::floating_point<T>) {
        return std::is_eq(compare_values(left, right));
    } else {
        return left == right;
    }
}

/// The laws that are tried on records.
template <class Policy, class Record, class Settings>
class MergeChecks {
public:
    MergeChecks(testing::LawChecker& checker, const std::vector<Record>& samples, const Settings& settings)
        : checker_(checker), given_(samples.size()), samples_(samples), settings_(settings) {
        if (std::ranges::none_of(samples, [](const Record& sample) { return merger.is_delete(sample); })) {
            add_deletes();
        }
    }

    void run() {
        check_pairs("merging is repeatable", [&](const Record& older, const Record& newer) {
            const Version first = step(older, newer);
            return same_value(first, step(older, newer));
        });
        if constexpr (std::is_move_assignable_v<Record> && is_built_by_braces<Record>) {
            check_pairs("merging in place is merging", [&](const Record& older, const Record& newer) {
                Version stored = older;
                const bool is_erased = merger.merge_into(*stored, Record(newer), settings_) == KeyState::erased;
                return same_value(is_erased ? Version() : stored, step(older, newer));
            });
        }
        if constexpr (ClaimsAssociative<Policy>) {
            check_pairs("merging is associative",
                        [&](const Record& older, const Record& newer) { return regroups(older, newer); });
        } else {
            check_pairs("can_fold is true only where a fold is safe", [&](const Record& older, const Record& newer) {
                return !merger.can_fold(older, newer, settings_) || regroups(older, newer);
            });
        }
    }

private:
    using Version = std::optional<Record>;
    static constexpr Merger<Policy> merger{};

    /// Marks a copy of each sample with the first marker that the record has.
    void add_deletes() {
        any_marker<Policy>([&]<class Marker>(Marker /*marker*/) {
            if constexpr (has_field<Record, Marker::name>) {
                using Type = NonNull<MemberType<Record, Marker::name>>;
                using Holder = decltype(own_member<head_of<Marker::name>>(std::declval<Record&>()));
                constexpr bool can_be_set =
                    std::is_lvalue_reference_v<Holder> && std::is_move_assignable_v<std::remove_reference_t<Holder>>;
                if constexpr (can_be_set && std::constructible_from<Type, decltype(Marker::template mark<Type>())>) {
                    for (std::size_t i = 0; i < given_; ++i) {
                        set_member<Marker::name>(samples_.emplace_back(Record(samples_[i])),
                                                 Type(Marker::template mark<Type>()));
                    }
                    return true;
                }
            }
            return false;
        });
    }

    [[nodiscard]] Version step(const Version& older, const Version& newer) const {
        return older && newer ? merger.merge_keeping_deletes(*older, *newer, settings_) : newer;
    }

    /// Whether no sample, coming first, can tell if the two were merged before it was met.
    [[nodiscard]] bool regroups(const Record& second, const Record& third) const {
        return std::ranges::all_of(samples_, [&](const Record& first) {
            return same_value(step(step(first, second), third), step(first, step(second, third)));
        });
    }

    [[nodiscard]] std::string name_of(std::size_t sample) const {
        return "sample " + std::to_string(sample % given_) + (sample < given_ ? "" : " as a delete");
    }

    /// Checks `holds` on each pair of samples, and reports the first that breaks it.
    template <class Law>
    void check_pairs(const std::string& law, Law holds) {
        bool held = true;
        for (std::size_t i = 0; held && i < samples_.size() * samples_.size(); ++i) {
            const std::size_t older = i / samples_.size();
            const std::size_t newer = i % samples_.size();
            held = false;
            checker_.check(law + ", for " + name_of(older) + " and then " + name_of(newer),
                           [&] { return held = holds(samples_[older], samples_[newer]); });
        }
    }

    testing::LawChecker& checker_;
    std::size_t given_;
    std::vector<Record> samples_;
    const Settings& settings_;
};

}  // namespace dredge::detail::merging
