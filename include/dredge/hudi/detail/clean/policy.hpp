#pragma once

#include <dredge/core/duration.hpp>
#include <dredge/core/plan.hpp>
#include <dredge/hudi/clean_options.hpp>
#include <dredge/hudi/detail/clean/protection.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace dredge::hudi::detail {

/// Hudi's name for it. Throws unless `options` have exactly one policy, and a sound one.
inline std::string policy_name(const CleanOptions& options, std::string_view table) {
    const std::string choices = "option `keep_commits`, option `keep_versions` or option `keep_for`";
    const int given = (options.keep_commits ? 1 : 0) + (options.keep_versions ? 1 : 0) + (options.keep_for ? 1 : 0);
    if (given == 0) {
        throw Error(ErrorKind::refused, table,
                    "a Hudi table does not record how much history it is to keep; give " + choices);
    }
    if (given > 1) {
        throw Error(ErrorKind::invalid_argument, "", "give only one of " + choices);
    }
    if (options.keep_commits.value_or(1) < 1 || options.keep_versions.value_or(1) < 1 ||
        options.keep_for.value_or(Duration{}) < Duration{}) {
        throw Error(ErrorKind::invalid_argument, "",
                    "a clean must keep at least 1 commit or version, or a time that is not negative");
    }
    if (options.keep_for) {
        return "KEEP_LATEST_BY_HOURS";
    }
    return options.keep_commits ? "KEEP_LATEST_COMMITS" : "KEEP_LATEST_FILE_VERSIONS";
}

/// Which old slices one of Hudi's policies lets go. Like Hudi, it counts only the active timeline.
class CleanPolicy {
public:
    /// `cutoff` is the instant that `keep_for` reaches back to.
    CleanPolicy(const TableState& state, const CleanOptions& options, const std::string& cutoff)
        : state_(&state), versions_(options.keep_versions) {
        std::vector<Instant> commits;
        for (const Action& action : state.actions) {
            if (action.is_commit() && !action.instant.is_archived) {
                commits.push_back(action.instant);
            }
        }
        if (options.keep_for) {
            setting_ = {"keep_for", format_duration(*options.keep_for), given};
            const auto first = std::ranges::lower_bound(commits, cutoff, {}, &Instant::time);
            earliest_ = first == commits.end() ? std::nullopt : std::optional(*first);
            kept_ = {"within_retention"_code,
                     earliest_ ? "a commit of the last " + setting_.value + ", or the one before, reads them"
                               : "as in Hudi, nothing goes while no commit is within " + setting_.value};
        } else if (const auto count = options.keep_commits) {
            setting_ = {"keep_commits", std::to_string(*count), given};
            kept_ = {"kept_by_count"_code,
                     "the last " + counted(*count, "commit") + ", or the one before, may read them"};
            earliest_ = std::ssize(commits) > *count ? std::optional(commits.end()[-*count]) : std::nullopt;
        } else {
            setting_ = {"keep_versions", std::to_string(versions_.value()), given};
            kept_ = {"kept_by_count"_code, "each file group keeps " + counted(*versions_, "slice")};
        }
        stay_behind_pending(commits, options.keep_commits.has_value());
    }

    [[nodiscard]] const Setting& setting() const { return setting_; }
    [[nodiscard]] const std::optional<Instant>& earliest_retained() const { return earliest_; }

    /// Also keeps each slice that was current at `instant` or later. `age` is how long ago that was.
    void keep_since(const std::string& instant, Duration age) {
        floor_ = instant;
        below_floor_ = {"within_retention"_code, "read within the minimum retention of " + format_duration(age)};
        // Readers refuse a time before the earliest commit that a clean retains.
        std::optional<Instant> current_then;
        for (const Action& action : state_->actions) {
            if (action.is_commit() && !action.instant.is_archived && action.instant.time < instant) {
                current_then = action.instant;
            }
        }
        if (earliest_ && (!current_then || current_then->time < earliest_->time)) {
            earliest_ = current_then;
            kept_ = below_floor_;
        }
    }

    /// Hudi archives the replacements before a clean's earliest instant, and then reads what is left of their groups.
    void stay_behind(const Instant& replacement) {
        earliest_ = replacement;
        if (!versions_) {
            kept_ = {"replacement_held"_code,
                     "a group that " + describe(replacement) + " replaced must stay, and so must all from then on"};
        }
    }

    /// Empty if it may go. The slices of a replaced group go together.
    [[nodiscard]] Reason why_kept(const OldSlice& old) const {
        const FileGroup& group = *old.group;
        const std::string& end =
            group.is_replaced ? state_->history().replaced.at({group.partition, group.id}).time : old.end;
        if (floor_ && end >= *floor_) {
            return below_floor_;
        }
        if (versions_) {
            return group.is_replaced || std::cmp_greater_equal(old.newer_slices, *versions_) ? Reason{} : kept_;
        }
        return earliest_ && end < earliest_->time ? Reason{} : kept_;
    }

private:
    static constexpr const char* given = "given for this run";

    static std::string counted(std::int64_t count, std::string_view noun) {
        return dredge::detail::counted(static_cast<std::uint64_t>(count), noun);
    }

    /// Hudi's count of commits also stops at a pending service.
    void stay_behind_pending(const std::vector<Instant>& commits, bool of_services_too) {
        for (const Instant& pending : pending_instants(*state_)) {
            const bool counts = pending.action.ends_with("commit") || (is_service(pending) && of_services_too);
            if (counts && earliest_ && pending.time < earliest_->time) {
                const auto after = std::ranges::lower_bound(commits, pending.time, {}, &Instant::time);
                earliest_ = after == commits.begin() ? std::nullopt : std::optional(*std::prev(after));
                kept_ = {"pending_write"_code,
                         describe(pending) + " is pending, so the commits from the one before it on are kept"};
            }
        }
    }

    const TableState* state_;
    std::optional<std::int64_t> versions_;
    std::optional<Instant> earliest_;
    Setting setting_;
    Reason kept_;
    std::optional<std::string> floor_;
    Reason below_floor_;
};

}  // namespace dredge::hudi::detail
