#pragma once

#include <dredge/core/roots.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dredge {

struct PlannedFile {
    std::string path;  ///< Relative to the plan's root; whole if it lies in one of the plan's `places`.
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
    /// Tells the table from another that later takes its place. Empty if it has no id.
    std::string table_id{};
    /// The folders outside the root in which planned files lie.
    std::vector<std::string> places{};
    /// A planned file without which the others must not go; empty if there is none.
    std::string prerequisite{};
    /// How long after their removal a vacuum keeps files. Other jobs have none.
    std::optional<Duration> retention{};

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
    /// Files that went, that a commit made during the run needs, and that no trash gave back.
    /// Each is among `failed` too.
    std::vector<std::string> lost{};
    std::vector<std::string> places{};  ///< As in the plan.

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

inline void hold_each(std::vector<Held>& held, const std::vector<Held>& more) {
    for (const Held& group : more) {
        hold(held, group.reason, group.bytes, group.files);
    }
}

/// Takes out of the plan, and counts as held, each file for which `reason_for(path)` is not empty.
template <class ReasonFor>
void hold_back(Plan& plan, ReasonFor reason_for) {
    for (Stage& stage : plan.stages) {
        std::erase_if(stage, [&](const PlannedFile& file) {
            const auto reason = reason_for(file.path);
            if (!reason.empty()) {
                hold(plan.held, reason, file.bytes);
            }
            return !reason.empty();
        });
    }
}

/// A file as `FileSystem::remove` and `move` take it.
struct RootedPath {
    std::string_view root;
    std::string_view path;

    [[nodiscard]] std::string whole() const { return join_path(root, path); }
};

/// Where a planned path lies. Throws `refused` if it leaves both the root and the places.
inline RootedPath rooted_path(std::string_view root, std::span<const std::string> places, std::string_view path) {
    if (stays_inside(path)) {
        return {root, path};
    }
    for (const std::string& place : places) {
        if (!place.empty() && is_under(path, place) && stays_inside(path_from(place, path))) {
            return {place, path_from(place, path)};
        }
    }
    throw Error(ErrorKind::refused, root, in_quotes(path) + " is not a plain path inside this folder");
}

}  // namespace detail
}  // namespace dredge
