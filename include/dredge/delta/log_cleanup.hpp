#pragma once

#include <dredge/core/apply.hpp>
#include <dredge/core/clock.hpp>
#include <dredge/delta/detail/cleanup/checkpoint_frame.hpp>
#include <dredge/delta/detail/cleanup/expiry.hpp>

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace dredge::delta {

struct ExpiredLogOptions {
    /// 0 is one for each core. With 1 no thread is started, and only the caller's uses the file system.
    std::size_t threads = 0;
    /// Once it is set, the call throws `cancelled` in place of the next round of deletes.
    std::stop_token stop{};
    /// Called on the caller's thread after each round, with the files handled and the total.
    std::function<void(std::size_t, std::size_t)> progress{};
};

/// Deletes the commits and checkpoints that are older than `retention` and that no unexpired
/// version needs, as Delta Kernel's `cleanupExpiredLogs` does. Returns how many it deleted.
///
/// Like Kernel's, it goes by file names and times and knows no table properties or features; it
/// needs no library either. `plan_cleanup` is the table-aware form. An unfinished, empty or
/// truncated checkpoint is never relied on.
///
/// It has Kernel's hazards too. If `retention` is shorter than the slowest write, that writer can
/// take a freed version number, be told that it succeeded, and lose its commit. A `_last_checkpoint`
/// that lags is left naming a deleted checkpoint. `plan_cleanup` guards against both.
///
/// Throws `invalid_argument` for a negative retention, `not_found` if there is no log, and `io` if
/// a listing or a delete fails. Running it again after a failure finishes the job.
template <FileSystem Fs, WallClock C>
std::size_t cleanup_expired_logs(const Fs& fs, const C& clock, std::string_view table, Duration retention,
                                 const ExpiredLogOptions& options) {
    const Time cutoff = detail::retention_cutoff(time_now(clock), retention);
    const std::string folder = join_path(table, detail::delta_mark);

    std::vector<detail::LogFile> log;
    fs.list(folder, detail::first_log_name,
            [&](FileInfo&& file) { return detail::is_expired(log.emplace_back(std::move(file)), cutoff); });
    if (log.empty()) {
        detail::throw_not_a_table(table);
    }

    const auto is_whole = [&](const detail::Checkpoint& checkpoint) {
        return detail::has_whole_frames(fs, folder, checkpoint);
    };
    const auto first_kept = detail::newest_trusted(detail::expired_checkpoints(log, cutoff), is_whole);

    return dredge::detail::apply_or_throw(
        fs, table, detail::superseded_files(log, first_kept.value_or(0)),
        {.threads = options.threads, .stop = options.stop, .progress = options.progress});
}

template <FileSystem Fs, WallClock C>
std::size_t cleanup_expired_logs(const Fs& fs, const C& clock, std::string_view table, Duration retention) {
    return delta::cleanup_expired_logs(fs, clock, table, retention, {});
}

}  // namespace dredge::delta
