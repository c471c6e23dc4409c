#pragma once

#include <dredge/lake/jobs/any_job.hpp>

#include <optional>
#include <string_view>

namespace dredge::lake {

/// `delta::plan_vacuum` and `apply_vacuum`. The options are those of `delta::VacuumOptions`.
struct Vacuum {
    static constexpr std::string_view name = "vacuum";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{
        .heeds_surroundings = true, .keeps_log = true, .follows_rewrites = true, .only_deletes = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<Duration>, retention), (bool, force), (bool, log_only),
                                 (bool, unknown_files));
    };
    Options options{};

    [[nodiscard]] Plan plan(const JobContext& context) const;
    [[nodiscard]] Receipt run(const JobRun& run) const;
};

/// `delta::write_checkpoint`. Like a cleanup, it drops records of removed files, and so comes after a vacuum.
struct Checkpoint {
    static constexpr std::string_view name = "checkpoint";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{.keeps_log = true, .depends_on = Vacuum::name};

    struct Options {};
    Options options{};

    [[nodiscard]] Change plan(const JobContext& context) const;
    [[nodiscard]] Change run(const JobRun& run) const;
};

/// `delta::plan_cleanup`. A retention under 24 hours is refused without `force`.
struct Cleanup {
    static constexpr std::string_view name = "cleanup";
    static constexpr RootKind format = RootKind::delta;
    static constexpr JobTraits traits{
        .heeds_surroundings = true, .depends_on = Vacuum::name, .follows_rewrites = true, .only_deletes = true};

    struct Options {
        BOOST_HANA_DEFINE_STRUCT(Options, (std::optional<Duration>, retention), (bool, force));
    };
    Options options{};

    [[nodiscard]] Plan plan(const JobContext& context) const;
    [[nodiscard]] Receipt run(const JobRun& run) const;
};

}  // namespace dredge::lake

#ifndef DREDGE_SEPARATE_COMPILATION
#include <dredge/lake/detail/impl/jobs/delta.hpp>
#endif
