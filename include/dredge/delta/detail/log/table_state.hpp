#pragma once

#include <dredge/delta/detail/log/logged_files.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>

namespace dredge::delta::detail {

/// One listing of a log, and what has been read from it so far. Any thread may use it.
class TableState {
public:
    TableState(const AnyFs& fs, std::string_view table, std::size_t threads) : log_(fs, table, threads) {}

    [[nodiscard]] const Log& log() const { return log_; }

    /// The latest version, with at least that much read.
    const Replay& latest(Reading reading) {
        const std::scoped_lock lock(replay_mutex_);
        std::optional<Replay>& replay = with_files_ || reading != Reading::table_only ? with_files_ : table_only_;
        if (!replay) {
            replay = replay_latest(log_, reading);
        }
        return *replay;
    }

    /// The replay that `LoggedFiles` needs. Without a checkpoint, the history has every file.
    const Replay& latest_for_history() {
        return latest(log_.checkpoints().empty() ? Reading::table_only : Reading::files);
    }

    /// Calls `use(LoggedFiles&)`, one caller at a time. No file is marked as existing or planned at the start.
    template <class Use>
    auto with_logged_files(Time now, Use use) {
        const Replay& replay = latest_for_history();
        const std::scoped_lock lock(files_mutex_);
        recent_.files.reset();
        return use(whole_.read(log_, replay, now));
    }

    /// Where each commit costs a request, it calls `use` with the files that the newest checkpoint and the commits
    /// after it name, if those tell of every removal since `cutoff`. False if it did not, or if `use` says that they
    /// are not enough.
    template <class Use>
    bool try_recent_files(Time now, Time cutoff, Use use) {
        const Replay& replay = latest_for_history();
        const std::scoped_lock lock(files_mutex_);
        if (whole_.files || !log_.fs().traits().has_list_tree || !may_pass_over_covered_commits(replay)) {
            return false;
        }
        if (!recent_log_) {
            recent_log_.emplace(log_, *replay.checkpoint);
        }
        LoggedFiles& files = recent_.read(*recent_log_, replay, now);
        return files.history().removals_known_since <= cutoff && use(files);
    }

    /// Reads ahead for `try_recent_files`, or where that will not do, for `with_logged_files`.
    void index_files(Time now, Time cutoff) {
        const auto nothing = [](LoggedFiles& /*files*/) { return true; };
        if (!try_recent_files(now, cutoff, nothing)) {
            with_logged_files(now, nothing);
        }
    }

    /// A listing of the table's folder has shown that no other table shares it.
    [[nodiscard]] bool is_alone() const { return is_alone_; }
    void mark_alone() { is_alone_ = true; }

private:
    struct ReadFiles {
        std::optional<LoggedFiles> files;
        Time time{};

        LoggedFiles& read(const Log& log, const Replay& latest, Time now) {
            if (!files || time != now) {
                files.emplace(log, latest, now);
                time = now;
            }
            files->index().for_each([](LoggedFile& file) { file.exists = file.is_planned = false; });
            return *files;
        }
    };

    /// A commit that is younger than the checkpoint which covers it may have come too late to be in that.
    [[nodiscard]] bool may_pass_over_covered_commits(const Replay& latest) const {
        if (latest.checkpoint == nullptr || !latest.notices.empty()) {
            return false;
        }
        const auto covered = log_.commits_between(0, latest.checkpoint->version);
        return !covered.empty() && std::ranges::all_of(covered, [&](const LogFile* commit) {
            const auto next =
                std::ranges::upper_bound(log_.checkpoints(), commit->parsed.version, {}, &Checkpoint::version);
            return commit->parsed.version == latest.checkpoint->version ||
                   commit->modified <= next->parts.front().modified;
        });
    }

    Log log_;
    std::mutex replay_mutex_;
    std::optional<Replay> table_only_;
    std::optional<Replay> with_files_;
    std::mutex files_mutex_;
    ReadFiles whole_;
    std::optional<Log> recent_log_;
    ReadFiles recent_;
    std::atomic<bool> is_alone_{false};
};

}  // namespace dredge::delta::detail
