#pragma once

#include <dredge/delta/detail/log/logged_files.hpp>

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
        if (!files_ || files_time_ != now) {
            files_.emplace(log_, replay, now);
            files_time_ = now;
        }
        files_->index().for_each([](LoggedFile& file) { file.exists = file.is_planned = false; });
        return use(*files_);
    }

    /// A listing of the table's folder has shown that no other table shares it.
    [[nodiscard]] bool is_alone() const { return is_alone_; }
    void mark_alone() { is_alone_ = true; }

private:
    Log log_;
    std::mutex replay_mutex_;
    std::optional<Replay> table_only_;
    std::optional<Replay> with_files_;
    std::mutex files_mutex_;
    std::optional<LoggedFiles> files_;
    Time files_time_{};
    std::atomic<bool> is_alone_{false};
};

}  // namespace dredge::delta::detail
