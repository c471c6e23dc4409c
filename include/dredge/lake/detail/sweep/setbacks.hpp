#pragma once

#include <dredge/lake/detail/common.hpp>
#include <dredge/lake/jobs.hpp>

#include <algorithm>
#include <optional>
#include <string>

namespace dredge::lake::detail {

inline void record_error(TableOutcome& table, std::string_view job, const Error& error) {
    const Outcome outcome = outcome_of(error);
    table.setbacks.push_back({std::string(job), outcome, {.text = error.what()}});
    if (!table.error || (outcome == Outcome::failed && outcome_of(*table.error) != outcome)) {
        table.error = error;
    }
}

/// For a job whose traits make a refusal a notice.
inline bool record_as_notice(TableOutcome& table, const AnyJob& job, const Error& error) {
    if (error.kind() != ErrorKind::refused || job.traits().when_refused.empty()) {
        return false;
    }
    table.notices.push_back(std::string(job.traits().when_refused) + ": " + error.message() + ".");
    table.setbacks.push_back({std::string(job.name()), Outcome::skipped, {"unsafe_here"_code, error.message()}});
    return true;
}

inline void defer(TableOutcome& table, std::string_view job, const std::string& budget, std::uint64_t files,
                  std::uint64_t bytes) {
    const Reason reason{"over_budget"_code, "the budget's " + budget + " leaves it for the next run"};
    table.setbacks.push_back({std::string(job), Outcome::deferred, reason, files, bytes});
}

/// Records that the job is left out, if the one that it depends on has not done its part.
inline bool lacks_its_dependency(TableOutcome& table, const AnyJob& job) {
    const std::string needed(job.traits().depends_on);
    const bool lacks_it = !needed.empty() && std::ranges::any_of(table.setbacks, [&](const Setback& setback) {
        return setback.job == needed && (setback.outcome == Outcome::failed || setback.outcome == Outcome::refused);
    });
    if (lacks_it) {
        table.setbacks.push_back({std::string(job.name()),
                                  Outcome::skipped,
                                  {"earlier_failure"_code, "not tried: it must follow a " + needed}});
    }
    return lacks_it;
}

/// After these nobody knows what state the table is in, or the sweep is to end.
inline bool halts_table(const Error& error) {
    return error.kind() == ErrorKind::corrupt || error.kind() == ErrorKind::unknown_outcome ||
           error.kind() == ErrorKind::cancelled;
}

inline void forget_held_names(Findings& findings) {
    for (Held& held : findings.held) {
        held.named = std::vector<HeldFile>();
    }
}

}  // namespace dredge::lake::detail
