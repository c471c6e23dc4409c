#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/time.hpp>
#include <dredge/delta/detail/cleanup/log_litter.hpp>
#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/owners.hpp>
#include <dredge/delta/options.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta {

namespace detail {

/// Finds the checkpoint that a cleanup may rely on, and remembers why a newer one would not do.
template <FileSystem Fs>
class CleanupBoundary {
public:
    /// No commit made after `settled` goes, whatever the `cutoff`.
    CleanupBoundary(const Log<Fs>& log, const Replay& latest, Time cutoff, Time settled)
        : log_(&log), cutoff_(cutoff), times_(log, latest.metadata()) {
        const auto fresh =
            std::ranges::find_if(log.commits(), [&](const LogFile* commit) { return !is_expired(*commit, settled); });
        first_fresh_ = fresh == log.commits().end() ? INT64_MAX : (*fresh)->parsed.version;
        if (has_feature(latest.protocol(), "checkpointProtection")) {
            protected_before_ = Properties(log.table(), latest.metadata()).number(protection_property).value_or(0);
        }
    }

    /// The oldest version that stays. 0 if nothing can go.
    std::int64_t find() {
        const auto& files = log_->files();
        const auto first = std::ranges::lower_bound(files, first_log_name, {}, &FileInfo::name);
        std::vector<Checkpoint> candidates = expired_checkpoints({first, files.end()}, cutoff_);
        // Twins are judged together, and a checkpoint with nothing before it need not be opened.
        const auto twins = std::ranges::unique(candidates, {}, &Checkpoint::version);
        candidates.erase(twins.begin(), twins.end());
        const auto oldest = std::ranges::find_if(files, [](const LogFile& file) { return !file.is(LogKind::other); });
        const auto trusts = [&](const Checkpoint& checkpoint) {
            const auto objection =
                checkpoint.version > oldest->parsed.version ? objection_to(checkpoint.version) : std::nullopt;
            if (objection && !obstacle_) {
                obstacle_ = objection;
            }
            return !objection;
        };
        return newest_trusted(candidates, trusts).value_or(0);
    }

    /// Why the expired files from `first_kept` on stay.
    [[nodiscard]] Reason explain(std::int64_t first_kept) const {
        if (obstacle_) {
            return *obstacle_;
        }
        const auto next = std::ranges::upper_bound(log_->checkpoints(), first_kept, {}, &Checkpoint::version);
        if (next == log_->checkpoints().end()) {
            return {"no_checkpoint"_code,
                    "expired, but no later checkpoint replaces them; see function `write_checkpoint`"};
        }
        return {"checkpoint_not_expired"_code, "expired, but needed until checkpoint " + std::to_string(next->version) +
                                                   " and every file before it expire"};
    }

private:
    static constexpr std::string_view protection_property = "delta.requireCheckpointProtectionBeforeVersion";

    [[nodiscard]] std::optional<Reason> objection_to(std::int64_t version) const {
        const std::string checkpoint = "checkpoint " + std::to_string(version);
        if (version < protected_before_) {
            return Reason{"checkpoint_protection"_code, std::string(protection_property) +
                                                            " keeps them until a checkpoint at " +
                                                            std::to_string(protected_before_) + " or later expires"};
        }
        if (version > first_fresh_) {
            return Reason{"writer_grace"_code,
                          "the last day of commits stays, because a slow writer could take a freed number and lose its "
                          "commit; option `force` lifts this"};
        }
        if (const auto gap = log_->last_gap(version + 1, log_->latest_version())) {
            return Reason{"broken_log"_code, "commit " + std::to_string(*gap) + " is missing, so the log after " +
                                                 checkpoint + " is broken"};
        }
        for (const LogFile* commit : log_->commits_between(version + 1, log_->latest_version())) {
            if (commit->bytes == 0) {
                return Reason{"broken_log"_code, "commit " + std::to_string(commit->parsed.version) +
                                                     " is empty, so the log after " + checkpoint + " is broken"};
            }
        }
        // Time travel to the cutoff must land on this version or a later one.
        if (const auto commits = log_->commits_between(0, version); !commits.empty()) {
            const LogFile& commit = *commits.back();
            if (!is_expired(commit, cutoff_)) {
                return Reason{"checkpoint_not_expired"_code,
                              "the commit of " + checkpoint + " is within the retention"};
            }
            if (times_.is_stamped(commit.parsed.version) && times_.read(*log_, commit) > cutoff_) {
                return Reason{"checkpoint_not_expired"_code,
                              "the in-commit timestamp of " + checkpoint + " is within the retention"};
            }
        }
        for (const Checkpoint& twin : log_->checkpoints_at(version)) {
            if (const auto damage = log_->damage_in(twin)) {
                return Reason{"damaged_checkpoint"_code, checkpoint + " is damaged: " + *damage};
            }
        }
        return std::nullopt;
    }

    const Log<Fs>* log_;
    Time cutoff_;
    CommitTimes times_;
    std::int64_t protected_before_ = 0;
    std::int64_t first_fresh_ = 0;
    std::optional<Reason> obstacle_;
};

/// The versions before `first_kept` that the log can rebuild now, judging by its file names.
inline std::vector<std::int64_t> replayable_before(const LogListing& log, std::int64_t first_kept) {
    std::vector<std::int64_t> versions;
    for (const LogFile& file : log.files()) {
        const std::int64_t version = file.parsed.version;
        const std::int64_t previous = versions.empty() ? -1 : versions.back();
        const bool continues = file.is(LogKind::commit) && version == previous + 1;
        const bool restarts = file.is(LogKind::checkpoint) && !log.checkpoints_at(version).empty();
        if (version < first_kept && version > previous && (continues || restarts)) {
            versions.push_back(version);
        }
    }
    return versions;
}

/// Counts the commits and checkpoints that stay, under the reason for each.
inline void hold_remaining(const LogListing& log, std::int64_t first_kept, Time cutoff, const Reason& why_expired_stay,
                           Plan& plan) {
    const Reason why_young_stay{"within_retention"_code,
                                "within the retention, which reaches back to " + format_time(cutoff)};
    for (const LogFile& file : log.files()) {
        if ((file.is(LogKind::commit) || file.is(LogKind::checkpoint)) && file.parsed.version >= first_kept) {
            hold(plan.held, is_expired(file, cutoff) ? why_expired_stay : why_young_stay, file.bytes);
        }
    }
}

/// Records the retention in `plan`, and returns the time before which files have expired.
inline Time cleanup_cutoff(const Properties& properties, const CleanupOptions& options, Time now, Plan& plan) {
    const Retention retention =
        options.retention ? retention_from(*options.retention, "given for this run") : properties.log_retention();
    const Time cutoff = retention_cutoff(now, retention.length);
    if (retention.length < writer_grace && options.force) {
        plan.notices.emplace_back(
            "With a retention under 24 hours, a writer that is still running can take a freed number and lose its "
            "commit.");
    }
    plan.settings.push_back(retention.setting);
    return cutoff;
}

/// The caller has made sure that no other table shares the root.
template <FileSystem Fs>
Plan plan_cleanup(const Log<Fs>& log, const Replay& latest, const std::vector<FileInfo>& sidecars, Time now,
                  const CleanupOptions& options) {
    Plan plan = start_plan(log, latest, options.surroundings);
    const Properties properties(log.table(), latest.metadata());
    const Time cutoff = cleanup_cutoff(properties, options, now, plan);
    const Reason obstacle =
        properties.flag("delta.enableExpiredLogCleanup").value_or(true)
            ? options.surroundings.why_kept(delta_mark)
            : Reason{"cleanup_disabled"_code, "the table property delta.enableExpiredLogCleanup is false"};
    if (!obstacle.empty()) {
        hold_remaining(log, 0, Time::max(), obstacle, plan);
        return plan;
    }
    CleanupBoundary<Fs> boundary(log, latest, cutoff, options.force ? Time::max() : time_before(now, writer_grace));
    const std::int64_t first_kept = boundary.find();
    plan.stages = superseded_files(log.files(), first_kept);
    plan.versions_lost = replayable_before(log, first_kept);
    hold_remaining(log, first_kept, cutoff, boundary.explain(first_kept), plan);
    LitterPlanner<Fs>(log, plan, first_kept).add_all(sidecars, cutoff, now);
    return plan;
}

template <FileSystem Fs>
std::vector<FileInfo> list_sidecars(const Fs& fs, std::string_view table) {
    return list_folder(fs, join_path(table, in_log(sidecar_folder)));
}

}  // namespace detail

/// Throws `refused` for a retention under 24 hours without `force`. Call it on options that a person
/// typed, who would otherwise find that `plan_cleanup` keeps more than they asked.
inline void require_safe_retention(std::string_view table, const CleanupOptions& options) {
    if (options.retention && *options.retention < detail::writer_grace && !options.force) {
        throw Error(ErrorKind::refused, table,
                    "with a log retention under 24 hours, a slow writer could take a freed version number and lose "
                    "its commit; add option `force` if nothing is writing");
    }
}

/// Plans the removal of expired log files, obeying the table's properties and features. It relies
/// on a checkpoint only after decoding all of it, and keeps the last day of commits unless forced.
/// When nothing can go, `held` says why.
///
/// Throws `refused` for a table that a catalog or another system manages or a property that it cannot
/// read, and `unsupported` for an unknown feature. Carry the plan out with `dredge::apply`.
template <FileSystem Fs, Clock C>
[[nodiscard]] Plan plan_cleanup(const Fs& fs, const C& clock, std::string_view table,
                                const CleanupOptions& options = {}) {
    const Time now = clock.now();
    const std::vector<FileInfo> sidecars = detail::list_sidecars(fs, table);
    const detail::Log<Fs> log(fs, table, options.threads);
    const detail::Replay latest = detail::replay_latest(log, detail::Reading::table_only);
    Plan plan = detail::plan_cleanup(log, latest, sidecars, now, options);
    detail::require_own_log(log, latest);
    return plan;
}

}  // namespace dredge::delta
