#pragma once

#include <dredge/core/detail/path_digest.hpp>
#include <dredge/core/reason.hpp>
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
    ReasonCode code{};

    /// The sentence stands for the code, so a file that was given none can still be equal.
    bool operator==(const PlannedFile& other) const {
        return path == other.path && bytes == other.bytes && reason == other.reason;
    }
};

/// Files that may go in any order.
using Stage = std::vector<PlannedFile>;

struct HeldFile {
    std::string path;  ///< Spelt as a planned file's.
    std::uint64_t bytes = 0;
};

/// Files that stay although they look like waste, and what keeps them.
struct Held {
    std::string reason;
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    ReasonCode code{};
    /// Those that a cleaner's plan can name. A sweep keeps them only if it is asked to.
    std::vector<HeldFile> named{};
};

/// A setting that shaped a plan, and where its value came from.
struct Setting {
    std::string name;
    std::string value;
    std::string origin;
};

/// With `Findings::version`, the state of the table from which a plan was made.
struct BaseState {
    /// Tells the table from another that later takes its place. Empty if it has no id.
    std::string table_id{};
    /// Of an Iceberg table. After an expiry, the expired snapshots still read from it while their files last.
    std::string metadata_file{};

    bool operator==(const BaseState&) const = default;
};

/// What a plan and its receipt both tell.
struct Findings {
    std::string root{};
    RootKind kind = RootKind::delta;
    /// The Delta version or Iceberg snapshot that was current when the plan was made.
    std::optional<std::int64_t> version{};
    /// The versions, snapshots or instants that read now, and will not once every planned file is gone.
    std::vector<std::int64_t> versions_lost{};
    std::vector<Held> held{};
    std::vector<Setting> settings{};
    /// Things that the user should know, as whole sentences.
    std::vector<std::string> notices{};
    /// The table's current state could only be guessed, so its cleaner refuses to act.
    bool is_guess = false;
    BaseState base{};
};

/// What a cleaner would delete. Making one changes nothing; `apply` carries it out.
struct Plan : Findings {
    /// A stage starts only when the one before it has wholly succeeded.
    std::vector<Stage> stages{};
    /// A later commit could revive these files, so `apply` insists on a `Guard`.
    bool needs_guard = false;
    /// The folders outside the root in which planned files lie.
    std::vector<std::string> places{};
    /// A planned file without which the others must not go; empty if there is none.
    std::string prerequisite{};
    /// How long after their removal a vacuum keeps files. Other jobs have none.
    std::optional<Duration> retention{};
    /// The Iceberg branches and tags that an expiry drops.
    std::vector<std::string> refs_lost{};
    /// It relies on a checkpoint that is still to be written, so it can only approve a later plan.
    bool needs_checkpoint = false;
    /// Files that a sweep has taken out of `stages` to save memory. They still count, and still approve a later plan.
    detail::PathDigest condensed{};
    /// Its job commits even if no file and no version goes, as an expiry does to drop a ref or a schema.
    bool changes_metadata = false;

    [[nodiscard]] std::size_t file_count() const {
        std::size_t count = condensed.size();
        for (const Stage& stage : stages) {
            count += stage.size();
        }
        return count;
    }

    [[nodiscard]] std::uint64_t bytes() const {
        std::uint64_t total = condensed.bytes();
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
    /// The store keeps what is deleted, as a versioned bucket does. A notice says what frees it.
    bool is_still_stored = false;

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

inline PlannedFile planned_file(std::string path, std::uint64_t bytes, Reason reason) {
    return {std::move(path), bytes, std::move(reason.text), reason.code};
}

/// Counts files under `reason`, adding the entry if it is new.
inline Held& hold(std::vector<Held>& held, const Reason& reason, std::uint64_t bytes, std::uint64_t files = 1) {
    auto entry = std::ranges::find(held, reason.text, &Held::reason);
    if (entry == held.end()) {
        entry = held.insert(entry, {.reason = reason.text, .code = reason.code});
    }
    entry->files += files;
    entry->bytes += bytes;
    return *entry;
}

inline void hold_file(std::vector<Held>& held, const Reason& reason, std::string_view path, std::uint64_t bytes) {
    hold(held, reason, bytes).named.push_back({std::string(path), bytes});
}

inline void hold_each(std::vector<Held>& held, const std::vector<Held>& more) {
    for (const Held& group : more) {
        std::vector<HeldFile>& named = hold(held, {group.code, group.reason}, group.bytes, group.files).named;
        named.insert(named.end(), group.named.begin(), group.named.end());
    }
}

inline Reason stopped_reason() { return {"stopped"_code, "not tried: the run was stopped"}; }
inline Reason earlier_failure_reason() { return {"earlier_failure"_code, "not tried: an earlier step failed"}; }
inline Reason unapproved_reason() { return {"not_approved"_code, "not in the approved plan"}; }

/// Takes out of the plan, and counts as held, each file for which `reason_for(path)` is not empty.
template <class ReasonFor>
void hold_back(Plan& plan, ReasonFor reason_for) {
    for (Stage& stage : plan.stages) {
        std::erase_if(stage, [&](const PlannedFile& file) {
            const Reason reason = reason_for(file.path);
            if (!reason.empty()) {
                hold_file(plan.held, reason, file.path, file.bytes);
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

inline RootedPath path_in_places(std::string_view root, std::span<const std::string> places, std::string_view path) {
    for (const std::string& place : places) {
        if (!place.empty() && is_under(path, place) && stays_inside(path_from(place, path))) {
            return {place, path_from(place, path)};
        }
    }
    throw Error(ErrorKind::refused, root, in_quotes(path) + " is not a plain path inside this folder");
}

/// Where a planned path lies. Throws `refused` if it leaves both the root and the places.
/// Every planned file passes through it, so it is kept small enough to be inlined.
inline RootedPath rooted_path(std::string_view root, std::span<const std::string> places, std::string_view path) {
    return stays_inside(path) ? RootedPath{root, path} : path_in_places(root, places, path);
}

}  // namespace detail
}  // namespace dredge
