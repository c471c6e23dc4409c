#pragma once

#include <dredge/core/size.hpp>
#include <dredge/lake/doctor/account.hpp>
#include <dredge/lake/jobs.hpp>
#include <dredge/table/inventory.hpp>

#include <optional>
#include <string>
#include <vector>

namespace dredge::lake {

/// Until a run is this old, its trash is someone's way back, and Dredge does not advise emptying it.
inline constexpr Duration settled_trash_age = std::chrono::days{7};

struct Advice {
    std::string finding;
    std::string command;  ///< For a POSIX shell, with every name quoted. Empty if Dredge cannot help.
};

using dredge::HistoryPoint;

struct Health {
    std::string name{};
    /// What a sweep would do now. Its `bytes()` are the table's reclaimable bytes.
    TablePlan plan{};

    std::uint64_t live_files = 0;
    std::uint64_t live_bytes = 0;
    std::uint64_t history_bytes = 0;  ///< Data that only earlier versions need.
    std::uint64_t orphan_bytes = 0;   ///< Data that no version needs, whatever its age.
    std::uint64_t trash_bytes = 0;
    std::uint64_t missing_files = 0;  ///< Files of the latest version that are not there.
    SizeSpread sizes{};               ///< Of the live files.

    std::uint64_t log_files = 0;  ///< Delta's log, Iceberg's metadata or Hudi's timeline.
    std::uint64_t log_bytes = 0;
    std::vector<HistoryPoint> history{};  ///< Oldest first.
    std::vector<Advice> advice{};
    std::uint64_t old_trash_bytes = 0;  ///< The part of the trash that is over `settled_trash_age` old.
    /// As in `Inventory`. A sweep needs a policy to free these.
    std::uint64_t unmerged_bytes = 0;
    std::uint64_t cleanable_bytes = 0;
    std::optional<Time> travels_since{};

    /// Of its folder, without the tables inside it; and of its files that lie in no table's folder.
    ByteAccount account{};
    /// What a compaction in a sweep would do. Nothing if it would do nothing, or if that was not asked.
    std::optional<Rewriting> compaction{};

    /// The time from which every version reads, and can be asked for by its time. Nothing if the latest does not.
    [[nodiscard]] std::optional<Time> readable_since() const {
        const auto broken =
            std::find_if(history.rbegin(), history.rend(), [](const HistoryPoint& point) { return !point.readable; });
        if (broken == history.rbegin()) {
            return std::nullopt;
        }
        return std::max(broken.base()->time, travels_since.value_or(Time::min()));
    }

    /// The log's size over the time that it covers, counted as a day at least.
    [[nodiscard]] std::uint64_t log_bytes_per_day() const {
        const auto days =
            history.empty()
                ? 0
                : std::chrono::floor<std::chrono::days>(history.back().time).time_since_epoch().count() -
                      std::chrono::floor<std::chrono::days>(history.front().time).time_since_epoch().count();
        return log_bytes / static_cast<std::uint64_t>(std::max<std::int64_t>(1, days));
    }
};

inline void respell(Health& health, const Spelling& spelling) {
    spelling.apply_to(health.plan);
    spelling.apply_to(health.account.held);
    for (Advice& advice : health.advice) {
        spelling.apply_to(advice.finding);
    }
}

}  // namespace dredge::lake
