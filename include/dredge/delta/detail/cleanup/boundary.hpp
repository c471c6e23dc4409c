#pragma once

#include <dredge/core/plan.hpp>
#include <dredge/delta/detail/log/commit_times.hpp>
#include <dredge/delta/detail/log/replay.hpp>
#include <dredge/delta/features.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::delta::detail {

/// Finds the checkpoint that a cleanup may rely on, and remembers why a newer one would not do.
class CleanupBoundary {
public:
    /// No commit made after `settled` goes, whatever the `cutoff`.
    CleanupBoundary(const Log& log, const Replay& latest, Time cutoff, Time settled)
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
        if (first_kept == log_->latest_version()) {
            return {"latest_version"_code, "expired, but they are the latest version, which always stays"};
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

    const Log* log_;
    Time cutoff_;
    CommitTimes times_;
    std::int64_t protected_before_ = 0;
    std::int64_t first_fresh_ = 0;
    std::optional<Reason> obstacle_;
};

}  // namespace dredge::delta::detail
