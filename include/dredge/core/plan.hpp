#pragma once

#include <dredge/core/roots.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dredge {

struct PlannedFile {
    std::string path;  ///< Relative to the plan's root.
    std::uint64_t bytes = 0;
    std::string reason{};

    bool operator==(const PlannedFile&) const = default;
};

/// Files that may go in any order.
using Stage = std::vector<PlannedFile>;

/// Files that stay although they look like waste, and what keeps them.
struct Held {
    std::string reason;
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

/// A setting that shaped a plan, and where its value came from.
struct Setting {
    std::string name;
    std::string value;
    std::string origin;
};

/// What a plan and its receipt both tell.
struct Findings {
    std::string root{};
    RootKind kind = RootKind::delta;
    /// The Delta version or Iceberg snapshot that was current when the plan was made.
    std::optional<std::int64_t> version{};
    /// The versions or snapshots that read now, and will not once every planned file is gone.
    std::vector<std::int64_t> versions_lost{};
    std::vector<Held> held{};
    std::vector<Setting> settings{};
    /// Things that the user should know, as whole sentences.
    std::vector<std::string> notices{};
    /// The table's current state could only be guessed, so its cleaner refuses to act.
    bool is_guess = false;
};

/// What a cleaner would delete. Making one changes nothing; `apply` carries it out.
struct Plan : Findings {
    /// A stage starts only when the one before it has wholly succeeded.
    std::vector<Stage> stages{};
    /// A later commit could revive these files, so `apply` insists on a `Guard`.
    bool needs_guard = false;

    [[nodiscard]] std::size_t file_count() const {
        std::size_t count = 0;
        for (const Stage& stage : stages) {
            count += stage.size();
        }
        return count;
    }

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const Stage& stage : stages) {
            for (const PlannedFile& file : stage) {
                total += file.bytes;
            }
        }
        return total;
    }
};

struct Failure {
    std::string path;  ///< Relative to the root; empty if no single file is at fault.
    std::string error;
};

/// What really happened. Planned files that were spared or never tried are counted in `held`.
/// If the run stopped early, `versions_lost` is the most that it can have cost.
struct Receipt : Findings {
    std::vector<PlannedFile> removed{};
    std::vector<Failure> failed{};
    /// The caller stopped the run before its end.
    bool cancelled = false;

    [[nodiscard]] bool ok() const { return failed.empty() && !cancelled; }

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = 0;
        for (const PlannedFile& file : removed) {
            total += file.bytes;
        }
        return total;
    }
};

namespace detail {

/// Counts files under `reason`, adding the entry if it is new.
inline void hold(std::vector<Held>& held, std::string_view reason, std::uint64_t bytes, std::uint64_t files = 1) {
    auto entry = std::ranges::find(held, reason, &Held::reason);
    if (entry == held.end()) {
        entry = held.insert(entry, {.reason = std::string(reason)});
    }
    entry->files += files;
    entry->bytes += bytes;
}

}  // namespace detail
}  // namespace dredge
