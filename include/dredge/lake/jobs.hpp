#pragma once

#include <dredge/core/plan.hpp>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::detail {
class Claims;
}

// The plans and receipts of whole tables, as plain values.
namespace dredge::lake {

/// In the order in which a sweep runs them. The first three are Delta's, the rest Iceberg's.
enum class Job { vacuum, checkpoint, cleanup, expire, orphans };

[[nodiscard]] constexpr std::string_view to_string(Job job) {
    constexpr std::array<std::string_view, 5> names{"vacuum", "checkpoint", "cleanup", "expire", "orphans"};
    return names.at(static_cast<std::size_t>(job));
}

[[nodiscard]] constexpr RootKind format_of(Job job) {
    return job <= Job::cleanup ? RootKind::delta : RootKind::iceberg;
}

/// What a job was told, so that it can be planned again. Each job reads the fields that it has.
struct JobSettings {
    std::optional<Duration> retention{};
    std::optional<std::int64_t> keep_last{};
    std::vector<std::int64_t> snapshot_ids{};
    bool force = false;
    bool log_only = false;
    bool unknown_files = false;
};

struct JobPlan {
    Job job = Job::vacuum;
    JobSettings settings{};
    Plan plan{};  ///< A checkpoint's has no files.
};

struct JobReceipt {
    Job job = Job::vacuum;
    Receipt receipt{};
};

/// What a table's plan and its receipt both tell.
struct TableOutcome {
    std::string path{};
    RootKind format = RootKind::delta;
    std::string catalog_name{};  ///< Empty unless a catalog owns the table.
    std::string skip_reason{};   ///< Why its jobs are deliberately not run, if they are not.
    std::vector<std::string> notices{};
    std::optional<Error> error{};
};

struct TablePlan : TableOutcome {
    std::vector<JobPlan> jobs{};
    /// What the lake's tables needed when it was made, so that `apply_sweep` reads only those that changed.
    std::shared_ptr<const dredge::detail::Claims> claims{};

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const JobPlan& job : jobs) {
            total += job.plan.bytes();
        }
        return total;
    }

    [[nodiscard]] std::size_t file_count() const {
        std::size_t count = 0;
        for (const JobPlan& job : jobs) {
            count += job.plan.file_count();
        }
        return count;
    }
};

/// The jobs that ran. After one that fails or is stopped, the table's later jobs do not run.
struct TableReceipt : TableOutcome {
    std::vector<JobReceipt> jobs{};

    [[nodiscard]] bool ok() const {
        return !error && std::ranges::all_of(jobs, [](const JobReceipt& job) { return job.receipt.ok(); });
    }

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const JobReceipt& job : jobs) {
            total += job.receipt.bytes();
        }
        return total;
    }
};

}  // namespace dredge::lake
