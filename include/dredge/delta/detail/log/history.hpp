#pragma once

#include <dredge/delta/detail/log/log.hpp>
#include <dredge/delta/detail/log/properties.hpp>

#include <boost/unordered/unordered_flat_map.hpp>

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace dredge::delta::detail {

struct LoggedVersion {
    std::int64_t version = 0;
    std::optional<Time> in_commit_timestamp{};
    std::string problem{};  ///< Why the log cannot rebuild it; empty if it can.
};

/// A run of versions in which a file is live, as positions in `History::versions`.
struct Lifetime {
    const FileAction* file;
    std::size_t first;
    std::size_t end;
};

/// Everything that the log still says, from one forward pass over it.
struct History {
    std::vector<LoggedVersion> versions;
    std::vector<Lifetime> lifetimes;
    /// What the pointers point into. A remove without a timestamp has been given its commit's.
    std::deque<ActionBatch> batches;
    /// Every removal since this time is among the batches. Checkpoints drop older ones.
    Time removals_known_since = Time::min();
    /// A listed commit that is damaged, that its checksum contradicts, or that another cleaner has since removed.
    std::optional<Error> unreadable_commit;
};

class HistoryReader {
public:
    HistoryReader(const Log& log, Time now)
        : log_(&log), now_(now), checksum_(log.newest_checksum(0, log.latest_version())) {}

    History read() && {
        read_commits();
        for (const LogFile& file : log_->files()) {
            const std::int64_t version = file.parsed.version;
            const bool is_new = history_.versions.empty() || version > history_.versions.back().version;
            if (is_new && (file.is(LogKind::commit) ||
                           (file.is(LogKind::checkpoint) && !log_->checkpoints_at(version).empty()))) {
                step_to(version);
            }
        }
        end_all_lifetimes();

        const auto gap = log_->last_gap(0, log_->latest_version());
        const LogFile* oldest_unbroken = gap ? log_->commit(*gap + 1) : nullptr;
        if (!gap) {
            history_.removals_known_since = Time::min();
        } else if (oldest_unbroken != nullptr) {
            history_.removals_known_since = std::min(history_.removals_known_since, oldest_unbroken->modified);
        }
        return std::move(history_);
    }

private:
    /// A wider gap is not listed version by version.
    static constexpr std::int64_t widest_listed_gap = 10'000;

    /// Commit i of the log becomes batch i.
    void read_commits() {
        const auto& commits = log_->commits();
        history_.batches.resize(commits.size());
        commit_errors_.resize(commits.size());
        log_->pace_for(commits).for_each(commits.size(), [&](std::size_t i) {
            try {
                history_.batches[i] = log_->read_json(*commits[i]);
            } catch (const Error& error) {
                if (!is_damage(error)) {
                    throw;
                }
                commit_errors_[i] = error;
            }
            for (FileAction& file : history_.batches[i].files) {
                if (file.role == FileRole::remove && file.modified == Time{}) {
                    file.modified = commits[i]->modified;
                }
            }
        });
    }

    void step_to(std::int64_t version) {
        const std::int64_t expected = history_.versions.empty() ? 0 : history_.versions.back().version + 1;
        if (version != expected) {
            break_history("commit " + std::to_string(version - 1) + " is gone, and no checkpoint replaces it");
            const bool is_listed = expected != 0 && version - expected <= widest_listed_gap;
            for (std::int64_t lost = expected; is_listed && lost < version; ++lost) {
                history_.versions.push_back({.version = lost, .problem = "its commit is gone"});
            }
        }
        LoggedVersion entry{.version = version};
        if (log_->commit(version) == nullptr) {
            break_history("commit " + std::to_string(version) + " is gone");
        } else if (const std::size_t index = next_commit_++; commit_errors_[index]) {
            break_history("commit " + std::to_string(version) + " is damaged: " + commit_errors_[index]->message());
            history_.unreadable_commit = commit_errors_[index];
        } else {
            entry.in_commit_timestamp = history_.batches[index].in_commit_timestamp;
            if (problem_.empty()) {
                apply_batch(history_.batches[index]);
                check_against_checksum(version);
            }
        }
        for (const Checkpoint& checkpoint : log_->checkpoints_at(version)) {
            if (!problem_.empty()) {
                restart_from(checkpoint);
            }
        }
        entry.problem = problem_;
        history_.versions.push_back(std::move(entry));
    }

    /// The newest checksum is enough: whatever an earlier commit lost is still missing there.
    void check_against_checksum(std::int64_t version) {
        if (checksum_ == nullptr || checksum_->parsed.version != version) {
            return;
        }
        Totals totals;
        for (const auto& [key, position] : live_) {
            totals.add(*history_.lifetimes[position].file);
        }
        if (const auto error = log_->read_checksum(*checksum_).contradiction(totals)) {
            break_history("its files are not those that " + checksum_->name + " counts");
            history_.unreadable_commit = error;
        }
    }

    void restart_from(const Checkpoint& checkpoint) {
        CheckpointActions actions;
        try {
            actions = log_->read_checkpoint(checkpoint, Reading::files);
        } catch (const Error& error) {
            if (!is_damage(error)) {
                throw;
            }
            problem_ = "checkpoint " + std::to_string(checkpoint.version) + " is damaged: " + error.message();
            return;
        }
        problem_.clear();
        for (ActionBatch& batch : actions.batches) {
            begin_lifetimes(history_.batches.emplace_back(std::move(batch)));
        }
        const Time written = std::min(now_, checkpoint.parts.front().modified);
        history_.removals_known_since = time_before(written, tombstone_retention(actions.table.metadata->value));
    }

    /// How long a checkpoint with this metadata kept tombstones, at the least.
    [[nodiscard]] Duration tombstone_retention(const Metadata& metadata) const {
        try {
            return Properties(log_->table(), metadata).file_retention().length;
        } catch (const Error&) {
            return Duration::zero();
        }
    }

    void apply_batch(const ActionBatch& commit) {
        for (const FileAction& file : commit.files) {
            const auto live = file.role == FileRole::remove ? live_.find(FileKey(file)) : live_.end();
            if (live != live_.end()) {
                history_.lifetimes[live->second].end = history_.versions.size();
                live_.erase(live);
            }
        }
        begin_lifetimes(commit);
    }

    void begin_lifetimes(const ActionBatch& batch) {
        if (batch.files.size() > live_.size()) {
            live_.reserve(live_.size() + batch.files.size());
        }
        for (const FileAction& file : batch.files) {
            if (file.role != FileRole::add) {
                continue;
            }
            if (const auto [live, is_new] = live_.try_emplace(FileKey(file), history_.lifetimes.size()); is_new) {
                history_.lifetimes.push_back({&file, history_.versions.size(), still_live});
            } else {
                history_.lifetimes[live->second].file = &file;
            }
        }
    }

    void end_all_lifetimes() {
        for (; ended_ < history_.lifetimes.size(); ++ended_) {
            history_.lifetimes[ended_].end = std::min(history_.lifetimes[ended_].end, history_.versions.size());
        }
        live_.clear();
    }

    void break_history(std::string problem) {
        end_all_lifetimes();
        problem_ = std::move(problem);
    }

    static constexpr std::size_t still_live = SIZE_MAX;

    const Log* log_;
    Time now_;
    const LogFile* checksum_;
    History history_;
    std::vector<std::optional<Error>> commit_errors_;
    std::size_t next_commit_ = 0;
    std::size_t ended_ = 0;  // The lifetimes before this one all have their end.
    boost::unordered_flat_map<FileKey, std::size_t, FileKey::Hash> live_;
    std::string problem_;
};

}  // namespace dredge::delta::detail
