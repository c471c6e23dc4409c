#pragma once

#include <dredge/lake/jobs.hpp>
#include <dredge/lake/sweep_options.hpp>

#include <algorithm>
#include <mutex>
#include <optional>
#include <span>

namespace dredge::lake::detail {

/// What a sweep may still do beyond its plans, and until when. Any thread may use it.
class Allowance {
public:
    Allowance(std::span<const TablePlan> plans, const SweepOptions& options, Time now) {
        const Budget budget = options.policy ? options.policy->budget : Budget{};
        files_ = std::min(options.max_files.value_or(UINT64_MAX), budget.max_deleted_files.value_or(UINT64_MAX));
        bytes_ = options.max_bytes.value_or(UINT64_MAX);
        for (const TablePlan& plan : plans) {
            files_ -= std::min<std::uint64_t>(files_, plan.file_count());
            bytes_ -= std::min(bytes_, plan.bytes());
        }
        started_ = options.started.value_or(now);
        length_ = budget.max_time;
    }

    /// Whether `larger` may take the place of `plan`. If so, the difference is spent.
    bool allows_in_place_of(const Plan& larger, const Plan& plan) {
        const std::uint64_t files = larger.file_count() - std::min(larger.file_count(), plan.file_count());
        const std::uint64_t bytes = larger.bytes() - std::min(larger.bytes(), plan.bytes());
        const std::scoped_lock lock(mutex_);
        const bool fits = files <= files_ && bytes <= bytes_;
        files_ -= fits ? files : 0;
        bytes_ -= fits ? bytes : 0;
        return fits;
    }

    [[nodiscard]] bool is_timed() const { return length_.has_value(); }

    [[nodiscard]] bool is_too_late_for(const JobTraits& job, const AnyClock& clock) const {
        return length_ && clock.now() - started_ >= (job.rewrites ? *length_ - (*length_ / 10) : *length_);
    }

private:
    std::mutex mutex_;
    std::uint64_t files_ = 0;
    std::uint64_t bytes_ = 0;
    Time started_{};
    std::optional<Duration> length_;
};

}  // namespace dredge::lake::detail
