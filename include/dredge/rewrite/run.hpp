#pragma once

#include <dredge/core/clock.hpp>
#include <dredge/rewrite/write.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The third step of a rewrite, which each format commits in its own way, and a way to run all three on one machine.
namespace dredge::rewrite {

/// A group that was dropped, because the table no longer has its inputs as they were.
struct Conflict {
    std::size_t group = 0;
    std::string path{};
    std::string cause{};
};

struct Landing {
    std::optional<std::int64_t> version{};  ///< Nothing if every group was dropped.
    std::vector<Conflict> conflicts{};
    std::vector<std::string> notices{};
    /// Of work that the format does beside the groups, and had to leave.
    std::vector<Error> errors{};
};

/// Throws `invalid_argument`, naming `table`, unless each result is of another group of the plan, and accounts for all
/// its rows. A result that has been saved and passed about could be that of another plan.
void require_results_of(const Packing& packing, std::span<const GroupResult> results, std::string_view table);

struct GroupReport {
    std::string partition{};
    std::string reason{};
    std::vector<std::string> inputs{};
    std::vector<std::string> outputs{};  ///< Empty in a preview.
    std::uint64_t files_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t rows_purged = 0;
};

/// What a rewrite would do, with estimates of what it would write; or what it has committed.
struct Report {
    bool applied = false;
    /// A file that the rewrite wrote and then merged again counts in neither direction.
    std::uint64_t files_in = 0;
    std::uint64_t files_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t rows_purged = 0;
    std::vector<GroupReport> groups{};
    std::vector<Held> held{};
    std::vector<Conflict> conflicts{};
    /// Of each group that could not be written, and of a commit that ended the run.
    std::vector<Error> errors{};
    bool cancelled = false;
    std::optional<std::int64_t> version{};  ///< Its last commit, or else the one that it planned on.
    std::vector<std::string> notices{};

    [[nodiscard]] bool ok() const { return errors.empty() && !cancelled; }

    void add_group(GroupReport group);

    /// Takes in a later round on the same table.
    void add(Report later);
};

[[nodiscard]] Report preview(const Packing& packing, std::uint64_t target_bytes);

/// One group, for another machine to write.
struct Errand {
    std::string plan{};    ///< The format's plan of that group alone, as text.
    std::string inputs{};  ///< Their `fingerprint_of` there.
};

/// What became of an errand.
struct Written {
    GroupResult result{};
    std::optional<Error> error{};
};

/// Machines that write groups in place of this one.
struct Elsewhere {
    std::size_t slots = 1;  ///< How many groups they write at once.
    /// Takes the errands' plans, and answers each in order. Two calls may run at once.
    std::function<std::vector<Written>(std::span<const std::string>)> write{};
};

/// What a format gives to `run_groups`.
struct Steps {
    /// On any thread.
    std::function<GroupResult(std::size_t group, const WriteOptions&)> write;
    /// One call at a time. It throws `unknown_outcome` unless it is certain that nothing was committed.
    /// The last call, which may have no results, says that no other group is to come.
    std::function<Landing(std::span<const GroupResult>, bool is_last)> commit;
    std::function<void(const GroupResult&)> discard;
    /// On any thread. Without it, every group is written here.
    std::function<Errand(std::size_t group)> errand{};
};

struct RunOptions {
    /// Its memory is for all the groups together.
    WriteOptions write{};
    /// Sorting groups take turns, each with all the memory.
    bool sorts = false;
    /// What is written is committed when it is this old or has this many inputs, so that a crash loses little work and
    /// no commit is long.
    Duration commit_after = std::chrono::minutes{5};
    std::size_t commit_inputs = 50'000;
    AnyClock clock{};
    /// Told the bytes that are done and their total, one call at a time.
    std::function<void(std::size_t, std::size_t)> progress{};
    std::optional<Elsewhere> elsewhere{};
};

/// Writes the groups side by side, and commits them as it goes. A group that cannot be written is held, and the others
/// go on. Outputs that are certainly not committed are removed; after a commit of unknown outcome they stay.
[[nodiscard]] Report run_groups(const Packing& packing, const Steps& steps, const RunOptions& options);

}  // namespace dredge::rewrite

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/rewrite/detail/impl/run.hpp>
#endif
