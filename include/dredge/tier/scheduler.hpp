#pragma once

#include <dredge/core/schedule.hpp>
#include <dredge/tier/volume.hpp>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

namespace dredge::tier {

/// Runs a volume's compactor on the schedule in its settings, by the volume's clock.
///
/// The automatic schedule acts only if something was deleted or has expired since the last run, and
/// at most once a minute. A cron schedule does not make up for times missed before it was seen.
template <FileSystem Fs, Tier T, Index I, Clock C>
class Scheduler {
public:
    explicit Scheduler(Volume<Fs, T, I, C> volume, CompactionOptions options = {}, JobOptions job = {})
        : volume_(std::move(volume)), options_(options), job_(std::move(job)), last_tick_(volume_.clock().now()) {}

    /// Compacts if a run is due. It reads the settings each time, so a change needs no restart.
    std::optional<CompactionReceipt> tick() {
        const Time now = volume_.clock().now();
        const std::string schedule = volume_.settings().schedule;
        const Time since = std::exchange(last_tick_, now);
        const bool has_rested = !last_run_ || std::chrono::abs(now - *last_run_) >= std::chrono::minutes{1};
        const bool is_due =
            schedule == "auto" ? has_rested && volume_.needs_compaction() : Schedule(schedule).next_after(since) <= now;
        if (!is_due) {
            return std::nullopt;
        }
        last_run_ = now;
        return volume_.compact(options_, job_);
    }

    /// Ticks every second until the job's stop token asks it to end. A failure does not end it.
    void run(const std::function<void(const CompactionReceipt&)>& on_done,
             const std::function<void(const Error&)>& on_error) {
        do {
            try {
                if (const auto receipt = tick()) {
                    on_done(*receipt);
                }
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::cancelled) {
                    on_error(error);
                }
            }
        } while (dredge::detail::pause(std::chrono::seconds{1}, job_.stop));
    }

private:
    Volume<Fs, T, I, C> volume_;
    CompactionOptions options_;
    JobOptions job_;
    Time last_tick_;
    std::optional<Time> last_run_;
};

}  // namespace dredge::tier
