#pragma once

#include <dredge/core/detail/contain.hpp>
#include <dredge/core/detail/linkage.hpp>
#include <dredge/core/detail/stopping.hpp>
#include <dredge/rewrite/rounds.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

namespace dredge::rewrite {
namespace detail {

using namespace dredge::detail;

class RoundRunner {
public:
    RoundRunner(const std::function<Round(const RoundRequest&)>& plan, const RunOptions& options)
        : plan_(&plan), options_(options) {}

    Report run(const CompactOptions& wanted) && {
        const StopScope heeding(options_.write.stop);
        budget_ = wanted.max_rewrite;
        const auto admit_and_note = [this, is_allowed = admitting(wanted.only_files)](const std::string& path) {
            const bool is_admitted = is_allowed(path);
            if (is_admitted) {
                admitted_.insert(path);
            }
            return is_admitted;
        };
        Round first = (*plan_)({.admit = admit_and_note, .max_bytes = budget_});
        report_ = {.applied = true, .version = first.version, .notices = first.notices};
        bool goes_on = run_round(std::move(first));
        while (goes_on) {
            std::optional<Error> error;
            contain(error, "", [&] { goes_on = run_round(plan_again()); });
            if (error) {
                error->kind() == ErrorKind::cancelled ? void(report_.cancelled = true)
                                                      : report_.errors.push_back(*error);
                break;
            }
        }
        if (commit_error_ && report_.groups.empty()) {
            throw Error(*commit_error_);
        }
        return std::move(report_);
    }

private:
    Round plan_again() {
        const auto admit = [&](const std::string& path) { return admitted_.contains(path); };
        Round round = (*plan_)({.is_first = false, .admit = admit, .max_bytes = budget_});
        round.packing.held.clear();
        return round;
    }

    /// Returns whether another could find work.
    bool run_round(Round round) {
        round.steps.commit = [this, commit = std::move(round.steps.commit)](std::span<const GroupResult> results,
                                                                            bool is_last) {
            try {
                return commit(results, is_last);
            } catch (const Error& error) {
                commit_error_ = error.kind() == ErrorKind::cancelled ? std::nullopt : std::optional(error);
                throw;
            }
        };
        options_.sorts = round.sorts;
        Report done = run_groups(round.packing, round.steps, options_);
        const bool has_progressed = !done.groups.empty() && !done.cancelled && !commit_error_;
        for (const Group& group : round.packing.groups) {
            if (budget_) {
                *budget_ -= std::min(*budget_, group.bytes());
            }
            for (const Input& input : group.inputs) {
                admitted_.erase(input.path);
            }
        }
        count_once(round, done);
        report_.add(std::move(done));
        return has_progressed && !round.is_last && admitted_.size() > 1;
    }

    /// A file that an earlier round wrote, and this one has merged, is neither an input nor an output of the whole.
    void count_once(const Round& round, Report& done) {
        std::unordered_set<std::string_view> merged;
        for (const GroupReport& group : done.groups) {
            merged.insert(group.inputs.begin(), group.inputs.end());
        }
        for (const Group& group : round.packing.groups) {
            for (const Input& input : group.inputs) {
                if (written_.contains(input.path) && merged.contains(input.path)) {
                    --done.files_in;
                    --report_.files_out;
                    done.bytes_in -= input.bytes;
                    report_.bytes_out -= input.bytes;
                }
            }
        }
        const PackingRules rules{.target_bytes = round.target_bytes};
        for (const GroupReport& group : done.groups) {
            written_.insert(group.outputs.begin(), group.outputs.end());
            if (group.outputs.size() > 1 || rules.is_small(group.bytes_out)) {
                admitted_.insert(group.outputs.begin(), group.outputs.end());
            }
        }
    }

    const std::function<Round(const RoundRequest&)>* plan_;
    RunOptions options_;
    /// The files that were there at the start and have not been tried, and those of its own that may be small.
    std::unordered_set<std::string> admitted_;
    std::unordered_set<std::string> written_;
    std::optional<std::uint64_t> budget_;
    std::optional<Error> commit_error_;
    Report report_;
};

}  // namespace detail

DREDGE_INLINE Admit admitting(const std::optional<std::vector<std::string>>& only_files) {
    if (!only_files) {
        return [](const std::string& /*path*/) { return true; };
    }
    return [only = std::unordered_set(only_files->begin(), only_files->end())](const std::string& path) {
        return only.contains(path);
    };
}

DREDGE_INLINE Report run_rounds(const std::function<Round(const RoundRequest&)>& plan, const CompactOptions& wanted,
                                const RunOptions& options) {
    return detail::RoundRunner(plan, options).run(wanted);
}

}  // namespace dredge::rewrite
