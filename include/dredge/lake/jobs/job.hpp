#pragma once

#include <dredge/core/apply_options.hpp>
#include <dredge/lake/cluster/workers.hpp>
#include <dredge/lake/jobs/open_table.hpp>
#include <dredge/table/json.hpp>
#include <dredge/table/surroundings.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dredge::lake {

/// What a job is given to plan with.
struct JobContext {
    const OpenTable& table;
    Time now{};
    std::size_t threads = 0;
    Surroundings surroundings{};
    /// It is being planned for a sweep, after the jobs that `earlier_jobs` names, which will have run first.
    bool in_sweep = false;
    std::vector<std::string> earlier_jobs{};
    bool is_after_rewrite = false;  ///< One of those will commit.

    /// A plan with no files. Throws `refused` or `unsupported` unless Dredge may delete this table's files.
    [[nodiscard]] Plan empty_plan() const;
};

/// What a job is given to run with. Its table is newly opened.
struct JobRun : JobContext {
    AnyClock clock{};
    /// If `how.approved` is set, the job may delete only what is in it.
    ApplyOptions how{};
    std::string trash_run{};  ///< Empty unless files go to the trash.
    const Workers* workers = nullptr;

    /// Carries out a plan that was just made: as far as it is approved and no other table needs its files, and
    /// into the trash if the run asks for that. `guard` names files that later commits need, and may be empty.
    [[nodiscard]] Receipt apply(Plan plan, const Guard& guard = {}) const;

    /// For a job that deletes by other means: the part of a plan that is approved, and the file system through which
    /// to delete it. That first writes the journal of a trash run.
    [[nodiscard]] Plan approved_part(Plan plan) const;
    [[nodiscard]] AnyFs storage_for(const Plan& plan) const;
};

/// How much a rewrite reads and writes. In a plan, what it writes is an estimate.
struct Rewriting {
    /// Files that are rewritten together.
    struct Group {
        std::uint64_t files = 0;
        std::uint64_t bytes = 0;
    };

    std::uint64_t files_in = 0;
    std::uint64_t files_out = 0;
    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t rows_purged = 0;
    std::vector<Group> groups{};
};

/// What a job that deletes nothing would do, or did.
struct Change {
    bool is_needed = false;  ///< A sweep leaves out one that is not.
    std::string summary{};   ///< A sentence for people.
    std::optional<std::int64_t> version{};
    std::vector<std::string> notices{};
    JsonValue fields = JsonValue::object();  ///< Added to the job's JSON.
    std::vector<Held> held{};
    /// What a run could not do, and whether it was stopped. The rest stands.
    std::vector<Failure> failed{};
    bool cancelled = false;
    /// Of a plan: options which bind a later run to what the plan showed. A saved plan has them.
    JsonValue approval = JsonValue::object();
    /// Of a job that rewrites files. If that has an option `max_rewrite`, a sweep's budget sets it.
    std::optional<Rewriting> rewriting{};
    /// A commit's outcome is unknown, so a sweep does no more to the table.
    bool is_in_doubt = false;
};

/// How the runner treats a job. The defaults are the careful ones.
struct JobTraits {
    /// Its plans already spare what `surroundings` keep. Otherwise the runner takes those files out.
    bool heeds_surroundings = false;
    /// It deletes only files that its table's metadata has named, so a table out of sight is no reason to keep them.
    bool deletes_only_named_files = false;
    /// If set, a refusal in a sweep is a notice that starts with this, and the table's other jobs go on.
    std::string_view when_refused{};
    /// It deletes no part of a log, so a sweep need not read again the checkpoints that would stand in for it.
    bool keeps_log = false;
    /// If set, the trash is refused for this reason: an undo would not be real.
    std::string_view why_no_trash{};
    /// In a sweep it does not run if the job of this name has failed or was refused.
    std::string_view depends_on{};
    /// It commits new files in place of old ones.
    bool rewrites = false;
    /// It may delete what a rewrite has just replaced, so a sweep plans it again after one.
    bool follows_rewrites = false;
    /// A budget takes the files for which this is equal together or not at all. By default, a file and its checksum.
    std::string (*unit_of)(std::string_view path) = nullptr;
    /// It commits nothing, and two runs at once do no harm, so a sweep may give it to a worker.
    bool only_deletes = false;
    /// Its rewrite gives the writing to `JobRun::workers`, so a sweep with workers keeps no core for it.
    bool writes_by_workers = false;
};

/// A job is one type, which a cleaner's two functions or a writer's complete:
///
/// - `static constexpr std::string_view name`, and `static constexpr RootKind format`. Together they are its identity.
/// - `options`, a Hana struct of all that it can be told. Its JSON, its saved plans and its keys in a policy are
///   derived from that. A field is a bool, an integer, a string or a `Duration`, or a `std::optional` or a
///   `std::vector` of one.
/// - `plan(const JobContext&)` changes nothing, and returns a `Plan` or a `Change`.
/// - `run(const JobRun&)` plans again and acts, and returns a `Receipt` or a `Change`.
/// - It may add `static constexpr JobTraits traits`, and `bool skips_trash()` if it deletes for good in any run.
template <class J>
concept JobType = requires(const J& job, const JobContext& context, const JobRun& run) {
    { J::name } -> std::convertible_to<std::string_view>;
    { J::format } -> std::convertible_to<RootKind>;
    job.options;
    requires(std::same_as<decltype(job.plan(context)), Plan> && std::same_as<decltype(job.run(run)), Receipt>) ||
                (std::same_as<decltype(job.plan(context)), Change> && std::same_as<decltype(job.run(run)), Change>);
} && std::copy_constructible<J>;

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/job.hpp>
#endif
