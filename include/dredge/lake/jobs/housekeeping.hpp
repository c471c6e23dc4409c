#pragma once

// The jobs that are alike in every format.
#include <dredge/lake/jobs/job.hpp>

#include <boost/hana/define_struct.hpp>

#include <chrono>
#include <optional>
#include <string_view>

namespace dredge::lake {

inline constexpr Duration usual_leftover_age = std::chrono::days{7};

struct LeftoverOptions {
    /// `older_than` is 7 days by default. Under 24 hours it needs `force`.
    BOOST_HANA_DEFINE_STRUCT(LeftoverOptions, (std::optional<Duration>, older_than), (bool, force));
};

/// Plans the removal of what crashed writers have staged in a table's folder, such as `_temporary/`. Such a folder
/// goes whole, once nothing in it is younger than the age, unless a table names a file in it.
[[nodiscard]] Plan plan_leftover_removal(const JobContext& context, const LeftoverOptions& options);
[[nodiscard]] Receipt remove_leftovers(const JobRun& run, const LeftoverOptions& options);

template <RootKind Format>
struct Leftovers {
    static constexpr std::string_view name = "leftovers";
    static constexpr RootKind format = Format;
    static constexpr JobTraits traits{.keeps_log = true, .only_deletes = true};

    LeftoverOptions options{};

    [[nodiscard]] Plan plan(const JobContext& context) const { return plan_leftover_removal(context, options); }
    [[nodiscard]] Receipt run(const JobRun& run) const { return remove_leftovers(run, options); }
};

struct OldTrashOptions {
    /// Without it, `settled_trash_age`.
    BOOST_HANA_DEFINE_STRUCT(OldTrashOptions, (std::optional<Duration>, older_than));
};

/// `plan_empty_trash` and `empty_trash` for one table of a lake.
[[nodiscard]] Plan plan_old_trash_removal(const JobContext& context, const OldTrashOptions& options);
[[nodiscard]] Receipt remove_old_trash(const JobRun& run, const OldTrashOptions& options);

template <RootKind Format>
struct EmptyTrash {
    static constexpr std::string_view name = "empty-trash";
    static constexpr RootKind format = Format;
    static constexpr JobTraits traits{.heeds_surroundings = true, .deletes_only_named_files = true, .keeps_log = true};

    OldTrashOptions options{};

    [[nodiscard]] static bool skips_trash() { return true; }
    [[nodiscard]] Plan plan(const JobContext& context) const { return plan_old_trash_removal(context, options); }
    [[nodiscard]] Receipt run(const JobRun& run) const { return remove_old_trash(run, options); }
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/housekeeping.hpp>
#endif
